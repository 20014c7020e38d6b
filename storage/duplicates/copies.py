"""Whether one text is a copy of another."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from rubrika.storage.duplicates.fingerprints import FEWEST_WORDS, SHINGLE
from rubrika.text.folded_words import FoldedWords, in_pieces
from rubrika.text.folding import fold
from rubrika.text.kernels import kernel

_CHANGED_SHARE = 0.1
_PARAGRAPH_WORDS = 150
_HEADLINE_WORDS = 16
_FLASH_WORDS = 50
_FIGURE = re.compile(r"\d+(?:[.,:٫٬]\d+)*")
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Wording(NamedTuple):
    """An article, with a hash for each word of its title and of its text."""

    title: memoryview
    words: memoryview
    text: str


def wordings(articles: Iterable[tuple[str | None, str]]) -> Iterator[Wording]:
    """Of pairs of a title and a text."""
    for piece in in_pieces(articles, itemgetter(1)):
        words = FoldedWords([part or "" for article in piece for part in article])
        hashes = words.hashes.data
        parts = (hashes[start:end] for start, end in pairwise(words.offsets.tolist()))
        yield from (Wording(next(parts), next(parts), text) for _, text in piece)


def shared_words(one: Wording, other: Wording) -> int:
    """How many words a text and its copy share, or 0 if they are different articles.

    In a copy, the longer has nearly all of the shorter, not too much besides, and no other figures.
    """
    short, long = (one, other) if len(one.words) <= len(other.words) else (other, one)
    length = len(short.words)
    if length < FEWEST_WORDS:
        return length if (one.title, one.words) == (other.title, other.words) else 0
    if one.words == other.words:
        return length
    if _too_much_added(short, long):
        return 0
    seen = np.zeros(2 << len(long.words).bit_length(), np.uint64)
    changed, last = _changed_words(np.asarray(short.words), np.asarray(long.words), seen)
    few = changed <= max(1 if length < 20 else 2, _CHANGED_SHARE * length - 2)
    # A text without a title may open with its headline.
    if not few and (one.title or other.title or last >= min(_HEADLINE_WORDS, length / 2)):
        return 0
    figures = _FIGURE.findall(short.text)
    # A flash has little to it but its figure.
    too_many = 1 if few and length < _FLASH_WORDS else _other_report(len(figures))
    if len(figures) >= too_many and _replaced_figures(figures, _FIGURE.findall(long.text)) >= too_many:
        return 0
    return length - changed


def _too_much_added(short: Wording, long: Wording) -> bool:
    """An export keeps one of a group, so a full story must not pass for a copy of its flash or its footer."""
    added = len(long.words) - len(short.words)
    if added <= len(short.words):
        return False
    one, other = set(short.title), set(long.title)
    return 2 * len(one & other) < min(len(one), len(other)) or added > _PARAGRAPH_WORDS


@kernel
def _changed_words(short: Any, long: Any, seen: Any) -> tuple[int, int]:
    """How many words are in no shingle that the longer text has too, and the place of the last."""
    for end in range(len(long) + SHINGLE - 1):
        shingle = _shingle(long, end)
        seen[_slot(seen, shingle)] = shingle
    changed = last = lost = 0
    for end in range(len(short) + SHINGLE - 1):
        lost = 0 if seen[_slot(seen, _shingle(short, end))] else lost + 1
        if lost >= SHINGLE:
            changed, last = changed + 1, end - SHINGLE + 1
    return changed, last


@kernel
def _shingle(words: Any, end: int) -> Any:
    """Never zero. Texts are padded, so that word n is in shingles n to n + SHINGLE - 1 even at the ends."""
    digest = np.uint64(0)
    for at in range(end - SHINGLE + 1, end + 1):
        digest = digest * _SPREAD + (words[at] if 0 <= at < len(words) else np.uint64(0))
    return digest | np.uint64(1)


@kernel
def _slot(seen: Any, shingle: Any) -> Any:
    """Where the hash table has the shingle, or else room for it."""
    slot = np.int64(shingle >> np.uint64(33)) & len(seen) - 1
    while seen[slot] and seen[slot] != shingle:
        slot = slot + 1 & len(seen) - 1
    return slot


def _replaced_figures(*written: list[str]) -> int:
    """Figures that are only added or only gone make an update, and are not counted."""
    # Each by its digits alone, so that `1,5` and `١٫٥` are one figure.
    one, other = (Counter(fold("\n".join(figures)).replace(" ", "").split()) for figures in written)
    return min(one.total(), other.total()) - (one & other).total()


def _other_report(figures: int) -> float:
    """How many replaced figures make another report. A correction changes one, or a few of many."""
    return max(2, min(0.15 * figures, 3 + 0.05 * figures))
