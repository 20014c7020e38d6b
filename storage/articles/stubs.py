"""Recognising stubs: texts that a site gives in place of its articles, such as a maintenance page.

The evidence is that many addresses give one text, so it holds in any language. A real article can also stand
at several addresses, so each address is weighed by how little its page looks like one.
"""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from urllib.parse import unquote

import numpy as np
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from rubrika.storage.articles.record import Article
from rubrika.text.folding import fold

SHORT_WORDS = 150
FEWEST_ADDRESSES = 3

# How many addresses make a stub of a text of up to so many words, and of a longer one.
_SIZES = (60, SHORT_WORDS, 250)
_NEVER = math.inf
_IF_UNDATED = (3, 3, 8, 8)
_IF_UNDER_OWN_HEADLINE_OR_DATE = (3, 3, 5, 5)
_IF_DATED_BY_ADDRESS = (5, 8, _NEVER, _NEVER)
_IF_LIKE_AN_ARTICLE = (8, _NEVER, _NEVER, _NEVER)
# Addresses that lead to one page or name one article are more often just its other spellings.
_IF_ALIASES = (6, 8, _NEVER, _NEVER)

_TOPIC_CHARACTERS = 1500
_KEY_WORDS = 5
_KEY_CHARACTERS = 160
_TERM_LETTERS = 5
_MOST_OTHER_FIGURES = 2
# What changes with each request: a path or URL, a time, an IP address, a request id.
_VOLATILE = re.compile(
    r"(?<!\S)(?:\S{0,8}/\S*[a-z]\S*|(?=\S{0,60}\d)(?:\S{0,60}?(?:\d:\d\d|\d{5})\S*|\S{12,}|(?=\S*[a-zA-Z])[!-~]{6,}))"
)
# More are the figures of a table.
_MOST_VOLATILE = 6
_DIGIT_OR_SLASH = re.compile(r"[\d/]")
_FIGURE = re.compile(r" [^ 0-9]*+[0-9][^ ]*")
# What ends the address of an article's form for printing, or for phones.
_OTHER_FORM = re.compile(r"(?:\.\w+)?(?:/(?:amp|print|tisk))?/?(?:[?&][a-z]+=(?:1|true|amp|print))?$")
_NUMBER_OR_SLUG = re.compile(r"\d{3,}|[\w%]+(?:-[\w%]+){2,}")
_DATE = re.compile(r"(?:19|20)\d\d(?:-?\d\d){0,2}")
_TITLE_PARTS = re.compile(r" [-–—|] |: ")


@dataclass(eq=False)
class Sighting:
    """A text at an address."""

    article: Article
    article_id: int | None = None
    replacement: str | None = None
    """Where the address had another text before: what came in its place."""
    follows_teaser: bool = False
    saved_words: bytes | None = None
    """Those of an earlier replacement."""

    @property
    def replaces(self) -> bool:
        return bool(self.replacement or self.saved_words)

    @property
    def address(self) -> tuple[str, int]:
        return self.article.external_id, self.article.page_id or 0

    @cached_property
    def name(self) -> str:
        """What the addresses of one article share: its number or slug, in any folder or form for printing."""
        address = self.article.external_id
        last = re.split("[/=]", _OTHER_FORM.sub("", address, 1))[-1]
        return last if _NUMBER_OR_SLUG.fullmatch(last) and not _DATE.fullmatch(last) else address

    @cached_property
    def text(self) -> str:
        """Without the headline, which a paywall may quote."""
        return _without_title(self.replacement or self.article.text, self.article.title)

    @cached_property
    def ends(self) -> tuple[int, int]:
        """Hashes of the source with the text's first words, and with its last. A variation spares one."""
        opening, ending = _split(self.text[:_KEY_CHARACTERS])[0], _split(self.text[-_KEY_CHARACTERS:])[0]
        count = max(1, min(_KEY_WORDS, len(opening) // 2))
        source = self.article.source
        return _key(source, "first", *opening[:count]), _key(source, "last", *ending[-count:])

    @cached_property
    def keys(self) -> set[int]:
        """Many long articles end in one footer, so their keys hold their length too."""
        return {key ^ self.length for key in self.ends} if self.length > SHORT_WORDS else set(self.ends)

    @cached_property
    def length(self) -> int:
        """In words, roughly."""
        spaces = sum(map(self.text.count, " \n\N{NO-BREAK SPACE}"))
        # A script without spaces has a word for each character.
        return spaces if 12 * spaces > len(self.text) else len(self.words) + self._split[1].total()

    @cached_property
    def words(self) -> list[int]:
        if self.saved_words:
            return np.frombuffer(self.saved_words, "<u4").tolist()
        return [xxh32_intdigest(word.encode()) for word in self._split[0]]

    @cached_property
    def bag(self) -> Counter[int]:
        return Counter(self.words)

    @cached_property
    def headline(self) -> tuple[tuple[str, ...], Counter[str]]:
        words, figures = _split(self.article.title or "")
        return tuple(words), figures

    @cached_property
    def on_topic(self) -> bool:
        return is_on_topic(self.article)

    @cached_property
    def is_genuine(self) -> bool:
        """The address, the headline and the text all speak of one thing."""
        return not self.replaces and is_named_by_address(self.article) and self.on_topic

    @cached_property
    def _split(self) -> tuple[list[str], Counter[str]]:
        return _split(self.text)

    def pack(self) -> bytes:
        return np.array(self.words, "<u4").tobytes()

    def shares_headline(self, other: Self) -> bool:
        """But for its figures."""
        return self.article.title == other.article.title or self.headline[0] == other.headline[0]

    def equals(self, other: Self) -> bool:
        """But for what changes with each request."""
        return (self.headline, self._split) == (other.headline, other._split)

    def resembles(self, other: Self) -> bool:
        """Whether both give one text. Two reports on one template, with other figures or names, do not."""
        if self.text == other.text and not (self.saved_words or other.saved_words):
            return True
        if self.replaces or other.replaces:
            return _nearly_equal(self.bag, other.bag)
        # The first test is the cheap one, and settles most.
        if abs(self.length - other.length) > 8 + self.length // 10 or not _nearly_equal(self.bag, other.bag):
            return False
        mine, theirs = self._split[1], other._split[1]
        figures = max((mine - theirs).total(), (theirs - mine).total())
        if not figures and self.bag == other.bag:
            return True
        if figures > _MOST_OTHER_FIGURES * (len(self.words) <= SHORT_WORDS):
            return False
        if self.headline == other.headline:
            return not (figures and self.article.published_on and other.article.published_on)
        return not (self.shares_headline(other) or (self.on_topic and other.on_topic))


@dataclass(frozen=True)
class Stub:
    words: bytes
    follows_teaser: bool

    def is_in(self, sighting: Sighting) -> bool:
        """Whether the text is this stub, or a teaser and then this stub."""
        words = np.frombuffer(self.words, "<u4").tolist()
        bag, before = Counter(words), len(sighting.words) - len(words)
        if _nearly_equal(bag, sighting.bag):
            return not sighting.is_genuine
        return (
            self.follows_teaser
            and 0 < before <= SHORT_WORDS
            and _nearly_equal(bag, Counter(sighting.words[before:]))
        )


def is_stub(group: Collection[Sighting]) -> bool:
    """Whether the addresses that give one text are too many for an article."""
    earlier: list[Sighting] = []
    total = 0.0
    for sighting in sorted(group, key=lambda each: each.replaces):
        total += weight(sighting, earlier)
        earlier.append(sighting)
    return total > 0.999


def weight(sighting: Sighting, others: Collection[Sighting]) -> float:
    """What this address adds to the evidence of the others. A total of 1 makes a stub."""
    if sighting.replaces:
        return 1 / FEWEST_ADDRESSES
    article, size = sighting.article, bisect_left(_SIZES, sighting.length)
    if any(other.name == sighting.name for other in others):
        needed = _NEVER if article.published_on else _IF_ALIASES[size]
    elif not article.published_on:
        needed = _NEVER if size == len(_SIZES) and sighting.on_topic else _IF_UNDATED[size]
    elif all(other.article.published_on != article.published_on for other in others) or not (
        any(map(sighting.shares_headline, others)) or sighting.on_topic
    ):
        needed = _IF_UNDER_OWN_HEADLINE_OR_DATE[size]
    elif _is_dated_by_address(article):
        needed = _IF_DATED_BY_ADDRESS[size]
    else:
        needed = _IF_LIKE_AN_ARTICLE[size]
    return 0 if needed == _NEVER or sighting.is_genuine else 1 / needed


def _is_dated_by_address(article: Article) -> bool:
    """Then even a stub has a date."""
    return not article.published_at and str(article.published_on)[:4] in (article.url or "")


def is_on_topic(article: Article) -> bool:
    """Whether the text speaks of what the headline does."""
    return (
        share_of_terms(article.title or "", _without_title(article.text[:_TOPIC_CHARACTERS], article.title))
        >= 0.25
    )


def is_named_by_address(article: Article) -> bool:
    """Whether the address spells out the headline, as in `/bridge-opens-again`."""
    path = unquote((article.url or "").partition("//")[2].partition("/")[2])
    terms = _terms(article.title or "")
    return len(terms & _terms(path)) >= max(2, len(terms) / 2)


def share_of_terms(text: str, other: str) -> float:
    """What share of a text's terms the other has too."""
    terms = _terms(text)
    return len(terms & _terms(other)) / len(terms) if terms else 0.0


def _terms(text: str) -> set[str]:
    """The beginnings of the longer words, as stems in any language; all words in a script of short ones."""
    words = [word for word in fold(text).split() if word.isalpha()]
    longer = [word[:_TERM_LETTERS] for word in words if len(word) >= _TERM_LETTERS - 1]
    return set(longer if 4 * len(longer) >= len(words) else words)


def _without_title(text: str, title: str | None) -> str:
    if title:
        for part in (title, *_TITLE_PARTS.split(title)):
            if " " in part and len(part) < len(text) / 2:
                text = text.replace(part, "")
    return text


def _split(text: str) -> tuple[list[str], Counter[str]]:
    """The words and the figures, without what changes with each request."""
    if not _DIGIT_OR_SLASH.search(text):
        return fold(text).split(), Counter()
    masked, count = _VOLATILE.subn("", text)
    folded = " " + fold(masked if count <= _MOST_VOLATILE else text).replace("\n", " ")
    figures = _FIGURE.findall(folded)
    return _FIGURE.sub("", folded).split() or figures, Counter(figures)


def _nearly_equal(one: Counter[int], other: Counter[int]) -> bool:
    length = min(one.total(), other.total())
    allowed = 0 if length < 4 else 1 + length // 12
    return (
        abs(one.total() - other.total()) <= allowed
        and max((one - other).total(), (other - one).total()) <= allowed
    )


def _key(*parts: str) -> int:
    return xxh3_64_intdigest(" ".join(parts).encode()) >> 1
