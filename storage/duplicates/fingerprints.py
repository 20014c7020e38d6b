"""What is kept of a text so that its copies find it: a few keys to look up, and a sketch to compare."""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rubrika.text.folded_words import FoldedWords, mix

SHINGLE = 3
FEWEST_WORDS = 8
"""A shorter text, such as "Details to follow", is a copy only of the same words under the same title."""

_BANDS, _ROWS = 8, 3
_ANCHOR_WORDS = 10
_MINIMA = 32
_ODD = mix(np.arange(1, _MINIMA + 1, dtype=np.uint64)) | np.uint64(1)
_MULTIPLIERS = (_ODD >> 32).astype(np.uint32) | np.uint32(1)
_SKETCH = struct.Struct(f"<I{_MINIMA}s")


class Fingerprint(NamedTuple):
    keys: list[int]
    """The first is of all the words, and the second of all the figures."""
    sketch: bytes
    """The number of words, and a byte of each MinHash."""


def fingerprints(words: FoldedWords) -> list[Fingerprint]:
    """Of articles whose titles and texts alternate in `words`.

    MinHash bands find a text with scattered changes. A paragraph added to a short text can change them all,
    but leaves the opening or the ending. Where a template has taken every one of those, the figures remain.
    """
    titles, starts, ends = words.offsets[:-1:2], words.offsets[1::2], words.offsets[2::2]
    hashes = shingles(np.append(words.hashes, np.zeros(SHINGLE, np.uint64)))
    stops = np.maximum(starts, ends - SHINGLE + 1)
    anchor = np.minimum(stops - starts, _ANCHOR_WORDS - SHINGLE + 1)

    minima = _minima((hashes >> 32).astype(np.uint32), starts, stops)
    bands = minima[:, : _BANDS * _ROWS].reshape(-1, _BANDS, _ROWS) @ _ODD[:_ROWS]
    whole, opening, ending = _sums(hashes, [starts, starts, stops - anchor], [stops, starts + anchor, stops])
    figures = _sums(words.hashes * words.is_figure, starts, ends)
    keys = np.column_stack([whole, np.where(figures, figures, whole), opening, ending, bands])
    keys = mix(keys + _ODD[: keys.shape[1]]) >> 1
    with_titles = mix(_sums(words.hashes, titles, ends)) >> 1

    return [
        Fingerprint(own if length >= FEWEST_WORDS else [titled], _SKETCH.pack(length, sketch.tobytes()))
        for own, titled, length, sketch in zip(
            keys.tolist(),
            with_titles.tolist(),
            (ends - starts).tolist(),
            (minima >> 8).astype(np.uint8),
            strict=True,
        )
    ]


def shingles(words: NDArray[np.uint64], size: int = SHINGLE) -> NDArray[np.uint64]:
    """A hash of each run of `size` words."""
    return mix(np.correlate(words, _ODD[:size]))


def likeness(one: bytes, other: bytes) -> float:
    """From two sketches, roughly what share of the shorter text's shingles the longer one has."""
    (length, minima), (other_length, other_minima) = _SKETCH.unpack(one), _SKETCH.unpack(other)
    if min(length, other_length) < FEWEST_WORDS:
        return float(length == other_length)
    agreements = (int.from_bytes(minima) ^ int.from_bytes(other_minima)).to_bytes(_MINIMA).count(0)
    # One is granted, since a short text inside a long one may have none by chance.
    jaccard = (1 + agreements) / (1 + _MINIMA)
    return jaccard * (length + other_length) / (1 + jaccard) / min(length, other_length)


def _sums(values: NDArray[np.uint64], starts: ArrayLike, stops: ArrayLike) -> NDArray[np.uint64]:
    running = np.concatenate([np.zeros(1, np.uint64), values.cumsum()])
    return running[np.asarray(stops)] - running[np.asarray(starts)]


def _minima(
    hashes: NDArray[np.uint32], starts: NDArray[np.intp], stops: NDArray[np.intp]
) -> NDArray[np.uint32]:
    """For each range, its least shingle under each multiplier."""
    cuts = np.column_stack([starts, stops]).ravel()
    return np.column_stack([np.minimum.reduceat(hashes * factor, cuts)[::2] for factor in _MULTIPLIERS])
