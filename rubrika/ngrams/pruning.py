"""Makes a model smaller: fewer words, or fewer n-grams.

What a dropped n-gram had of its own goes to its context's backoff weight, and the order below is estimated
again with that much more of the word. So each word is as likely overall as it was, which pruning alone does
not give: Kneser-Ney's lower orders are made for the words that the higher orders lack (Chelba et al. 2010).
"""

from collections.abc import Iterator

import numpy as np

from rubrika.ngrams.counts import END, UNKNOWN, Floats, Mask, select, with_only
from rubrika.ngrams.model import Model, Terms


def commonest_words(model: Model, size: int) -> Mask:
    """The reserved words, and `size` others."""
    frequencies = model.frequencies.copy()
    frequencies[: END + 1] = np.inf
    return _highest(frequencies, size + END + 1)


def limit_vocabulary(model: Model, words: Mask) -> Model:
    """Without the n-grams that have any other word. The unigram UNKNOWN takes those words' probability."""
    return _subset(model, with_only(model.trie, words))


def prune(model: Model, max_ngrams: int) -> Model:
    """Keeps every unigram, and the n-grams whose loss would cost most in relative entropy (Stolcke 1998)."""
    if sum(len(level.keys) for level in model.trie) <= max_ngrams:
        return model
    costs = _costs(_stand_alone(model))
    # An n-gram needs its context and its suffix. They cost at least as much, and come first among equals.
    for n in range(len(costs) - 1, 0, -1):
        np.maximum.at(costs[n - 1], model.trie[n + 1].contexts, costs[n])
        np.maximum.at(costs[n - 1], model.trie[n + 1].suffixes, costs[n])
    chosen = _highest(np.concatenate(costs), max_ngrams - model.size)
    ends = np.cumsum([len(own) for own in costs])
    return _subset(model, [np.ones(model.size, bool), *np.split(chosen, ends[:-1])])


def _costs(model: Model) -> list[Floats]:
    """For bigrams and up, p(h) (p log(p / q) - p + q), where q is what p(w | h) would be by backing off."""
    costs = []
    orders = model.ngram_probabilities()
    lower, context_probabilities = next(orders), model.frequencies
    for level, terms, p in zip(model.trie[1:], model.terms[1:], orders, strict=True):
        contexts = level.contexts.astype(np.intp)
        # Other words of the context will go too, so its backoff weight is taken half way to 1.
        q = (terms.backoff[contexts] + terms.own + 1) / 2 * lower[level.suffixes]
        weights = context_probabilities[contexts]
        costs.append(weights * (p * np.log(p / q) - p + q))
        lower, context_probabilities = p, weights * p
    return costs


def _highest(scores: Floats, count: int) -> Mask:
    """Among equals, the first."""
    if not 0 < count < len(scores):
        return np.full(len(scores), count > 0)
    least = np.partition(scores, -count)[-count]
    chosen = scores > least
    chosen[np.flatnonzero(scores == least)[: count - chosen.sum()]] = True
    return chosen


def _handed_down(model: Model, kept: list[Mask]) -> Iterator[tuple[Floats, Floats]]:
    """From the highest order down, the discounted counts and evidence, with those of the dropped n-grams."""
    added: Floats = np.zeros(len(kept[-1]))
    for n in reversed(range(len(kept))):
        level, (own, _, evidence) = model.trie[n], model.terms[n]
        contexts = level.contexts.astype(np.intp)
        counts = own * evidence[contexts] + added
        yield counts, evidence + np.bincount(contexts, added, len(evidence))
        if n:
            added = np.bincount(level.suffixes, counts * ~kept[n], len(kept[n - 1])).astype(float, copy=False)


def _stand_alone(model: Model) -> Model:
    """Each order as it would be if all those above it were dropped."""
    terms = []
    orders = _handed_down(model, [np.zeros(len(level.keys), bool) for level in model.trie])
    for level, (counts, evidence) in zip(model.trie[::-1], orders, strict=True):
        contexts = level.contexts.astype(np.intp)
        terms.append(Terms.of(counts / evidence[contexts], contexts, evidence))
    return Model(model.trie, terms[::-1], model.frequencies)


def _subset(model: Model, kept: list[Mask]) -> Model:
    terms: list[Terms] = []
    for n, (counts, evidence) in zip(reversed(range(len(kept))), _handed_down(model, kept), strict=True):
        if not n:
            counts[UNKNOWN] += counts[~kept[0]].sum()
        contexts = model.trie[n].contexts[kept[n]]
        own, backoff, _ = Terms.of(counts[kept[n]] / evidence[contexts], contexts, evidence)
        below = kept[n - 1] if n else slice(None)
        terms.insert(0, Terms(own, backoff[below], evidence[below]))

    trie = select(model.trie, kept)
    frequencies = model.frequencies[kept[0]]
    frequencies[UNKNOWN] += 1 - frequencies.sum()
    order = max(2, sum(len(level.keys) > 0 for level in trie))
    return Model(trie[:order], terms[:order], frequencies)
