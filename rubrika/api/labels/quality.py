"""A model's quality on test articles, in the detail that `evaluate` shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from math import sqrt
from statistics import fmean

from rubrika.classify.metrics import calibration_error, count_topics, macro_f1, micro, precision_at
from rubrika.classify.model import Labels, Model
from rubrika.text.words import Texts

_RANKS = (1, 3, 5)
_MOST_CONFUSIONS = 100


@dataclass(frozen=True)
class TopicQuality:
    topic: str
    articles: int
    """Test articles that have it."""
    training_articles: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Confusion:
    expected: str
    chosen: str
    articles: int
    """Those on which the one was missed and the other wrongly chosen."""


@dataclass(frozen=True)
class ScoreBand:
    """The chosen labels whose scores lie in one tenth of the range."""

    score: float
    right: float
    labels: int


@dataclass(frozen=True)
class Cut:
    """What is left of the labels at one `--min-score`."""

    min_score: float
    precision: float
    recall: float


@dataclass(frozen=True, kw_only=True)
class Quality:
    """Figures are shares from 0 to 1. `macro_f1` is over the topics that the test articles have."""

    method: str
    precision: float
    recall: float
    micro_f1: float
    macro_f1: float
    precision_at: dict[int, float]
    calibration_error: float
    topics: list[TopicQuality]
    confusions: list[Confusion]
    reliability: list[ScoreBand]
    min_scores: list[Cut]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    source: str
    language: str | None
    split: str
    """`time`, `random` or `file`."""
    since: date | None
    """In a split by time, the first day of the test articles."""
    training_articles: int
    test_articles: int
    left_out: dict[str, int]
    methods: list[Quality]

    @property
    def best(self) -> Quality:
        return max(self.methods, key=lambda quality: quality.micro_f1)

    @property
    def verdict(self) -> str:
        best, *others = sorted(self.methods, key=lambda quality: -quality.micro_f1)
        figure = f"micro F1 {100 * best.micro_f1:.1f} %"
        if not others:
            return f"{best.method} reaches {figure}."
        second, lead = others[0], best.micro_f1 - others[0].micro_f1
        against = f"{figure}, against {100 * second.micro_f1:.1f} % for {second.method}"
        # The standard error of a share among so many articles.
        if lead <= sqrt(best.micro_f1 * (1 - best.micro_f1) / self.test_articles):
            return f"{best.method} is best, but by no more than chance may give: {against}."
        return f"{best.method} is best: {against}."

    @property
    def description(self) -> str:
        which = {
            "time": f"published since {self.since}",
            "random": "drawn at random",
            "file": "of the test file",
        }
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())
        return (
            f"trained on {self.training_articles:,} articles "
            f"and tested on {self.test_articles:,} {which[self.split]}."
            + (f" Left out: {left_out}." if left_out else "")
        )


def measure(
    model: Model, texts: Texts, true: Sequence[Sequence[str]], trained_on: Mapping[str, int]
) -> Quality:
    labels = model.predict(texts)
    chosen = [[topic for topic, _ in scored] for scored in labels]
    ranked = [[topic for topic, _ in scored] for scored in model.rank(texts, max(_RANKS))]
    counts = count_topics(true, chosen)
    overall = micro(counts.values())
    judged = _judged(true, labels)
    return Quality(
        method=model.method,
        precision=overall.precision,
        recall=overall.recall,
        micro_f1=overall.f1,
        macro_f1=macro_f1(counts.values()),
        precision_at={k: precision_at(k, true, ranked) for k in _RANKS},
        calibration_error=calibration_error([score for score, _ in judged], [right for _, right in judged]),
        topics=[
            TopicQuality(topic, own.true, trained_on.get(topic, 0), own.precision, own.recall, own.f1)
            for topic, own in sorted(counts.items(), key=lambda item: -item[1].true)
            if own.true
        ],
        confusions=_confusions(true, chosen),
        reliability=_bands(judged),
        min_scores=[
            Cut(tenths / 10, fmean(kept), sum(kept) / overall.true)
            for tenths in range(10)
            if (kept := [right for score, right in judged if score >= tenths / 10])
        ],
    )


def _judged(true: Sequence[Sequence[str]], labels: Sequence[Labels]) -> list[tuple[float, bool]]:
    return [
        (score, topic in own) for own, scored in zip(true, labels, strict=True) for topic, score in scored
    ]


def _confusions(true: Sequence[Sequence[str]], chosen: Sequence[Sequence[str]]) -> list[Confusion]:
    pairs = Counter(
        (missed, wrong)
        for own, given in zip(true, chosen, strict=True)
        for missed in own
        for wrong in given
        if missed not in given and wrong not in own
    )
    return [Confusion(*pair, count) for pair, count in pairs.most_common(_MOST_CONFUSIONS)]


def _bands(judged: Sequence[tuple[float, bool]]) -> list[ScoreBand]:
    bands: dict[int, list[tuple[float, bool]]] = {}
    for score, right in sorted(judged):
        bands.setdefault(min(9, int(10 * score)), []).append((score, right))
    return [
        ScoreBand(fmean(score for score, _ in band), fmean(right for _, right in band), len(band))
        for band in bands.values()
    ]
