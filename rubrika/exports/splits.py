"""Train, dev and test: which split an article is in, and keeping their sentences apart."""

from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rubrika.storage.articles.labelled import Labelled
from rubrika.text.cleaning import LONG_SENTENCE
from rubrika.text.folding import fold

SPLITS = ("train", "dev", "test")
_SURELY_LONG = 56
"""Letters."""
_UNSEEN = 1
_BYTES = np.full(1 << 16, _UNSEEN, np.uint8)
_KEYS_AT_ONCE = 1 << 19

Keys = NDArray[np.uint64]


def split_of(article: Labelled) -> str:
    """90, 5 and 5 per cent. It depends on the duplicate group alone, so nothing that comes later moves it."""
    return {0: "test", 1: "dev"}.get(group_hash(article) % 20, "train")


def group_hash(article: Labelled) -> int:
    return xxh3_64_intdigest(article.group.encode())


def sentence_keys(lines: str) -> bytes:
    """A 64-bit hash for each line, whatever its case and punctuation; 0 for a short line."""
    folded = _folded_bytes(lines)
    letters = folded.translate(None, b" \0").split(b"\n")
    keys, gaps = list(map(xxh3_64_intdigest, letters)), LONG_SENTENCE - 1
    if doubtful := [n for n, size in enumerate(map(len, letters)) if size < _SURELY_LONG]:
        # Words are counted both as written and without punctuation, as `3:1` is one word or two.
        written, plain = lines.split("\n"), folded.split(b"\n")
        for n in doubtful:
            if written[n].count(" ") < gaps and len(plain[n].split()) <= gaps:
                keys[n] = 0
    return array("Q", keys).tobytes()


def _folded_bytes(text: str) -> bytes:
    """`fold`, with a byte for each character: enough to tell sentences apart, at a third of the cost."""
    units = np.frombuffer(text.encode("utf-16-le"), "<u2")
    folded = _BYTES.take(units, mode="wrap").tobytes()
    if _UNSEEN not in folded:
        return folded
    for unit in set(units[_BYTES.take(units) == _UNSEEN].tolist()):
        letters = fold(chr(unit))
        code = sum(map(ord, letters))
        _BYTES[unit] = code if len(letters) < 2 and code < 128 else 128 + code % 128
    return _folded_bytes(text)


def read_keys(paths: Iterable[Path]) -> Iterator[Keys]:
    """The long sentences' keys in files of `sentence_keys`, a part at a time."""
    for path in paths:
        with path.open("rb") as file:
            while data := file.read(8 * _KEYS_AT_ONCE):
                keys = np.frombuffer(data, np.uint64)
                yield keys[keys != 0]


def distinct_keys(paths: Iterable[Path]) -> Keys:
    """Sorted."""
    keys = np.concatenate([np.zeros(0, np.uint64), *read_keys(paths)])
    keys.sort()
    return keys[np.r_[True, keys[1:] != keys[:-1]]] if len(keys) else keys


def shared_keys(held_out: Iterable[Path], train: Iterable[Path]) -> Keys:
    """The keys that are in both, sorted. Only the held-out tenth is kept in memory."""
    keys = distinct_keys(held_out)
    shared = np.zeros(len(keys), bool)
    for part in read_keys(train):
        part.sort()
        shared[keys.searchsorted(part[contains(keys, part)])] = True
    return keys[shared]


def contains(known: Keys, keys: Keys) -> NDArray[np.bool_]:
    """Which of `keys` are in the sorted array `known`."""
    if not len(known):
        return np.zeros(len(keys), bool)
    return known.take(known.searchsorted(keys), mode="clip") == keys
