"""A classifier's raw scores, each article's few candidate topics, and the features that calibrate them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.methods import Scorer
from rubrika.classify.methods.weights import Weights
from rubrika.text.words import Tokens

FEATURES = ("gap", "z gap", "z", "score", "rank", "topic size", "length", "mixed", "mixed gap", "mention")
"""A gap is the margin over the best other topic; z is the score standardised within the article; `mixed` is
the topic's score as predicted from those of the largest topics."""
_MENTION_WEIGHT = 0.3
_ARTICLES_AT_ONCE = 500
# A lone topic with this much evidence from seed words gets a share of one half.
_EVEN_ODDS = 0.58


class Scored(NamedTuple):
    scores: NDArray[np.float32]
    lengths: NDArray[np.int32]
    """Each article's number of known features."""
    mentions: csr_array
    """From 0 to 1, for each article and topic. A rare keyword's own words say more than its few articles."""
    mass: NDArray[np.float32]
    """The sum of each article's feature weights."""
    known: NDArray[np.int64]
    words: NDArray[np.int64]
    """Each article's number of known words, and of all words but stop words and numbers."""

    def has_answer(self) -> NDArray[np.bool_]:
        """Without a known word, or with the same score for every topic, any answer would be a guess."""
        return (self.lengths > 0) & (np.ptp(self.scores, axis=1) > 0)


class HeldOut(NamedTuple):
    """Articles scored by a classifier that had not seen them."""

    scored: Scored
    truth: csr_array
    sizes: NDArray[np.float64]
    """Each topic's articles in that classifier's training, scaled up to the whole.

    The true sizes would give the answer away: a topic of one article is never right for it."""

    def batches(self) -> Iterator["HeldOut"]:
        """Small enough that the working copies of thousands of topics' scores are no burden."""
        for at in range(0, self.truth.shape[0], _ARTICLES_AT_ONCE):
            rows = slice(at, at + _ARTICLES_AT_ONCE)
            yield HeldOut(Scored._make(part[rows] for part in self.scored), self.truth[rows], self.sizes)


class TopicNames:
    """Finds the words of topics' names in articles."""

    def __init__(self, shares: csr_array) -> None:
        self._shares = shares
        """For each column and topic, the column's share of the topic's name."""

    @classmethod
    def of(cls, names: Tokens, width: int) -> Self:
        """A term's column is its number."""
        lengths = np.diff(names.starts)
        shares = np.repeat(1 / np.maximum(1, lengths), lengths).astype(np.float32)
        by_topic = csr_array((shares, names.ids, names.starts.astype(np.int32)), (len(lengths), width))
        return cls(by_topic.T.tocsr())

    def mentions(self, articles: csr_array) -> csr_array:
        """The share of the name that is present, times the root of its mean weight."""
        terms = np.flatnonzero(np.diff(self._shares.indptr))
        found, shares = articles[:, terms], self._shares[terms]
        return (found.sign() @ shares) * (found @ shares).minimum(1).sqrt()


@dataclass(frozen=True)
class SeedWords(Weights):
    """Finds a scheme's seed words in articles. They stand in for its topics' names."""

    @classmethod
    def scaled(cls, weights: csr_array, articles: csr_array) -> Self:
        """So that the median article has evidence of 1 for its best topic."""
        best = (articles @ weights).max(axis=1).data
        values = (weights.data / (np.median(best[best > 0]) if best.any() else 1)).astype(np.float32)
        bias = np.zeros(weights.shape[1], np.float32)
        return cls(weights.indptr.astype(np.int32), weights.indices.astype(np.uint16), values, bias)

    def mentions(self, articles: csr_array) -> csr_array:
        return csr_array(shares(self.scores(articles)))


def shares(evidence: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rows that sum to under 1: the less evidence, the more is left for no topic."""
    squares = evidence**2
    return squares / (squares.sum(axis=1, keepdims=True) + _EVEN_ODDS**2)


def score(
    scorer: Scorer, names: TopicNames | SeedWords | None, articles: csr_array, known: Any, words: Any
) -> Scored:
    scores = scorer.scores(articles)
    mentions = names.mentions(articles) if names else csr_array(scores.shape, dtype=np.float32)
    return Scored(scores, np.diff(articles.indptr), mentions, articles.sum(axis=1), known, words)


class Candidates(NamedTuple):
    topics: NDArray[np.intp]
    """A row for each article."""
    features: NDArray[np.float32]
    """A last axis of FEATURES."""


def anchor_scores(scores: Any, anchors: Any, scale: float) -> NDArray[np.float32]:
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
        others = mixed + _MENTION_WEIGHT * mentions
        np.put_along_axis(others, best, -np.inf, axis=1)
        topics = np.hstack([best, _best(others, count // 3)])
        order = np.argsort(-np.take_along_axis(scores, topics, axis=1), axis=1, kind="stable")
        topics = np.take_along_axis(topics, order, axis=1)
    own, own_mixed = (np.take_along_axis(table, topics, axis=1) for table in (scores, mixed))
    spread, gaps = _spread(scores), _gaps(own)
    features = np.broadcast_arrays(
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
    return Candidates(topics, np.stack(features, axis=-1, dtype=np.float32))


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
