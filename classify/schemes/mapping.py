"""Works out which of a publisher's labels means which topic, from the articles that carry it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.features import incidence
from rubrika.errors import UsageError

Key = tuple[str, str]
"""A source and one of its labels."""

# A label means one topic that has this share of its articles, or else two that together have this share.
_ONE_TOPIC, _TWO_TOPICS = 0.6, 0.8
# Every label starts with this many articles of no topic, so that a few articles prove nothing.
_PRIOR_ARTICLES = 3
# A label named by a topic's seed word starts with this many articles of that topic.
_NAME_ARTICLES = 6
# A topic must be this many times commoner under the label than in its source. One that fills much of the
# source cannot be, and needs this kappa: its share above chance, out of the most there could be.
_MIN_LIFT, _MIN_KAPPA = 3, 0.42
_EM_STEPS = 20


@dataclass(frozen=True)
class MappedLabel:
    source: str
    label: str
    topics: list[str]
    """Empty for a label that means no topic, such as a place or a genre."""
    articles: int
    share: float
    """Of its articles that no other label accounts for, those whose text points to these topics."""
    edited: bool
    """Whether the user said so."""


def map_labels(
    keys: Sequence[Key],
    carried: csr_array,
    guesses: NDArray[np.intp],
    named: csr_array,
    topics: Sequence[str],
    edits: Mapping[Key, Sequence[str]],
) -> list[MappedLabel]:
    """`carried` has ones for each article's labels, and `named` for the topics that each label names.

    `guesses` are the articles' topics by their text; `len(topics)` stands for none.
    """
    if not keys:
        return []
    counts, explained = _counts(carried, guesses, len(topics) + 1)
    sources = np.array([source for source, _ in keys])
    usual = {source: _mix(guesses[carried @ (sources == source) > 0], len(topics)) for source in set(sources)}
    mapped = []
    for number, key in enumerate(keys):
        row = slice(*counts.indptr[number : number + 2])
        raw, own = np.zeros((2, len(topics) + 1))
        raw[counts.indices[row]], own[counts.indices[row]] = counts.data[row], explained[row]
        articles = raw.sum()
        if key in edits:
            meant = [topics.index(topic) for topic in edits[key]]
        else:
            hint = np.zeros(len(own))
            hint[named.indices[slice(*named.indptr[number : number + 2])]] = _NAME_ARTICLES
            meant = _meaning((raw + hint) / (articles + hint.sum()), own + hint * (raw > 0), usual[key[0]])
        share = round(float(own[meant].sum() / own.sum()), 3)
        mapped.append(
            MappedLabel(*key, [topics[topic] for topic in meant], int(articles), share, key in edits)
        )
    return mapped


def label_votes(
    mapped: Sequence[MappedLabel], carried: csr_array, topics: Sequence[str]
) -> NDArray[np.float32]:
    """For each article and topic, the summed shares of the article's labels that were found to mean it."""
    meant = incidence([() if label.edited else label.topics for label in mapped], topics)
    shares = np.array([label.share / max(1, len(label.topics)) for label in mapped], np.float32)
    return (carried @ meant.multiply(shares[:, None])).toarray()


def check_topics(given: Sequence[str], topics: Sequence[str], where: str) -> None:
    if unknown := [topic for topic in given if topic not in topics]:
        listed = ", ".join(topics[:20]) + (", …" if len(topics) > 20 else "")
        raise UsageError(f"{where} names {unknown[0]!r}, which the scheme lacks. Its topics are: {listed}.")


def _counts(carried: csr_array, guesses: Any, width: int) -> tuple[csr_array, Any]:
    """Each label's articles by topic and, for the same cells, how many of them the label accounts for.

    An article labelled `strikes` and `hospitals` has its topic from one of the two. Expectation-maximisation
    finds which, so that `strikes` means labour even in a year when most strikes were doctors'.
    """
    rows, labels = carried.nonzero()
    cells, cell = np.unique(labels.astype(np.int64) * width + guesses[rows], return_inverse=True)
    label_of, explained = cells // width, np.bincount(cell).astype(float)
    counts = csr_array((explained, (label_of, cells % width)), (carried.shape[1], width))
    for _ in range(_EM_STEPS):
        likelihood = (explained / (np.bincount(label_of, explained)[label_of] + _PRIOR_ARTICLES))[cell] + 1e-9
        explained = np.bincount(cell, likelihood / np.bincount(rows, likelihood)[rows])
    # No label accounts for having no topic, so that counts against each of them.
    return counts, np.where(cells % width == width - 1, counts.data, explained)


def _mix(guesses: Any, topics: int) -> Any:
    return np.bincount(guesses, minlength=topics + 1) / len(guesses)


def _meaning(raw: Any, explained: Any, usual: Any) -> list[int]:
    shares = explained[:-1] / (explained.sum() + _PRIOR_ARTICLES)
    best = np.argsort(-shares, kind="stable")
    for count, needed in (1, _ONE_TOPIC), (2, _TWO_TOPICS):
        meant = best[:count]
        chance = usual[meant]
        common_enough = np.minimum(_MIN_LIFT * chance, chance + _MIN_KAPPA / count * (1 - chance))
        if shares[meant].sum() >= needed and (raw[meant] >= common_enough).all():
            return meant.tolist()
    return []
