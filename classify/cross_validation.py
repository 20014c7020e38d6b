"""Cross-validation at a bounded cost, and a cheap test of whether the linear classifier would do better."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.calibration import Calibration
from rubrika.classify.candidates import HeldOut, Scored, SeedWords, TopicNames, score
from rubrika.classify.features import Features
from rubrika.classify.methods import Method
from rubrika.classify.methods.linear import Linear
from rubrika.classify.methods.simd import LANES
from rubrika.text.words import Tokens

BASELINE = "linear"
"""The method that the others are compared with."""

# Held-out articles that calibration needs: some for each topic, within bounds, and scores that fit in memory.
_PER_TOPIC, _FEWEST, _MOST, _MOST_SCORES = 300, 4000, 12_000, 40_000_000
# More and smaller folds are run while they stay under this many cells of the matrix, counted once for every
# sixteen topics. The nearer a fold's model is to the final one, the truer the probabilities.
_CELL_BUDGET = 10_000_000
# This share of snippets is about nothing, as greetings and captions are.
_RANDOM_SNIPPETS = 0.15


class Examples(NamedTuple):
    features: Features
    articles: csr_array
    truth: csr_array
    """A row for each article, with ones for its topics."""
    names: TopicNames | SeedWords | None
    tokens: Tokens
    targets: csr_array | None = None
    """If given, the classifier learns these in place of `truth`, which then serves calibration alone."""
    real: int | None = None
    """If given, the rows from here on are made up, and say nothing of what an ordinary article is like."""

    def members(self, without: Any = ()) -> csr_array:
        """A row for each topic, with ones for the articles to learn it from."""
        kept = (self.truth if self.targets is None else self.targets).copy()
        kept.data[np.isin(np.arange(kept.shape[0]), without).repeat(np.diff(kept.indptr))] = 0
        kept.eliminate_zeros()
        return kept.T.tocsr()


def folds(groups: NDArray[np.intp], topics: int, cells: int) -> list[NDArray[np.intp]]:
    """The articles to hold out each time. `groups` numbers the groups of copies, which stay together."""
    needed = min(int(np.clip(_PER_TOPIC * topics, _FEWEST, _MOST)), _MOST_SCORES // topics)
    affordable = _CELL_BUDGET // (cells * -(-topics // 16))
    count = max(5, min(10, affordable), len(groups) // needed)
    runs = max(round(needed * count / len(groups)), affordable if affordable >= 5 else 1)
    fold = (np.random.default_rng(0).permutation(groups.max() + 1) % count)[groups]
    return [rows for number in range(min(runs, count)) if len(rows := np.flatnonzero(fold == number))]


class Fold(NamedTuple):
    articles: HeldOut
    snippets: HeldOut
    """Short runs of those articles' words, and of random words, which have no topic."""


def hold_out(method: Method, examples: Examples, rows: Any, snippets: int) -> Fold:
    """Train without the rows. Score them as if they were new, and so many snippets of them."""
    features, articles, truth, names, tokens, *_ = examples
    members = examples.members(without=rows)
    scorer = method.fit(articles, members)
    sizes = np.diff(members.indptr) * (examples.members().nnz / max(1, members.nnz))
    held = articles[rows]
    known = features.known_without(held)

    def scored(new: csr_array, own: Tokens) -> Scored:
        new.data *= known[new.indices]
        new.eliminate_zeros()
        lengths = np.diff(new.indptr)
        if features.recipe.tfidf:
            norms = np.sqrt(np.add.reduceat(new.data**2, new.indptr[:-1][lengths > 0]))
            new.data /= norms.repeat(lengths[lengths > 0])
        unknown = np.diff(np.searchsorted(np.flatnonzero(~known[own.ids]), own.starts))
        return score(scorer, names, new, np.diff(own.starts) - unknown, np.diff(own.starts))

    lengths = np.diff(tokens.starts)
    short, sources = _snippets(tokens, rows, snippets)
    short_truth = csr_array(truth[sources].multiply(sources[:, None] >= 0))
    return Fold(
        HeldOut(scored(held, _runs(tokens.ids, tokens.starts[rows], lengths[rows])), truth[rows], sizes),
        HeldOut(scored(features.matrix(short), short), short_truth, sizes),
    )


def _snippets(tokens: Tokens, rows: Any, count: int) -> tuple[Tokens, NDArray[np.intp]]:
    """Texts shorter than nearly all the articles, and the row that each is from, or -1 for random words."""
    rng = np.random.default_rng(0)
    whole = np.diff(tokens.starts)
    sources = rng.choice(rows, count)
    longest = max(2, np.percentile(whole[rows], 5))
    lengths = np.minimum((longest ** rng.random(count)).round().astype(np.int64), whole[sources])
    snippets = _runs(tokens.ids, tokens.starts[sources] + rng.integers(whole[sources] - lengths + 1), lengths)
    random = int(_RANDOM_SNIPPETS * count)
    drawn_from = rng.choice(rows, snippets.starts[random])
    snippets.ids[: len(drawn_from)] = tokens.ids[tokens.starts[drawn_from] + rng.integers(whole[drawn_from])]
    sources[:random] = -1
    return snippets, sources


def _runs(ids: Any, firsts: Any, lengths: Any) -> Tokens:
    starts = np.concatenate([[0], np.cumsum(lengths)])
    return Tokens(ids[np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])], starts)


def baseline_scores(examples: Examples, folds: list[Any]) -> tuple[Any, Any]:
    """The largest topics, as many as train in one go, and the baseline's held-out scores on them."""
    truth = examples.truth
    topics = np.argsort(-np.bincount(truth.indices), kind="stable")[:LANES]
    largest = examples._replace(truth=truth[:, topics], names=None)
    baseline = Linear(cost=truth.nnz / np.count_nonzero(np.diff(truth.indptr)), passes=3, bayes=0)
    return topics, np.vstack([hold_out(baseline, largest, rows, 0).articles.scored.scores for rows in folds])


def compare(
    method: str, folds: list[HeldOut], calibration: Calibration, topics: Any, baseline: Any
) -> dict[str, Any]:
    """R-precision of the method and of the baseline on those topics, and whether the baseline is better."""
    truth = np.vstack([fold.truth[:, topics].toarray() for fold in folds])
    if not truth.any():
        return {}
    own = np.vstack(
        [_probabilities(calibration, batch, topics) for fold in folds for batch in fold.batches()]
    )
    own_right, baseline_right = _right(own, truth), _right(baseline, truth)
    gains = baseline_right - own_right
    return {
        "comparison": {
            method: float(own_right.sum() / truth.sum()),
            BASELINE: float(baseline_right.sum() / truth.sum()),
        },
        # A paired test, one-sided at 5 %.
        "better_method": BASELINE if gains.sum() > 1.645 * np.sqrt(gains @ gains) else None,
    }


def _probabilities(calibration: Calibration, fold: HeldOut, topics: Any) -> Any:
    ranked, probabilities = calibration.rank(fold.scored)
    return ((ranked[..., None] == topics) * probabilities[..., None]).sum(axis=1)


def _right(scores: Any, truth: Any) -> Any:
    in_order = np.take_along_axis(truth, np.argsort(-scores, axis=1, kind="stable"), axis=1)
    return (in_order * (np.arange(truth.shape[1]) < truth.sum(axis=1, keepdims=True))).sum(axis=1)
