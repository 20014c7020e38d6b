"""A trained model: texts in, topics with their probabilities out."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from rubrika.classify import model_file
from rubrika.classify.calibration import Calibration, choose
from rubrika.classify.candidates import SeedWords, TopicNames, score
from rubrika.classify.confidence import Confidence, measures
from rubrika.classify.cross_validation import Examples
from rubrika.classify.features import Features, Recipe
from rubrika.classify.methods import Scorer, method_named
from rubrika.classify.training import MAX_TOPICS, TooFewLabels, label_matrix, learn, topics_to_learn
from rubrika.classify.vocabulary import Vocabulary
from rubrika.errors import UsageError
from rubrika.text.stems import word_rules
from rubrika.text.words import Texts, Tokens, split_words

__all__ = ["GOOD_FIT", "MAX_TOPICS", "Labels", "Model", "TooFewLabels", "train"]

Labels = list[tuple[str, float]]

GOOD_FIT = 0.8

# Articles are scored in batches of at most this many, and this many scores.
_ARTICLES_AT_ONCE, _SCORES_AT_ONCE = 2000, 2_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Any number of threads may use one at once."""

    topics: list[str]
    language: str | None
    method: str
    settings: dict[str, Any]
    quality: dict[str, Any]
    vocabulary: Vocabulary
    features: Features
    scorer: Scorer
    calibration: Calibration
    confidence: Confidence | None = None
    """Models of the first release have none, and always answer."""
    seeds: SeedWords | None = None
    """A scheme's. Its scorer may have one class more than `topics`, for articles that fit none."""

    def predict(self, texts: Texts) -> list[Labels]:
        """Each text's chosen topics, best first; none for a text that the model is in doubt about."""
        return self._labels(texts, None)

    def rank(self, texts: Texts, k: int) -> list[Labels]:
        """Each text's k likeliest topics, chosen or not. At least 8 are considered."""
        return self._labels(texts, k)

    def fit_to(self, texts: Texts) -> float:
        """From 0 to 1, how like its training articles a sample of texts is. From GOOD_FIT on, it suits them.

        This is the mean score of their topics over that of held-out articles, less the excess share of
        unknown words, less half the share of texts that it is in doubt about.
        """
        scores = [
            p for labels in self._labels(texts, None, corrected=False) for _, p in labels or [("", 0.0)]
        ]
        if not scores:
            return 0.0
        tokens, words = self.vocabulary.tokens_and_lengths(texts)
        unknown = np.mean(1 - np.diff(tokens.starts) / words.clip(1))
        # The Good-Turing estimate of a new article's share of unknown words.
        frequencies = self.features.articles[: self.features.terms]
        excess = max(0, unknown - np.count_nonzero(frequencies == 1) / frequencies.sum())
        doubted = np.mean([not labels for labels in self.predict(texts)])
        sureness = min(1, np.mean(scores) / max(self.quality["precision"], 1e-6))
        return round(max(0, float(sureness - excess - doubted / 2)), 3)

    def explain(self, text: bytes | str, topic: str, limit: int = 10) -> list[tuple[str, float]]:
        """The words, or trigger pairs, that did most for the topic, as the text first writes them."""
        if topic not in self.topics:
            raise UsageError(f"The model does not know the topic {topic!r}.")
        tokens, words = split_words([text])
        terms = self.vocabulary.terms_of(words)[tokens.ids]
        written, terms = tokens.ids[terms >= 0], terms[terms >= 0]
        spelling = dict(zip(terms[::-1].tolist(), written[::-1].tolist(), strict=True))
        article = self.features.matrix(Tokens(terms, np.array([0, len(terms)])))
        places = self.features.places(terms)
        weights: dict[str, float] = defaultdict(float)
        for columns, weight in self.scorer.evidence(article, self.topics.index(topic)).items():
            found = [words[spelling[terms[at]]] for at in sorted(at for c in columns for at in places[c])]
            # A feature made of two neighbours is credited to both.
            names = found if len(columns) == 1 else [" → ".join(found)]
            for name in names:
                weights[name] += weight / len(names)
        return [(name, weight) for name, weight in Counter(weights).most_common(limit) if weight > 0]

    def to_bytes(self) -> bytes:
        return model_file.pack(
            {
                "model": {
                    name: getattr(self, name)
                    for name in ("topics", "language", "method", "settings", "quality")
                },
                "vocabulary": self.vocabulary.stored(),
                "features": _fields(self.features) | {"recipe": asdict(self.features.recipe)},
                "scorer": _fields(self.scorer),
                "calibration": _fields(self.calibration),
            }
            | {name: _fields(part) for name in ("confidence", "seeds") if (part := getattr(self, name))}
        )

    @classmethod
    def from_bytes(cls, payload: bytes) -> Self:
        parts = model_file.unpack(payload)
        model, vocabulary, features = parts["model"], parts["vocabulary"], parts["features"]
        return cls(
            **model,
            vocabulary=Vocabulary.from_stored(**vocabulary),
            features=Features(Recipe(**features.pop("recipe")), **features),
            scorer=method_named(model["method"]).learnt(**parts["scorer"]),
            calibration=Calibration(**parts["calibration"]),
            confidence=Confidence(**parts["confidence"]) if "confidence" in parts else None,
            seeds=SeedWords(**parts["seeds"]) if "seeds" in parts else None,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    @cached_property
    def _words(self) -> TopicNames | SeedWords:
        return self.seeds or TopicNames.of(self.vocabulary.tokens(self.topics), len(self.features.kept))

    def _labels(self, texts: Texts, k: int | None, corrected: bool = True) -> list[Labels]:
        if isinstance(texts, str | bytes):
            raise UsageError("Give a list of texts, not one text.")
        step = min(_ARTICLES_AT_ONCE, _SCORES_AT_ONCE // len(self.topics))
        return [
            labels
            for at in range(0, len(texts), step)
            for labels in self._batch(texts[at : at + step], k, corrected)
        ]

    def _batch(self, texts: Texts, k: int | None, corrected: bool) -> Iterator[Labels]:
        tokens, words = self.vocabulary.tokens_and_lengths(texts)
        scored = score(self.scorer, self._words, self.features.matrix(tokens), np.diff(tokens.starts), words)
        topics, probabilities = self.calibration.rank(scored)
        real = topics < len(self.topics)
        if k is None:
            chosen = choose(probabilities, float(self.calibration.threshold)) & real[:, :1] & real
        else:
            chosen = real & (real.cumsum(axis=1) <= k)
        chosen[~scored.has_answer()] = False
        if self.confidence and corrected:
            best = probabilities[:, 0]
            # Seed words mean the same whoever the publisher is.
            floor = scored.mentions[np.arange(len(best)), topics[:, 0]] if self.seeds else 0
            measured = measures(scored)
            adjusted = self.confidence.correct(best, measured, floor)
            if k is None:
                chosen[self.confidence.is_doubtful(best, adjusted, measured)] = False
            probabilities *= (adjusted / best)[:, None]
        names = [self.topics[topic] for topic in topics[chosen].tolist()]
        rounded = probabilities[chosen].astype(float).clip(1e-6, 1 - 1e-6).round(6)
        labels = list(zip(names, rounded.tolist(), strict=True))
        ends = chosen.sum(axis=1).cumsum().tolist()
        return (labels[begin:end] for begin, end in zip([0, *ends], ends, strict=False))


def train(
    texts: Iterable[bytes | str],
    topics: Sequence[Sequence[str]],
    *,
    language: str | None,
    method: str = "nb",
    groups: Sequence[Hashable] | None = None,
    **settings: Any,
) -> Model:
    """Learn from texts and the topics of each. Texts with the same `groups` entry are copies of one another.

    `settings` are the fields of the method's class. Raises TooFewLabels where there is nothing to learn from.
    """
    chosen = method_named(method, **settings)
    names, left_out = topics_to_learn(topics)
    vocabulary, tokens = Vocabulary.learn(texts, word_rules(language))
    features, articles = Features.learn(tokens, len(vocabulary.terms), chosen.recipe)
    names, truth = label_matrix(topics, names, np.diff(articles.indptr) > 0)
    examples = Examples(
        features, articles, truth, TopicNames.of(vocabulary.tokens(names), articles.shape[1]), tokens
    )
    scorer, calibration, confidence, quality = learn(method, chosen, examples, groups)
    quality["topics_left_out"] = left_out
    return Model(
        names,
        language,
        method,
        _fields(chosen),
        quality,
        vocabulary,
        features,
        scorer,
        calibration,
        confidence,
    )


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}
