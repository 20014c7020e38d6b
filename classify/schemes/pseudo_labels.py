"""Decides each training article's topics from its text, its publisher's labels and the user's word.

The tables here have one column more than the scheme has topics. The last stands for "no topic".
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.schemes.propagation import Support, Table

# An article teaches nothing if its fit is within the first of 1, and is in doubt within the second.
_UNCLEAR_FIT, _DOUBTFUL_FIT = 0.4, 0.8
# Nor does it teach if its second topic has this share of the first one's support.
_CLOSE_SECOND = 0.6
# A label multiplies the support of the topic that it means by this, and gives it at least so much.
_LABEL_WEIGHT, _LABEL_FLOOR = 100, 0.1
# A label that means a topic in this share of its articles gives it even to one whose text says nothing.
_TRUSTED_LABEL = 0.8
# With this much support from the text, a topic stays beside a label's: a flood is weather and a disaster.
_PLAIN_FROM_TEXT = 0.65
# An article's topics are about as likely as this power of their support.
_SHARPNESS = 3


def best_topics(support: Support) -> NDArray[np.intp]:
    """Each article's best topic, or the number of topics for none."""
    return np.where(support.fit < 1, support.topics.shape[1], support.topics.argmax(axis=1))


def pseudo_labels(
    support: Support, votes: Table, edited: Table, known: csr_array
) -> tuple[csr_array, csr_array]:
    """Topics to calibrate against, and topics to learn from.

    `votes` are from `label_votes`, and `edited` has ones for the topics of labels that the user mapped.
    The classifier learns only from clear cases. Calibration sees every article, with a topic drawn by its
    support, so that the model's scores carry the doubts of this step.
    """
    labelled, by_user = votes.any(axis=1), edited.any(axis=1)
    combined = _with_labels(support, votes, edited)
    second, first = np.sort(combined.topics, axis=1)[:, -2:].T
    margin = combined.fit - 1
    clear = (margin < -_UNCLEAR_FIT) | (margin > _UNCLEAR_FIT) & (labelled | (second < _CLOSE_SECOND * first))

    rng = np.random.default_rng(0)
    # Dividing by exponential noise and taking the largest draws in proportion to the weights.
    noisy = combined.topics**_SHARPNESS / rng.standard_exponential(votes.shape, np.float32).clip(1e-9)
    drawn = best_topics(
        Support(noisy, combined.fit / rng.uniform(1 - _DOUBTFUL_FIT, 1 + _DOUBTFUL_FIT, len(noisy)))
    )

    plain = (support.topics >= _PLAIN_FROM_TEXT) & np.expand_dims(labelled & ~by_user, 1)
    told = np.diff(known.indptr) > 0

    def table(topics: NDArray[np.intp], further: NDArray[np.bool_]) -> csr_array:
        chosen = np.column_stack([further, np.zeros(len(topics), bool)])
        chosen[np.arange(len(topics)), topics] = True
        chosen[told, :-1], chosen[told, -1] = known[told].toarray() > 0, False
        return csr_array(chosen, dtype=np.float32)

    targets = table(best_topics(combined), plain)
    targets.data *= (clear | by_user | told).repeat(np.diff(targets.indptr))
    targets.eliminate_zeros()
    return table(drawn, plain & (rng.random(votes.shape, np.float32) < support.topics)), targets


def _with_labels(support: Support, votes: Table, edited: Table) -> Support:
    # Of an article's labels, one for a small topic says more than one for a topic that is everywhere.
    rarity = (support.topics.mean(axis=0) * votes.shape[1]).clip(0.1) ** -0.35
    topics = (support.topics + _LABEL_FLOOR * votes.astype(bool)) * (1 + _LABEL_WEIGHT * votes**2 * rarity)
    fit = np.where(
        votes.max(axis=1) >= _TRUSTED_LABEL, np.inf, support.fit * np.where(votes.any(axis=1), 2, 1)
    )
    by_user = edited.any(axis=1)
    topics[by_user] = (support.topics[by_user] + _LABEL_FLOOR) * edited[by_user]
    return Support(topics.astype(np.float32), np.where(by_user, np.inf, fit))
