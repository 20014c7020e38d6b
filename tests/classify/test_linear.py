import numpy as np
import pytest
from scipy.optimize import minimize

from rubrika.classify.methods.linear import BIAS_FEATURE, Linear
from rubrika.classify.methods.naive_bayes import NaiveBayes


def literal(articles, inside, cost):
    """The primal problem, by a general optimiser. The last weight belongs to the bias."""
    signs, extended = 2 * inside - 1, np.c_[articles, np.full(len(articles), BIAS_FEATURE)]

    def objective(weights):
        return weights @ weights / 2 + cost * (np.maximum(0, 1 - signs * (extended @ weights - 1)) ** 2).sum()

    return extended @ minimize(objective, np.zeros(extended.shape[1])).x - 1


@pytest.mark.parametrize("cost", [0.5, 3])
def test_reaches_the_optimum_for_more_topics_than_one_pass_holds(sparse, cost):
    rng = np.random.default_rng(0)
    articles = rng.random((40, 12)) * (rng.random((40, 12)) < 0.4) + np.eye(12)[rng.integers(12, size=40)]
    articles /= np.linalg.norm(articles, axis=1, keepdims=True)
    members = rng.random((19, 40)) < 0.3
    scores = Linear(cost, passes=100, bayes=0).fit(sparse(articles), sparse(members)).scores(sparse(articles))
    np.testing.assert_allclose(scores.T, [literal(articles, inside, cost) for inside in members], atol=0.04)


@pytest.mark.parametrize(("members", "share"), [([[1, 1, 0], [0, 0, 1]], 0.1), ([[1, 1, 0], [0, 1, 1]], 0)])
def test_naive_bayes_is_added_only_where_articles_have_one_topic(sparse, members, share):
    articles = sparse([[1, 0, 0], [0.6, 0.8, 0], [0, 0.6, 0.8]])
    both, alone, bayes = (
        method.fit(articles, sparse(members)).scores(articles)
        for method in (Linear(), Linear(bayes=0), NaiveBayes())
    )
    np.testing.assert_allclose(both, alone + share * bayes, atol=1e-6)
