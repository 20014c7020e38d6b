"""Numbers the search terms of running text, stemming each word only when it is first met."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rubrika.text.folded_words import FoldedWords
from rubrika.text.terms import terms
from rubrika.text.words import Numbering

_MOST_WORDS = 450_000


class KnownTerms:
    def __init__(self, language: str | None) -> None:
        self._language = language
        self._words, self._terms = Numbering(), Numbering()
        self._term_of = np.empty(0, np.int32)
        self.letters = np.empty(0, np.uint8)
        self.bounds = np.zeros(1, np.intp)
        """Term n, in UTF-8 and with a space after it, is letters[bounds[n]:bounds[n + 1]]."""

    def __len__(self) -> int:
        return self._words.size

    def number(self, words: FoldedWords) -> NDArray[np.int32]:
        """Each word's term."""
        ids, new = self._words.add(words.hashes)
        if len(new):
            made = " ".join(terms(words.spell(new), self._language)).encode().split()
            numbers, firsts = self._terms.add(np.fromiter(map(xxh3_64_intdigest, made), np.uint64))
            letters = np.frombuffer(b" ".join([*(made[n] for n in firsts.tolist()), b""]), np.uint8)
            self._term_of = np.append(self._term_of, numbers)
            self.bounds = np.append(self.bounds, self.bounds[-1] + 1 + np.flatnonzero(letters == ord(" ")))
            self.letters = np.append(self.letters, letters)
        return self._term_of.take(ids)


_IDLE: dict[str | None, KnownTerms] = {}


@contextmanager
def known_terms(language: str | None) -> Iterator[KnownTerms]:
    """Lent to one thread at a time. One that has grown large, or was interrupted, is not lent again."""
    known = _IDLE.pop(language, None) or KnownTerms(language)
    yield known
    if len(known) < _MOST_WORDS:
        _IDLE[language] = known
