"""Adapts the general model to topics or to a sample: which models to mix, and on what text to fit them.

Weights are fitted only on sentences that none of the models has seen. A short sample gives few of those, so
the fit starts from weights that suit news at large, and moves from them as far as the evidence reaches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

import numpy as np

from rubrika.ngrams import mixture
from rubrika.ngrams.counts import Floats, Ids
from rubrika.ngrams.mixture import Component
from rubrika.ngrams.model import Model, kneser_ney
from rubrika.ngrams.training_text import TrainingText
from rubrika.ngrams.vocabulary import (
    Vocabulary,
    count_words,
    select_sentences,
    sentence_hashes,
    sentence_starts,
)


class Prior(NamedTuple):
    log_weights: tuple[float, float, float]
    """In the mixture, for unigrams, bigrams and longer n-grams."""
    share: float
    """In the domain's word frequencies."""
    rescaled: bool


# `python -m benchmarks.language_models priors` fits the log weights, on training articles of ctdc and sanad.
GENERAL = Prior((0, 0, 0), 0.2, True)
TOPIC = Prior((0, 0, 0.3), 0.1, True)
NEAREST = {
    500: Prior((1, 0.1, 0.2), 0.22, True),
    70: Prior((-0.5, 0.4, 1.3), 0.18, True),
    10: Prior((-2.5, -0.5, 0.3), 0.1, False),
    2: Prior((-3, 0.6, 1.2), 0.05, False),
}
SAMPLE = Prior((-1.3, 1.3, 2.5), 0.15, False)
_PRIOR_SPREAD = 0.3
_PRIOR_TOKENS = 300
_RESCALING_EXPONENT = 0.8

_FOLDS = 4
_HELD_OUT_TOKENS = 12_000
_PASSAGE_TOKENS, _MAX_PASSAGES = 300, 32
_VOTERS, _MAX_TOPICS = 30, 3
TRUST = True


class Part(NamedTuple):
    name: str
    articles: int
    words: int
    model: Model
    prior: Prior


class Fold(NamedTuple):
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


def adapt_to_topics(text: TrainingText, topics: Sequence[str]) -> Adapted:
    """The weights are fitted with up to a tenth of the topics' articles left out of every model."""
    members = [np.array(text.topics[topic]) for topic in topics]
    spare = np.unique(np.concatenate([articles[1:] for articles in members]))
    spare = np.random.default_rng(0).permutation(np.setdiff1d(spare, [articles[0] for articles in members]))
    spare = spare[: len(spare) // 10 + 1]
    spare = spare[text.words[spare].cumsum() - text.words[spare] < 2 * _HELD_OUT_TOKENS]
    rest = text.tokens_of(np.setdiff1d(np.arange(len(text)), spare))
    models = [kneser_ney(rest, text.order, len(text.vocabulary))]
    models += [text.model_of(np.setdiff1d(articles, spare)) for articles in members]
    parts = _broad_parts(text, topics)
    smaller = [part._replace(model=model) for part, model in zip(parts, models, strict=True)]
    fold = Fold(smaller, _unseen(text.tokens_of(spare), rest))
    return _fit(parts, [fold], text.stems_of(text.vocabulary))


def adapt_to_sample(
    text: TrainingText, sample: Ids, vocabulary: Vocabulary, topics: Sequence[str]
) -> Adapted:
    """`vocabulary` is the text's and then the sample's new words. Without `topics`, they are found.

    The weights are fitted by cross-validation. Each fold of the sample is a run of sentences, and is left out
    both of the sample's own model and of the search for the nearest articles.
    """
    stems = text.stems_of(vocabulary)
    parts = sample_parts(text, sample, stems, topics)
    broad = [part for part in parts if part.name.startswith(("general", "topic "))]
    folds = [
        Fold(broad + _narrow_parts(text, rest, stems, _passages(sample)), held_out)
        for rest, held_out in _split(sample, text)
    ]
    return _fit(parts, folds, stems)


def sample_parts(text: TrainingText, sample: Ids, stems: Ids, topics: Sequence[str] = ()) -> list[Part]:
    broad = _broad_parts(text, topics or _find_topics(text, stems[sample]))
    return broad + _narrow_parts(text, sample, stems, _passages(sample))


def _broad_parts(text: TrainingText, topics: Sequence[str]) -> list[Part]:
    parts = [Part("general", len(text), int(text.words.sum()), text.general, GENERAL)]
    for topic in topics:
        log_weights = tuple(np.array(TOPIC.log_weights) - np.log(len(topics)))
        prior = Prior(log_weights, TOPIC.share / len(topics), TOPIC.rescaled)
        articles = text.topics[topic]
        words = int(text.words[articles].sum())
        parts.append(Part(f"topic {topic}", len(articles), words, text.topic_model(topic), prior))
    return parts


def _narrow_parts(text: TrainingText, sample: Ids, stems: Ids, passages: int) -> list[Part]:
    """A long sample may pass from story to story, so each passage of it also gets its nearest articles."""
    queries = [sample, *(np.array_split(sample, passages) if passages > 1 else [])]
    ranks = [(-text.similarities(stems[query])).argsort(kind="stable").argsort() for query in queries]
    nearest = np.min(ranks, axis=0).argsort(kind="stable")
    parts = []
    for size, prior in NEAREST.items():
        articles = nearest[: round(size * sqrt(passages))]
        if 2 * len(articles) <= len(text):
            words = int(text.words[articles].sum())
            parts.append(Part("nearest articles", len(articles), words, text.model_of(articles), prior))
    own = kneser_ney(sample, text.order, len(stems), trust_singletons=TRUST)
    return [*parts, Part("sample", 0, count_words(sample), own, SAMPLE)]


def _passages(sample: Ids) -> int:
    return min(max(len(sample) // _PASSAGE_TOKENS, 1), _MAX_PASSAGES)


def _find_topics(text: TrainingText, stems: Ids) -> list[str]:
    """The nearest articles vote. A topic needs half the votes of the first, and must not be everything."""
    votes = text.similarities(stems)
    votes[(-votes).argsort(kind="stable")[min(_VOTERS, len(text) // 10 + 1) :]] = 0
    totals = {topic: votes[own].sum() for topic, own in text.topics.items() if len(own) < len(text)}
    best = sorted(totals, key=lambda topic: (-totals[topic], topic))[:_MAX_TOPICS]
    return [topic for topic in best if 2 * totals[topic] > totals[best[0]]]


def _split(sample: Ids, text: TrainingText) -> Iterator[tuple[Ids, Ids]]:
    """Pairs of the sample without a fold, and that fold's unseen sentences."""
    starts = sentence_starts(sample)
    cuts = np.unique(starts[starts.searchsorted(np.linspace(0, len(sample), _FOLDS + 1))])
    for start, end in pairwise(cuts):
        rest, fold = np.r_[sample[:start], sample[end:]], sample[start:end]
        fold = _unseen(select_sentences(fold, ~text.has_sentences(fold)), rest)
        if len(rest) and len(fold):
            starts = sentence_starts(fold)
            step = len(fold) * _FOLDS // _HELD_OUT_TOKENS + 1
            yield rest, select_sentences(fold, np.arange(len(starts) - 1) % step == 0)


def _unseen(tokens: Ids, seen: Ids) -> Ids:
    return select_sentences(tokens, ~np.isin(sentence_hashes(tokens), sentence_hashes(seen)))


def _fit(parts: list[Part], folds: list[Fold], stems: Ids) -> Adapted:
    """Where nothing could be held out, the prior stands."""
    folds = [fold for fold in folds if len(fold.held_out)]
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
    frequencies = np.zeros(size)
    for part, share in zip(parts, word_shares, strict=True):
        frequencies[: part.model.size] += share * part.model.frequencies
    return Adapted(parts, components, log_weights, frequencies, shares, tokens)


def _fit_word_shares(parts: list[Part], folds: list[Fold], stems: Ids) -> Floats:
    """The mixture of the parts' stem frequencies that best predicts the held-out text, by EM."""
    prior = np.array([part.prior.share for part in parts])
    shares = prior = prior / prior.sum()
    held_out = [_stem_frequencies(fold.parts, stems)[:, stems[fold.held_out]] for fold in folds]
    frequencies = np.hstack([np.zeros((len(parts), 0)), *held_out])
    frequencies = frequencies[:, frequencies[0] > 0]
    for _ in range(30):
        shares = shares * (frequencies / (shares @ frequencies)).sum(axis=1) + _PRIOR_TOKENS * prior
        shares /= shares.sum()
    return shares


def rescale(parts: list[Part], word_shares: Floats, stems: Ids) -> list[Component]:
    """A word's factor is its stem's, so that one form of a word raises the others."""
    frequencies = _stem_frequencies(parts, stems)
    domain = word_shares @ frequencies

    components = []
    for part, own in zip(parts, frequencies, strict=True):
        # A narrow part has moved towards the domain already, and needs a smaller correction.
        base = (frequencies[0] + own) / 2
        ratios = np.divide(domain, base, out=np.ones(len(base)), where=base > 0)
        factors = (ratios**_RESCALING_EXPONENT)[stems] if part.prior.rescaled else None
        components.append(Component(part.model, factors))
    return components


def _stem_frequencies(parts: list[Part], stems: Ids) -> Floats:
    count = stems.max() + 1
    return np.array([np.bincount(stems[: part.model.size], part.model.frequencies, count) for part in parts])
