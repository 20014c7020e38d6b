"""Logistic regression on a candidate's features and their products, with an offset for each topic."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# The inverse variance of a topic's offset before any evidence.
_OFFSET_PRECISION = 5.0


class Regression(NamedTuple):
    weights: NDArray[np.float32]
    offsets: NDArray[np.float32]

    def probabilities(self, terms: Any, topics: Any) -> Any:
        return 1 / (1 + np.exp(-np.clip(terms @ self.weights + self.offsets[topics], -20, 15)))


def expand(features: Any) -> NDArray[np.float32]:
    """Standardised features, 1, whether the candidate is first or second, and the features' products."""
    articles, ranks, width = features.shape
    terms = np.zeros((width + 3 + width * (width + 1) // 2, articles, ranks), np.float32)
    terms[:width] = np.moveaxis(features, -1, 0)
    terms[width] = terms[width + 1, :, 0] = terms[width + 2, :, 1] = 1
    # Bounded, so that an article unlike any in training cannot get an extreme probability from a square.
    bounded = np.tanh(terms[:width] / 2) * np.float32(np.sqrt(2))
    for term, one, other in zip(terms[width + 3 :], *np.triu_indices(width), strict=True):
        np.multiply(bounded[one], bounded[other], out=term)
    return terms.reshape(len(terms), -1).T


def fit(
    terms: Any, topics: Any, right: Any, prior: Any, precision: Any, start: Regression, offsets: bool
) -> Regression:
    """Newton's method under a normal prior, taking the weights and the offsets in turn."""

    def loss(regression: Regression) -> tuple[float, Any]:
        predicted = regression.probabilities(terms, topics)
        log_loss = -np.log(np.where(right, predicted, 1 - predicted)).sum(dtype=np.float64)
        penalty = (
            precision @ (regression.weights - prior) ** 2
            + _OFFSET_PRECISION * regression.offsets @ regression.offsets
        )
        return log_loss + penalty / 2, predicted

    regression, count = start, len(start.offsets)
    current, predicted = loss(regression)
    for _ in range(30):
        variance = predicted * (1 - predicted)
        # Candidates that are beyond doubt are most of them, and add next to nothing to the curvature.
        doubtful = np.flatnonzero(variance > 1e-3)
        scaled = terms.T[:, doubtful] * np.sqrt(variance[doubtful])
        gradient = (right - predicted) @ terms - precision * (regression.weights - prior)
        step = np.linalg.solve(scaled @ scaled.T + np.diag(precision), gradient).astype(np.float32)
        shift = np.zeros(count, np.float32)
        if offsets:
            errors = right - predicted - variance * (terms @ step)
            pull = np.bincount(topics, errors, count) - _OFFSET_PRECISION * regression.offsets
            shift[:] = pull / (np.bincount(topics, variance, count) + _OFFSET_PRECISION)
        for share in (1.0, 0.3, 0.1, 0.01):
            trial = Regression(regression.weights + share * step, regression.offsets + share * shift)
            lower, trial_predicted = loss(trial)
            if lower < current:
                break
        else:
            break
        regression, predicted, gain, current = trial, trial_predicted, current - lower, lower
        if gain < 1e-3 * current:
            break
    return regression
