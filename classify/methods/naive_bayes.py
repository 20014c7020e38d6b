"""Naive Bayes with Jelinek-Mercer smoothing (Skorkovská 2010).

    P(T|A) ∝ P(T) ∏ (λ P(t|T) + (1 − λ) P(t|collection))

Dividing each factor by (1 − λ) P(t|collection), which no topic changes, leaves the weight
log(1 + λ P(t|T) / ((1 − λ) P(t|collection))). It is zero wherever the topic never saw the term.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from rubrika.classify.features import NEWS, Recipe
from rubrika.classify.methods.weights import Weights, largest, max_weights_per_topic
from rubrika.errors import UsageError

# λ / (1 − λ) with no smoothing. A term that a topic never saw then costs it a factor of 1e-30 in place of 0,
# so that topics can still be ranked when each of them lacks some term.
_UNSMOOTHED = 1e30
_TOPICS_AT_ONCE = 32


@dataclass(frozen=True)
class NaiveBayes:
    lambda_: float = 0.5
    """The weight of the topic's own estimate; 1 is no smoothing."""
    prior: bool = False
    counts: bool = False
    """Plain word counts, as in the paper, in place of tf-idf with opening words and pairs."""

    learnt: ClassVar = Weights

    def __post_init__(self) -> None:
        if not 0 < self.lambda_ <= 1:
            raise UsageError(f"λ must be above 0 and at most 1 (no smoothing), not {self.lambda_}.")

    @property
    def recipe(self) -> Recipe:
        return Recipe() if self.counts else NEWS

    def fit(self, articles: csr_array, members: csr_array) -> Weights:
        sizes = np.diff(members.indptr)
        # An empty topic occurs only in cross-validation; half an article keeps its logarithm finite.
        bias = np.log(np.maximum(sizes, 0.5) / sizes.sum()) if self.prior else np.zeros(len(sizes))
        return Weights.from_topics(self._weights(articles, members), bias, articles.shape[1])

    def _weights(self, articles: csr_array, members: csr_array) -> Iterator[tuple[Any, Any]]:
        odds = self.lambda_ / (1 - self.lambda_) if self.lambda_ < 1 else _UNSMOOTHED
        collection = ((members.sum(axis=0) > 0).astype(np.float32) @ articles).astype(np.float64)
        total = collection.sum()
        most = max_weights_per_topic(np.minimum(members @ np.diff(articles.indptr), articles.shape[1]))
        for first in range(0, members.shape[0], _TOPICS_AT_ONCE):
            counts = members[first : first + _TOPICS_AT_ONCE] @ articles
            for begin, end in zip(counts.indptr, counts.indptr[1:], strict=False):
                frequencies = counts.data[begin:end].astype(np.float64)
                kept = largest(frequencies, most)
                terms = counts.indices[begin:end][kept]
                ratios = (frequencies[kept] / frequencies.sum()) / (collection[terms] / total)
                yield terms.copy(), np.log1p(odds * ratios).astype(np.float32)
