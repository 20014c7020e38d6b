"""Topics and their sizes, counted again only when the store has changed."""

import threading
from collections import Counter
from dataclasses import dataclass, field

from sqlalchemy import select

from rubrika.api.queries import topic_months
from rubrika.storage.articles.selection import Selection
from rubrika.storage.articles.statistics import SourceCount, count_articles
from rubrika.storage.database import Store, open_store
from rubrika.storage.tables.articles import sources
from rubrika.storage.tables.models import labellings, models
from rubrika.storage.topics.labels import last_revision
from rubrika.web.charts import Timeline


@dataclass
class TopicHistory:
    name: str
    articles: int = 0
    words: int = 0
    months: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Overview:
    sources: list[SourceCount]
    topics: list[TopicHistory]
    """The largest first."""
    timeline: Timeline
    undated: int


class Overviews:
    """Counting reads the whole store, which takes seconds for a million articles."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.counted: dict[str | None, tuple[object, Overview]] = {}
        self.counting = threading.Lock()

    def source_names(self) -> list[str]:
        with open_store(self.store), self.store.read() as connection:
            return sorted(connection.scalars(select(sources.c.name)))

    def current(self, source: str | None) -> Overview:
        with self.counting, open_store(self.store):
            state = self._state()
            if source not in self.counted or self.counted[source][0] != state:
                self.counted[source] = state, self._count([source] if source else [])
            return self.counted[source][1]

    def recent(self, source: str) -> Overview:
        """Good enough for offering topics, where each correction would otherwise cost a count."""
        return self.counted[source][1] if source in self.counted else self.current(source)

    def _state(self) -> object:
        with self.store.read() as connection:
            queries = select(labellings), select(models.c.name, models.c.trained_at)
            return last_revision(connection), [set(connection.execute(query)) for query in queries]

    def _count(self, names: list[str]) -> Overview:
        with self.store.read() as connection:
            sizes, months = count_articles(connection, Selection(sources=names))
        topics: dict[str, TopicHistory] = {}
        for row in topic_months(sources=names, db=self.store):
            topic = topics.setdefault(row.topic, TopicHistory(row.topic))
            topic.articles += row.articles
            topic.words += row.words
            if row.month:
                topic.months[row.month] += row.articles
        return Overview(
            sizes,
            sorted(topics.values(), key=lambda topic: (-topic.articles, topic.name)),
            Timeline([row.month for row in months if row.month]),
            sum(row.articles for row in months if not row.month),
        )
