"""Which labels become topics, and which of them an article goes under."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import chain
from math import isqrt
from typing import NamedTuple

from sqlalchemy import Connection, select

from rubrika.errors import RubrikaError
from rubrika.exports.options import Options
from rubrika.storage.articles.labelled import Labelled, given_topics
from rubrika.storage.articles.record import EDITOR, MODEL, ORIGINS, USER
from rubrika.storage.tables.articles import articles, sources
from rubrika.storage.topics.labels import Shelf
from rubrika.storage.topics.model_choice import model_for
from rubrika.storage.topics.model_store import StoredModel, find_model, list_models, read_topic_map


class Placement(NamedTuple):
    origin: str | None
    scores: dict[str, float]
    """By topic, best first."""


class Topics:
    """Keywords are counted over whole sources, so a topic does not come and go with the dates asked for."""

    def __init__(self, connection: Connection, shelves: list[Shelf], options: Options) -> None:
        self._filters = options.filters
        self.models = _models(connection, shelves, options.model)
        teachers = {Shelf(model.source, model.language): model for model in self.models.values()}
        maps = {name: read_topic_map(connection, name) for name in {m.name for m in self.models.values()}}
        self._maps = {shelf: maps[model.name] for shelf, model in (teachers | self.models).items()}
        self._topics: dict[str | None, set[str]] = defaultdict(lambda: set(options.filters.topics))
        self._too_common: dict[Shelf, set[str]] = defaultdict(set)
        self.rare: dict[str | None, set[str]] = defaultdict(set)
        self._choose(connection, sorted({*shelves, *teachers}, key=str), options.min_articles)

    @property
    def too_common(self) -> list[str]:
        return sorted(set().union(*self._too_common.values()))

    def place(self, article: Labelled, dropped: Counter[str] | None = None) -> Placement:
        """The labels of the first origin that gives any topic; filters then pick among them."""
        dropped = Counter() if dropped is None else dropped
        for origin in ORIGINS:
            scores = self._given(article, origin)
            if scores and origin not in (self._filters.origins or ORIGINS):
                dropped["--origin"] += len(scores)
            elif scores:
                kept = self._filtered(scores, origin, dropped)
                return Placement(origin if kept else None, kept)
        return Placement(None, {})

    def _filtered(self, scores: dict[str, float], origin: str, dropped: Counter[str]) -> dict[str, float]:
        kept = {}
        for topic, score in scores.items():
            if self._filters.topics and topic not in self._filters.topics:
                dropped["--topic"] += 1
            elif origin == MODEL and score < (self._filters.min_score or 0):
                dropped["--min-score"] += 1
            else:
                kept[topic] = score
        return kept

    def _given(self, article: Labelled, origin: str) -> dict[str, float]:
        shelf = article.shelf
        if origin == USER:
            return article.labels.get(USER, {})
        if origin == EDITOR:
            scores = self._editor_topics(shelf, article.labels.get(EDITOR, ()))
        elif model := self.models.get(shelf):
            scores, shelf = article.labels.get(model.name, {}), Shelf(model.source, model.language)
        else:
            return {}
        topics, too_common = self._topics[article.language], self._too_common[shelf]
        return {
            topic: score for topic, score in scores.items() if topic in topics and topic not in too_common
        }

    def _editor_topics(self, shelf: Shelf, keywords: Iterable[str]) -> dict[str, float]:
        mapped = self._maps.get(shelf, {})
        return {topic: 1.0 for keyword in keywords if (topic := mapped.get(keyword, keyword))}

    def _choose(self, connection: Connection, shelves: list[Shelf], min_articles: int | None) -> None:
        by_keywords = set(connection.scalars(select(sources.c.name).where(sources.c.has_keywords)))
        keywords: dict[str | None, Counter[str]] = defaultdict(Counter)
        labelled: Counter[str | None] = Counter()
        known: set[str] = set()
        for shelf in shelves:
            counts, total, several, corrected = self._count(connection, shelf)
            known.update(counts, corrected)
            self._topics[shelf.language] |= corrected
            if shelf.source not in by_keywords:
                self._topics[shelf.language] |= set(counts)
                continue
            keywords[shelf.language] += counts
            labelled[shelf.language] += total
            if 2 * several > total:
                self._too_common[shelf] = {k for k, n in counts.items() if 2 * n > total} - set(
                    self._filters.topics
                )
        for language, counts in keywords.items():
            # The fourth root: 1 for a handful of articles, 5 for a thousand, 31 for a million.
            least = min_articles or isqrt(isqrt(labelled[language]))
            self._topics[language] |= {keyword for keyword, n in counts.items() if n >= least}
            self.rare[language] = set(counts) - self._topics[language]
        for topic in self._filters.topics:
            if topic not in known:
                near = get_close_matches(topic, sorted(known), 1)
                advice = f"did you mean {near[0]!r}?" if near else "`rubrika topics` lists them"
                raise RubrikaError(f"the chosen sources have no topic {topic!r}; {advice}")

    def _count(self, connection: Connection, shelf: Shelf) -> tuple[Counter[str], int, int, set[str]]:
        """Articles by editor topic; how many have any, and several; and the topics of corrections."""
        counts: Counter[str] = Counter()
        total = several = 0
        exportable = (shelf.condition, articles.c.kind == "article")
        for keywords in given_topics(connection, EDITOR, *exportable):
            topics = self._editor_topics(shelf, keywords)
            for topic in topics:
                counts[topic] += 1
            total += len(topics) > 0
            several += len(topics) > 1
        corrected = set(chain.from_iterable(given_topics(connection, USER, *exportable)))
        return counts, total, several, corrected


def _models(connection: Connection, shelves: Iterable[Shelf], name: str | None) -> dict[Shelf, StoredModel]:
    """A named model speaks for every source in its language; other languages keep their own."""
    named = find_model(connection, name) if name else None
    stored = {model.name: model for model in list_models(connection)}
    names = {
        s: name if named and named.language == s.language else model_for(connection, *s) for s in shelves
    }
    return {shelf: stored[name] for shelf, name in names.items() if name}
