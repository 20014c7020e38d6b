"""The n-grams of a text, counted and kept as a trie of sorted arrays."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubrika.text.kernels import kernel

UNKNOWN, START, END = range(3)
RESERVED = ("<unk>", "<s>", "</s>")
_HIGH = int(sys.byteorder == "little")

Ids = NDArray[np.integer]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Level(NamedTuple):
    """The n-grams of one order, sorted by their words. A trie is a list of levels, unigrams first."""

    keys: NDArray[np.int64]
    """`pack(contexts, words)`."""
    suffixes: NDArray[np.int32]
    """Where the level below has each n-gram without its first word; 0 for unigrams."""

    @property
    def contexts(self) -> Ids:
        """Where the level below has each n-gram without its last word; 0 for unigrams."""
        return self.keys.view(np.int32)[_HIGH::2]

    @property
    def words(self) -> Ids:
        """The last word of each n-gram."""
        return self.keys.view(np.int32)[1 - _HIGH :: 2]

    def find(self, contexts: Ids, words: Ids) -> Ids:
        """The position of each n-gram, or -1."""
        wanted = pack(contexts, words)
        if not len(self.keys):
            return np.full(len(wanted), -1)
        at = self.keys.searchsorted(wanted).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == wanted, at, -1)


def pack(contexts: Ids, words: Ids) -> NDArray[np.int64]:
    return contexts.astype(np.int64, copy=False) << 32 | words


def count_ngrams(tokens: Ids, order: int, size: int) -> tuple[list[Level], list[Ids]]:
    """The trie, and how often each n-gram occurs.

    `tokens` are sentences, each from START to END. Every word below `size` is a unigram, whose position is
    its id. The method is a radix sort of the text's positions, from an n-gram's last word to its first, so
    each order takes one linear pass.
    """
    levels = [Level(np.arange(size, dtype=np.int64), np.zeros(size, np.int32))]
    counts: list[Ids] = [np.bincount(tokens, minlength=size)]
    starts = counts[0].cumsum() - counts[0]
    # Each position's word and the n-gram that starts there lie together, and so cost one cache miss.
    text = np.stack([tokens, tokens], axis=1, dtype=np.int32)
    # A row is a position, its n-gram, and the word before it. The rows are in the order of the n-grams.
    rows, moved = np.empty((len(tokens), 3), np.int32), np.empty((len(tokens), 2), np.int32)
    _sort_by_word(text, starts.copy(), rows)
    keys, (suffixes, times) = np.empty(len(tokens), np.int64), np.empty((2, len(tokens)), np.int32)
    for length in range(2, order + 1):
        ends = starts.copy()
        _sort_by_previous_word(rows, ends, moved)
        used, found = _number_runs(text, moved, starts, ends, length, rows, keys, suffixes, times)
        rows = rows[:used]
        levels.append(Level(keys[:found].copy(), suffixes[:found].copy()))
        counts.append(times[:found].copy())
    return levels, counts


@kernel
def _sort_by_word(text: Any, ends: Any, rows: Any) -> None:
    before = END
    for at in range(len(text)):
        word = text[at, 0]
        row = ends[word]
        rows[row, 0], rows[row, 1], rows[row, 2] = at, word, before
        ends[word], before = row + 1, word


@kernel
def _sort_by_previous_word(rows: Any, ends: Any, moved: Any) -> None:
    """A stable counting sort, which moves each position one word back unless it opens a sentence."""
    for row in range(len(rows)):
        word = rows[row, 2]
        if word != END:
            slot = ends[word]
            moved[slot, 0], moved[slot, 1], ends[word] = rows[row, 0] - 1, rows[row, 1], slot + 1


@kernel
def _number_runs(
    text: Any,
    moved: Any,
    starts: Any,
    ends: Any,
    length: int,
    rows: Any,
    keys: Any,
    suffixes: Any,
    times: Any,
) -> Any:
    """Each run of one first word and one suffix is an n-gram. Returns the numbers of rows and n-grams."""
    used = size = 0
    for word in range(len(ends)):
        previous = -1
        for slot in range(starts[word], ends[word]):
            suffix = moved[slot, 1]
            if suffix != previous:
                suffixes[size], times[size], previous = suffix, 0, suffix
                size += 1
            times[size - 1] += 1
            rows[used, 0], rows[used, 1] = moved[slot, 0], size - 1
            used += 1
    # In a loop of their own, without a branch to mispredict, the cache misses overlap.
    for row in range(used):
        at, ngram = rows[row, 0], rows[row, 1]
        keys[ngram] = np.int64(text[at, 1]) << 32 | text[at + length - 1, 0]
        # The text's first position wraps round to its last, which is END.
        text[at, 1], rows[row, 2] = ngram, text[at - 1, 0]
    return used, size


def walk(levels: Sequence[Level], tokens: Ids) -> Iterator[tuple[Ids, Ids]]:
    """For each order, the positions of each token's context and of the n-gram that it ends, or -1."""
    contexts: Ids = np.zeros(len(tokens), np.int64)
    for level in levels:
        found = level.find(contexts, tokens)
        yield contexts, found
        contexts = np.r_[-1, found][:-1]


def pick(values: NDArray[Any], positions: Ids, missing: float) -> Floats:
    """`values[positions]`, with `missing` where the position is -1."""
    picked = np.full(len(positions), float(missing))
    picked[positions >= 0] = values[positions[positions >= 0]]
    return picked


def merge(trie: Sequence[Level], other: Sequence[Level]) -> tuple[list[Level], list[Ids], list[Ids]]:
    """A trie of the n-grams of both, and the positions in it of those of `trie` and of `other`."""
    merged: list[Level] = []
    ours: list[Ids] = [np.zeros(1, np.int32)]
    theirs = ours.copy()
    for level, added in zip(trie, other, strict=True):
        level, added = _renumbered(level, ours[-1]), _renumbered(added, theirs[-1])
        at, new = level.keys.searchsorted(added.keys), level.find(added.contexts, added.words) < 0
        keys = np.insert(level.keys, at[new], added.keys[new])
        merged.append(Level(keys, np.insert(level.suffixes, at[new], added.suffixes[new])))
        theirs.append(at + new.cumsum() - new)
        ours.append(np.delete(np.arange(len(keys), dtype=np.int32), theirs[-1][new]))
    return merged, ours[1:], theirs[1:]


def locate(trie: Sequence[Level], part: Sequence[Level]) -> list[Ids]:
    """The positions in `trie`, which has them all, of the n-grams of `part`."""
    positions: list[Ids] = [np.zeros(1, np.int32)]
    for level, wanted in zip(trie, part, strict=True):
        positions.append(level.keys.searchsorted(pack(positions[-1][wanted.contexts], wanted.words)))
    return positions[1:]


def with_only(trie: Sequence[Level], words: Mask) -> list[Mask]:
    """For each order, which n-grams are made of these words alone."""
    kept = [words]
    for level in trie[1:]:
        kept.append(kept[-1][level.contexts] & kept[-1][level.suffixes])
    return kept


def select(trie: Sequence[Level], kept: Sequence[Mask]) -> list[Level]:
    """The kept n-grams, among which must be each one's context and suffix. Words are numbered anew."""
    word_ids = np.cumsum(kept[0]) - 1
    selected, below = [], np.zeros(1, np.int32)
    for level, keep in zip(trie, kept, strict=True):
        keys = pack(below[level.contexts[keep]], word_ids[level.words[keep]])
        selected.append(Level(keys, below[level.suffixes[keep]]))
        below = np.cumsum(keep, dtype=np.int32) - 1
    return selected


def _renumbered(level: Level, below: Ids) -> Level:
    """`below` gives the new position of each n-gram of the level below."""
    return Level(pack(below[level.contexts], level.words), below[level.suffixes].astype(np.int32, copy=False))


def runs(starts: Ids, ends: Ids) -> tuple[Ids, Ids]:
    """The ranges from each start to its end, joined, and their boundaries in the result."""
    offsets = np.r_[0, np.cumsum(ends - starts)]
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts), offsets
