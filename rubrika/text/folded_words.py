"""Many texts' folded words as arrays. A Python object for each word would cost more than all the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rubrika.text.folding import fold_codes
from rubrika.text.kernels import kernel

_Item = TypeVar("_Item")
# More would leave the processor's cache.
_CHARACTERS_AT_ONCE = 300_000
_BASE = np.uint64(0x9E3779B97F4A7C15)
_LINE_END, _SPACE = b"\n "


class FoldedWords:
    """The words of `fold(text).split()`, of all the texts in a row."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._codes = codes = fold_codes("\n".join([*(text.replace("\n", " ") for text in texts), ""]))
        hashes, spans = np.empty(len(codes) // 2, np.uint64), np.empty((2, len(codes) // 2), np.intp)
        self.offsets = np.zeros(len(texts) + 1, np.intp)
        """Text n has the words from offsets[n] up to offsets[n + 1]."""
        _split(codes, hashes, *spans, self.offsets)
        self._starts, self._ends = spans[:, : self.offsets[-1]]
        self.hashes = mix(hashes[: self.offsets[-1]])
        self.is_figure = codes.take(self._ends - 1) - ord("0") < 10

    def spell(self, places: NDArray[np.integer[Any]]) -> list[str]:
        """The words at those places."""
        # Each is taken with the space after it.
        starts = self._starts.take(places)
        lengths = self._ends.take(places) + 1 - starts
        letters = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
        return str(self._codes.take(letters).data, "utf-32-le").split()


def in_pieces(items: Iterable[_Item], text_of: Callable[[_Item], str]) -> Iterator[list[_Item]]:
    """Runs of items whose texts are worth folding at once."""
    piece, characters = [], 0
    for item in items:
        piece.append(item)
        if (characters := characters + len(text_of(item))) >= _CHARACTERS_AT_ONCE:
            yield piece
            piece, characters = [], 0
    if piece:
        yield piece


def mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Lets every bit of each value affect all the others."""
    values = (values ^ values >> 32) * np.uint64(0xBF58476D1CE4E5B9)
    return (values ^ values >> 29) * np.uint64(0x94D049BB133111EB)


@kernel
def _split(codes: Any, hashes: Any, starts: Any, ends: Any, offsets: Any) -> None:
    """Each text is a line. A word's hash, on which stored keys rest, is sum(code * base ** place)."""
    count = begin = text = 0
    digest, power = np.uint64(0), np.uint64(1)
    for at in range(len(codes)):
        if codes[at] > _SPACE:
            digest += codes[at] * power
            power *= _BASE
            continue
        if begin < at:
            hashes[count], starts[count], ends[count] = digest, begin, at
            count += 1
        if codes[at] == _LINE_END:
            text += 1
            offsets[text] = count
        begin, digest, power = at + 1, np.uint64(0), np.uint64(1)
