"""The trigger classifier (Abbas, Smaïli and Berkani 2009).

Each topic has a vocabulary of its V commonest terms. The average mutual information (AMI) of two of them
comes from the 2×2 table of their presence in the topic's articles, and each keeps its N best triggers. The
topic may then keep only the M best of all these. For an article of n terms, the `printed` formula is

    Q(topic) = Σ AMI(term, trigger), over the pairs present in the article / (n (n + 1) / 2)

AMI has another scale in every topic, so `scaled` divides by the topic's mean AMI.

`weighted` gives the terms the tf-idf weights with which the paper represents a document, and ranks a topic's
vocabulary by the sum of these weights, not by counts. A pair counts by the product of its two weights, and
the vector's length of 1 takes the place of the denominator. And since a few set phrases hold most of a
topic's AMI, each term is scaled by √(its weight in the topic / the sum of its pairs' AMI).
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.features import Recipe
from rubrika.errors import UsageError
from rubrika.text.kernels import kernel

FORMULAS = ("weighted", "scaled", "printed")
MAX_VOCABULARY = 5000
# Pairs in all topics together, at four bytes each: what the default V aims at, and what any V may reach.
_USUAL_PAIRS, _MAX_PAIRS = 12_000_000, 100_000_000
_USUAL_VOCABULARY = 800
_ARTICLES_AT_ONCE = 1024
# An AMI below this is rounding error: the terms are independent.
_NOISE = 1e-12


@dataclass(frozen=True)
class TriggerPairs:
    starts: NDArray[np.int64]
    terms: NDArray[np.int32]
    """Topic t's vocabulary is terms[starts[t]:starts[t + 1]]."""
    pairs: NDArray[np.float32]
    """For each topic the lower triangle of its terms: their AMI, twice if each is the other's trigger.

    The pair (one, other < one) is at one (one − 1) / 2 + other."""
    weighted: NDArray[np.bool_]

    def distances(self, articles: csr_array) -> NDArray[np.float32]:
        """Q for each article and topic."""
        distances = np.zeros((articles.shape[0], len(self.starts) - 1), np.float32)
        shape = min(_ARTICLES_AT_ONCE, len(distances)), int(np.diff(self.starts).max())
        scratch = np.zeros(shape[0], np.int32), np.empty(shape, np.uint16), np.empty(shape, np.float32)
        for first in range(0, len(distances), _ARTICLES_AT_ONCE):
            rows = slice(first, first + _ARTICLES_AT_ONCE)
            batch = self._amounts(articles[rows]).tocsc()
            sparse = batch.indptr, batch.indices, batch.data
            _add_pairs(*sparse, self.starts, self.terms, self.pairs, *scratch, distances[rows])
        return distances

    def scores(self, articles: csr_array) -> NDArray[np.float32]:
        # Q grows as the square of the share of an article that is on a topic; the share calibrates better.
        return np.sqrt(self.distances(articles))

    def evidence(self, article: csr_array, topic: int) -> dict[tuple[int, ...], float]:
        """What each trigger pair in the article adds to Q."""
        sizes = np.diff(self.starts)[:topic]
        terms = self.terms[self.starts[topic] : self.starts[topic + 1]]
        amounts = self._amounts(article).toarray()[0, terms]
        present = np.flatnonzero(amounts)
        one, other = (present[side] for side in np.tril_indices(len(present), -1))
        values = (
            self.pairs[_pair_count(sizes).sum() + _pair_count(one) + other] * amounts[one] * amounts[other]
        )
        pairs = zip(terms[one].tolist(), terms[other].tolist(), strict=True)
        return {pair: value for pair, value in zip(pairs, values.tolist(), strict=True) if value}

    def _amounts(self, articles: csr_array) -> csr_array:
        if self.weighted:
            return articles
        lengths = np.repeat(articles.sum(axis=1), np.diff(articles.indptr))
        # The two terms of a pair each bring the root of the denominator.
        amounts = (1 / np.sqrt(lengths * (lengths + 1) / 2)).astype(np.float32)
        return csr_array((amounts, articles.indices, articles.indptr), articles.shape)


@dataclass(frozen=True)
class Triggers:
    vocabulary: int | None = None
    """V. By default 800, or less where the topics are many."""
    triggers: int = 250
    """N."""
    formula: str = "weighted"
    topic_triggers: int | None = None
    """M: the most pairs of a term and its trigger that a topic keeps, by AMI. By default all."""

    learnt: ClassVar = TriggerPairs

    def __post_init__(self) -> None:
        if self.vocabulary is not None and not 2 <= self.vocabulary <= MAX_VOCABULARY:
            raise UsageError(
                f"A topic's vocabulary must have 2 to {MAX_VOCABULARY:,} words, not {self.vocabulary}."
            )
        if self.triggers < 1:
            raise UsageError(f"A word needs at least one trigger, not {self.triggers}.")
        if self.topic_triggers is not None and self.topic_triggers < 1:
            raise UsageError(f"A topic needs at least one trigger, not {self.topic_triggers}.")
        if self.formula not in FORMULAS:
            raise UsageError(f"There is no formula {self.formula!r}. Choose from: {', '.join(FORMULAS)}.")

    @property
    def recipe(self) -> Recipe:
        return Recipe(tfidf=self.formula == "weighted")

    def fit(self, articles: csr_array, members: csr_array) -> TriggerPairs:
        topics = members.shape[0]
        size = self.vocabulary or min(_USUAL_VOCABULARY, int(np.sqrt(2 * _USUAL_PAIRS / topics)))
        if topics * _pair_count(size) > _MAX_PAIRS:
            raise UsageError(
                f"{topics:,} topics of {size:,} words each make too large a model. "
                f"Use a vocabulary of at most {int(np.sqrt(2 * _MAX_PAIRS / topics)):,}."
            )
        learnt = (self._learn_topic(articles, members[[topic]], size) for topic in range(topics))
        terms, pairs = zip(*learnt, strict=True)
        starts = np.cumsum([0, *map(len, terms)])
        return TriggerPairs(starts, np.concatenate(terms), np.concatenate(pairs), np.array(self.recipe.tfidf))

    def _learn_topic(self, articles: csr_array, members: csr_array, size: int) -> tuple[Any, Any]:
        if members.nnz < 2:
            # One article's terms all occur together, so none tells anything about another.
            return np.empty(0, np.int32), np.empty(0, np.float32)
        totals = members @ articles
        top = np.lexsort((totals.indices, -totals.data))[:size]
        terms = totals.indices[top].astype(np.int32)
        table = _ami_table(articles, members.indices, terms)
        if self.triggers < len(terms) - 1:
            _keep_best(
                table, np.partition(table, -self.triggers, axis=1)[:, -self.triggers].copy(), self.triggers
            )
        if self.topic_triggers:
            table.flat[np.argsort(-table, axis=None, kind="stable")[self.topic_triggers :]] = 0
        if self.formula == "weighted":
            scales = np.sqrt(totals.data[top] / (table.sum(axis=0) + table.sum(axis=1) + 1e-12))
            table *= scales
            table *= scales[:, None]
        if self.formula != "printed" and table.any():
            table *= np.float32(np.count_nonzero(table) / table.sum())
        return terms, (table + table.T)[np.tri(len(terms), k=-1, dtype=bool)]


def _ami_table(articles: csr_array, rows: Any, terms: Any) -> NDArray[np.float32]:
    places = np.full(articles.shape[1], -1, np.int16)
    places[terms] = np.arange(len(terms))
    counts = np.arange(len(rows) + 1)
    entropy = counts * np.log(np.maximum(counts, 1))
    table = np.zeros((len(terms), len(terms)), np.float32)
    _fill_ami(
        articles.indptr, articles.indices, rows, places, np.empty(len(terms) + 1, np.uint16), entropy, table
    )
    return table


def _pair_count(terms: Any) -> Any:
    return terms * (terms - 1) // 2


@kernel
def _fill_ami(
    indptr: Any, indices: Any, rows: Any, places: Any, present: Any, entropy: Any, table: Any
) -> None:
    """Fill the table with the AMI, in the given rows, of every two columns that have a place in it.

    entropy[k] is k log k.
    """
    for row in rows:
        count = np.uint64(0)
        for at in range(indptr[row], indptr[row + 1]):
            present[count] = places[indices[at]]
            count += np.uint64(places[indices[at]] >= 0)
        for at in range(count):
            one = present[at]
            for before in range(at + np.uint64(1)):
                table[one, present[before]] += np.float32(1)
    total = len(rows)
    for one in range(len(table)):
        a = int(table[one, one])
        for other in range(one):
            b, both = int(table[other, other]), int(table[one, other] + table[other, one])
            cells = entropy[both] + entropy[a - both] + entropy[b - both] + entropy[total - a - b + both]
            margins = entropy[a] + entropy[total - a] + entropy[b] + entropy[total - b]
            information = (cells - margins + entropy[total]) / total
            table[one, other] = table[other, one] = information if information > _NOISE else 0.0
    for one in range(len(table)):
        table[one, one] = 0


@kernel
def _keep_best(table: Any, least: Any, triggers: int) -> None:
    """Zero all but each row's best triggers. Of those tied at its `least`, the commoner stay."""
    for one in range(len(table)):
        ties, bar = triggers, least[one]
        for other in range(len(table)):
            ties -= table[one, other] > bar
            table[one, other] *= table[one, other] >= bar
        for other in range(len(table)):
            if table[one, other] == bar:
                table[one, other] *= ties > 0
                ties -= 1


@kernel
def _add_pairs(
    indptr: Any, rows: Any, data: Any, starts: Any, terms: Any, pairs: Any,
    counts: Any, places: Any, amounts: Any, distances: Any,
) -> None:  # fmt: skip
    """Q of articles given column by column. One topic at a time, so that its pairs stay in the cache."""
    first = 0
    for topic in range(len(starts) - 1):
        size = starts[topic + 1] - starts[topic]
        for place in range(size):
            term = terms[starts[topic] + place]
            for at in range(indptr[term], indptr[term + 1]):
                row = rows[at]
                places[row, counts[row]], amounts[row, counts[row]] = place, data[at]
                counts[row] += 1
        for row in range(len(distances)):
            for one in range(1, counts[row]):
                high = np.int64(places[row, one])
                line, total = np.uint64(first + high * (high - 1) // 2), np.float32(0)
                for other in range(np.uint64(one)):
                    total += pairs[line + places[row, other]] * amounts[row, other]
                distances[row, topic] += total * amounts[row, one]
            counts[row] = 0
        first += size * (size - 1) // 2
