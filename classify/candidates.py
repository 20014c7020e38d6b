"""The few topics that an article may have, and the signs of whether each is right."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubrika.classify.scored import Scored

SIGNS = ("gap", "z gap", "z", "score", "rank", "topic size", "length", "mixed", "mixed gap", "mention")
"""A gap is the lead over the best other topic; z is the score standardised within the article."""
_MENTION_WORTH = 0.3


class Candidates(NamedTuple):
    topics: NDArray[np.intp]
    """A row for each article."""
    signs: NDArray[np.float32]
    """A last axis of SIGNS."""


def profiles(scores: Any, anchors: Any, scale: float) -> NDArray[np.float32]:
    """How each article scores on the anchor topics, from which its mixed scores are a linear map."""
    centred = scores[:, anchors] - scores.mean(axis=1, keepdims=True)
    return np.hstack([centred / _spread(scores), centred / scale, np.ones((len(scores), 1), np.float32)])


def candidates(scored: Scored, mixed: Any, sizes: Any, count: int) -> Candidates:
    """Two thirds are the best by score, and the rest the best others by mixed score and mention."""
    # A topic that training never had is known by name only because a held-out article has it.
    scores, mentions = scored.scores, scored.mentions.toarray() * (sizes > 0)
    if count >= scores.shape[1]:
        topics = np.argsort(-scores, axis=1, kind="stable")
    else:
        best = _best(scores, count - count // 3)
        others = mixed + _MENTION_WORTH * mentions
        np.put_along_axis(others, best, -np.inf, axis=1)
        topics = np.hstack([best, _best(others, count // 3)])
        order = np.argsort(-np.take_along_axis(scores, topics, axis=1), axis=1, kind="stable")
        topics = np.take_along_axis(topics, order, axis=1)
    own, own_mixed = (np.take_along_axis(table, topics, axis=1) for table in (scores, mixed))
    spread, gaps = _spread(scores), _gaps(own)
    signs = np.broadcast_arrays(
        gaps,
        gaps / spread,
        (own - scores.mean(axis=1, keepdims=True)) / spread,
        own,
        np.log1p(np.arange(topics.shape[1])),
        np.log1p(sizes)[topics],
        np.log1p(scored.lengths)[:, None],
        own_mixed,
        _gaps(own_mixed),
        np.take_along_axis(mentions, topics, axis=1),
    )
    return Candidates(topics, np.stack(signs, axis=-1, dtype=np.float32))


def _best(scores: Any, count: int) -> Any:
    """Ties go to the earlier topic, on every processor; argpartition leaves that open."""
    least = np.partition(scores, -count, axis=1)[:, [-count]]
    chosen = scores >= least
    for row in np.flatnonzero(chosen.sum(axis=1) > count):
        tied = np.flatnonzero(scores[row] == least[row])
        chosen[row, tied[count - chosen[row].sum() :]] = False
    return (np.flatnonzero(chosen) % scores.shape[1]).reshape(len(scores), count)


def _spread(scores: Any) -> Any:
    # The floor keeps rounding in equal scores from looking like a difference.
    return scores.std(axis=1, keepdims=True) + 1e-5 * np.abs(scores[:, :1]) + 1e-12


def _gaps(values: Any) -> Any:
    second, first = np.sort(values, axis=1)[:, -2:].T[..., None]
    return values - np.where(values >= first, second, first)
