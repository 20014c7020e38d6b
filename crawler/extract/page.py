"""A page, parsed once, and what it declares about itself."""

import re
from collections.abc import Iterator
from functools import cached_property
from html import unescape
from typing import Any
from urllib.parse import urlsplit

import turbohtml

from rubrika.crawler.extract.wording import bare, squeezed

MAX_PAGE_BYTES = 16 * 2**20
MAX_TAGS = 200_000

_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w:.-]+)", re.I)
_ARTICLE_TYPE = re.compile("Article|Posting|Report|Review")


class Rejection(Exception):
    """Why a page gives no article. Reasons are counted, so they hold nothing of the page itself."""


class Page:
    def __init__(self, body: bytes, url: str, content_type: str | None, encoding: str | None) -> None:
        media_type = (content_type or "").partition(";")[0].strip().lower()
        if media_type and "html" not in media_type:
            raise Rejection("not HTML")
        if len(body) > MAX_PAGE_BYTES:
            raise Rejection(f"larger than {MAX_PAGE_BYTES >> 20} MB")
        if len(body) > MAX_TAGS and body.count(b"<") > MAX_TAGS:
            raise Rejection(f"more than {MAX_TAGS:,} tags")
        self.url = url
        self.tree = turbohtml.parse(
            body,
            encoding=encoding or _charset(content_type),
            detect_encoding=True,
            positions=False,
            allow_declarative_shadow_roots=False,
        )
        for template in list(self.tree.iter_elements("template")):
            template.extract()

    @cached_property
    def metas(self) -> dict[str, list[str]]:
        """The contents of the meta tags, by their names in lower case."""
        found: dict[str, list[str]] = {}
        for meta in self.tree.iter_elements("meta"):
            if content := (meta.attr("content") or "").strip():
                for key in ("property", "name", "itemprop", "http-equiv"):
                    if name := meta.attr(key):
                        found.setdefault(name.lower(), []).append(content)
        return found

    def meta(self, *names: str) -> str | None:
        return next((self.metas[name][0] for name in names if name in self.metas), None)

    @cached_property
    def locale(self) -> str | None:
        """The language that the page claims, such as `en-GB`."""
        root = self.tree.root
        return (root and root.attr("lang")) or self.meta("content-language", "og:locale")

    @cached_property
    def linked_data(self) -> list[dict[str, Any]]:
        """The JSON-LD objects about the page itself, articles first."""
        things = list(_things(self.tree.json_ld()))
        return sorted(things, key=lambda thing: not is_article(thing))

    @cached_property
    def titles(self) -> list[str]:
        """Those in the JSON-LD and for sharing, in that order."""
        titles = [next(self.declared("headline"), None), self.meta("og:title", "twitter:title")]
        return list(filter(None, (squeezed(unescape(t[:1000])) for t in titles if isinstance(t, str))))

    @cached_property
    def site_names(self) -> set[str]:
        """As `bare` gives them."""
        publishers = (p.get("name") for p in self.declared("publisher") if isinstance(p, dict))
        domain = host(self.url)
        names = [self.meta("og:site_name"), self.meta("application-name"), *publishers]
        names += [domain, *domain.split(".")[-3:-1]]
        return {bare(name) for name in names if isinstance(name, str) and len(name) < 50} - {""}

    def declared(self, key: str) -> Iterator[Any]:
        """The values of a schema.org property of the article or the page, with lists opened."""
        for thing in self.linked_data:
            if key in thing and (is_article(thing) or "Page" in str(thing.get("@type"))):
                yield from thing[key] if isinstance(thing[key], list) else [thing[key]]


def host(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def is_article(thing: dict[str, Any]) -> bool:
    return bool(_ARTICLE_TYPE.search(str(thing.get("@type"))))


def _charset(content_type: str | None) -> str | None:
    """Servers say ISO-8859-1 when nobody has told them, so that says nothing."""
    found = _CHARSET.search(content_type or "")
    if not found or found[1].lower() == "iso-8859-1":
        return None
    try:
        return turbohtml.parse(b"", encoding=found[1]).encoding
    except LookupError:
        return None


def _things(value: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    if depth > 4:
        return
    if isinstance(value, list):
        for item in value:
            yield from _things(item, depth + 1)
    elif isinstance(value, dict):
        yield value
        yield from _things([value.get("@graph"), value.get("mainEntity")], depth + 1)
