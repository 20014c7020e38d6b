"""A page, parsed once, and what it declares about itself."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from html import unescape
from typing import Any
from urllib.parse import urlsplit

import msgspec
import numpy as np
import turbohtml
from turbohtml import Element

from rubrika.text.phrases import bare, squeezed

MAX_PAGE_BYTES = 16 * 2**20
MAX_TAGS = 200_000

_SHORTEST_TAG = len("<b>")
_PLAIN_HOST = re.compile(r"https?://([a-z\d.-]+)(?::\d+)?/", re.A)
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w:.-]+)", re.I)
_ARTICLE_TYPE = re.compile("Article|Posting|Report|Review")
_LONGEST_TITLE = 1000
_LONGEST_SITE_NAME = 50
_MOST_DECLARED_ARTICLES = 3
_DEEPEST_LINKED_DATA = 4


class Rejection(Exception):
    """Why a page gives no article. Reasons are counted, so they hold nothing of the page itself."""


class Page:
    def __init__(self, body: bytes, url: str, content_type: str | None, encoding: str | None) -> None:
        media_type = (content_type or "").partition(";")[0].strip().lower()
        if media_type and "html" not in media_type:
            raise Rejection("not HTML")
        if len(body) > MAX_PAGE_BYTES:
            raise Rejection(f"larger than {MAX_PAGE_BYTES >> 20} MB")
        if len(body) > _SHORTEST_TAG * MAX_TAGS and _count_tags(body) > MAX_TAGS:
            raise Rejection(f"more than {MAX_TAGS:,} tags")
        self.url = url
        self.tree = turbohtml.parse(
            body,
            encoding=encoding or _charset(content_type),
            detect_encoding=True,
            positions=False,
            allow_declarative_shadow_roots=False,
        )
        self.metas: dict[str, list[str]] = {}
        """The contents of the meta tags, by their names in lower case."""
        self.head_links: dict[str, str] = {}
        """The first `href` of each `rel` among the `link` elements."""
        self.h1s: list[Element] = []
        self.scripts: list[Element] = []
        """Those that hold data."""
        self._has_base = False
        self._index()

    def _index(self) -> None:
        """One pass over the tree serves all of these, since each pass costs as much as reading the text."""
        for element in self.tree.iter_elements(("meta", "link", "script", "h1", "template", "base")):
            tag, attr = element.tag, element.attr
            if tag == "meta":
                if (content := attr("content")) and (content := content.strip()):
                    for name in attr("property"), attr("name"), attr("itemprop"), attr("http-equiv"):
                        if name:
                            self.metas.setdefault(name.lower(), []).append(content)
            elif tag == "link":
                # With a title, a `next` or `prev` link leads to another article.
                if (
                    (rel := attr("rel")) != "stylesheet"
                    and rel
                    and (href := attr("href"))
                    and not (rel in ("next", "prev") and attr("title"))
                ):
                    for name in rel.lower().split():
                        self.head_links.setdefault(name, href)
            elif tag == "script":
                if "json" in (attr("type") or ""):
                    self.scripts.append(element)
            elif tag == "h1":
                self.h1s.append(element)
            elif tag == "base":
                self._has_base = True
            else:
                # What a template holds is not part of the page, so the pass starts again without it.
                self.tree.remove("template")
                self.metas, self.head_links, self.h1s, self.scripts = {}, {}, [], []
                return self._index()
        return None

    def meta(self, *names: str) -> str | None:
        for name in names:
            if name in self.metas:
                return self.metas[name][0]
        return None

    @cached_property
    def body(self) -> Element | None:
        return self.tree.find("body")

    @cached_property
    def base_url(self) -> str:
        return self.tree.base_url(self.url) if self._has_base else self.url

    @cached_property
    def body_classes(self) -> frozenset[str]:
        return frozenset(((self.body and self.body.attr("class")) or "").split())

    @cached_property
    def is_wordpress(self) -> bool:
        return (
            "https://api.w.org/" in self.head_links
            or any(name.startswith("WordPress") for name in self.metas.get("generator", ()))
            or any(name.startswith(("wp-", "postid-", "page-id-")) for name in self.body_classes)
        )

    @property
    def is_wordpress_post(self) -> bool:
        return self.is_wordpress and "single" in self.body_classes

    @cached_property
    def locale(self) -> str | None:
        """The language that the page claims, such as `en-GB`."""
        root = self.tree.root
        return (root and root.attr("lang")) or self.meta("content-language", "og:locale")

    @cached_property
    def linked_data_texts(self) -> list[str]:
        return [script.text for script in self.scripts if "ld+json" in (script.attr("type") or "")]

    @cached_property
    def linked_data(self) -> list[dict[str, Any]]:
        """The JSON-LD objects about the page itself, articles first."""
        things = _things([parse_json(text) for text in self.linked_data_texts])
        return sorted(things, key=lambda thing: not is_article(thing))

    @cached_property
    def declares_article(self) -> bool:
        """`og:type` is no guide: many templates call every page an article."""
        articles = sum(map(is_article, self.linked_data))
        return 0 < articles <= _MOST_DECLARED_ARTICLES or "article:published_time" in self.metas

    @cached_property
    def titles(self) -> list[str]:
        """Those in the JSON-LD and for sharing, in that order."""
        titles = [next(self.declared("headline"), None), self.meta("og:title", "twitter:title")]
        return list(
            filter(None, (squeezed(unescape(t[:_LONGEST_TITLE])) for t in titles if isinstance(t, str)))
        )

    @cached_property
    def title_tag(self) -> str:
        tag = self.tree.find("title")
        return squeezed(tag.text[:_LONGEST_TITLE]) if tag else ""

    @cached_property
    def site_names(self) -> set[str]:
        """As `bare` gives them."""
        publishers = (p.get("name") for p in self.declared("publisher") if isinstance(p, dict))
        domain = host(self.url)
        names = [self.meta("og:site_name"), self.meta("application-name"), *publishers]
        names += [domain, *domain.split(".")[-3:-1]]
        return {bare(name) for name in names if isinstance(name, str) and len(name) < _LONGEST_SITE_NAME} - {
            ""
        }

    def declared(self, key: str) -> Iterator[Any]:
        """The values of a schema.org property of the article or the page, with lists opened."""
        for thing in self.linked_data:
            if key in thing and (is_article(thing) or "Page" in str(thing.get("@type"))):
                yield from thing[key] if isinstance(thing[key], list) else [thing[key]]


def host(url: str) -> str:
    plain = _PLAIN_HOST.match(url)
    return (plain[1] if plain else urlsplit(url).hostname or "").removeprefix("www.")


def is_article(thing: dict[str, Any]) -> bool:
    return bool(_ARTICLE_TYPE.search(str(thing.get("@type"))))


def parse_json(text: str) -> Any:
    """None unless it is valid."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None


def _count_tags(body: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("<")))


@lru_cache(64)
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
    if depth > _DEEPEST_LINKED_DATA:
        return
    if isinstance(value, list):
        for item in value:
            yield from _things(item, depth + 1)
    elif isinstance(value, dict):
        yield value
        if inner := [value[key] for key in ("@graph", "mainEntity") if key in value]:
            yield from _things(inner, depth + 1)
