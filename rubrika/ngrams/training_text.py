"""The articles that a model is trained on, as word ids, with what is worked out from them only once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array

from rubrika.ngrams.counts import START, Floats, Ids, Mask, runs
from rubrika.ngrams.model import Model, kneser_ney
from rubrika.ngrams.vocabulary import Encoder, Vocabulary, sentence_hashes
from rubrika.text.stems import stems

# A word that is rarer than one article in 90 counts no more in a query: it may be a recogniser's error.
_MAX_QUERY_IDF = 4.5
_KEPT_TOPIC_MODELS = 8


class Article(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def topics(self) -> Sequence[str]: ...
    @property
    def data(self) -> bytes:
        """UTF-8, a sentence a line."""


class TrainingText:
    """Articles are numbered from 0, in the order read."""

    def __init__(self, batches: Iterable[Sequence[Article]], language: str | None, order: int, *, raw: bool):
        self.language, self.order, self.vocabulary = language, order, Vocabulary(language, raw=raw)
        self.ids: list[int] = []
        self.topics: dict[str, list[int]] = defaultdict(list)
        encoder, tokens, lengths = Encoder(self.vocabulary, learning=True), [], []
        for batch in filter(None, batches):
            for article in batch:
                for topic in article.topics:
                    self.topics[topic].append(len(self.ids))
                self.ids.append(article.id)
            encoded = encoder.encode([article.data for article in batch])
            tokens.append(encoded[0])
            lengths.append(encoded[1])
        self.tokens: Ids = np.concatenate([np.zeros(0, np.int32), *tokens])
        self._starts = np.concatenate([[0], *lengths]).cumsum()
        self._topic_models: dict[str, Model] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def tokens_of(self, articles: Ids) -> Ids:
        return self.tokens[runs(self._starts[articles], self._starts[articles + 1])[0]]

    @cached_property
    def words(self) -> Ids:
        """The number in each article."""
        sentences = np.flatnonzero(self.tokens == START).searchsorted(self._starts)
        return np.diff(self._starts - 2 * sentences)

    def model_of(self, articles: Ids) -> Model:
        return kneser_ney(self.tokens_of(articles), self.order, len(self.vocabulary))

    @cached_property
    def general(self) -> Model:
        return kneser_ney(self.tokens, self.order, len(self.vocabulary))

    def topic_model(self, topic: str) -> Model:
        """The latest few are kept."""
        model = self._topic_models.pop(topic, None) or self.model_of(np.array(self.topics[topic]))
        self._topic_models = dict([*self._topic_models.items(), (topic, model)][-_KEPT_TOPIC_MODELS:])
        return model

    def has_sentences(self, tokens: Ids) -> Mask:
        """For each sentence, whether the training text has it too."""
        hashes = sentence_hashes(tokens)
        return self._hashes.take(self._hashes.searchsorted(hashes), mode="clip") == hashes

    @cached_property
    def _hashes(self) -> Any:
        return np.sort(sentence_hashes(self.tokens))

    def stems_of(self, vocabulary: Vocabulary) -> Ids:
        """A number for the stem of each word of a vocabulary that begins with the training text's."""
        known, numbers = self._stems
        added = stems(vocabulary.words[len(numbers) :], self.language)
        return np.r_[numbers, np.array([known.get(stem, len(known)) for stem in added], np.int32)]

    @cached_property
    def _stems(self) -> tuple[dict[str, int], Ids]:
        known: dict[str, int] = {}
        numbers = [known.setdefault(stem, len(known)) for stem in stems(self.vocabulary.words, self.language)]
        return known, np.array(numbers, np.int32)

    def similarities(self, stems: Ids) -> Floats:
        """The cosine of each article and a text, which is given as stems, by tf-idf with logarithmic tf."""
        matrix, idf, norms = self._index
        counts = np.bincount(stems, minlength=len(idf))[: len(idf)]
        query = np.where(counts, 1 + np.log(counts.clip(1)), 0) * idf.clip(max=_MAX_QUERY_IDF)
        return matrix @ (query / (np.linalg.norm(query) or 1)).astype(np.float32) / norms

    @cached_property
    def _index(self) -> tuple[Any, Floats, Floats]:
        known, numbers = self._stems
        ones = np.ones(len(self.tokens), np.float32)
        # By columns, an article's repeats of a stem are neighbours, which spares a sort.
        matrix = csr_array((ones, numbers[self.tokens], self._starts), (len(self), len(known))).tocsc()
        matrix.sum_duplicates()
        articles = np.diff(matrix.indptr)
        idf = np.log((1 + len(self)) / (1 + articles))
        matrix.data = (1 + np.log(matrix.data)) * np.repeat(idf.astype(np.float32), articles)
        return matrix, idf, np.sqrt(np.bincount(matrix.indices, matrix.data**2, len(self))).clip(1e-9)
