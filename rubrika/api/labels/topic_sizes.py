"""A store's topics: their sizes, the keywords that they are made of, and which labels serve as topics."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path

from sqlalchemy import Connection

from rubrika.api.labels.topic_map import write_mapping_file, write_topic_map_file
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.articles.record import EDITOR, storable
from rubrika.storage.articles.selection import Selection
from rubrika.storage.articles.statistics import TopicSize as TopicSize
from rubrika.storage.articles.statistics import count_publishers_labels, count_source_topics
from rubrika.storage.database import Location, open_store
from rubrika.storage.topics.current import write_choice
from rubrika.storage.topics.keywords import RARE, UBIQUITOUS
from rubrika.storage.topics.model_choice import find_scheme
from rubrika.storage.topics.model_store import LabelMeaning, read_mapping
from rubrika.storage.topics.rules import Rules
from rubrika.storage.topics.shelves import Shelf, find_shelves, source_names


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
class SourceLabels:
    source: str
    language: str | None
    use: str
    """Which of the publisher's labels serve as topics: `both`, `sections` or `keywords`."""
    rare_keywords: int
    common_keywords: list[str]
    """On more than half of the articles. Neither these nor the rare ones are topics."""


@dataclass(frozen=True)
class Topics:
    topics: list[TopicSize]
    groups: list[KeywordGroup]
    """Only the topics that are made of other keywords than their own name."""
    sources: list[SourceLabels]
    mapping: list[LabelMeaning]
    """With a scheme, which of its topics each publisher's label means."""


def topics(
    *,
    topics: str | Sequence[str] = (),
    sources: str | Sequence[str] = (),
    languages: str | Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
    origins: str | Sequence[str] = (),
    min_score: float | None = None,
    scheme: str | None = None,
    write_map: str | PathLike[str] | None = None,
    db: Location = None,
) -> Topics:
    """Each source's current topics by origin, the largest first.

    `write_map` names a new file for the publishers' labels and their topics, as `train` takes it.
    """
    wanted = Selection(
        topics=topics,
        sources=sources,
        languages=languages,
        since=since,
        until=until,
        origins=origins,
        min_score=min_score,
        scheme=scheme,
    )
    with open_store(db) as store, store.read() as connection:
        shelves = [
            shelf
            for source in wanted.sources or source_names(connection)
            for shelf in find_shelves(connection, source)
            if not wanted.languages or shelf.language in wanted.languages
        ]
        found = Topics(count_source_topics(connection, wanted), [], [], [])
        if wanted.scheme:
            found.mapping.extend(
                meaning
                for meaning in read_mapping(connection, find_scheme(connection, wanted.scheme))
                if (meaning.source, meaning.language) in shelves
                and (not wanted.topics or set(meaning.topics) & set(wanted.topics))
            )
            if write_map is not None:
                write_mapping_file(Path(write_map), found.mapping)
            return found
        rules = Rules(connection)
        for shelf in shelves:
            use, statuses = rules.vocabulary(shelf)
            common = sorted(name for name, status in statuses.items() if status == UBIQUITOUS)
            found.sources.append(
                SourceLabels(*shelf, use.choice, list(statuses.values()).count(RARE), common)
            )
            if use.topic_map and EDITOR in (wanted.origins or [EDITOR]):
                groups = _groups(connection, rules, shelf, wanted, found.topics)
                found.groups.extend(
                    group
                    for group in groups
                    if list(group.keywords) != [group.topic]
                    and group.topic in (wanted.topics or [group.topic])
                )
        if write_map is not None:
            groups = [
                group
                for shelf in shelves
                for group in _groups(connection, rules, shelf, wanted, found.topics)
            ]
            write_topic_map_file(Path(write_map), _keyword_rows(groups))
    return found


def choose_labels(source: str, use: str, *, db: Location = None) -> None:
    """Let a source's `sections`, its `keywords` or `both` serve as its topics. All of them stay stored."""
    with open_store(db) as store, store.write() as connection:
        write_choice(connection, storable(source), use)


def _groups(
    connection: Connection, rules: Rules, shelf: Shelf, wanted: Selection, sizes: list[TopicSize]
) -> list[KeywordGroup]:
    """Every label of the publisher under what it becomes, the largest first."""
    topic_map = rules.vocabulary(shelf).use.topic_map
    members: dict[str, dict[str, int]] = {}
    labels = count_publishers_labels(connection, shelf, wanted)
    for keyword, count in sorted(labels.items(), key=lambda item: (-item[1], item[0])):
        members.setdefault(topic_map.get(keyword, keyword), {})[keyword] = count
    # An article with two keywords of one group counts once.
    own = (size for size in sizes if (size.source, size.language, size.origin) == (*shelf, EDITOR))
    articles = {"": 0} | {size.topic: size.articles for size in own}
    groups = (
        KeywordGroup(*shelf, topic, articles.get(topic, max(group.values())), group)
        for topic, group in members.items()
    )
    return sorted(groups, key=lambda group: (-group.articles, group.topic))


def _keyword_rows(groups: list[KeywordGroup]) -> list[tuple[str, str, int]]:
    if not groups:
        raise RubrikaError("there are no editor topics to write; import or crawl labelled articles first")
    if len(sources := dict.fromkeys(group.source for group in groups)) > 1:
        raise UsageError(f"a topic map is for one source; choose its --source from {', '.join(sources)}")
    rows: dict[str, tuple[str, str, int]] = {}
    for group in groups:
        for keyword, count in group.keywords.items():
            rows.setdefault(keyword, (keyword, group.topic, count))
    return list(rows.values())
