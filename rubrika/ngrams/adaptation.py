"""Adapts the general model to topics or to a sample: which models to mix, and on what text to fit them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import sqrt

import numpy as np

from rubrika.ngrams.counts import START, Ids
from rubrika.ngrams.fitting import Adapted, Fold, Part, Prior, fit_parts
from rubrika.ngrams.model import Model, Terms, kneser_ney
from rubrika.ngrams.training_text import TrainingText
from rubrika.ngrams.vocabulary import (
    Vocabulary,
    count_words,
    select_sentences,
    sentence_hashes,
    sentence_starts,
)

# The log weights were fitted on training articles of ctdc and sanad: from the first half, for the second.
GENERAL = Prior((0, 0, 0), 0.2, True)
TOPIC = Prior((0.4, 0.1, 0.4), 0.1, True)
# By the number of articles.
NEAREST = {
    500: Prior((1.5, 0.2, 0.3), 0.22, True),
    70: Prior((-0.3, 0.5, 1.4), 0.18, True),
    10: Prior((-1.8, -1.0, 0.1), 0.1, False),
    2: Prior((-2.5, 0.6, 1.3), 0.05, False),
}
SAMPLE = Prior((0.7, 0.2, 2.4), 0.15, False)

_FOLDS = 4
_HELD_OUT_TOKENS = 12_000
_PASSAGE_WORDS, _MAX_PASSAGES = 300, 32
_VOTERS, _MAX_TOPICS = 30, 3
# Some two hours of speech. A longer sample is taken for correct text.
_LONGEST_FIRST_PASS = 20_000


def adapt_to_topics(text: TrainingText, topics: Sequence[str]) -> Adapted:
    """The weights are fitted with up to a tenth of the topics' articles left out of every model."""
    members = [np.array(text.topics[topic]) for topic in topics]
    # Each topic keeps its first article, so that none is left empty.
    spare = np.setdiff1d(np.concatenate(members), [articles[0] for articles in members])
    spare = np.random.default_rng(0).permutation(spare)
    spare = spare[: len(spare) // 10 + 1]
    spare = spare[text.words[spare].cumsum() - text.words[spare] < 2 * _HELD_OUT_TOKENS]
    rest = text.tokens_of(np.setdiff1d(np.arange(len(text)), spare))
    models = [kneser_ney(rest, text.order, len(text.vocabulary))]
    models += [text.model_of(np.setdiff1d(articles, spare)) for articles in members]
    parts = broad_parts(text, topics)
    smaller = [part._replace(model=model) for part, model in zip(parts, models, strict=True)]
    fold = Fold(smaller, _unseen(text.tokens_of(spare), rest))
    return fit_parts(parts, [fold], text.stems_of(text.vocabulary))


def adapt_to_sample(
    text: TrainingText, sample: Ids, vocabulary: Vocabulary, topics: Sequence[str]
) -> Adapted:
    """`vocabulary` is the text's and then the sample's new words. Without `topics`, they are found.

    The weights are fitted by cross-validation. Each fold of the sample is a run of sentences, and is left out
    both of the sample's own model and of the search for the nearest articles.
    """
    stems = text.stems_of(vocabulary)
    broad, words = broad_parts(text, topics or find_topics(text, stems[sample])), count_words(sample)
    folds = [
        Fold(broad + narrow_parts(text, rest, stems, words), held_out)
        for rest, held_out in _split(sample, text)
    ]
    adapted = fit_parts(broad + narrow_parts(text, sample, stems, words), folds, stems)
    # However little the sample's words are trusted, a limited vocabulary should have them.
    own = np.bincount(sample, minlength=len(stems)) / len(sample)
    return replace(adapted, frequencies=adapted.frequencies + SAMPLE.share * (own - adapted.frequencies))


def broad_parts(text: TrainingText, topics: Sequence[str]) -> list[Part]:
    """The general text and the topics."""
    parts = [Part("general", len(text), int(text.words.sum()), text.general, GENERAL)]
    for topic in topics:
        log_weights = tuple(np.array(TOPIC.log_weights) - np.log(len(topics)))
        prior = Prior(log_weights, TOPIC.share / len(topics), TOPIC.rescaled)
        articles = text.topics[topic]
        words = int(text.words[articles].sum())
        parts.append(Part(f"topic {topic}", len(articles), words, text.topic_model(topic), prior))
    return parts


def narrow_parts(text: TrainingText, sample: Ids, stems: Ids, whole_words: int) -> list[Part]:
    """The nearest articles and the sample itself, which may be a piece of one that has `whole_words`."""
    # A long sample may pass from story to story, so each passage of it also gets its nearest articles.
    passages = min(max(whole_words // _PASSAGE_WORDS, 1), _MAX_PASSAGES)
    queries = [sample, *(np.array_split(sample, passages) if passages > 1 else [])]
    ranks = [(-text.similarities(stems[query])).argsort(kind="stable").argsort() for query in queries]
    nearest = np.min(ranks, axis=0).argsort(kind="stable")
    parts = []
    for size, prior in NEAREST.items():
        articles = nearest[: round(size * sqrt(passages))]
        if 2 * len(articles) <= len(text):
            words = int(text.words[articles].sum())
            parts.append(Part("nearest articles", len(articles), words, text.model_of(articles), prior))
    if whole_words > _LONGEST_FIRST_PASS:
        own = kneser_ney(sample, text.order, len(stems))
    else:
        own = _first_pass_model(text, sample, stems)
    return [*parts, Part("sample", 0, count_words(sample), own, SAMPLE)]


def _first_pass_model(text: TrainingText, sample: Ids, stems: Ids) -> Model:
    """Of a sample in which every phrase and stem counts once less than it occurs, new words aside.

    A recogniser whose model had learnt the words of its first pass would only repeat that pass's errors.
    """
    model = kneser_ney(sample, text.order, len(stems), trust_singletons=False)
    frequencies, known = model.frequencies.copy(), text.general.size
    occurrences = np.bincount(stems[sample], minlength=stems.max() + 1)[stems[:known]]
    frequencies[:known] *= 1 - 1 / occurrences.clip(1)
    frequencies[:known] += (1 - frequencies.sum()) * text.general.frequencies
    own = np.where(np.arange(len(stems)) == START, 0, frequencies)
    unigrams = Terms.of(own, np.zeros(len(stems), int), model.terms[0].evidence)
    return Model(model.trie, [unigrams, *model.terms[1:]], frequencies)


def find_topics(text: TrainingText, stems: Ids) -> list[str]:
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
