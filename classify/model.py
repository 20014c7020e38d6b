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
from rubrika.classify.cross_validation import Examples
from rubrika.classify.features import Features, Recipe
from rubrika.classify.methods import Scorer, method_named
from rubrika.classify.training import MAX_TOPICS, TooFewLabels, label_matrix, learn, topics_to_learn
from rubrika.classify.vocabulary import Vocabulary
from rubrika.errors import UsageError
from rubrika.text.stems import word_rules
from rubrika.text.words import Texts, Tokens, split_words

__all__ = ["MAX_TOPICS", "Labels", "Model", "TooFewLabels", "train"]

Labels = list[tuple[str, float]]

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
    seeds: SeedWords | None = None
    """A scheme's. Its scorer may have one class more than `topics`, for articles that fit none."""

    def predict(self, texts: Texts) -> list[Labels]:
        """Each text's chosen topics, best first; none for a text with no known word."""
        return self._labels(texts, None)

    def rank(self, texts: Texts, k: int) -> list[Labels]:
        """Each text's k likeliest topics, chosen or not. At least 8 are considered."""
        return self._labels(texts, k)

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
            | ({"seeds": _fields(self.seeds)} if self.seeds else {})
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
            seeds=SeedWords(**parts["seeds"]) if "seeds" in parts else None,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    @cached_property
    def _words(self) -> TopicNames | SeedWords:
        return self.seeds or TopicNames.of(self.vocabulary.tokens(self.topics), len(self.features.kept))

    def _labels(self, texts: Texts, k: int | None) -> list[Labels]:
        if isinstance(texts, str | bytes):
            raise UsageError("Give a list of texts, not one text.")
        step = min(_ARTICLES_AT_ONCE, _SCORES_AT_ONCE // len(self.topics))
        return [
            labels for at in range(0, len(texts), step) for labels in self._batch(texts[at : at + step], k)
        ]

    def _batch(self, texts: Texts, k: int | None) -> Iterator[Labels]:
        scored = score(self.scorer, self._words, self.features.matrix(self.vocabulary.tokens(texts)))
        topics, probabilities = self.calibration.rank(scored)
        real = topics < len(self.topics)
        if k is None:
            chosen = choose(probabilities, float(self.calibration.threshold)) & real[:, :1] & real
        else:
            chosen = real & (real.cumsum(axis=1) <= k)
        # Without a known word, or with the same score for every topic, any answer would be a guess.
        chosen[(scored.lengths == 0) | (np.ptp(scored.scores, axis=1) == 0)] = False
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
    del tokens
    names, truth = label_matrix(topics, names, np.diff(articles.indptr) > 0)
    examples = Examples(features, articles, truth, TopicNames.of(vocabulary.tokens(names), articles.shape[1]))
    scorer, calibration, quality = learn(method, chosen, examples, groups)
    quality["topics_left_out"] = left_out
    return Model(names, language, method, _fields(chosen), quality, vocabulary, features, scorer, calibration)


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}
