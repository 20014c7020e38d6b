"""An n-gram model in interpolated form, and its estimation by modified Kneser-Ney smoothing.

    p(w | h) = own(hw) + backoff(h) p(w | h without its first word)

After every context h, backoff(h) and the own(hw) of all words sum to 1. Unigrams back off to a uniform
distribution. Mixing and pruning keep this form, so every model is normalised and is exactly an ARPA file.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rubrika.ngrams.counts import START, UNKNOWN, Floats, Ids, Level, count_ngrams, pick, walk

# KenLM's, for text too small to estimate discounts from.
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class Terms(NamedTuple):
    """One order's terms of the formula."""

    own: Floats
    """For each n-gram."""
    backoff: Floats
    """For each context, that is each n-gram of the order below; 1 where no word follows it."""
    evidence: Floats
    """For each context, the count that its terms rest on."""

    @classmethod
    def of(cls, own: Floats, contexts: Ids, evidence: Floats) -> "Terms":
        """With the backoff weights that make every context sum to 1."""
        return cls(own, np.subtract(1, np.bincount(contexts, own, len(evidence)), dtype=float), evidence)


@dataclass(frozen=True)
class Model:
    trie: list[Level]
    terms: list[Terms]
    frequencies: Floats
    """Each word's share of the text, which smoothed unigram probabilities are not."""

    @property
    def size(self) -> int:
        """Of the vocabulary."""
        return len(self.frequencies)

    def probabilities(self, tokens: Ids) -> Floats:
        """Of each token but START, given those before it in its sentence."""
        result = np.full(len(tokens), 1 / (self.size - 1))
        for (contexts, ngrams), (own, backoff, _) in zip(walk(self.trie, tokens), self.terms, strict=True):
            result = pick(own, ngrams, 0) + pick(backoff, contexts, 1) * result
        return result[tokens != START]

    def ngram_probabilities(self) -> Iterator[Floats]:
        """For each order, p(w | h) of its n-grams."""
        result = np.array([1 / (self.size - 1)])
        for level, (own, backoff, _) in zip(self.trie, self.terms, strict=True):
            result = result[level.suffixes]
            result *= backoff[level.contexts]
            result += own
            if level is self.trie[0]:
                result[START] = 0
            yield result


def kneser_ney(tokens: Ids, order: int, size: int, *, trust_singletons: bool = True) -> Model:
    """Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998), over words below `size`.

        own(hw) = (a(hw) - D(a(hw))) / Σ a(h·)

    a is the count at the highest order and for n-grams that open a sentence, and otherwise the number of
    distinct words seen before the n-gram. What the discounts D take goes to backoff(h). Without
    `trust_singletons`, a phrase that occurs once is discounted to nothing.
    """
    trie, counts = count_ngrams(tokens, order, size)
    frequencies = counts[0] / len(tokens)
    terms = []
    for n, (level, adjusted) in enumerate(zip(trie, counts, strict=True)):
        if n + 1 < order:
            preceded = np.bincount(trie[n + 1].suffixes, minlength=len(adjusted))
            adjusted = np.where(preceded > 0, preceded, adjusted)
        if not n:
            adjusted[START] = 0
        discounts = _discounts(adjusted) if trust_singletons or not n else np.array([0.0, 1, 1, 1])
        contexts, number = level.contexts.astype(np.intp), len(trie[n - 1].keys) if n else 1
        evidence = np.bincount(contexts, adjusted, number).astype(float, copy=False)
        own = adjusted - discounts[adjusted.clip(max=3)]
        own /= evidence[contexts]
        terms.append(Terms.of(own, contexts, evidence))
    return Model(trie, terms, frequencies)


def _discounts(counts: Ids) -> Floats:
    """D(k) = k - (k + 1) Y n(k+1) / n(k), with Y = n1 / (n1 + 2 n2) and n(k) the n-grams counted k times."""
    n = np.bincount(counts.clip(max=5), minlength=6)
    if not n[1:4].all():
        return _FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    return np.r_[0, discounts] if (discounts > 0).all() else _FALLBACK_DISCOUNTS


def known_probabilities(model: Model, tokens: Ids) -> Floats:
    """The probabilities of the tokens that are in the vocabulary."""
    return model.probabilities(tokens)[tokens[tokens != START] != UNKNOWN]


def perplexity_of(probabilities: Floats) -> float:
    return float(np.exp(-np.log(probabilities).mean()))
