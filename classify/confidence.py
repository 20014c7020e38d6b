"""Lowers the probabilities of texts unlike those that a model learnt from, and says when to give no topic.

Calibration holds for articles like the training ones. Two corrections cover the rest. A short text gets the
probability that snippets of held-out articles deserved. A novel text, with many unknown words and a low score
even for its best topic, gets a ceiling.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rubrika.classify import logistic
from rubrika.classify.candidates import Scored

# The highest probability at each novelty. About one ordinary article in eight is past the first.
_NOVELTIES, _CEILINGS = (1.1, 1.4, 3.5, 5), (1, 0.8, 0.55, 0.2)
# Past this novelty the log-odds also fall, by so much for each unit.
_VERY_NOVEL, _LOG_ODDS_SLOPE = 2, 1.5
# Training texts made from a template barely vary, so a measure's spread is at least this share of it.
_MIN_SPREAD = 0.03
_MAX_OFFSET = 0.1
# The threshold for giving a topic lies between these shares of the model's F1.
_THRESHOLD_RANGE = 0.12, 0.5
# A text is very short under so many words, if it is also under half the least ordinary length. It gets a
# topic only if the probability is this share of the model's F1.
_VERY_SHORT, _SHORT_THRESHOLD = 15, 0.7


class Outcomes(NamedTuple):
    """How a model did on held-out texts."""

    measures: NDArray[np.float64]
    probabilities: NDArray[Any]
    """Of each text's best topic."""
    right: NDArray[np.bool_]


def measures(scored: Scored) -> NDArray[np.float64]:
    """For each text: its log length, then three measures that are low for a novel one."""
    best = scored.scores.max(axis=1).astype(float)
    words = scored.words.clip(1)
    return np.column_stack([np.log(words), best, best / scored.mass.clip(1e-9), scored.known / words])


@dataclass(frozen=True)
class Confidence:
    """The fields' names are part of the model format."""

    lengths: NDArray[np.float64]
    """The least and greatest ordinary log length. A text below the first is short."""
    trend: NDArray[np.float64]
    """Each measure's regression on the length, so that a text is compared with others as long."""
    spreads: NDArray[np.float64]
    novelty_scale: NDArray[np.float64]
    """The median and spread of the summed measures."""
    short_weights: NDArray[np.float32]
    thresholds: NDArray[np.float64]
    """The least certainty for giving a topic, and the least probability for giving a very short text one."""
    offset: float = 0
    """Added to the log-odds of ordinary texts. The corrections take a little from the odd ones among a
    model's own articles, and this keeps its probabilities right on average."""

    @classmethod
    def learn(cls, articles: Outcomes, snippets: Outcomes, f1: float, true_labels: bool) -> Self:
        """Without `true_labels` the cost of a threshold cannot be measured, so the lowest is taken."""
        length, values = articles.measures[:, 0], articles.measures[:, 1:]
        lengths = np.percentile(length, [2, 98])
        design = _design(length, lengths)
        slopes = _ridge(design[:, [1]] - design[:, 1].mean(), values)
        low, middle = np.percentile(values - design[:, [1]] @ slopes, [16, 50], axis=0)
        trend = np.vstack([middle, slopes])
        short = _design(snippets.measures[:, 0], lengths)
        trend = np.vstack([trend, _ridge(short[:, 2:], snippets.measures[:, 1:] - short[:, :2] @ trend)])
        spreads = np.maximum(middle - low, _MIN_SPREAD * np.abs(middle) + 1e-9)
        middle, high = np.percentile(_shortfall(articles.measures, lengths, trend, spreads), [50, 84])
        scale = np.array([middle, max(high - middle, 1.5)])
        weights = _fit_short(
            _short_terms(snippets.probabilities, snippets.measures, lengths[0]), snippets.right
        )
        learnt = cls(lengths, trend, spreads, scale, weights, np.zeros(2))
        best = articles.probabilities
        corrected = learnt.correct(best, articles.measures)
        # One Newton step towards the offset that restores the mean probability.
        offset = np.mean(best - corrected) / np.mean(best * (1 - best) + 1e-9)
        certainties = _certainty(best, corrected)
        threshold = _threshold(certainties, articles.right, f1) if true_labels else _THRESHOLD_RANGE[0] * f1
        thresholds = np.array([threshold, _SHORT_THRESHOLD * f1])
        return replace(learnt, thresholds=thresholds, offset=float(min(offset, _MAX_OFFSET)))

    def novelty(self, measured: NDArray[np.float64]) -> NDArray[np.float64]:
        """In standard deviations of the training articles, whose median is 0."""
        middle, spread = self.novelty_scale
        return (_shortfall(measured, self.lengths, self.trend, self.spreads) - middle) / spread

    def correct(
        self, best: NDArray[Any], measured: NDArray[np.float64], floor: Any = 0
    ) -> NDArray[np.float64]:
        """From the calibrated probability of each text's best topic to the corrected one.

        Novelty takes it no lower than `floor`, which is for evidence that does not rest on the training text.
        """
        terms = _short_terms(best, measured, self.lengths[0])
        # The measures of a short text vary by chance.
        novelty = self.novelty(measured) * np.exp(-terms[:, 1] / 4)
        shifted = _sigmoid(terms[:, 0] + self.offset - _LOG_ODDS_SLOPE * (novelty - _VERY_NOVEL).clip(0))
        for_novel = np.minimum(np.interp(novelty, _NOVELTIES, _CEILINGS), shifted)
        for_short = _sigmoid((terms * self.short_weights).sum(axis=1) + self.offset)
        ordinary = _sigmoid(terms[:, 0] + self.offset)
        return np.minimum.reduce([ordinary, np.maximum(for_novel, floor), for_short])

    def is_doubtful(self, best: NDArray[Any], corrected: Any, measured: Any) -> NDArray[np.bool_]:
        very_short = measured[:, 0] < min(self.lengths[0] - np.log(2), np.log(_VERY_SHORT))
        return (_certainty(best, corrected) < self.thresholds[0]) | very_short & (
            corrected < self.thresholds[1]
        )


def _certainty(best: Any, corrected: Any) -> Any:
    """Lower for a text that the corrections doubt than for an ordinary one that is torn between topics."""
    return corrected * np.minimum(corrected / best, 1)


def _design(length: Any, lengths: Any) -> Any:
    """1, the log length within its ordinary range, and two terms for how far it lies below that."""
    lack = (lengths[0] - length).clip(0)
    return np.column_stack([np.ones(len(length)), length.clip(*lengths) - lengths.mean(), lack, lack**2])


def _ridge(inputs: Any, outputs: Any) -> Any:
    return np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ outputs)


def _shortfall(measured: Any, lengths: Any, trend: Any, spreads: Any) -> Any:
    """How far the measures lie below those of a training article as long, summed. No one measure decides."""
    expected = (_design(measured[:, 0], lengths)[:, :, None] * trend).sum(axis=1)
    return ((expected - measured[:, 1:]) / spreads).clip(-1, 5).sum(axis=1)


def _short_terms(probabilities: Any, measured: Any, shortest: float) -> Any:
    """The log-odds, then terms that are zero for a text of ordinary length."""
    clipped = probabilities.astype(float).clip(1e-6, 1 - 1e-4)
    log_odds, lack = np.log(clipped / (1 - clipped)), (shortest - measured[:, 0]).clip(0)
    return np.column_stack([log_odds, lack, lack**2, np.tanh(lack) * log_odds])


def _fit_short(terms: Any, right: Any) -> NDArray[np.float32]:
    prior = np.array([1, 0, 0, 0], np.float32)
    start = logistic.Regression(prior, np.zeros(1, np.float32))
    one_class = np.zeros(len(right), np.intp)
    weights = logistic.fit(terms, one_class, right, prior, np.array([1e9, 3, 10, 10]), start, False).weights
    return np.array([1, *weights[1:]], np.float32)


def _threshold(certainties: Any, right: Any, f1: float) -> float:
    """The one with the best F1. Dropping an answer helps F1 if it is right less often than F1 / 2."""
    order = np.argsort(certainties, kind="stable")
    cost = np.cumsum(right[order] - f1 / 2)
    # Giving no topic is for the odd article, even where a model has many rare topics and is seldom sure.
    cost = cost[: len(order) // 100 + 1]
    found = certainties[order[cost.argmin()]] if cost.min() < 0 else 0
    least, most = _THRESHOLD_RANGE
    return float(np.clip(found, least * f1, most * f1))


def _sigmoid(log_odds: Any) -> Any:
    return 1 / (1 + np.exp(-log_odds))
