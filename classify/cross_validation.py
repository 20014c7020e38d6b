"""Cross-validation at a bounded cost, and a cheap test of whether the linear classifier would do better."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.calibration import Calibration
from rubrika.classify.candidates import HeldOut, SeedWords, TopicNames, score
from rubrika.classify.features import Features
from rubrika.classify.methods import Method
from rubrika.classify.methods.linear import Linear
from rubrika.classify.methods.simd import LANES

BASELINE = "linear"
"""The method that the others are compared with."""

# Held-out articles that calibration needs: some for each topic, within bounds, and scores that fit in memory.
_PER_TOPIC, _FEWEST, _MOST, _MOST_SCORES = 300, 4000, 12_000, 40_000_000
# More and smaller folds are run while they stay under this many cells of the matrix, counted once for every
# sixteen topics. The nearer a fold's model is to the final one, the truer the probabilities.
_CELL_BUDGET = 10_000_000


class Examples(NamedTuple):
    features: Features
    articles: csr_array
    truth: csr_array
    """A row for each article, with ones for its topics."""
    words: TopicNames | SeedWords | None
    targets: csr_array | None = None
    """If given, the classifier learns these in place of `truth`, which then serves calibration alone."""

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


def hold_out(method: Method, examples: Examples, rows: Any) -> HeldOut:
    """Train without the rows, and score them as if they were new."""
    features, articles, truth, words, _ = examples
    members = examples.members(without=rows)
    scorer = method.fit(articles, members)
    new = articles[rows]
    new.data *= features.known_without(new)[new.indices]
    new.eliminate_zeros()
    lengths = np.diff(new.indptr)
    if features.recipe.tfidf:
        new.data /= np.sqrt(np.add.reduceat(new.data**2, new.indptr[:-1][lengths > 0])).repeat(
            lengths[lengths > 0]
        )
    sizes = np.diff(members.indptr) * (examples.members().nnz / max(1, members.nnz))
    return HeldOut(score(scorer, words, new), truth[rows], sizes)


def baseline_scores(examples: Examples, folds: list[Any]) -> tuple[Any, Any]:
    """The largest topics, as many as train in one go, and the baseline's held-out scores on them."""
    truth = examples.truth
    topics = np.argsort(-np.bincount(truth.indices), kind="stable")[:LANES]
    largest = examples._replace(truth=truth[:, topics], words=None)
    baseline = Linear(cost=truth.nnz / np.count_nonzero(np.diff(truth.indptr)), passes=3, bayes=0)
    return topics, np.vstack([hold_out(baseline, largest, rows).scored.scores for rows in folds])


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
