"""How much text each topic has, by the origin of its labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Select, func

from rubrika.api.labels.topic_map import write_topic_map_file
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.articles.record import EDITOR, MODEL, ORIGINS, USER
from rubrika.storage.articles.selection import Selection
from rubrika.storage.articles.statistics import labels_of_articles
from rubrika.storage.database import Location, open_store
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.topics.examples import map_keywords
from rubrika.storage.topics.labels import Shelf, find_shelves, last_revision, of_origin
from rubrika.storage.topics.model_choice import model_for
from rubrika.storage.topics.model_store import read_topic_map


@dataclass(frozen=True)
class TopicSize:
    source: str
    language: str | None
    topic: str
    origin: str
    """`user`, `editor` or `model`."""
    articles: int
    words: int


@dataclass(frozen=True)
class KeywordGroup:
    source: str
    language: str | None
    topic: str
    """Empty for the keywords that are left without a topic."""
    articles: int
    keywords: dict[str, int]
    """The articles of each, the commonest first."""


@dataclass(frozen=True)
class Topics:
    topics: list[TopicSize]
    groups: list[KeywordGroup]
    """Only the topics that are made of other keywords than their own name."""


def topics(
    *,
    topics: str | Sequence[str] = (),
    sources: str | Sequence[str] = (),
    languages: str | Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
    origins: str | Sequence[str] = (),
    min_score: float | None = None,
    write_map: str | PathLike[str] | None = None,
    db: Location = None,
) -> Topics:
    """Each source's topics, the largest first. An article counts under every origin that gave it the topic.

    `write_map` names a new file for a source's keywords and their topics, as `train` takes it.
    """
    wanted = Selection(
        topics=topics, sources=sources, languages=languages, since=since, until=until, origins=origins
    )
    topics, sources, conditions = wanted.topics, wanted.sources, wanted.article_conditions()
    sizes: list[TopicSize] = []
    groups: list[KeywordGroup] = []
    with open_store(db) as store, store.read() as connection:
        if not sources and not write_map and not last_revision(connection):
            return Topics([], [])
        names: list[str | None] = [*sources]
        shelves = [shelf for source in names or [None] for shelf in find_shelves(connection, source)]
        for shelf in shelves:
            model = model_for(connection, *shelf)
            topic_map = read_topic_map(connection, model)
            labels = labels_of_articles([shelf.condition, *conditions])
            if min_score is not None:
                labels = labels.where(
                    article_topics.c.origin.in_([USER, EDITOR]) | (article_topics.c.score >= min_score)
                )
            by_origin = _sizes(connection, labels)
            for origin in wanted.origins or ORIGINS:
                counts = by_origin.get(model if origin == MODEL else origin, [])
                if origin == EDITOR and topic_map:
                    keywords, edited = counts, labels.where(of_origin(EDITOR))
                    counts = list(_mapped_sizes(connection, edited, topic_map))
                    groups += _groups(shelf, keywords, counts, topic_map)
                sizes += [TopicSize(*shelf, topic, origin, count, words) for topic, count, words in counts]
    found = Topics(
        sorted((size for size in sizes if not topics or size.topic in topics), key=_largest_first),
        sorted((group for group in groups if not topics or group.topic in topics), key=_largest_first),
    )
    if write_map is not None:
        write_topic_map_file(Path(write_map), _keyword_rows(found))
    return found


def _keyword_rows(found: Topics) -> list[tuple[str, str, int]]:
    edited = [size for size in found.topics if size.origin == EDITOR]
    if not edited:
        raise RubrikaError("there are no editor topics to write; import or crawl labelled articles first")
    if len(sources := dict.fromkeys(size.source for size in edited)) > 1:
        raise UsageError(f"a topic map is for one source; choose its --source from {', '.join(sources)}")
    members = {(group.language, group.topic): group.keywords for group in found.groups}
    rows: dict[str, tuple[str, str, int]] = {}
    topics = [
        (size.language, size.topic, size.articles) for size in sorted(edited, key=lambda size: -size.articles)
    ]
    for language, topic, size in [*topics, *((*key, 0) for key in members if not key[1])]:
        for keyword, count in members.get((language, topic), {topic: size}).items():
            rows.setdefault(keyword, (keyword, topic, count))
    return list(rows.values())


def _largest_first(size: TopicSize | KeywordGroup) -> tuple[str, str, int, str]:
    return size.source, size.language or "", -size.articles, size.topic


def _sizes(connection: Connection, labels: Select[Any]) -> dict[str | None, list[tuple[str, int, int]]]:
    """By the origin as it is stored, all in one pass over the articles."""
    label = article_topics.c["topic", "origin"]
    query = labels.add_columns(*label, func.count(), func.sum(articles.c.words)).group_by(*label)
    sizes: dict[str | None, list[tuple[str, int, int]]] = {}
    for topic, origin, count, words in connection.execute(query):
        sizes.setdefault(origin, []).append((topic, count, words))
    return sizes


def _mapped_sizes(
    connection: Connection, labels: Select[Any], topic_map: dict[str, str]
) -> Iterator[tuple[str, int, int]]:
    """An article with two keywords of one group counts once."""
    query = labels.add_columns(articles.c.revision, articles.c.words, article_topics.c.topic)
    rows = connection.execute(query.order_by(articles.c.revision).execution_options(yield_per=20_000))
    counts: Counter[str] = Counter()
    words: Counter[str] = Counter()
    for (_, length), labelled in groupby(rows, itemgetter(0, 1)):
        for topic in map_keywords([row[2] for row in labelled], topic_map):
            counts[topic] += 1
            words[topic] += length
    return ((topic, count, words[topic]) for topic, count in counts.items())


def _groups(
    shelf: Shelf,
    keywords: list[tuple[str, int, int]],
    sizes: list[tuple[str, int, int]],
    topic_map: dict[str, str],
) -> list[KeywordGroup]:
    members: dict[str, dict[str, int]] = {}
    for keyword, count, _ in sorted(keywords, key=lambda size: (-size[1], size[0])):
        members.setdefault(topic_map.get(keyword, keyword), {})[keyword] = count
    counts = {topic: count for topic, count, _ in sizes}
    return [
        KeywordGroup(*shelf, topic, counts.get(topic, 0), group)
        for topic, group in members.items()
        if list(group) != [topic]
    ]
