"""Whether one text is a copy of another."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubrika.storage.duplicates.fingerprints import FEWEST_WORDS, SHINGLE, shingles
from rubrika.text.folded_words import FoldedWords, in_pieces
from rubrika.text.folding import fold
from rubrika.text.words import Numbering

_CHANGED_SHARE = 0.1
_PARAGRAPH_WORDS = 150
_HEADLINE_WORDS = 16
_FLASH_WORDS = 50
_FIGURE = re.compile(r"\d+(?:[.,:٫٬]\d+)*")
_PADDING = np.zeros(SHINGLE - 1, np.uint64)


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
    lost = np.flatnonzero(~kept_words(short, long))
    changed, last = len(lost), lost.max(initial=0)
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


def kept_words(one: Wording, other: Wording) -> NDArray[np.bool_]:
    """For each word of one text, whether it is in a shingle that the other has too."""
    known = len(other.words) + SHINGLE - 1
    # Padded, so that word n is in shingles n to n + SHINGLE - 1 even at the ends.
    words = np.concatenate([_PADDING, other.words, _PADDING, one.words, _PADDING])
    numbers, _ = Numbering().add(shingles(words))
    shared = numbers[known:] <= numbers[:known].max()
    return np.correlate(shared, np.ones(SHINGLE, bool))[: len(one.words)]


def _replaced_figures(*written: list[str]) -> int:
    """Figures that are only added or only gone make an update, and are not counted."""
    # Each by its digits alone, so that `1,5` and `١٫٥` are one figure.
    one, other = (Counter(fold("\n".join(figures)).replace(" ", "").split()) for figures in written)
    return min(one.total(), other.total()) - (one & other).total()


def _other_report(figures: int) -> float:
    """How many replaced figures make another report. A correction changes one, or a few of many."""
    return max(2, min(0.15 * figures, 3 + 0.05 * figures))
