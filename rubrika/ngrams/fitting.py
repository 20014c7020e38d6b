"""Fits the weights of a mixture's parts, and the factors that raise a domain's words, on held-out text.

A short sample gives little of that, so the fit starts from weights that suit news at large, and moves from
them as far as the evidence reaches.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rubrika.ngrams import mixture
from rubrika.ngrams.counts import UNKNOWN, Floats, Ids
from rubrika.ngrams.mixture import Component
from rubrika.ngrams.model import Model

# The standard deviation of a log weight around its prior, and how many tokens the prior shares count as.
_PRIOR_SPREAD = 0.3
_PRIOR_TOKENS = 300
_RESCALING_EXPONENT = 0.8


class Prior(NamedTuple):
    log_weights: tuple[float, float, float]
    """In the mixture, for unigrams, bigrams and longer n-grams."""
    share: float
    """In the domain's word frequencies."""
    rescaled: bool


class Part(NamedTuple):
    """A text that goes into the mixture, and its model."""

    name: str
    articles: int
    words: int
    model: Model
    prior: Prior


class Fold(NamedTuple):
    """Parts like the final ones, and sentences that none of them has seen."""

    parts: list[Part]
    held_out: Ids


@dataclass(frozen=True)
class Adapted:
    parts: list[Part]
    components: list[Component]
    log_weights: Floats
    frequencies: Floats
    shares: Floats
    """Each part's mean share of the probability."""
    held_out_tokens: int

    def model(self) -> Model:
        return mixture.mix(self.components, self.log_weights, self.frequencies)


def fit_parts(parts: list[Part], folds: list[Fold], stems: Ids) -> Adapted:
    """`stems` has a number for each word. Where nothing could be held out, the prior stands."""
    folds = [_known_words_only(fold, len(stems)) for fold in folds if len(fold.held_out)]
    size, log_weights = len(stems), np.array([part.prior.log_weights for part in parts], float).T
    word_shares = _fit_word_shares(parts, folds, stems)
    components = rescale(parts, word_shares, stems)
    shares, tokens = word_shares, 0
    if folds:
        observed = np.concatenate(
            [mixture.observe(rescale(fold.parts, word_shares, stems), fold.held_out) for fold in folds],
            axis=-1,
        )
        log_weights = mixture.fit(observed, size, log_weights, _PRIOR_SPREAD)
        shares, tokens = mixture.shares(observed, size, log_weights), observed.shape[-1]
    frequencies = word_shares @ _frequencies(parts, np.arange(size))
    return Adapted(parts, components, log_weights, frequencies, shares, tokens)


def _known_words_only(fold: Fold, size: int) -> Fold:
    """Words that no part has would favour the smallest parts, which keep most for the unknown."""
    known = _frequencies(fold.parts, np.arange(size)).sum(axis=0) > 0
    return Fold(fold.parts, np.where(known[fold.held_out], fold.held_out, UNKNOWN))


def _fit_word_shares(parts: list[Part], folds: list[Fold], stems: Ids) -> Floats:
    """The mixture of the parts' stem frequencies that best predicts the held-out text, by EM."""
    prior = np.array([part.prior.share for part in parts])
    shares = prior = prior / prior.sum()
    held_out = [_frequencies(fold.parts, stems)[:, stems[fold.held_out]] for fold in folds]
    frequencies = np.hstack([np.zeros((len(parts), 0)), *held_out])
    frequencies = frequencies[:, frequencies[0] > 0]
    for _ in range(30):
        shares = shares * (frequencies / (shares @ frequencies)).sum(axis=1) + _PRIOR_TOKENS * prior
        shares /= shares.sum()
    return shares


def rescale(parts: list[Part], word_shares: Floats, stems: Ids) -> list[Component]:
    """A word's factor is its stem's, so that one form of a word raises the others."""
    frequencies = _frequencies(parts, stems)
    domain = word_shares @ frequencies
    components = []
    for part, own in zip(parts, frequencies, strict=True):
        # A narrow part has moved towards the domain already, and needs a smaller correction.
        base = (frequencies[0] + own) / 2
        ratios = np.divide(domain, base, out=np.ones(len(base)), where=base > 0)
        factors = (ratios**_RESCALING_EXPONENT)[stems] if part.prior.rescaled else None
        components.append(Component(part.model, factors))
    return components


def _frequencies(parts: list[Part], groups: Ids) -> Floats:
    """Each part's frequency of each group of words. `groups` has a number for every word."""
    count = groups.max() + 1
    return np.array([np.bincount(groups[: p.model.size], p.model.frequencies, count) for p in parts])
