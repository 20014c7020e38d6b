"""A linear support vector machine for each topic, against the rest.

Each minimises ½‖w‖² + cost × Σ max(0, 1 − y (w·x + b))² by dual coordinate descent, sixteen topics in one
pass over the articles. The bias is drawn towards −1, not 0: an article then needs no weights to lie outside a
topic, which keeps rare topics' weights few and makes a handful of passes enough.

Where articles have one topic, as naive Bayes assumes, a little of its weights is added. They rest on all of a
topic's articles and not on the borderline ones alone, so they are steadier where editors disagree.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from rubrika.classify.features import NEWS, Recipe
from rubrika.classify.methods.naive_bayes import NaiveBayes
from rubrika.classify.methods.simd import LANES, add_outer, aligned_weights, multiply
from rubrika.classify.methods.weights import Weights, largest, max_weights_per_topic
from rubrika.errors import UsageError
from rubrika.text.kernels import kernel

BIAS_FEATURE = 0.3
"""The constant that stands for the bias in every article."""
TOLERANCE = 0.03
"""An article this near the margin is left alone, and so adds no weights."""
# Naive Bayes is added only where articles have at most this many topics on average.
_ONE_TOPIC = 1.2
# Weights under this share of their topic's largest decide nothing, and are most of a model's size.
_NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Linear:
    cost: float | None = None
    """What a training error costs against large weights. By default the mean number of topics an article:
    each of them has only its share of the article's words to go on."""
    passes: int = 5
    bayes: float = 0.1
    """The share of naive Bayes's weights to add."""

    learnt: ClassVar = Weights
    recipe: ClassVar[Recipe] = NEWS

    def __post_init__(self) -> None:
        if not ((self.cost is None or 0 < self.cost < 1e6) and 0 < self.passes <= 1000):
            raise UsageError("The cost must be above 0 and under a million, and the passes from 1 to 1000.")
        if not 0 <= self.bayes <= 1:
            raise UsageError(f"The share of naive Bayes must be from 0 to 1, not {self.bayes}.")

    def fit(self, articles: csr_array, members: csr_array) -> Weights:
        bias = np.full(members.shape[0], -1, np.float32)
        weights = Weights.from_topics(self._weights(articles, members, bias), bias, articles.shape[1])
        if not self.bayes or members.nnz > _ONE_TOPIC * np.count_nonzero(members.sum(axis=0)):
            return weights
        return weights.plus(NaiveBayes().fit(articles, members), self.bayes)

    def _weights(self, articles: csr_array, members: csr_array, bias: Any) -> Iterator[tuple[Any, Any]]:
        rng = np.random.default_rng(0)
        rows = np.flatnonzero(members.sum(axis=0))
        cost = self.cost or members.nnz / len(rows)
        order = np.concatenate([rng.permutation(rows) for _ in range(self.passes)])
        # Articles just outside a topic bring about as many features as those in it.
        most = max_weights_per_topic(
            np.minimum(4 * (members @ np.diff(articles.indptr)), articles.shape[1]) + 1
        )
        weights = aligned_weights(articles.shape[1])
        for first in range(0, len(bias), LANES):
            inside = members[first : first + LANES].toarray().T
            width = inside.shape[1]
            signs = np.full((len(inside), LANES), -1, np.float32)
            signs[:, :width] += 2 * inside
            biases, lanes = np.full((2, LANES), -1, np.float32)
            weights[:] = 0
            sparse = articles.indptr, articles.indices, articles.data
            _descend(*sparse, order, signs, np.zeros_like(signs), 0.5 / cost, weights, biases, lanes)
            bias[first : first + width] = biases[:width]
            for column in _transposed(weights[:, :width]):
                sizes = np.abs(column)
                kept = np.flatnonzero(sizes > _NEGLIGIBLE * sizes.max(initial=0))
                kept = kept[largest(sizes[kept], most)]
                yield kept.astype(np.int32), column[kept]


def _transposed(weights: Any) -> Any:
    """A copy made in pieces that fit the cache, which is several times faster."""
    columns = np.empty(weights.shape[::-1], np.float32)
    for at in range(0, len(weights), 2048):
        columns[:, at : at + 2048] = weights[at : at + 2048].T
    return columns


@kernel
def _descend(
    indptr: Any, indices: Any, data: Any, order: Any, signs: Any, duals: Any,
    slack: float, weights: Any, bias: Any, lanes: Any,
) -> None:  # fmt: skip
    """`duals` are the articles' multipliers: the weights are the sum of sign × dual × article."""
    for row in order:
        multiply(lanes, weights, indices, data, indptr[row], indptr[row + 1])  # type: ignore[call-arg]
        moved = False
        for lane in range(LANES):
            sign, dual = signs[row, lane], duals[row, lane]
            violation = 1 - sign * (lanes[lane] + bias[lane]) - slack * dual
            lanes[lane] = 0
            if dual > 0 or violation > TOLERANCE:
                # Rows have length 1, so the curvature is the same for all.
                duals[row, lane] = max(0.0, dual + violation / (1 + BIAS_FEATURE**2 + slack))
                lanes[lane] = sign * (duals[row, lane] - dual)
                bias[lane] += BIAS_FEATURE**2 * lanes[lane]
                moved = True
        if moved:
            add_outer(lanes, weights, indices, data, indptr[row], indptr[row + 1])
