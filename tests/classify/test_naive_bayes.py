import math

import numpy as np
import pytest

from rubrika.classify.methods import weights
from rubrika.classify.methods.naive_bayes import NaiveBayes

# Columns: goal, match, bank. Two articles are sport and one is money.
ARTICLES = [[2, 1, 0], [1, 0, 0], [0, 1, 3]]
MEMBERS = [[1, 1, 0], [0, 0, 1]]


def posteriors(scores):
    odds = np.exp(scores.astype(float) - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("lambda_", "prior", "article", "sport"),
    [
        # P(goal, match, bank) is 3/4, 1/4, 0 in sport, 0, 1/4, 3/4 in money, and 3/8, 1/4, 3/8 in all.
        # So with λ = 1/2, "goal goal bank" has (9/16)² × 3/16 against (3/16)² × 9/16, which is 3 to 1.
        (0.5, False, [2, 0, 1], 3 / 4),
        # The priors are 2 to 1.
        (0.5, True, [2, 0, 1], 6 / 7),
        # With λ = 0.8, goal has 0.675 against 0.075.
        (0.8, False, [1, 0, 0], 9 / 10),
        # Unsmoothed, match has 1/4 in both, and money never saw goal.
        (1, True, [0, 1, 0], 2 / 3),
        (1, False, [1, 1, 0], 1),
    ],
)
def test_worked_example(sparse, lambda_, prior, article, sport):
    scorer = NaiveBayes(lambda_, prior, counts=True).fit(sparse(ARTICLES), sparse(MEMBERS))
    assert posteriors(scorer.scores(sparse([article])))[0, 0] == pytest.approx(sport, abs=1e-5)


def literal(counts, members, article, lambda_, prior):
    collection = counts[members.any(axis=0)].sum(axis=0)
    joint = []
    for inside in members:
        topic = counts[inside].sum(axis=0)
        factors = lambda_ * topic / topic.sum() + (1 - lambda_) * collection / collection.sum()
        words = [factors[word] for word, times in enumerate(article) for _ in range(times)]
        joint.append(math.prod(words) * (inside.sum() if prior else 1))
    return np.array(joint) / sum(joint)


@pytest.mark.parametrize("prior", [False, True])
@pytest.mark.parametrize("lambda_", [0.1, 0.5, 0.99, 1])
def test_agrees_with_the_literal_formula(sparse, random_counts, lambda_, prior):
    counts, members, new = random_counts
    scorer = NaiveBayes(lambda_, prior, counts=True).fit(sparse(counts), sparse(members))
    expected = [literal(counts, members, article, lambda_, prior) for article in new]
    np.testing.assert_allclose(posteriors(scorer.scores(sparse(new))), expected, atol=2e-4)


def test_unsmoothed_topics_that_all_lack_a_word_rank_by_how_many_they_lack(sparse):
    scorer = NaiveBayes(1, counts=True).fit(sparse(ARTICLES), sparse(MEMBERS))
    [[sport, money]] = scorer.scores(sparse([[1, 0, 2]]))
    assert np.isfinite(sport) and money > sport


def test_too_many_weights_are_cut_from_the_topics_with_most(sparse, monkeypatch):
    monkeypatch.setattr(weights, "MAX_WEIGHTS", 4)
    scorer = NaiveBayes().fit(sparse([[1, 5, 2, 4, 3], [1, 0, 0, 0, 0]]), sparse([[1, 0], [0, 1]]))
    kept = scorer.scores(sparse(np.eye(5))) > 0
    assert kept.T.tolist() == [[False, True, False, True, True], [True, False, False, False, False]]
