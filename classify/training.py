"""From articles and their topics to a scorer, its calibration and the quality to expect."""

import logging
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import call
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rubrika.classify.calibration import Calibration
from rubrika.classify.candidates import HeldOut
from rubrika.classify.confidence import Confidence, Outcomes, measures
from rubrika.classify.cross_validation import BASELINE, Examples, baseline_scores, compare, folds, hold_out
from rubrika.classify.features import incidence
from rubrika.classify.methods import Method, Scorer
from rubrika.errors import RubrikaError
from rubrika.workers import in_threads

MIN_ARTICLES = 10
MAX_TOPICS = 20_000
# To come under MAX_TOPICS, topics with fewer articles than this may be left out.
_RARE = 5
# Snippets to score, fewer where the topics are so many that they would make more than this many scores.
_SNIPPETS, _SNIPPET_SCORES = 2000, 4_000_000

log = logging.getLogger("rubrika.classify")


class TooFewLabels(RubrikaError):
    """There is not enough to learn from yet."""


def topics_to_learn(topics: Sequence[Sequence[str]]) -> tuple[list[str], int]:
    """The topics to learn, and the number of rare ones left out to keep within the limit."""
    sizes = Counter(chain.from_iterable(map(set, topics)))
    if len(sizes) <= MAX_TOPICS:
        return sorted(sizes), 0
    largest_out = sorted(sizes.values(), reverse=True)[MAX_TOPICS]
    names = sorted(name for name, size in sizes.items() if size > largest_out)
    if largest_out >= _RARE or len(names) < 2:
        raise RubrikaError(
            f"The articles have {len(sizes):,} topics, and a model holds at most {MAX_TOPICS:,}. "
            "Group them into fewer with keyword clusters or a mapping."
        )
    left_out = len(sizes) - len(names)
    log.warning(f"A model holds at most {MAX_TOPICS:,} topics: the {left_out:,} rarest are left out.")
    return names, left_out


def learn(
    name: str | None, method: Method, examples: Examples, groups: Sequence[Hashable] | None
) -> tuple[Scorer, Calibration, Confidence, dict[str, Any]]:
    """The method is compared with the baseline under its `name`, unless that is None."""
    features, articles, truth, *_ = examples
    usable = np.flatnonzero(np.diff(truth.indptr))
    copies = _numbered([groups[row] for row in usable.tolist()] if groups is not None else usable.tolist())
    _require_enough(truth, len(set(copies.tolist())))
    members = examples.members()
    held_rows = [usable[rows] for rows in folds(copies, truth.shape[1], articles.nnz)]
    snippets = min(_SNIPPETS, _SNIPPET_SCORES // truth.shape[1]) // len(held_rows)
    jobs: list[Callable[[], Any]] = [
        partial(hold_out, method, examples, rows, snippets) for rows in held_rows
    ]
    jobs.append(partial(method.fit, articles, members))
    # The baseline needs rows of length 1.
    if name and name != BASELINE and features.recipe.tfidf:
        jobs.append(partial(baseline_scores, examples, held_rows))
    results = in_threads(call, jobs)
    held, short = map(list, zip(*(next(results) for _ in held_rows), strict=True))
    calibration, figures, best, right = Calibration.learn(held, np.diff(members.indptr))
    measured = np.vstack([measures(fold.scored) for fold in held])
    real = np.concatenate(held_rows) < (examples.real or truth.shape[0])
    real |= real.sum() < MIN_ARTICLES
    outcomes = Outcomes(measured[real], best[real], right[real])
    confidence = Confidence.learn(
        outcomes, _outcomes(calibration, short), figures["micro_f1"], examples.targets is None
    )
    quality = {
        "articles": len(usable),
        "held_out": sum(map(len, held_rows)),
        **figures,
        "better_method": None,
    }
    scorer, *baselines = results
    for baseline in baselines:
        quality |= compare(str(name), held, calibration, *baseline)
    return scorer, calibration, confidence, quality


def _outcomes(calibration: Calibration, folds: list[HeldOut]) -> Outcomes:
    parts = []
    for batch in (batch for fold in folds for batch in fold.batches()):
        topics, probabilities = replace(calibration, sizes=batch.sizes).rank(batch.scored)
        right = batch.truth[np.arange(len(topics)), topics[:, 0]] > 0
        answered = batch.scored.has_answer()
        parts.append((measures(batch.scored)[answered], probabilities[answered, 0], right[answered]))
    return Outcomes(*map(np.concatenate, zip(*parts, strict=True)))


def label_matrix(
    topics: Sequence[Sequence[str]], names: list[str], has_words: Any
) -> tuple[list[str], csr_array]:
    """The topics that some article with words has, and a row of ones for each such article."""
    learnt = set(names)
    rows = [
        learnt.intersection(own) if usable else ()
        for own, usable in zip(topics, has_words.tolist(), strict=True)
    ]
    used = set(chain.from_iterable(rows))
    names = [name for name in names if name in used]
    return names, incidence(rows, names)


def _numbered(groups: Sequence[Hashable]) -> Any:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups], np.intp)


def _require_enough(truth: csr_array, different: int) -> None:
    if different < MIN_ARTICLES:
        raise TooFewLabels(
            f"Too few articles to learn from: {different} different ones have both words and a topic, "
            f"and training needs {MIN_ARTICLES}. Crawl or import more."
        )
    sizes = np.bincount(truth.indices)
    if len(sizes) == 1:
        raise TooFewLabels("All articles have one topic. Add articles of at least one other topic.")
    if sizes.min() == np.count_nonzero(np.diff(truth.indptr)):
        raise TooFewLabels("All articles have the same topics. Add articles of at least one other topic.")
    if sizes.max() < 2:
        raise TooFewLabels(
            "Too few articles to learn from: no topic has more than one. Add articles, or group the topics."
        )
