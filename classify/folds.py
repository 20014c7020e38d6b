"""Cross-validation, bounded so that it never costs much more than training itself."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.features import Features
from rubrika.classify.methods import Method
from rubrika.classify.scored import HeldOut, score

# Held-out articles that calibration needs: some for each topic, within bounds, and scores that fit in memory.
_A_TOPIC, _FEWEST, _MOST, _MOST_SCORES = 300, 4000, 12_000, 40_000_000
# More and smaller folds are run while they stay under this many cells of the matrix, counted once for every
# sixteen topics. The nearer a fold's model is to the final one, the truer the probabilities.
_CHEAP = 10_000_000


class Examples(NamedTuple):
    features: Features
    articles: csr_array
    truth: csr_array
    """A row for each article, with ones for its topics."""
    names: csr_array
    """The topics' names, from `name_terms`."""


def folds(groups: NDArray[np.intp], topics: int, cells: int) -> list[NDArray[np.intp]]:
    """The articles to hold out each time. `groups` numbers the groups of copies, which stay together."""
    needed = min(int(np.clip(_A_TOPIC * topics, _FEWEST, _MOST)), _MOST_SCORES // topics)
    cheap = _CHEAP // (cells * -(-topics // 16))
    count = max(5, min(10, cheap), len(groups) // needed)
    runs = max(round(needed * count / len(groups)), cheap if cheap >= 5 else 1)
    fold = (np.random.default_rng(0).permutation(groups.max() + 1) % count)[groups]
    return [rows for number in range(min(runs, count)) if len(rows := np.flatnonzero(fold == number))]


def hold_out(method: Method, examples: Examples, rows: Any) -> HeldOut:
    """Train without the rows, and score them as if they were new."""
    features, articles, truth, names = examples
    others = truth.copy()
    others.data[np.isin(np.arange(truth.shape[0]), rows).repeat(np.diff(truth.indptr))] = 0
    others.eliminate_zeros()
    members = others.T.tocsr()
    scorer = method.fit(articles, members)
    new = articles[rows]
    new.data *= features.known_without(new)[new.indices]
    new.eliminate_zeros()
    lengths = np.diff(new.indptr)
    if features.recipe.tfidf:
        new.data /= np.sqrt(np.add.reduceat(new.data**2, new.indptr[:-1][lengths > 0])).repeat(
            lengths[lengths > 0]
        )
    sizes = np.diff(members.indptr) * (truth.nnz / max(1, members.nnz))
    return HeldOut(score(scorer, names, new), truth[rows], sizes)
