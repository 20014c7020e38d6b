"""Articles from WARC files and saved pages, by the same extraction as in a crawl."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import IO
from urllib.parse import quote

from rubrika.crawler.extract import MAX_PAGE_BYTES, Extracted, extract_page
from rubrika.crawler.hosts import host_of
from rubrika.crawler.page_rules import PageRules
from rubrika.crawler.profile import built_in_names, load_profile
from rubrika.crawler.warc_records import Damage, Response, responses
from rubrika.storage.articles.record import Article


@dataclass(frozen=True)
class Skipped:
    place: str
    reason: str
    damaged: bool = False
    """It was meant to be read and cannot be, as against a page that is no article."""


def read_warc(
    file: Path | IO[bytes], *, source: str | None = None, language: str | None = None
) -> Iterator[Article | Skipped]:
    """Without `source`, each site is one, under the name that a crawl would give it."""
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as stream:
        for number, record in responses(stream, MAX_PAGE_BYTES):
            place = f"record {number}"
            if isinstance(record, Damage):
                yield Skipped(place, str(record), damaged=True)
            elif (found := _extracted(record, source, language)).rejected:
                yield Skipped(place, found.rejected)
            else:
                yield from found.articles


def read_html(body: bytes, name: str, *, source: str, language: str | None = None) -> Article | Skipped:
    """One saved page, whose `name` becomes its id."""
    found = extract_page(
        body, f"file:///{quote(name, errors='replace')}", None, {}, _any_site(language), source
    )
    if found.rejected:
        return Skipped(name, found.rejected)
    article = found.articles[0]
    return replace(article, external_id=name, url=article.url if host_of(article.url or "") else None)


def _extracted(response: Response, source: str | None, language: str | None) -> Extracted:
    if response.status != 200:
        return Extracted(rejected=f"HTTP status {response.status}")
    if response.truncated:
        return Extracted(rejected="cut short by the archive")
    if not (host := host_of(response.url)):
        return Extracted(rejected="no web address")
    page = response.body, response.url, response.headers.get("content-type"), response.headers
    candidates = _built_in().get(host, [(host, _any_site(language))])
    for name, rules in candidates:
        if (found := extract_page(*page, rules, source or name)).articles:
            break
    if source:
        # Several sites may share it, and their paths.
        found.articles = [
            replace(a, external_id=f"{host}/{a.external_id.lstrip('/')}") for a in found.articles
        ]
    return found


@cache
def _any_site(language: str | None) -> PageRules:
    return PageRules(language=language)


@cache
def _built_in() -> dict[str | None, list[tuple[str, PageRules]]]:
    """By host. A site can have a profile for each of its designs; one that splits pages is tried last."""
    profiles: dict[str | None, list[tuple[str, PageRules]]] = {}
    for profile in sorted(map(load_profile, built_in_names()), key=lambda p: bool(p.article.split_at)):
        profiles.setdefault(host_of(profile.url), []).append((profile.name, profile.article))
    return profiles
