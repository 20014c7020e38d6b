import math
from itertools import product

import numpy as np
import pytest

from rubrika.classify.methods.triggers import FORMULAS, Triggers
from rubrika.classify.model import train
from rubrika.errors import UsageError

# Columns: match, goal, fans. Match and goal always come together, in half the articles: their AMI is log 2.
# Fans is independent of both, so its AMI is 0.
ARTICLES = [[1, 1, 1], [1, 1, 0], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    ("formula", "article", "distance"),
    [
        # Each is the other's trigger, and three words make a denominator of 3 + 2 + 1.
        ("printed", [1, 1, 1], 2 * math.log(2) / 6),
        ("printed", [3, 1, 0], 2 * math.log(2) / 10),
        ("printed", [1, 0, 1], 0),
        # The mean AMI of the topic's triggers is log 2.
        ("scaled", [1, 1, 1], 2 / 6),
        ("weighted", [0.6, 0.8, 0], 2 * 0.6 * 0.8),
    ],
)
def test_worked_example(sparse, formula, article, distance):
    scorer = Triggers(3, 1, formula).fit(sparse(ARTICLES), sparse([[1, 1, 1, 1]]))
    assert scorer.distances(sparse([article]))[0, 0] == pytest.approx(distance)


def information(one, other):
    total = 0
    for a, b in product([False, True], repeat=2):
        if joint := np.mean((one == a) & (other == b)):
            total += joint * math.log(joint / (np.mean(one == a) * np.mean(other == b)))
    return round(total, 10)


def literal(own, article, size, count, formula):
    totals, present = own.sum(axis=0), own.T > 0
    vocabulary = sorted(np.flatnonzero(totals), key=lambda word: -totals[word])[:size]
    pairs = {}
    for word in vocabulary:
        found = {other: information(present[word], present[other]) for other in vocabulary if other != word}
        best = sorted(found, key=found.get, reverse=True)[:count]
        pairs |= {(word, other): found[other] for other in best if found[other] > 0}
    if formula == "weighted":
        sums = {word: sum(value for pair, value in pairs.items() if word in pair) for word in vocabulary}
        pairs = {
            (a, b): v * math.sqrt(totals[a] / sums[a] * totals[b] / sums[b]) for (a, b), v in pairs.items()
        }
    scale = 1 if formula == "printed" else np.mean(list(pairs.values()))
    if formula == "weighted":
        return sum(value * article[a] * article[b] for (a, b), value in pairs.items()) / scale
    length = article.sum()
    found = sum(value for (a, b), value in pairs.items() if article[a] and article[b])
    return found / scale / sum(length - step for step in range(length))


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize(("size", "count"), [(8, 3), (30, 30)])
def test_agrees_with_the_literal_formula(sparse, random_counts, size, count, formula):
    counts, members, new = random_counts
    scorer = Triggers(size, count, formula).fit(sparse(counts), sparse(members))
    expected = [[literal(counts[own], article, size, count, formula) for own in members] for article in new]
    distances = scorer.distances(sparse(new))
    np.testing.assert_allclose(distances, expected, rtol=1e-4)
    for topic in range(len(members)):
        assert sum(scorer.evidence(sparse(new[:1]), topic).values()) == pytest.approx(
            distances[0, topic], 1e-4
        )


def test_a_model_too_large_for_memory_is_refused(sparse):
    with pytest.raises(UsageError, match="vocabulary of at most"):
        Triggers(5000).fit(sparse(np.eye(20)), sparse(np.eye(20)))


def test_a_topic_keeps_only_its_best_triggers(sparse, random_counts):
    counts, members, _ = random_counts
    every, best = (
        Triggers(15, 14, "printed", limit).fit(sparse(counts), sparse(members[:1])).pairs
        for limit in (None, 6)
    )
    # Each of a pair's two terms is the other's trigger.
    assert np.count_nonzero(best) <= 6 < np.count_nonzero(every)
    assert best.sum() == pytest.approx(np.sort(every)[-3:].sum())


@pytest.mark.parametrize("formula", ["printed", "scaled"])
def test_the_papers_formulas_rank_the_vocabulary_by_frequency(formula):
    texts = [f"news news news news {word} {word} goal" for word in ("match", "bank")] * 10
    model = train(
        texts, [["sport"], ["money"]] * 10, language=None, method="tr", formula=formula, vocabulary=2
    )
    assert [model.vocabulary.terms[term] for term in model.scorer.terms] == ["news", "bank", "news", "match"]
