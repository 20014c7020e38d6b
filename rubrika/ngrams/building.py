"""One finished model from a training text: adapted, cut to size, and scored beside the general one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from rubrika.errors import RubrikaError
from rubrika.ngrams.counts import END, RESERVED, START, UNKNOWN, Floats, Ids, Mask
from rubrika.ngrams.model import Model, perplexity_of
from rubrika.ngrams.pruning import commonest_words, limit_vocabulary, prune
from rubrika.ngrams.training_text import TrainingText
from rubrika.ngrams.vocabulary import count_words, select_sentences, sentence_hashes, sentence_starts

# A shorter sentence may well recur by chance.
_REPEATED_SENTENCE_WORDS = 8


@dataclass(frozen=True)
class ModelPart:
    """A text that went into a model. Parts overlap: the general one has every article."""

    name: str
    """`general`, `topic NAME`, `nearest articles` or `sample`."""
    articles: int
    words: int
    weight: float
    """Its mean share of the mixture's probability. The weights sum to 1."""


@dataclass(frozen=True, kw_only=True)
class Score:
    """Both perplexities are over the words that both models know, and the ends of sentences."""

    perplexity: float
    general_perplexity: float
    fall: float
    """1 - perplexity / general_perplexity."""
    words: int
    unknown_words: int
    general_unknown_words: int
    seen_sentences: int
    """Not scored, since they have eight words or more and are in the training text or the sample."""


@dataclass(frozen=True)
class SizedModel:
    model: Model
    kept: Mask
    """Which words of the whole vocabulary it has."""

    def probabilities(self, tokens: Ids) -> Floats:
        """Of each token but START, which are ids in the whole vocabulary; NaN for a word that it lacks."""
        ids = np.r_[np.where(self.kept, self.kept.cumsum() - 1, UNKNOWN), UNKNOWN].take(tokens, mode="clip")
        return np.where(ids[ids != START] == UNKNOWN, np.nan, self.model.probabilities(ids))


class Builder:
    def __init__(self, text: TrainingText, topics: Sequence[str] = (), sample: str | None = None) -> None:
        """Fits the mixture. The sample has a sentence a line, in the form of the training text."""
        self._text = text
        self._vocabulary = text.vocabulary if sample is None else text.vocabulary.copy()
        self._sample = self._vocabulary.learn([] if sample is None else [sample])
        self.new_words = len(self._vocabulary) - len(text.vocabulary)
        self.parts = [ModelPart("general", len(text), count_words(text.tokens), 1.0)]
        self.held_out_tokens = 0
        self._adapted = None
        if sample is None and not topics:
            return
        # SciPy's optimiser is slow to import, and a general model has no use for it.
        from rubrika.ngrams.adaptation import adapt_to_sample, adapt_to_topics

        if sample is None:
            self._adapted = adapt_to_topics(text, topics)
        else:
            self._check_words(self._sample, "--like")
            self._adapted = adapt_to_sample(text, self._sample, self._vocabulary, topics)
        self.held_out_tokens = self._adapted.held_out_tokens
        self.parts = [
            ModelPart(part.name, part.articles, part.words, float(share))
            for part, share in zip(self._adapted.parts, self._adapted.shares, strict=True)
        ]

    def build(self, vocabulary: int | None = None, max_ngrams: int | None = None) -> SizedModel:
        return _sized(self._adapted.model() if self._adapted else self._text.general, vocabulary, max_ngrams)

    def words_of(self, sized: SizedModel) -> list[str]:
        return list(compress(self._vocabulary.ids, sized.kept.tolist()))

    def unseen_sentences(self, test: str) -> tuple[Ids, int]:
        """The tokens to score, and the number of sentences left out."""
        tokens = self._vocabulary.encode([test])
        self._check_words(tokens, "--test")
        seen = self._text.has_sentences(tokens)
        seen |= np.isin(sentence_hashes(tokens), sentence_hashes(self._sample))
        seen &= np.diff(sentence_starts(tokens)) - 2 >= _REPEATED_SENTENCE_WORDS
        if seen.all():
            raise RubrikaError(
                "every sentence of --test is in the training text or the sample; test on other text"
            )
        return select_sentences(tokens, ~seen), int(seen.sum())

    def score(self, sized: SizedModel, test: str, vocabulary: int | None, max_ngrams: int | None) -> Score:
        """The general model is cut to the same size."""
        tokens, seen = self.unseen_sentences(test)
        general = _sized(self._text.general, vocabulary, max_ngrams) if self._adapted else sized
        ours, theirs = sized.probabilities(tokens), general.probabilities(tokens)
        known = ~np.isnan(ours + theirs)
        after, before = perplexity_of(ours[known]), perplexity_of(theirs[known])
        return Score(
            perplexity=after,
            general_perplexity=before,
            fall=1 - after / before,
            words=count_words(tokens),
            unknown_words=int(np.isnan(ours).sum()),
            general_unknown_words=int(np.isnan(theirs).sum()),
            seen_sentences=seen,
        )

    def _check_words(self, tokens: Ids, option: str) -> None:
        words = self._text.vocabulary.words
        known = np.unique(tokens[(tokens > END) & (tokens < len(words))])
        if not any(words[word].isalpha() for word in known):
            raise RubrikaError(f"{option} has no word in common with the articles; is it in their language?")


def _sized(model: Model, vocabulary: int | None, max_ngrams: int | None) -> SizedModel:
    if max_ngrams and not vocabulary and model.size >= max_ngrams:
        # The words alone would fill the model.
        vocabulary = max_ngrams // 2
    kept = np.ones(model.size, bool)
    if vocabulary and vocabulary + len(RESERVED) < model.size:
        kept = commonest_words(model, vocabulary)
        model = limit_vocabulary(model, kept)
    return SizedModel(prune(model, max_ngrams) if max_ngrams else model, kept)
