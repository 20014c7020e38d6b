"""Probability calibration: from held-out scores, topics' probabilities and the threshold for choosing one."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from rubrika.classify import logistic
from rubrika.classify.candidates import FEATURES, Candidates, HeldOut, Scored, anchor_scores, candidates
from rubrika.classify.metrics import calibration_error

_ANCHORS = 64
_MIXING_RIDGE = 10
# Fewer held-out articles can show how far to trust a method's ranking, but not how to improve on it.
_MIN_ARTICLES_TO_RERANK = 200
# Where a feature barely varies in training, its small differences are chance and must not be magnified.
_MIN_STD = {"topic size": 1, "length": 0.3, "mention": 0.05}
_KNOTS = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
# The curve leaves the diagonal as if this many candidates at each knot had been on it.
_CURVE_PRIOR = 30


@dataclass(frozen=True)
class Calibration:
    """The fields' names are part of the model format."""

    sizes: NDArray[Any]
    """Each topic's number of training articles."""
    anchors: NDArray[np.intp]
    """The largest topics. `mixing` regresses every topic on their scores, since topics are correlated."""
    scale: NDArray[np.float32]
    mixing: NDArray[np.float32]
    count: NDArray[np.int64]
    """The number of candidate topics for each article."""
    centre: NDArray[np.float32]
    spread: NDArray[np.float32]
    """The features' means and standard deviations."""
    weights: NDArray[np.float32]
    offsets: NDArray[np.float32]
    curve: NDArray[np.float64]
    """A reliability curve: how often candidates were right at each predicted probability in _KNOTS."""
    threshold: NDArray[np.float64]

    @classmethod
    def learn(cls, folds: list[HeldOut], sizes: NDArray[np.int32]) -> tuple[Self, dict[str, float], Any, Any]:
        """The calibration, its quality, each article's best probability, and whether its topic is right."""
        anchors = np.argsort(-sizes, kind="stable")[:_ANCHORS]
        truth = vstack([fold.truth for fold in folds], format="csr")
        scale = np.array(folds[0].scored.scores[:, anchors].std() or 1, np.float32)
        count = int(np.clip(2 * np.percentile(np.diff(truth.indptr), 99) + 6, 8, 45))
        mixing, (topics, features), right = _mix(folds, anchors, scale, count)
        centre, spread = features.mean(axis=(0, 1), dtype=float), features.std(axis=(0, 1), dtype=float)
        spread[spread < 1e-6 * np.abs(centre) + 1e-12] = np.inf
        spread = np.maximum(spread, [_MIN_STD.get(feature, 0) for feature in FEATURES])
        centre, spread = centre.astype(np.float32), spread.astype(np.float32)
        regression, unseen = _fit_regression(
            logistic.expand((features - centre) / spread), topics, right, len(sizes)
        )
        curve = _fit_curve(unseen.ravel(), right.ravel())
        predicted = np.interp(unseen, _KNOTS, curve)
        threshold, quality = _choose_threshold(predicted, topics, right, truth)
        best = np.arange(len(predicted)), predicted.argmax(axis=1)
        fitted = centre, spread, *regression, curve, np.array(threshold)
        calibration = cls(sizes, anchors, scale, mixing, np.array(count), *fitted)
        return calibration, quality, predicted[best], right[best]

    def rank(self, scored: Scored) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Each article's candidate topics and their probabilities, best first."""
        # In double precision, so that an article's answer does not depend on the size of its batch.
        mixed = anchor_scores(scored.scores, self.anchors, float(self.scale)).astype(float) @ self.mixing
        topics, features = candidates(scored, mixed.astype(np.float32), self.sizes, int(self.count))
        terms = logistic.expand((features - self.centre) / self.spread).astype(float)
        predicted = logistic.Regression(self.weights, self.offsets).probabilities(terms, topics.ravel())
        predicted = np.interp(predicted, _KNOTS, self.curve).astype(np.float32).reshape(topics.shape)
        order = np.argsort(-predicted, axis=1, kind="stable")
        return np.take_along_axis(topics, order, axis=1), np.take_along_axis(predicted, order, axis=1)


def choose(probabilities: Any, threshold: float) -> NDArray[np.bool_]:
    """The likeliest candidate, and any other that reaches the threshold."""
    chosen = probabilities >= threshold
    chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] = True
    return chosen


def _mix(folds: list[HeldOut], anchors: Any, scale: Any, count: int) -> tuple[Any, Candidates, Any]:
    """Ridge regression of every topic on the anchors' scores, the candidates, and which are right."""
    batches = [batch for fold in folds for batch in fold.batches()]
    inputs = [anchor_scores(batch.scored.scores, anchors, float(scale)).astype(float) for batch in batches]
    inverse = np.linalg.inv(sum(own.T @ own for own in inputs) + _MIXING_RIDGE * np.eye(inputs[0].shape[1]))
    mixing = inverse @ sum(own.T @ batch.truth for batch, own in zip(batches, inputs, strict=True))
    parts = []
    for batch, own in zip(batches, inputs, strict=True):
        truth = batch.truth.toarray()
        # What the regression would have said of each article without it.
        leverage = (own @ inverse * own).sum(axis=1, keepdims=True)
        mixed = ((own @ mixing - leverage * truth) / (1 - leverage)).astype(np.float32)
        topics, features = candidates(batch.scored, mixed, batch.sizes, count)
        parts.append((topics, features, np.take_along_axis(truth, topics, axis=1) > 0))
    topics, features, right = map(np.concatenate, zip(*parts, strict=True))
    return mixing.astype(np.float32), Candidates(topics, features), right


def _fit_regression(terms: Any, topics: Any, right: Any, size: int) -> tuple[logistic.Regression, Any]:
    """The logistic regression, and each half's probabilities by one fitted to the other half."""
    rerank = len(topics) >= _MIN_ARTICLES_TO_RERANK
    prior, precision = np.zeros(terms.shape[1], np.float32), np.full(terms.shape[1], 1.0 if rerank else 1e6)
    # Before any evidence, a topic is as likely as its lead says.
    ranking = [FEATURES.index(feature) for feature in ("gap", "z gap", "z")]
    prior[ranking], precision[ranking], precision[len(FEATURES)] = 0.7, 1, 0.1
    precision[FEATURES.index("mention")] = 1
    start = logistic.Regression(prior.copy(), np.zeros(size, np.float32))
    start.weights[len(FEATURES)] = np.log((right.sum() + 1) / ((~right).sum() + 1)) - 1

    def fitted(rows: slice, start: logistic.Regression) -> logistic.Regression:
        return logistic.fit(
            terms[rows], topics.ravel()[rows], right.ravel()[rows], prior, precision, start, rerank
        )

    regression = fitted(slice(None), start)
    middle = len(topics) // 2 * topics.shape[1]
    halves = slice(middle), slice(middle, None)
    unseen = [
        fitted(other, regression).probabilities(terms[half], topics.ravel()[half])
        for half, other in (halves, halves[::-1])
    ]
    return regression, np.concatenate(unseen).reshape(topics.shape)


def _fit_curve(predicted: Any, right: Any) -> Any:
    """A monotone piecewise-linear fit. Unlike a logistic curve, it can level off below 1 for noisy labels."""
    likely = predicted > 0.02
    basis = np.array([np.interp(predicted[likely], _KNOTS, knot) for knot in np.eye(len(_KNOTS))[1:]])
    gram = basis @ basis.T + _CURVE_PRIOR * np.eye(len(basis))
    heights = np.linalg.solve(gram, basis @ right[likely] + _CURVE_PRIOR * _KNOTS[1:])
    # A trace of the diagonal keeps it strictly rising, and so keeps the order of topics.
    return 0.99 * np.maximum.accumulate(np.clip([0, *heights], 0, 1)) + 0.01 * _KNOTS


def _choose_threshold(
    predicted: Any, topics: Any, right: Any, truth: csr_array
) -> tuple[float, dict[str, float]]:
    """The threshold with the best micro F1, and its metrics. Single-label data gets an infinite one."""
    true = np.bincount(truth.indices, minlength=truth.shape[1])

    def quality(threshold: float) -> dict[str, float]:
        chosen = choose(predicted, threshold)
        given, hits = topics[chosen], right[chosen]
        correct, both = np.bincount(given, hits, len(true)), np.bincount(given, minlength=len(true)) + true
        return {
            "micro_f1": float(2 * correct.sum() / both.sum()),
            "macro_f1": float(np.mean(2 * correct[true > 0] / both[true > 0])),
            "precision": float(hits.mean()),
            "recall": float(hits.sum() / true.sum()),
            "calibration_error": calibration_error(predicted[chosen], hits),
        }

    # With calibrated probabilities F1 is best at half its own value, so never above 0.5.
    levels = (np.arange(50, 14, -2.5) / 100).tolist() if truth.nnz > truth.shape[0] else [np.inf]
    tried = [(level, quality(level)) for level in levels]
    return max(tried, key=lambda pair: pair[1]["micro_f1"])
