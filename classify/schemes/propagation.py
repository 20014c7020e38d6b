"""Label propagation: each article's topics from its own seed words and those of its nearest neighbours.

Seed words alone are right for about four articles in five. Their mistakes are scattered, so neighbours
outvote them. Unlike self-training, this never feeds a guess back in as a fact, so small topics do not swell.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.candidates import shares
from rubrika.classify.features import NEWS, Features
from rubrika.classify.latent import Vectors, latent_vectors, unit
from rubrika.classify.schemes.seeds import SeedCounts
from rubrika.text.words import Tokens

Table = NDArray[np.float32]
"""A row for each article and a column for each topic."""

_DIMENSIONS, _OPENING_WEIGHT = 150, 0.7
_NEIGHBOURS = 15
# Neighbours are sought among at most this many articles, so time grows only linearly past it.
_SAMPLE = 12_000
_ARTICLES_AT_ONCE = 500
_STEPS = 6
# The neighbours' weight against an article's own seeds. In a small store, few are on its subject.
_STORE_SIZES, _NEIGHBOURS_WEIGHTS = (10, 100, 1000), (0.3, 0.65, 0.75)
# A form that merely shares a seed's stem starts at this weight. A literal one starts at 1 and stays above
# _LITERAL_FLOOR. The starting weight counts as much as _PRIOR_ARTICLES articles.
_STEM_PRIOR, _LITERAL_FLOOR, _PRIOR_ARTICLES = 0.5, 0.25, 5
# A form has full weight if its kappa is this share of the mean of its topic's forms, and at least so high.
_GOOD_SHARE, _GOOD_KAPPA = 0.7, 0.2
# Seeds of a topic that the store lacks turn up here and there. Their weak support must not pass for typical.
_MIN_TYPICAL = 0.3
# With this many seeds, closeness to a topic's examples counts half.
_SEEDS_LIKE_EXAMPLES = 10
# The share of typical support that an article needs for a topic: the first where the scheme covers the whole
# store, and up to the second as more articles lie outside it.
_NEEDED = 0.22, 0.52
# A small topic's articles have few neighbours of their own kind. Dividing by this power of its size makes up.
_SMALL_TOPIC_BOOST, _SMALLEST_TOPIC = 0.15, 0.005


class Support(NamedTuple):
    topics: Table
    """How strongly each article points to each topic, from 0 to 1."""
    fit: NDArray[Any]
    """Under 1 for an article that fits no topic, and 2 or more for one that is typical of some."""


class Neighbours:
    """The nearest-neighbour graph of the articles."""

    def __init__(self, tokens: Tokens, terms: int) -> None:
        features, weights = Features.learn(tokens, terms, replace(NEWS, pairs=0))
        # An opening term adds to the term itself.
        amounts = np.where(features.kept < terms, 1, _OPENING_WEIGHT).astype(np.float32)
        weights = weights @ csr_array((amounts, (np.arange(len(amounts)), features.kept % terms)))
        count = weights.shape[0]
        sample = np.sort(np.random.default_rng(0).permutation(count)[:_SAMPLE])
        self.vectors = latent_vectors(weights, sample, _DIMENSIONS)
        # Fewer neighbours in a small store, where a topic may have only a handful of articles.
        graph = _nearest(self.vectors, sample, int(np.clip(np.sqrt(count) / 3, 1, _NEIGHBOURS)))
        graph += graph.T
        self._weight = float(np.interp(np.log(count), np.log(_STORE_SIZES), _NEIGHBOURS_WEIGHTS))
        self._graph = csr_array(graph / graph.sum(axis=1).clip(1e-9)[:, None], dtype=np.float32)

    def propagate(self, own: Table, fixed: Any = ()) -> tuple[Table, Table]:
        """Each article's own shares mixed with its neighbours', and its neighbours' alone.

        The rows in `fixed` keep their own.
        """
        weights = np.full((len(own), 1), self._weight, np.float32)
        weights[np.asarray(fixed, np.intp)] = 0
        mixed = own
        for _ in range(_STEPS):
            around = self._graph @ mixed
            mixed = (1 - weights) * own + weights * around
        return mixed, around


def support_from_text(
    found: SeedCounts, weights: Any, neighbours: Neighbours, known: csr_array, mapped: csr_array
) -> Support:
    """`known` has ones for the topics of examples and corrections, `mapped` for those of edited labels."""
    evidence = _seed_evidence(found, weights, known.shape[1])
    if known.nnz or mapped.nnz:
        # A correction is an odd case, and must not redefine a topic that many seeds describe.
        seeds = np.bincount(found.topics, minlength=known.shape[1])
        evidence += _example_evidence(known + mapped, neighbours) / (1 + seeds / _SEEDS_LIKE_EXAMPLES)
    own = shares(evidence)
    told = np.flatnonzero(np.diff(known.indptr))
    own[told] = known[told].toarray() / np.diff(known.indptr)[told, None]
    support, _ = neighbours.propagate(own, told)
    typical = (own * support).sum(axis=0) / own.sum(axis=0).clip(1e-9)
    balanced = support / (support.mean(axis=0) + _SMALLEST_TOPIC) ** _SMALL_TOPIC_BOOST
    balanced *= support.sum(axis=1, keepdims=True) / balanced.sum(axis=1, keepdims=True).clip(1e-9)
    strength = (support / typical.clip(_MIN_TYPICAL)).sum(axis=1)
    return Support(balanced, strength / np.interp(np.mean(strength < np.mean(_NEEDED)), (0, 1), _NEEDED))


def _seed_evidence(found: SeedCounts, weights: Any, topics: int) -> Table:
    """The sum, over a topic's seeds, of (1 + log count) × √idf, with each form counted by its weight."""
    forms, seeds = len(weights), len(found.topics)
    counts = found.counts @ csr_array((weights, (np.arange(forms), found.seeds)), (forms, seeds))
    idf = np.log((counts.shape[0] + 2) / (counts.minimum(1).sum(axis=0) + 1))
    counts.data = np.minimum(counts.data, 1 + np.log(counts.data.clip(1)))
    by_topic = csr_array((np.sqrt(idf), (np.arange(seeds), found.topics)), (seeds, topics))
    evidence = (counts @ by_topic).astype(np.float32).toarray()
    best = evidence.max(axis=1)
    return evidence / np.median(best[best > 0]) if best.any() else evidence


def form_weights(found: SeedCounts, neighbours: Neighbours, topics: int) -> NDArray[np.float64]:
    """From 0 to 1, by how far above chance (kappa) a form's articles have neighbours of its topic."""
    prior = np.where(found.literal, 1, _STEM_PRIOR)
    _, around = neighbours.propagate(shares(_seed_evidence(found, prior, topics)))
    topic, (rows, forms) = found.topics[found.seeds], found.counts.nonzero()
    articles = np.bincount(forms, minlength=len(prior))
    chance = around.mean(axis=0)[topic]
    agreement = np.bincount(forms, around[rows, topic[forms]], len(prior)) / articles.clip(1)
    kappa = (agreement - chance) / (1 - chance)
    votes = np.sqrt(articles) * prior
    usual = np.bincount(topic, kappa * votes, topics) / np.bincount(topic, votes, topics).clip(1e-9)
    measured = (kappa / np.maximum(_GOOD_SHARE * usual[topic], _GOOD_KAPPA)).clip(0, 1)
    weights = (measured * articles + prior * _PRIOR_ARTICLES) / (articles + _PRIOR_ARTICLES)
    return np.maximum(weights, _LITERAL_FLOOR * found.literal)


def _example_evidence(examples: csr_array, neighbours: Neighbours) -> Table:
    """How unusually close each article is to a topic's examples. `examples` marks articles' known topics."""
    cosines = neighbours.vectors @ unit(examples.T @ neighbours.vectors).T
    z_scores = (cosines - np.median(cosines, axis=0)) / cosines.std(axis=0).clip(1e-6)
    # Nothing up to one standard deviation, and at three as much as an ordinary article's seeds give.
    return (z_scores - 1).clip(0, 4) / 2


def _nearest(vectors: Vectors, sample: NDArray[np.intp], count: int) -> csr_array:
    """For each article its nearest in the sample, weighted by the squared cosine."""
    columns, weights = [], []
    known = vectors[sample].T
    for first in range(0, len(vectors), _ARTICLES_AT_ONCE):
        cosines = vectors[first : first + _ARTICLES_AT_ONCE] @ known
        itself = np.flatnonzero((sample >= first) & (sample < first + _ARTICLES_AT_ONCE))
        cosines[sample[itself] - first, itself] = -1
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        columns.append(sample[nearest].ravel())
        weights.append(np.take_along_axis(cosines, nearest, axis=1).ravel().clip(0) ** 2)
    parts = np.concatenate(weights), np.concatenate(columns), np.arange(len(vectors) + 1) * count
    return csr_array(parts, (len(vectors), len(vectors)))
