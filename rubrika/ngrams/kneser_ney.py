"""A trigram model with interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998).

    p(w | h) = (a(hw) - D(a(hw))) / Σ a(h·)  +  γ(h) p(w | h without its first word)

a is the count for trigrams and for bigrams that open a sentence, and otherwise the number of distinct words
seen before the n-gram. γ(h) is the mass that the discounts D took from h. Unigrams fall back on a uniform
distribution.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

UNKNOWN, START, END = range(3)
RESERVED = ("<unk>", "<s>", "</s>")
# KenLM's, for text too small to estimate discounts from.
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])

Ids = NDArray[np.integer]
Floats = NDArray[np.float64]


class Order(NamedTuple):
    keys: NDArray[np.int64]
    """Sorted: the context's position in the order below, times the vocabulary's size, plus the word."""
    probability: Floats
    backoff: Floats
    """γ, for each n-gram of the order below; 1 where that is no context."""


class TrigramModel:
    def __init__(self, tokens: Ids, vocabulary: int) -> None:
        """`tokens` are sentences end to end, each from START to END; every id is below `vocabulary`."""
        self.vocabulary = vocabulary
        inside = tokens[:-1] != END
        bigrams, found, counts = np.unique(
            self._keys(tokens[:-1], tokens[1:])[inside], return_inverse=True, return_counts=True
        )
        bigram_at = np.zeros(len(inside), np.int64)
        bigram_at[inside] = found
        # A trigram is two overlapping bigrams. Sorted so, trigrams are in the order of their words too.
        pairs, trigram_counts = np.unique(
            (bigram_at[:-1] * len(bigrams) + bigram_at[1:])[inside[:-1] & inside[1:]], return_counts=True
        )
        del found, bigram_at
        prefixes, suffixes = np.divmod(pairs, len(bigrams))
        firsts, seconds = np.divmod(bigrams, vocabulary)

        continuations = np.bincount(seconds, minlength=vocabulary)
        own, rest = _discounted(continuations, np.zeros(vocabulary, np.int64), 1)
        self.unigrams = own + rest / (vocabulary - 1)
        self.unigrams[START] = 0

        adjusted = np.where(firsts == START, counts, np.bincount(suffixes, minlength=len(bigrams)))
        own, rest = _discounted(adjusted, firsts, vocabulary)
        self.bigrams = Order(bigrams, own + rest[firsts] * self.unigrams[seconds], rest)

        own, rest = _discounted(trigram_counts, prefixes, len(bigrams))
        lower = self.bigrams.probability[suffixes]
        self.trigrams = Order(self._keys(prefixes, seconds[suffixes]), own + rest[prefixes] * lower, rest)

    def probabilities(self, tokens: Ids) -> Floats:
        """Of each token but START, given the two before it in its sentence."""
        previous, words = tokens[:-1], tokens[1:]
        bigram, seen = _find(self.bigrams.keys, self._keys(previous, words))
        backed_off = self.bigrams.backoff[previous] * self.unigrams[words]
        result = np.where(seen, self.bigrams.probability[bigram], backed_off)
        # No bigram spans two sentences, so neither does a context.
        at = np.flatnonzero(seen[:-1])
        trigram, seen = _find(self.trigrams.keys, self._keys(bigram[at], words[at + 1]))
        backed_off = self.trigrams.backoff[bigram[at]] * result[at + 1]
        result[at + 1] = np.where(seen, self.trigrams.probability[trigram], backed_off)
        return result[words != START]

    def _keys(self, contexts: Ids, words: Ids) -> NDArray[np.int64]:
        return contexts.astype(np.int64) * self.vocabulary + words


def _find(keys: NDArray[np.int64], wanted: NDArray[np.int64]) -> tuple[Ids, NDArray[np.bool_]]:
    at = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    return at, keys[at] == wanted


def _discounted(counts: Ids, contexts: Ids, size: int) -> tuple[Floats, Floats]:
    """Each n-gram's own share of its context, and each context's γ."""
    taken = _discounts(counts)[counts.clip(max=3)]
    totals = np.bincount(contexts, counts, size)
    rest = np.divide(np.bincount(contexts, taken, size), totals, out=np.ones(size), where=totals > 0)
    return (counts - taken) / totals[contexts], rest


def _discounts(counts: Ids) -> Floats:
    """D(k) = k - (k + 1) Y n(k+1) / n(k), with Y = n1 / (n1 + 2 n2) and n(k) the n-grams counted k times."""
    n = np.bincount(counts.clip(max=5), minlength=6)
    if not n[1:4].all():
        return _FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    return np.r_[0, discounts] if (discounts > 0).all() else _FALLBACK_DISCOUNTS
