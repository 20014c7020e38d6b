"""Says, for a fraction of the cost of training it, whether the linear classifier would do better."""

from typing import Any

import numpy as np

from rubrika.classify.calibration import Calibration
from rubrika.classify.folds import Examples, hold_out
from rubrika.classify.methods.lanes import LANES
from rubrika.classify.methods.linear import Linear
from rubrika.classify.scored import HeldOut

RIVAL = "linear"


def rival_scores(examples: Examples, folds: list[Any]) -> tuple[Any, Any]:
    """The largest topics, as many as train in one go, and the rival's held-out scores on them."""
    truth = examples.truth
    topics = np.argsort(-np.bincount(truth.indices), kind="stable")[:LANES]
    largest = examples._replace(truth=truth[:, topics], names=examples.names[:, topics])
    rival = Linear(cost=truth.nnz / np.count_nonzero(np.diff(truth.indptr)), passes=3, bayes=0)
    return topics, np.vstack([hold_out(rival, largest, rows).scored.scores for rows in folds])


def compare(
    method: str, folds: list[HeldOut], calibration: Calibration, topics: Any, rival: Any
) -> dict[str, Any]:
    """The share of those topics that each gets right when it names as many as the article has."""
    truth = np.vstack([fold.truth[:, topics].toarray() for fold in folds])
    if not truth.any():
        return {}
    own = np.vstack(
        [_probabilities(calibration, batch, topics) for fold in folds for batch in fold.batches()]
    )
    own_right, rival_right = _right(own, truth), _right(rival, truth)
    gains = rival_right - own_right
    return {
        "comparison": {
            method: float(own_right.sum() / truth.sum()),
            RIVAL: float(rival_right.sum() / truth.sum()),
        },
        # A paired test, one-sided at 5 %.
        "better_method": RIVAL if gains.sum() > 1.645 * np.sqrt(gains @ gains) else None,
    }


def _probabilities(calibration: Calibration, fold: HeldOut, topics: Any) -> Any:
    ranked, probabilities = calibration.rank(fold.scored)
    return ((ranked[..., None] == topics) * probabilities[..., None]).sum(axis=1)


def _right(scores: Any, truth: Any) -> Any:
    in_order = np.take_along_axis(truth, np.argsort(-scores, axis=1, kind="stable"), axis=1)
    return (in_order * (np.arange(truth.shape[1]) < truth.sum(axis=1, keepdims=True))).sum(axis=1)
