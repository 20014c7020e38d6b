"""Topics and their sizes, counted again only when the store has changed."""

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from rubrika.api.queries import topic_months
from rubrika.storage.articles.counters import last_revision
from rubrika.storage.articles.selection import Selection
from rubrika.storage.articles.statistics import SourceCount, TopicMonth, count_articles
from rubrika.storage.database import Store, open_store
from rubrika.storage.topics.current import topics_state
from rubrika.storage.topics.shelves import source_names
from rubrika.web.charts import Timeline


@dataclass
class TopicHistory:
    name: str
    articles: int = 0
    words: int = 0
    months: Counter[str] = field(default_factory=Counter)


def histories(rows: Iterable[TopicMonth]) -> list[TopicHistory]:
    """The largest topic first."""
    topics: dict[str, TopicHistory] = {}
    for row in rows:
        topic = topics.setdefault(row.topic, TopicHistory(row.topic))
        topic.articles += row.articles
        topic.words += row.words
        if row.month:
            topic.months[row.month] += row.articles
    return sorted(topics.values(), key=lambda topic: (-topic.articles, topic.name))


@dataclass(frozen=True)
class Overview:
    sources: list[SourceCount]
    topics: list[TopicHistory]
    timeline: Timeline
    undated: int


class Overviews:
    """Counting reads the whole store, which takes seconds for a million articles."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._state: object = None
        self._counted: dict[tuple[str | None, str | None], Overview] = {}
        self._counting = threading.Lock()

    def source_names(self) -> list[str]:
        with open_store(self._store), self._store.read() as connection:
            return sorted(source_names(connection))

    def current(self, source: str | None, scheme: str | None) -> Overview:
        with self._counting, open_store(self._store):
            with self._store.read() as connection:
                state = last_revision(connection), topics_state(connection)
            if state != self._state:
                self._state, self._counted = state, {}
            if (source, scheme) not in self._counted:
                self._counted[source, scheme] = self._count([source] if source else [], scheme)
            return self._counted[source, scheme]

    def _count(self, sources: list[str], scheme: str | None) -> Overview:
        with self._store.read() as connection:
            sizes, months = count_articles(connection, Selection(sources=sources))
        return Overview(
            sizes,
            histories(topic_months(sources=sources, scheme=scheme, db=self._store)),
            Timeline([row.month for row in months if row.month]),
            sum(row.articles for row in months if not row.month),
        )
