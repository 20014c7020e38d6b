"""`--exclude`: finding the articles that share a long run of words with a test set."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubrika.errors import RubrikaError
from rubrika.exports.splits import Keys, contains
from rubrika.text.cleaning import LONG_SENTENCE
from rubrika.text.folded_words import FoldedWords, in_pieces, mix

RUN = 13
"""Words. A test text that is shorter counts as a whole, down to `LONG_SENTENCE`."""
MAX_TEST_WORDS = 100_000_000
_FACTORS = mix(np.arange(1, RUN + 1, dtype=np.uint64)) | np.uint64(1)


class WordHashes(NamedTuple):
    hashes: Keys
    offsets: NDArray[np.intp]
    """Text n has the words from offsets[n] up to offsets[n + 1]."""


def hash_words(texts: Sequence[str]) -> WordHashes:
    words = FoldedWords(texts)
    return WordHashes(words.hashes, words.offsets)


class TestSets:
    def __init__(self, texts_by_file: Mapping[str, Iterable[str]]) -> None:
        self._files = {name: _Runs(name, texts) for name, texts in texts_by_file.items()}

    def identities(self) -> tuple[dict[str, str], ...]:
        """Each file's name, and a hash that changes with its words."""
        return tuple({"name": name, "hash": runs.hash} for name, runs in self._files.items())

    def overlapping(self, words: WordHashes) -> list[str | None]:
        """For each text, the first file that it shares a run with."""
        found: list[str | None] = [None] * (len(words.offsets) - 1)
        for name, runs in self._files.items():
            for number in runs.find(words):
                found[number] = found[number] or name
        return found


class _Runs:
    """The hashes of one file's runs of words."""

    def __init__(self, name: str, texts: Iterable[str]) -> None:
        parts, total = defaultdict(list), 0
        for piece in in_pieces(texts, str):
            words = hash_words(piece)
            if (total := total + len(words.hashes)) > MAX_TEST_WORDS:
                raise RubrikaError(f"{name} has over {MAX_TEST_WORDS:,} words, which is no test set")
            sizes = np.minimum(np.diff(words.offsets), RUN)
            for length in np.unique(sizes[sizes >= LONG_SENTENCE]).tolist():
                keys = _run_keys(words, length)
                numbers, within = _locate(words, np.arange(len(keys)), length)
                parts[length].append(keys[within & (sizes[numbers] == length)])
        if not parts:
            raise RubrikaError(f"{name} has no text of {LONG_SENTENCE} words or more, so it excludes nothing")
        self._keys = np.sort(np.concatenate([keys for own in parts.values() for keys in own]))
        self._lengths = list(parts)
        self.hash = f"{int(self._keys.sum()):016x}"
        # A table of the keys' first bits spares most of the binary searches.
        bits = min(len(self._keys).bit_length() + 4, 28)
        self._shift, self._present = np.uint64(64 - bits), np.zeros(1 << bits, bool)
        self._present[self._keys >> self._shift] = True

    def find(self, words: WordHashes) -> set[int]:
        """The numbers of the texts that hold one of the runs."""
        found = set()
        for length in self._lengths:
            keys = _run_keys(words, length)
            places = np.flatnonzero(self._present[keys >> self._shift])
            numbers, within = _locate(words, places[contains(self._keys, keys[places])], length)
            found.update(numbers[within].tolist())
        return found


def _run_keys(words: WordHashes, length: int) -> Keys:
    """A hash of the run that starts at each word, even where it runs on into the next text."""
    if len(words.hashes) < length:
        return np.zeros(0, np.uint64)
    return np.correlate(words.hashes, _FACTORS[:length])


def _locate(
    words: WordHashes, places: NDArray[np.intp], length: int
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The text that each run starts in, and whether it ends there too."""
    numbers = words.offsets.searchsorted(places, "right") - 1
    return numbers, places + length <= words.offsets[numbers + 1]
