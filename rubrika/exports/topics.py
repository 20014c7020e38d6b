"""The topics that an export puts an article under: its current ones, as the filters let them through."""

from collections import Counter
from difflib import get_close_matches
from typing import NamedTuple

from sqlalchemy import Connection

from rubrika.errors import RubrikaError, UsageError
from rubrika.exports.options import ExportOptions
from rubrika.storage.articles.labelled import Labelled
from rubrika.storage.articles.record import ORIGINS, USER
from rubrika.storage.topics.keywords import RARE, UBIQUITOUS
from rubrika.storage.topics.label_filter import LabelFilter, origin_kind
from rubrika.storage.topics.model_store import StoredModel, find_model, list_models
from rubrika.storage.topics.names import label_names, topic_names
from rubrika.storage.topics.rules import Rules
from rubrika.storage.topics.shelves import Shelf


class Placement(NamedTuple):
    origin: str | None
    """`user`, `editor` or `model`."""
    scores: dict[str, float]
    """By topic, best first."""


class Topics:
    """`--model` and `--min-articles` override the store's settings; else the result is `current_topics`."""

    def __init__(self, connection: Connection, shelves: list[Shelf], options: ExportOptions) -> None:
        self._connection, self._shelves, self._filters = connection, shelves, options.filters
        self._labels = LabelFilter(connection, options.filters)
        self._named = named = find_model(connection, options.model) if options.model else None
        scheme = self._labels.scheme
        if named and scheme and named.scheme != scheme:
            raise UsageError(
                f"{named.name} is not a model of the scheme {scheme}; leave out --model or --scheme"
            )
        self._rules = Rules(
            connection,
            model=(named.name, named.trained_on) if named else None,
            min_articles=options.min_articles,
        )
        stored = {model.name: model for model in list_models(connection)}
        self.models: dict[Shelf, StoredModel] = {}
        self.rare: dict[str | None, set[str]] = {}
        ubiquitous: set[str] = set()
        for shelf in shelves:
            if name := self._model_of(shelf):
                self.models[shelf] = stored[name]
            statuses = {} if scheme else self._rules.vocabulary(shelf).statuses
            self.rare.setdefault(shelf.language, set()).update(self._unnamed(statuses, RARE))
            ubiquitous |= self._unnamed(statuses, UBIQUITOUS)
        self.too_common = sorted(ubiquitous)
        self._check_names()

    def place(self, article: Labelled, dropped: Counter[str] | None = None) -> Placement:
        """`dropped` counts the topics that each filter takes away."""
        filters, origin, scores = self._filters, None, {}
        for label in self._rules.assign(article, self._labels.scheme):
            if not self._labels.takes_part(label):
                reason = None if label.hidden else "--origin"
            elif filters.topics and label.topic not in filters.topics:
                reason = "--topic"
            elif label.score < (filters.min_score or 0):
                reason = "--min-score"
            else:
                origin, scores[label.topic], reason = origin or origin_kind(label.origin), label.score, None
            if reason and dropped is not None:
                dropped[reason] += 1
        return Placement(origin, scores)

    def precedence(self, article: Labelled) -> int:
        """Of copies, the lowest is exported: the one that was corrected, else by the origin of its topics."""
        origin, correction = self.place(article).origin, article.corrections.get(self._labels.scheme)
        if origin == USER and correction and correction.article_id == article.id:
            return -1
        return (*ORIGINS, None).index(origin)

    def _model_of(self, shelf: Shelf) -> str | None:
        """A named model serves every source in its language; other languages keep their own."""
        if self._named and self._named.language == shelf.language:
            return self._named.name
        return self._rules.models.in_force(shelf, self._labels.scheme)

    def _unnamed(self, statuses: dict[str, str], status: str) -> set[str]:
        return {name for name, own in statuses.items() if own == status} - set(self._filters.topics)

    def _check_names(self) -> None:
        if not self._filters.topics:
            return
        scheme = self._labels.scheme
        known = set(topic_names(self._connection, scheme, every_origin=True))
        if not scheme:
            known.update(*(self._rules.vocabulary(shelf).statuses for shelf in self._shelves))
        if self._named:
            known.update(label_names(self._connection, self._named.name))
        for topic in self._filters.topics:
            if topic not in known:
                near = get_close_matches(topic, sorted(known), 1)
                listing = f"rubrika topics --scheme {scheme}" if scheme else "rubrika topics"
                advice = f"did you mean {near[0]!r}?" if near else f"`{listing}` lists them"
                raise RubrikaError(f"the chosen sources have no topic {topic!r}; {advice}")
