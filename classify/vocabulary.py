"""Turns texts into the numbers of their terms: stems, without the stop words."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, compress, count, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rubrika.text.folding import fold_each
from rubrika.text.kernels import kernel
from rubrika.text.stems import WordRules
from rubrika.text.words import Lexicon, Scanned, Texts, Tokens, scan
from rubrika.workers import in_threads

# The scan of a batch stays in the processor's cache.
_BATCH_BYTES = 1 << 20
# A process that labels for days forgets the words it has met when they are this many.
_REMEMBERED_WORDS = 2_000_000
_IGNORED, _UNKNOWN = -1, -2


class Vocabulary:
    _lexicon: Lexicon
    _term_of_word: NDArray[np.int32]
    """For each word in the lexicon, so that none is stemmed twice."""

    def __init__(self, rules: WordRules, terms: list[str]) -> None:
        self.rules = rules
        self.terms = terms
        self._stop_words = frozenset(["", *fold_each(rules.stop_words.split())])
        self._numbers = defaultdict(count(len(terms)).__next__, zip(terms, count()))
        self._lock = threading.Lock()
        self._forget()

    @classmethod
    def from_stored(cls, rules: dict[str, Any], terms: list[str]) -> Self:
        """A model whose rules have `letters` was made when some letters, such as ł, were not folded."""
        if "letters" in rules:
            taken = set(terms)
            for number, folded in enumerate(fold_each(terms)):
                if folded not in taken:
                    terms[number] = folded
                    taken.add(folded)
        return cls(WordRules(**_without_letters(rules)), terms)

    def stored(self) -> dict[str, Any]:
        return {"rules": _without_letters(asdict(self.rules)), "terms": self.terms}

    @classmethod
    def learn(cls, texts: Iterable[bytes | str], rules: WordRules) -> tuple[Self, Tokens]:
        """The vocabulary of the texts, and the texts in its numbers."""
        vocabulary = cls(rules, [])
        numbered = map(vocabulary._lexicon.number, in_threads(scan, _batches(texts)))
        # Stemming needs the GIL, and numbering the next batch meanwhile does not.
        parts = list(
            in_threads(lambda batch: vocabulary._translated(*batch, learn=True)[0], numbered, threads=1)
        )
        vocabulary.terms = list(vocabulary._numbers)
        return vocabulary, _joined(parts)

    @classmethod
    def learn_with_words(
        cls, texts: Iterable[bytes | str], rules: WordRules
    ) -> tuple[Self, Tokens, Tokens, list[str]]:
        """As `learn`, and also the texts in the numbers of their words as written, and those words."""
        vocabulary = cls(rules, [])
        parts, new = zip(*map(vocabulary._lexicon.number, in_threads(scan, _batches(texts))), strict=True)
        written, words = _joined(parts), list(chain.from_iterable(new))
        tokens, _ = vocabulary._translated(
            Tokens(written.ids.copy(), written.starts.copy()), words, learn=True
        )
        vocabulary.terms = list(vocabulary._numbers)
        return vocabulary, tokens, written, words

    def tokens(self, texts: Texts) -> Tokens:
        """The known terms of each text, in order."""
        return self.tokens_and_lengths(texts)[0]

    def tokens_and_lengths(self, texts: Texts) -> tuple[Tokens, NDArray[np.int64]]:
        """Also each text's number of words, known or not, other than stop words and numbers."""
        parts, lengths = zip(*(self._known(scan(batch)) for batch in _batches(texts)), strict=True)
        return _joined(parts), np.concatenate(lengths)

    def terms_of(self, words: list[str], learn: bool = False) -> NDArray[np.int32]:
        """Each word's term, or else _IGNORED or _UNKNOWN."""
        folded, stems = self.rules.folded_stems(words)
        # Written with map, because a loop in Python here would be the slowest step of training.
        wanted = ~np.fromiter(map(self._stop_words.__contains__, folded), bool, len(words))
        wanted &= ~np.fromiter(map(str.isdigit, folded), bool, len(words))
        kept, numbers = compress(stems, wanted.tolist()), self._numbers
        found = map(numbers.__getitem__, kept) if learn else map(numbers.get, kept, repeat(_UNKNOWN))
        terms = np.full(len(words), _IGNORED, np.int32)
        terms[wanted] = np.fromiter(found, np.int32)
        return terms

    def ignores(self, folded: str) -> bool:
        """Whether a word is a stop word or a number."""
        return folded in self._stop_words or folded.isdigit()

    def _known(self, scanned: Scanned) -> tuple[Tokens, NDArray[np.int64]]:
        with self._lock:
            # The two differ after a call that was interrupted.
            if len(self._lexicon) > _REMEMBERED_WORDS or len(self._lexicon) != len(self._term_of_word):
                self._forget()
            return self._translated(*self._lexicon.number(scanned), learn=False)

    def _translated(self, words: Tokens, new: list[str], learn: bool) -> tuple[Tokens, NDArray[np.int64]]:
        if new:
            self._term_of_word = np.concatenate([self._term_of_word, self.terms_of(new, learn)])
        lengths = np.zeros(len(words.starts) - 1, np.int64)
        _translate(*words, self._term_of_word, lengths)
        return Tokens(words.ids[: words.starts[-1]].copy(), words.starts), lengths

    def _forget(self) -> None:
        self._lexicon = Lexicon()
        self._term_of_word = np.empty(0, np.int32)


def _without_letters(rules: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in rules.items() if name != "letters"}


def _batches(texts: Iterable[bytes | str]) -> Iterator[Texts]:
    batch: list[bytes | str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _joined(parts: Sequence[Tokens]) -> Tokens:
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return Tokens(np.concatenate([part.ids for part in parts]), np.cumsum(lengths))


@kernel
def _translate(ids: Any, starts: Any, term_of_word: Any, lengths: Any) -> None:
    """Replace words by their terms in place, closing the gaps of those that have none."""
    kept = begin = 0
    for text in range(1, len(starts)):
        length = 0
        for at in range(begin, starts[text]):
            term = term_of_word[ids[at]]
            ids[kept] = term
            kept += term >= 0
            length += term != _IGNORED
        begin, starts[text], lengths[text - 1] = starts[text], kept, length
