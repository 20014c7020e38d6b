"""Turns sentences into the word ids that n-gram models count."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rubrika.ngrams.kneser_ney import END, RESERVED, START, UNKNOWN, Ids
from rubrika.text.tokens import tokenise


class Vocabulary:
    def __init__(self, *, raw: bool) -> None:
        """Raw text is tokenised as the `tokens` preset would do it; other text is taken as it is."""
        self._raw = raw
        self.words = list(RESERVED)
        self._ids = {word: id_ for id_, word in enumerate(RESERVED)}
        # What stands between two spaces, and its tokens.
        self._spelt: dict[str, tuple[int, ...]] = {"": (), "\n": (END, START)}

    def learn(self, texts: Iterable[str]) -> Ids:
        """As `encode`, and new words join the vocabulary. Call it first."""
        return self._encode(texts, learning=True)

    def encode(self, texts: Iterable[str]) -> Ids:
        """Each text is whole lines, and each line that has a word becomes START, its words, END."""
        return self._encode(texts, learning=False)

    def _encode(self, texts: Iterable[str], learning: bool) -> Ids:
        tokens = np.concatenate(
            [np.array([START], np.int32), *(self._tokens(text, learning) for text in texts)]
        )[:-1]
        empty = np.flatnonzero((tokens[:-1] == START) & (tokens[1:] == END))
        return np.delete(tokens, np.r_[empty, empty + 1])

    def _tokens(self, text: str, learning: bool) -> Ids:
        """Arrow finds the distinct words, so Python sees each once."""
        spaced = pa.array([f"{text}\n".replace("\n", " \n ")], pa.large_string())
        words = pc.split_pattern(spaced, " ").flatten().dictionary_encode()
        spellings = [
            self._spelt.get(word) or self._spell(word, learning) for word in words.dictionary.to_pylist()
        ]
        offsets = np.cumsum([0, *map(len, spellings)])
        table = pa.LargeListArray.from_arrays(offsets, np.fromiter(chain.from_iterable(spellings), np.int32))
        return table.take(words.indices).flatten().to_numpy()

    def _spell(self, word: str, learning: bool) -> tuple[int, ...]:
        tokens = (tokenise(word) if self._raw else word).split()
        for token in tokens:
            if learning and token not in self._ids:
                self._ids[token] = len(self.words)
                self.words.append(token)
        ids = self._spelt[word] = tuple(self._ids.get(token, UNKNOWN) for token in tokens)
        return ids
