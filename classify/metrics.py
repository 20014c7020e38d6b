"""Precision, recall, F1 and calibration error, each from 0 to 1."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Topics = Collection[str]


@dataclass(frozen=True)
class Counts:
    right: int
    chosen: int
    true: int

    @property
    def precision(self) -> float:
        return self.right / max(1, self.chosen)

    @property
    def recall(self) -> float:
        return self.right / max(1, self.true)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(1, self.chosen + self.true)


def count_topics(true: Iterable[Topics], chosen: Iterable[Topics]) -> dict[str, Counts]:
    """For each topic that is true of some article or was chosen for one."""
    right, given, wanted = Counter[str](), Counter[str](), Counter[str]()
    for truth, choice in zip(map(set, true), map(set, chosen), strict=True):
        right.update(truth & choice)
        given.update(choice)
        wanted.update(truth)
    return {topic: Counts(right[topic], given[topic], wanted[topic]) for topic in sorted(given | wanted)}


def micro(topics: Collection[Counts]) -> Counts:
    return Counts(sum(t.right for t in topics), sum(t.chosen for t in topics), sum(t.true for t in topics))


def macro_f1(topics: Iterable[Counts]) -> float:
    """The mean over the topics that are true of some article."""
    scores = [topic.f1 for topic in topics if topic.true]
    return sum(scores) / max(1, len(scores))


def precision_at(k: int, true: Sequence[Topics], ranked: Sequence[Sequence[str]]) -> float:
    right = sum(len(set(ranking[:k]) & set(truth)) for truth, ranking in zip(true, ranked, strict=True))
    return right / max(1, k * len(true))


def calibration_error(probabilities: ArrayLike, right: ArrayLike, bins: int = 10) -> float:
    """The expected gap between a label's probability and the share of such labels that are right."""
    predicted = np.asarray(probabilities, float)
    binned = np.minimum((predicted * bins).astype(int), bins - 1)
    gaps = np.bincount(binned, predicted - np.asarray(right, float), bins)
    return float(np.abs(gaps).sum() / max(1, len(predicted)))
