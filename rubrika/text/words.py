"""Splits many texts into words at the speed of reading their bytes.

`split_words(texts)` takes `str` or UTF-8 `bytes`, and gives every word as a number:

    tokens, words = split_words(["To be, or not", "to be"])
    words          # ["To", "be", "or", "not", "to"]: distinct, as written, in order of first appearance
    tokens.ids     # [0, 1, 2, 3, 4, 1]
    tokens.starts  # [0, 4, 6]: text n is ids[starts[n]:starts[n + 1]]

A word is a run of letters, digits and marks, with any soft hyphens or joiners in it; a Chinese character is a
word by itself. Fold and stem the distinct words with `rubrika.text.stems`, then index the result by `ids`.
A `Lexicon` keeps the numbering from one batch to the next.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubrika.text.kernels import kernel

Texts = Sequence[bytes | str]

_BREAK, _LETTER, _ALONE = 0, 1, 2
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Tokens(NamedTuple):
    ids: NDArray[np.int32]
    starts: NDArray[np.int64]


class Scanned(NamedTuple):
    """Texts whose words are found and hashed, but not numbered yet."""

    data: NDArray[np.uint8]
    hashes: NDArray[np.uint64]
    spans: NDArray[np.uint32]
    starts: NDArray[np.int64]


def split_words(texts: Texts) -> tuple[Tokens, list[str]]:
    return Lexicon().number(scan(texts))


def scan(texts: Texts) -> Scanned:
    """The slow half of splitting, which any number of threads may run at once. Up to 4 GB a call."""
    encoded = [text.encode(errors="replace") if isinstance(text, str) else text for text in texts]
    # The spaces end each text's last word, and keep a cut-off character from reading past its text.
    data = np.frombuffer(b"   ".join([*encoded, b""]), np.uint8)
    ends = np.cumsum([len(text) + 3 for text in encoded], dtype=np.int64)
    room = len(data) // 2 + 1
    hashes, spans = np.empty(room, np.uint64), np.empty((room, 2), np.uint32)
    starts = np.zeros(len(ends) + 1, np.int64)
    _scan(data, ends, _kinds(), hashes, spans, starts)
    return Scanned(data, hashes[: starts[-1]], spans[: starts[-1]], starts)


class Lexicon:
    """Numbers words in order of first appearance, for one thread at a time.

    Words are told apart by a 64-bit hash: among ten million, two share one with odds of 1 in 300,000.
    """

    def __init__(self) -> None:
        self._numbers = Numbering()

    def __len__(self) -> int:
        return self._numbers.size

    def number(self, scanned: Scanned) -> tuple[Tokens, list[str]]:
        """The tokens, and the words that no earlier call had."""
        ids, firsts = self._numbers.add(scanned.hashes)
        letters = np.empty(len(scanned.data) + len(firsts), np.uint8)
        length = _gather(scanned.data, scanned.spans, firsts, letters)
        words = str(letters[:length].data, "utf-8", "replace").split("\n")[:-1]
        return Tokens(ids, scanned.starts), words


class Numbering:
    """A hash table that numbers well-mixed 64-bit keys in order of first appearance."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.zeros((1 << 12, 2), np.uint64)

    def add(self, keys: NDArray[np.uint64]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Each key's number, and the positions of those that were new."""
        ids, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        known, done = self.size, 0
        while True:
            done, self.size = _number(keys, done, self._slots, self.size, ids, firsts, known)
            if done == len(keys):
                return ids, firsts[: self.size - known]
            self._grow()

    def _grow(self) -> None:
        used = self._slots[self._slots[:, 1] > 0]
        keys = np.empty(self.size, np.uint64)
        keys[used[:, 1] - 1] = used[:, 0]
        self.size, self._slots = 0, np.zeros((4 * len(self._slots), 2), np.uint64)
        self.add(keys)


@cache
def _kinds() -> NDArray[np.uint8]:
    """What each code point of the basic plane is to the scan. Those beyond it, mostly emoji, are breaks."""
    kinds = np.strings.isalnum(np.arange(1 << 16, dtype=np.uint32).view("U1")).astype(np.uint8)
    marks = [*range(0x300, 0x2000), *range(0x3099, 0x309B)]
    kinds[[code for code in marks if unicodedata.category(chr(code))[0] == "M"]] = _LETTER
    kinds[[0xAD, 0x200C, 0x200D, 0x2060]] = _LETTER
    kinds[0x3400:0xA000] = _ALONE
    return kinds


@kernel
def _scan(data: Any, ends: Any, kinds: Any, hashes: Any, spans: Any, starts: Any) -> None:
    # Unsigned indices spare the check for negative ones.
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    at = count = begin = digest = np.uint64(0)
    for text in range(len(ends)):
        end = np.uint64(ends[text])
        while at < end:
            lead = data[at]
            if lead < 0x80:
                code, after = np.uint64(lead), at + one
            elif lead >> 5 == 0b110:
                code, after = np.uint64((lead & 31) << 6 | data[at + one] & 63), at + two
            elif lead >> 4 == 0b1110:
                code = np.uint64((lead & 15) << 12 | (data[at + one] & 63) << 6 | data[at + two] & 63)
                after = at + three
            else:
                code, after = np.uint64(0), at + one
            kind = kinds[code]
            if kind == _LETTER:
                digest = (digest ^ code) * _MIX
            else:
                if begin < at:
                    hashes[count], spans[count, 0], spans[count, 1] = digest, begin, at
                    count += one
                if kind == _ALONE:
                    hashes[count], spans[count, 0], spans[count, 1] = code * _MIX, at, after
                    count += one
                begin, digest = after, np.uint64(0)
            at = after
        starts[text + 1] = count


@kernel
def _number(keys: Any, done: int, slots: Any, size: int, ids: Any, firsts: Any, known: int) -> Any:
    """Linear probing in slots of (key, number + 1). Stops early when the table is half full."""
    mask = np.uint64(len(slots) - 1)
    for at in range(np.uint64(done), np.uint64(len(keys))):
        key = keys[at]
        slot = key >> np.uint64(34) & mask
        while slots[slot, 0] != key and slots[slot, 1]:
            slot = slot + np.uint64(1) & mask
        if not slots[slot, 1]:
            if 2 * size >= len(slots):
                return np.int64(at), size
            firsts[size - known] = at
            size += 1
            slots[slot, 0], slots[slot, 1] = key, size
        ids[at] = slots[slot, 1] - np.uint64(1)
    return len(keys), size


@kernel
def _gather(data: Any, spans: Any, chosen: Any, letters: Any) -> int:
    """Copy the chosen words, one to a line."""
    length = 0
    for word in chosen:
        for at in range(spans[word, 0], spans[word, 1]):
            # Broken UTF-8 can draw a line end into a word.
            if data[at] != 10:
                letters[length] = data[at]
                length += 1
        letters[length] = 10
        length += 1
    return length
