"""What calibration goes on: a classifier's scores, and which topics an article mentions by name."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.methods import Scorer
from rubrika.text.words import Tokens

_ARTICLES_AT_ONCE = 500


class Scored(NamedTuple):
    scores: NDArray[np.float32]
    lengths: NDArray[np.int32]
    """Each article's number of known features."""
    mentions: csr_array
    """From 0 to 1, for each article and topic. A rare keyword's own words say more than its few articles."""


class HeldOut(NamedTuple):
    """Articles scored by a classifier that had not seen them."""

    scored: Scored
    truth: csr_array
    sizes: NDArray[np.float64]
    """Each topic's articles in that classifier's training, scaled up to the whole.

    The true sizes would give the answer away: a topic of one article is never right for it."""

    def batches(self) -> Iterator["HeldOut"]:
        """Small enough that the working copies of thousands of topics' scores are no burden."""
        scores, lengths, mentions = self.scored
        for at in range(0, self.truth.shape[0], _ARTICLES_AT_ONCE):
            rows = slice(at, at + _ARTICLES_AT_ONCE)
            yield HeldOut(Scored(scores[rows], lengths[rows], mentions[rows]), self.truth[rows], self.sizes)


def name_terms(names: Tokens, width: int) -> csr_array:
    """For each column and topic, the column's share of the topic's name. A term's column is its number."""
    lengths = np.diff(names.starts)
    shares = np.repeat(1 / np.maximum(1, lengths), lengths).astype(np.float32)
    return csr_array((shares, names.ids, names.starts.astype(np.int32)), (len(lengths), width)).T.tocsr()


def score(scorer: Scorer, names: csr_array, articles: csr_array) -> Scored:
    """A mention is the share of the name that is present, times the root of its mean weight."""
    terms = np.flatnonzero(np.diff(names.indptr))
    found, shares = articles[:, terms], names[terms]
    mentions = (found.sign() @ shares) * (found @ shares).minimum(1).sqrt()
    return Scored(scorer.scores(articles), np.diff(articles.indptr), mentions)
