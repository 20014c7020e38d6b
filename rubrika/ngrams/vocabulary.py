"""Turns sentences into the word ids that n-gram models count."""

from collections.abc import Iterable
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rubrika.ngrams.counts import END, RESERVED, START, UNKNOWN, Ids, Mask
from rubrika.text.kernels import kernel
from rubrika.text.tokens import join_clitics, tokenise_words
from rubrika.text.words import Lexicon, Scanned

_MIX = np.uint64(0x9E3779B97F4A7C15)
_NEWLINE, _SPACE = b"\n "


class Vocabulary:
    def __init__(self, language: str | None, *, raw: bool) -> None:
        """Raw text is tokenised as the `tokens` preset would do it; other text is taken as it is."""
        self._language, self._raw = language, raw
        self.ids = {word: id_ for id_, word in enumerate(RESERVED)}

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def words(self) -> list[str]:
        return list(self.ids)

    def copy(self) -> Self:
        twin = copy(self)
        twin.ids = self.ids.copy()
        return twin

    def learn(self, texts: Iterable[str]) -> Ids:
        """As `encode`, and new words join the vocabulary."""
        return self._joined(texts, learning=True)

    def encode(self, texts: Iterable[str]) -> Ids:
        """Each text is whole lines, and each line that has a word becomes START, its words, END."""
        return self._joined(texts, learning=False)

    def _joined(self, texts: Iterable[str], learning: bool) -> Ids:
        encoder = Encoder(self, learning=learning)
        return np.concatenate(
            [np.zeros(0, np.int32), *(encoder.encode([text.encode()])[0] for text in texts)]
        )

    def join_words(self, text: bytes) -> bytes:
        """The part of tokenising that looks beyond a word."""
        return join_clitics(text.decode(), self._language).encode() if self._raw else text

    def spell(self, strings: list[str], learning: bool) -> tuple[Ids, Ids]:
        """The ids of the words in strings without spaces, end to end, and where each string's end."""
        words = (
            tokenise_words(strings, self._language) if self._raw else " \n ".join([*strings, ""]).split(" ")
        )
        known = self.ids
        if learning:
            found = [-1 if word == "\n" else known.setdefault(word, len(known)) for word in words if word]
        else:
            found = [-1 if word == "\n" else known.get(word, UNKNOWN) for word in words if word]
        ids = np.array(found, np.int32)
        ids[(ids == START) | (ids == END)] = UNKNOWN
        return ids[ids >= 0], np.cumsum(ids >= 0, dtype=np.int64)[ids < 0]


class Encoder:
    """Encodes a text batch by batch. Python sees each distinct string between spaces once in all."""

    def __init__(self, vocabulary: Vocabulary, *, learning: bool) -> None:
        self._vocabulary, self._learning = vocabulary, learning
        self._lexicon = Lexicon()
        # String n of the lexicon is the words ids[offsets[n]:offsets[n + 1]].
        self._ids, self._offsets = np.zeros(0, np.int32), np.zeros(1, np.int64)

    def encode(self, texts: list[bytes]) -> tuple[Ids, Ids]:
        """The tokens of the UTF-8 texts, end to end, and the number in each text."""
        data = np.frombuffer(b"\n".join([*map(self._vocabulary.join_words, texts), b""]), np.uint8)
        room, lines = len(data) // 2 + 1, np.cumsum([text.count(b"\n") + 1 for text in texts], dtype=int)
        hashes, spans = np.empty(room, np.uint64), np.empty((room, 2), np.uint32)
        line_starts = np.zeros(lines[-1] + 1, np.int64)
        found = _split_at_spaces(data, hashes, spans, line_starts)
        strings, new = self._lexicon.number(Scanned(data, hashes[:found], spans[:found], line_starts))
        ids, ends = self._vocabulary.spell(new, self._learning)
        self._ids = np.r_[self._ids, ids]
        self._offsets = np.r_[self._offsets, self._offsets[-1] + ends]
        words = (self._offsets[strings.ids + 1] - self._offsets[strings.ids]).sum()
        tokens, ends = np.empty(words + 2 * lines[-1], np.int32), np.empty(lines[-1], np.int64)
        _write_sentences(strings.ids, line_starts, self._ids, self._offsets, tokens, ends)
        return tokens[: ends[-1]], np.diff(ends[lines - 1], prepend=0)


def count_words(tokens: Ids) -> int:
    return len(tokens) - 2 * int((tokens == END).sum())


def sentence_starts(tokens: Ids) -> Ids:
    """Sentence n is `tokens[starts[n]:starts[n + 1]]`."""
    return np.r_[np.flatnonzero(tokens == START), len(tokens)]


def sentence_hashes(tokens: Ids) -> NDArray[np.uint64]:
    hashes = np.empty((tokens == END).sum(), np.uint64)
    _hash_sentences(tokens.astype(np.int32, copy=False), hashes)
    return hashes


def select_sentences(tokens: Ids, chosen: Mask) -> Ids:
    return tokens[np.repeat(chosen, np.diff(sentence_starts(tokens)))]


@kernel
def _hash_sentences(tokens: Any, hashes: Any) -> None:
    sentence, digest = 0, np.uint64(0)
    for token in tokens:
        digest = (digest ^ (digest >> np.uint64(32)) ^ np.uint64(token)) * _MIX
        if token == END:
            hashes[sentence], digest = digest, np.uint64(0)
            sentence += 1


@kernel
def _split_at_spaces(data: Any, hashes: Any, spans: Any, line_starts: Any) -> int:
    count = line = begin = 0
    digest = np.uint64(0)
    for at in range(len(data)):
        byte = data[at]
        if byte > _SPACE:
            digest = (digest ^ np.uint64(byte)) * _MIX
            continue
        if begin < at:
            hashes[count], spans[count, 0], spans[count, 1] = digest, begin, at
            count += 1
        if byte == _NEWLINE:
            line += 1
            line_starts[line] = count
        begin, digest = at + 1, np.uint64(0)
    return count


@kernel
def _write_sentences(strings: Any, line_starts: Any, ids: Any, offsets: Any, tokens: Any, ends: Any) -> None:
    length = 0
    for line in range(len(ends)):
        at = length + 1
        for string in range(line_starts[line], line_starts[line + 1]):
            for word in range(offsets[strings[string]], offsets[strings[string] + 1]):
                tokens[at] = ids[word]
                at += 1
        if at > length + 1:
            tokens[length], tokens[at] = START, END
            length = at + 1
        ends[line] = length
