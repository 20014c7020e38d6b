"""Articles from WARC files and saved pages, by the same extraction as in a crawl."""

import io
import pickle
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, partial
from html import unescape
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple, TypeAlias, cast
from urllib.parse import quote

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

from rubrika.crawler.extract import FURTHER_PAGE, MAX_PAGE_BYTES, Extracted, extract_page
from rubrika.crawler.extract.addresses import path_of
from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.hosts import host_of, origin_of
from rubrika.crawler.page_rules import PageRules
from rubrika.crawler.profile import built_in_names, load_profile
from rubrika.crawler.reservations import TDMREP, SiteReservations
from rubrika.crawler.warc_records import SEGMENT_BYTES, Damage, Record, Response, records, segments
from rubrika.readers.expansion import DAMAGED, check_expansion
from rubrika.readers.records import OTHER_HOST, OTHER_LANGUAGE, Options
from rubrika.storage.articles.record import Article
from rubrika.text.detection import detect_language, language_code
from rubrika.workers import Mapper

_ROBOTS = "/robots.txt"
_MAX_TERMS_BYTES = 500 << 10  # what RFC 9309 asks a crawler to read
_BATCH_RECORDS = 1000
_DECLARED_LANGUAGE = re.compile(rb"<html\s[^<>]{0,1000}?lang=[\"']?([a-zA-Z]{2,3})\b")
_TITLE = re.compile(rb"<title[^<>]*>([^<]{0,500})")
_PARAGRAPH = re.compile(rb"<p(?:\s[^<>]*)?>([^<]{80,})")


@dataclass(frozen=True)
class Skipped:
    place: str
    reason: str
    damaged: bool = False
    """It was meant to be read and cannot be, as against a page that is no article."""


@dataclass(frozen=True)
class Rights:
    """What the user has said about their right to mine."""

    statement: str | None = None
    """For every source of this import."""
    sources: frozenset[str] = frozenset()
    """Those for which the store remembers a statement."""

    def cover(self, source: str) -> bool:
        return bool(self.statement) or source in self.sources


@dataclass
class Reservations:
    """What the files read so far say about mining."""

    rights: Rights = Rights()
    by_source: dict[str, str | None] = field(default_factory=dict)
    """Each source that gave an article, and how it reserves mining if it does."""
    _files: dict[str, dict[str, bytes]] = field(default_factory=dict)
    _sites: dict[str, SiteReservations] = field(default_factory=dict)

    def add_file(self, host: str, path: str, body: bytes) -> None:
        files = self._files.get(host, {}) | {path: body}
        site = SiteReservations(
            files.get(_ROBOTS, b"").decode("utf-8-sig", "replace"), files.get(TDMREP, b"")
        )
        if site.any_part or host in self._sites:
            self._files[host], self._sites[host] = files, site

    def of(self, url: str) -> str | None:
        site = self._sites.get(host_of(url) or "")
        return site.of(url) if site else None

    def note(self, source: str, reservation: str | None) -> None:
        self.by_source[source] = reservation or self.by_source.get(source)


class _Page(NamedTuple):
    url: str
    articles: list[Article]
    reservation: str | None


class _TermsFile(NamedTuple):
    """A site's robots.txt or tdmrep.json."""

    host: str
    path: str
    body: bytes


class _Part(NamedTuple):
    """A page of an article that has several."""

    response: Response
    alone: _Page | str
    """What it gives without the others."""
    next_page: str | None


_Outcome: TypeAlias = _Page | _Part | _TermsFile | Damage | str | None
"""What one record gave. A string is the reason for skipping it."""


def read_warc(
    file: Path | IO[bytes],
    options: Options | None = None,
    map_: Mapper = map,
    reservations: Reservations | None = None,
) -> Iterator[Article | Skipped]:
    """In the order of the file, but articles of several pages last.

    An archived robots.txt or tdmrep.json holds for the pages after it.
    Without `options.source` each site is a source, under the name that a crawl would give it.
    """
    options, reservations = options or Options(), reservations or Reservations()
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as stream:
        batches = map_(partial(_read_batch, options, reservations.rights), _batches(stream))
        numbered = enumerate(chain.from_iterable(batches), 1)
        for number, outcome in _with_further_pages(numbered, options, reservations.rights):
            if isinstance(outcome, Damage | str):
                yield Skipped(f"record {number}", str(outcome), isinstance(outcome, Damage))
            elif isinstance(outcome, _TermsFile):
                reservations.add_file(*outcome)
                yield Skipped(f"record {number}", "not HTML")
            elif isinstance(outcome, _Page):
                source = outcome.articles[0].source
                reservation = reservations.of(outcome.url) or outcome.reservation
                if reservation and not reservations.rights.cover(source):
                    yield Skipped(f"record {number}", TDM_RESERVED)
                else:
                    reservations.note(source, reservation)
                    yield from outcome.articles


def read_html(
    body: bytes,
    name: str,
    *,
    source: str,
    language: str | None = None,
    reservations: Reservations | None = None,
) -> Article | Skipped:
    """One saved page, whose `name` becomes its id."""
    reservations = reservations or Reservations()
    page = Response(f"file:///{quote(name, errors='replace')}", 200, {}, body, truncated=False)
    found, reservation = _extract(page, _any_site(language), source, reservations.rights)
    if found.rejected:
        return Skipped(name, found.rejected)
    reservations.note(source, reservation)
    article = found.articles[0]
    return replace(article, external_id=name, url=article.url if host_of(article.url or "") else None)


def _batches(file: IO[bytes]) -> Iterator[bytes | list[Record]]:
    """Compressed where the file allows it, so that the workers do the unpacking too."""
    for segment in segments(file):
        if isinstance(segment, bytes):
            yield segment
            continue
        batch: list[Record] = []
        size = 0
        try:
            for record in records(segment, MAX_PAGE_BYTES, check_expansion):
                batch.append(record)
                size += len(record.body) if isinstance(record, Response) else 0
                if size > SEGMENT_BYTES or len(batch) == _BATCH_RECORDS:
                    yield batch
                    batch, size = [], 0
        except DAMAGED as error:  # raising would lose the batches that are still with the workers
            batch.append(Damage(f"a WARC file that cannot be read to its end ({error})"))
        yield batch


def _read_batch(options: Options, rights: Rights, batch: bytes | list[Record]) -> list[_Outcome]:
    listed = (
        records(io.BytesIO(batch), MAX_PAGE_BYTES, check_expansion) if isinstance(batch, bytes) else batch
    )
    return [_read_response(each, options, rights) if isinstance(each, Response) else each for each in listed]


def _with_further_pages(
    outcomes: Iterable[tuple[int, _Outcome]], options: Options, rights: Rights
) -> Iterator[tuple[int, _Outcome]]:
    """An article's pages can be anywhere in the file, so they wait on disk until its end."""
    firsts: list[tuple[int, int]] = []
    further: dict[tuple[str | None, str], int] = {}
    with TemporaryFile() as spool:

        def load(offset: int) -> _Part:
            spool.seek(offset)
            return cast(_Part, pickle.load(spool))

        for number, outcome in outcomes:
            if not isinstance(outcome, _Part):
                yield number, outcome
                continue
            if outcome.next_page:
                firsts.append((number, spool.tell()))
            else:
                further[_address(outcome.response.url)] = spool.tell()
                yield number, outcome.alone
            pickle.dump(outcome, spool)
        for number, offset in firsts:
            pages: list[Response] = []
            outcome = load(offset)
            while isinstance(outcome, _Part):
                # Each is used once, so links that lead in a circle end.
                if (found := further.pop(_address(outcome.next_page or ""), None)) is None:
                    outcome = outcome.alone
                else:
                    pages.append(load(found).response)
                    outcome = _read_response(outcome.response, options, rights, pages)
            yield number, outcome


def _address(url: str) -> tuple[str | None, str]:
    return host_of(url), path_of(url)


def _read_response(
    response: Response, options: Options, rights: Rights, further: Sequence[Response] = ()
) -> _Outcome:
    if not (host := host_of(response.url)):
        return "no web address"
    if not options.keeps_host(response.url):
        return OTHER_HOST
    if response.status != 200:
        return f"HTTP status {response.status}"
    if (path := response.url.removeprefix(origin_of(response.url))) in (_ROBOTS, TDMREP):
        return _TermsFile(host, path, response.body[:_MAX_TERMS_BYTES])
    if response.truncated:
        return "cut short by the archive"
    if options.only_languages and not options.language and _is_in_other_language(response, options):
        return OTHER_LANGUAGE
    for name, rules in _built_in().get(host, [(host, _any_site(options.language))]):
        found, reservation = _extract(response, rules, options.source or name, rights, further)
        if found.articles:
            break
    if found.rejected == FURTHER_PAGE:
        return _Part(response, FURTHER_PAGE, None)
    if not (articles := [article for article in found.articles if options.keeps_language(article.language)]):
        return found.rejected or OTHER_LANGUAGE
    if options.source:
        # Several sites may share it, and their paths.
        articles = [replace(a, external_id=f"{host}/{a.external_id.lstrip('/')}") for a in articles]
    page = _Page(response.url, articles, reservation)
    return _Part(response, page, found.next_page) if found.next_page else page


def _extract(
    page: Response, rules: PageRules, source: str, rights: Rights, further: Sequence[Response] = ()
) -> tuple[Extracted, str | None]:
    """With the page's own reservation, if the user's rights have overridden one."""
    extract = partial(
        extract_page,
        page.body,
        page.url,
        page.headers.get("content-type"),
        page.headers,
        rules,
        source,
        further=[(each.url, each.body) for each in further],
    )
    found = extract()
    if found.rejected == TDM_RESERVED and rights.cover(source):
        return extract(has_rights=True), "a header or meta tag of its pages"
    return found, None


def _is_in_other_language(response: Response, options: Options) -> bool:
    """A look at the unparsed page, which says yes only if its markup, title and paragraphs all agree.

    Any one of them may mislead: themes declare English, and so do notices about cookies.
    """
    body = response.body
    declared = _DECLARED_LANGUAGE.search(body, 0, 10_000)
    if declared and options.keeps_language(language_code(declared[1].decode())):
        return False
    charset = http_content_type_encoding(response.headers.get("content-type"))
    # Servers name Latin-1 when nobody has told them.
    charset = (charset != "cp1252" and charset) or html_body_declared_encoding(body) or "utf-8"
    title, paragraphs = _TITLE.search(body), _PARAGRAPH.findall(body)
    samples = [title[1] if title else b"", *paragraphs[:: len(paragraphs) // 4 + 1]]
    try:
        languages = [detect_language(unescape(sample[:2000].decode(charset, "ignore"))) for sample in samples]
    except LookupError:
        return False
    found = [language for language in languages if language]
    return len(found) > 1 and options.only_languages.isdisjoint(found)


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
