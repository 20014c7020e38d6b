"""A score that is a weighted sum of an article's features, as in naive Bayes and the linear classifier."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from rubrika.text.kernels import kernel

# At six bytes each, this keeps a model under 200 MB however many topics it has.
MAX_WEIGHTS = 30_000_000


@dataclass(frozen=True)
class Weights:
    """A sparse matrix with a row for each feature and a column for each topic, and a bias for each topic."""

    indptr: NDArray[np.int32]
    topics: NDArray[np.uint16]
    values: NDArray[np.float32]
    bias: NDArray[np.float32]

    @classmethod
    def from_topics(cls, topics: Iterable[tuple[Any, Any]], bias: NDArray[Any], width: int) -> Self:
        """From each topic's features and their weights."""
        features, values = zip(*topics, strict=True)
        indptr = np.cumsum([0, *map(len, features)], dtype=np.int32)
        parts = np.concatenate(values, dtype=np.float32), np.concatenate(features, dtype=np.int32), indptr
        del features, values
        matrix = csc_array(parts, (width, len(bias))).tocsr()
        return cls(matrix.indptr, matrix.indices.astype(np.uint16), matrix.data, bias.astype(np.float32))

    def plus(self, other: "Weights", share: float) -> "Weights":
        matrix = self._matrix() + other._matrix() * np.float32(share)
        return Weights(
            matrix.indptr, matrix.indices.astype(np.uint16), matrix.data, self.bias + share * other.bias
        )

    def _matrix(self) -> csr_array:
        return csr_array((self.values, self.topics, self.indptr), (len(self.indptr) - 1, len(self.bias)))

    def scores(self, articles: csr_array) -> NDArray[np.float32]:
        scores = np.tile(self.bias, (articles.shape[0], 1))
        _add_up(
            articles.indptr, articles.indices, articles.data, self.indptr, self.topics, self.values, scores
        )
        return scores

    def evidence(self, article: csr_array, topic: int) -> dict[tuple[int, ...], float]:
        """What each feature adds to this topic's score, above what it adds to the mean topic's."""
        evidence: dict[tuple[int, ...], float] = {}
        for column, amount in zip(article.indices.tolist(), article.data.tolist(), strict=True):
            row = slice(self.indptr[column], self.indptr[column + 1])
            values = self.values[row]
            lead = values[self.topics[row] == topic].sum() - values.sum() / len(self.bias)
            evidence[column,] = amount * float(lead)
        return evidence


def max_weights_per_topic(wanted: NDArray[Any]) -> int:
    """The most weights that one topic may have, so that all together have at most MAX_WEIGHTS."""
    wanted = np.sort(wanted.astype(np.int64))
    shares = (MAX_WEIGHTS - (np.cumsum(wanted) - wanted)) // np.arange(len(wanted), 0, -1)
    short = np.flatnonzero(shares < wanted)
    return int(shares[short[0]]) if len(short) else MAX_WEIGHTS


def largest(values: NDArray[Any], count: int) -> Any:
    """An index of the `count` largest values."""
    return np.argpartition(values, -count)[-count:] if len(values) > count else slice(None)


@kernel
def _add_up(indptr: Any, indices: Any, data: Any, starts: Any, topics: Any, values: Any, scores: Any) -> None:
    for row in range(len(scores)):
        for at in range(indptr[row], indptr[row + 1]):
            column, amount = indices[at], data[at]
            for weight in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                scores[row, topics[weight]] += amount * values[weight]
