"""A post of WordPress's REST API, and the article that its page would give."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timezone
from functools import cached_property
from html import unescape
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct, field

from rubrika.crawler.extract.addresses import id_in, path_of
from rubrika.crawler.extract.fields import without_leaks
from rubrika.crawler.page_rules import PageRules
from rubrika.storage.articles.record import Article
from rubrika.text.detection import detect_language
from rubrika.text.markup import html_to_text
from rubrika.text.phrases import is_general_section

PROTECTED = "protected by a password"
STORED_TYPE = "application/vnd.wordpress.post+json"
"""The content type under which a post is kept in its page's place."""

_GENERATED = re.compile(r"&hellip;|…|\.\.\.|<a\b")
_TAG = re.compile(r"</?[a-z][^<>]*>")


class Rendered(Struct):
    rendered: str | None = None
    protected: bool = False


class Term(Struct):
    id: int = 0
    name: str = ""
    taxonomy: str = ""


class Embedded(Struct):
    terms: list[list[Term] | dict[str, Any]] = field(name="wp:term", default_factory=list)
    """A list for each taxonomy, or an error where the site refuses to name its terms."""


class Post(Struct, kw_only=True, omit_defaults=True, dict=True):
    id: int
    link: str
    content: Rendered
    title: Rendered = field(default_factory=Rendered)
    excerpt: Rendered = field(default_factory=Rendered)
    guid: Rendered = field(default_factory=Rendered)
    """Often the address under which it was first published."""
    status: str = "publish"
    date: str | None = None
    """In the site's time zone, like `modified`."""
    date_gmt: str | None = None
    modified: str | None = None
    categories: list[int] = []
    tags: list[int] = []
    embedded: Embedded = field(name="_embedded", default_factory=Embedded)
    # Plugins leave signs of a paywall or a reservation in these.
    meta: Any = None
    class_list: Any = None
    yoast_head: str | None = None

    opens_with_excerpt: bool = False
    """Not WordPress's own: set where the site's pages show the excerpt as a lead."""

    @property
    def terms(self) -> list[Term]:
        return [term for terms in self.embedded.terms if isinstance(terms, list) for term in terms]

    @property
    def unnamed_terms(self) -> dict[str, set[int]]:
        """By route. Older versions embed only the first ten terms of a taxonomy."""
        named = {term.id for term in self.terms}
        return {"categories": set(self.categories) - named, "tags": set(self.tags) - named}

    def name_terms(self, known: Mapping[int, Term]) -> None:
        if missing := [known[id_] for ids in self.unnamed_terms.values() for id_ in ids if id_ in known]:
            self.embedded.terms.append(sorted(missing, key=lambda term: term.name.casefold()))

    @cached_property
    def text(self) -> str:
        return html_to_text(self.content.rendered or "")

    @cached_property
    def lead(self) -> str:
        """The excerpt, if someone wrote it. Otherwise WordPress makes one from the first words."""
        excerpt = self.excerpt.rendered or ""
        if not excerpt or _GENERATED.search(excerpt):
            return ""
        lead = html_to_text(excerpt)
        return "" if " ".join(lead.split()[:8]) in " ".join(self.text.split()) else lead

    def article(self, source: str, rules: PageRules) -> Article:
        """The rules' selectors are for pages, and do not apply."""
        language = rules.language or detect_language(self.text)
        lines = f"{self.lead if self.opens_with_excerpt else ''}\n{self.text}".split("\n")
        categories = [name for name in self._names("category") if not is_general_section(name, language)]
        keywords = dict.fromkeys([*categories[1:], *self._names("post_tag")])
        published = self.published(rules.timezone)
        return Article(
            source=source,
            external_id=(rules.id_pattern and id_in(self.link, rules.id_pattern)) or path_of(self.link),
            url=self.link,
            title=" ".join(unescape(_TAG.sub("", self.title.rendered or "")).split()) or None,
            text="\n".join(filter(None, without_leaks(lines, rules))),
            language=language,
            section=rules.sections.get(categories[0], categories[0]) if categories else None,
            keywords=tuple(word for word in keywords if word not in rules.ignore_keywords),
            published_on=published and published.date(),
            published_at=published if published and published.tzinfo else None,
        )

    def _names(self, taxonomy: str) -> list[str]:
        return [unescape(term.name) for term in self.terms if term.taxonomy == taxonomy and term.name]

    def published(self, zone: str | None) -> datetime | None:
        """The local time, with the offset that its difference from the time in UTC shows."""
        published = None
        with suppress(ValueError, TypeError, OverflowError):
            published = datetime.fromisoformat(self.date or "")
            offset = published - datetime.fromisoformat(self.date_gmt or "")
            published = published.replace(tzinfo=timezone(offset))
            return published.astimezone(ZoneInfo(zone)) if zone else published
        return published
