"""Mixes n-gram models into one, and fits the mixture's weights on held-out text.

The models are interpolated order by order, and all back off to the mixture of the order below:

    p(w | h) = Σ λ(h) (own(hw) + backoff(h) p(w | h without its first word))
    λ(h) ∝ weight × evidence(h) ^ exponent

So a model has no say after a context that it never saw, and more say the more often it saw one. This is
generalised linear interpolation (Hsu 2007), with the difference that the result is exactly a backoff model.
Before that, a model's own terms can be multiplied by a factor for each word and normalised again, which
raises a domain's words after every context (unigram rescaling; Kneser, Peters and Klakow 1997).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from rubrika.ngrams.counts import START, UNKNOWN, Floats, Ids, locate, merge, pack, pick, runs, walk
from rubrika.ngrams.model import Model, Terms

# For unigrams, bigrams and longer n-grams, like the rows of a mixture's log weights.
EXPONENTS = (0.2, 0.4, 0.55)


class Component(NamedTuple):
    model: Model
    factors: Floats | None
    """For each word, if the model is to be rescaled."""


def mix(components: Sequence[Component], log_weights: Floats, frequencies: Floats) -> Model:
    """Only the last component may have words or n-grams that the first lacks."""
    trie, first, last = merge(components[0].model.trie, components[-1].model.trie)
    positions = [first, *(locate(trie, component.model.trie) for component in components[1:-1]), last]
    terms = []
    for n, level in enumerate(trie):
        own = np.zeros(len(level.keys))
        total, all_evidence = np.zeros((2, len(trie[n - 1].keys) if n else 1))
        for (model, factors), at, log_weight in zip(components, positions, log_weights[_row(n)], strict=True):
            part, backoff, evidence = model.terms[n]
            contexts = model.trie[n].contexts.astype(np.intp)
            weights = _weights(n, log_weight, evidence)
            below = at[n - 1] if n else np.zeros(1, int)
            np.add.at(total, below, weights)
            np.add.at(all_evidence, below, evidence)
            if factors is not None:
                part = part * factors[model.trie[n].words]
                weights /= backoff + np.bincount(contexts, part, len(backoff))
            np.add.at(own, at[n], part * weights[contexts])
        contexts = level.contexts.astype(np.intp)
        own /= total[contexts]
        terms.append(Terms.of(own, contexts, all_evidence))
    return Model(trie, terms, frequencies)


def observe(components: Sequence[Component], tokens: Ids) -> Floats:
    """The terms that the tokens but START and UNKNOWN meet, by term, order, component and token."""
    observed = np.array([list(_terms_met(component, tokens)) for component in components])
    return observed.transpose(2, 1, 0, 3)[..., (tokens != START) & (tokens != UNKNOWN)]


def _terms_met(component: Component, tokens: Ids) -> Iterator[tuple[Floats, Floats, Floats]]:
    model, factors = component
    for level, terms, (contexts, ngrams) in zip(
        model.trie, model.terms, walk(model.trie, tokens), strict=True
    ):
        own, backoff = pick(terms.own, ngrams, 0), pick(terms.backoff, contexts, 1)
        if factors is not None:
            # Only the contexts that occur are normalised. Each one's n-grams are a run of the level.
            distinct, inverse = np.unique(contexts, return_inverse=True)
            starts, ends = (level.keys.searchsorted(pack(distinct + n, np.array(0))) for n in (0, 1))
            rows, offsets = runs(starts, ends)
            matrix = csr_array((terms.own[rows], level.words[rows], offsets), (len(distinct), len(factors)))
            totals = backoff + (matrix @ factors)[inverse]
            own, backoff = own * factors[tokens] / totals, backoff / totals
        yield own, backoff, pick(terms.evidence, contexts, 0)


def fit(observed: Floats, size: int, prior: Floats, spread: float) -> Floats:
    """The most probable log weights, given a Gaussian prior with that mean and standard deviation."""

    def loss(flat: Floats) -> tuple[float, Floats]:
        log_weights = flat.reshape(prior.shape)
        steps = list(_steps(observed, size, log_weights))
        gradient, reach = (log_weights - prior) / spread**2, 1 / steps[-1].mixed
        for n, step in reversed(list(enumerate(steps))):
            gradient[_row(n)] -= (step.weights * (step.parts - step.mixed) * reach).sum(axis=1)
            reach = reach * step.backoff
        penalty = (((log_weights - prior) / spread) ** 2).sum() / 2
        return penalty - np.log(steps[-1].mixed).sum(), gradient.ravel()

    best = minimize(loss, prior.ravel(), jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    return best.x.reshape(prior.shape)


def shares(observed: Floats, size: int, log_weights: Floats) -> Floats:
    """Each component's mean share of the probability that is given out after the observed contexts."""
    given, reach = np.zeros(observed.shape[2:]), np.ones(observed.shape[3])
    steps = list(_steps(observed, size, log_weights))
    for step, backoffs in zip(steps[::-1], observed[1, ::-1], strict=True):
        given += reach * step.weights * (1 - backoffs)
        reach = reach * step.backoff
    return given.sum(axis=1) / given.sum()


class _Step(NamedTuple):
    """One order of the mixture, for each observed token."""

    weights: Floats
    parts: Floats
    """Like `weights`, a row for each component: its probability."""
    mixed: Floats
    backoff: Floats


def _steps(observed: Floats, size: int, log_weights: Floats) -> Iterator[_Step]:
    mixed = np.full(observed.shape[3], 1 / (size - 1))
    for n, (own, backoff, evidence) in enumerate(observed.swapaxes(0, 1)):
        weights = _weights(n, log_weights[_row(n), :, None], evidence)
        # Where no component has seen the context, the first one backs off for all.
        weights[0, ~weights.any(axis=0)] = 1
        weights /= weights.sum(axis=0)
        parts = own + backoff * mixed
        mixed = (weights * parts).sum(axis=0)
        yield _Step(weights, parts, mixed, (weights * backoff).sum(axis=0))


def _weights(n: int, log_weight: Floats, evidence: Floats) -> Floats:
    return np.exp(log_weight) * evidence ** EXPONENTS[_row(n)]


def _row(n: int) -> int:
    return min(n, len(EXPONENTS) - 1)
