"""Reading the labelled articles that a model learns from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from sys import intern

from sqlalchemy import ColumnElement, Connection, exists, select
from xxhash import xxh3_64_intdigest

from rubrika.storage.articles.record import EDITOR
from rubrika.storage.bulk import among
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.topics.given import OWN, group_corrections, group_members
from rubrika.storage.topics.keywords import KEYWORDS, SECTIONS, map_keywords, read_choice
from rubrika.storage.topics.planning import unindexed
from rubrika.storage.topics.shelves import Shelf, count_articles, read_texts

MAX_ARTICLES = 200_000
_WORDS_AN_ARTICLE = 500
_FEWEST_OF_A_TOPIC = 10


@dataclass(slots=True)
class Example:
    id: int
    group: int
    """Shared by an article and its copies."""
    revision: int
    day: date | None
    words: int
    corrected: bool
    topics: list[str]
    """The user's where there are any, else the editor's."""

    def lot(self, draw: int = 0) -> int:
        """A random number that is the same for its whole group, in every run and on both databases."""
        return xxh3_64_intdigest(self.group.to_bytes(8), draw)


def read_examples(
    connection: Connection, shelf: Shelf, limit: int = MAX_ARTICLES
) -> tuple[list[Example], int]:
    """Up to `limit` labelled articles, oldest first, and the number that the shelf has."""
    labelled = _labelled(connection, shelf)
    examples = sorted(_sample(labelled, limit), key=lambda example: (example.day or date.min, example.id))
    return examples, len(labelled)


def example_texts(connection: Connection, examples: Sequence[Example]) -> Iterator[bytes | str]:
    return read_texts(connection, (example.id for example in examples))


def mapped(examples: Sequence[Example], topic_map: Mapping[str, str]) -> list[Example]:
    """With editors' keywords turned into topics, less the articles that are left with none."""
    if not topic_map:
        return list(examples)
    turned = (e if e.corrected else replace(e, topics=map_keywords(e.topics, topic_map)) for e in examples)
    return [example for example in turned if example.topics]


def count_labelled(
    connection: Connection, shelf: Shelf, origin: str, after: int = 0, most: int | None = None
) -> int:
    """Articles past a revision with labels of that origin; counting stops at `most`."""
    labels = publishers_labels(connection, shelf) if origin == EDITOR else _from(origin)
    has_label = exists().where(article_topics.c.article_id == articles.c.id, labels)
    return count_articles(connection, shelf, articles.c.revision > after, has_label, most=most)


def _from(origin: str) -> ColumnElement[bool]:
    """For a join with all of a shelf's articles, which PostgreSQL plans by its statistics."""
    return unindexed(article_topics.c.origin) == origin


def publishers_labels(connection: Connection, shelf: Shelf) -> ColumnElement[bool]:
    """That a row of `article_topics` is a section or keyword that the source uses."""
    choice = read_choice(connection, shelf.source)
    if choice == SECTIONS:
        return _from(EDITOR) & (article_topics.c.topic == articles.c.section)
    return _from(EDITOR) & ~article_topics.c.section_only if choice == KEYWORDS else _from(EDITOR)


def _labelled(connection: Connection, shelf: Shelf) -> list[Example]:
    columns = select(*articles.c["id", "duplicate_of", "revision", "published_on", "words"])
    query = (
        columns.add_columns(article_topics.c.topic)
        .join(article_topics)
        .where(shelf.condition, publishers_labels(connection, shelf))
        .order_by(articles.c.revision, article_topics.c.rank)
    )
    found: dict[int, Example] = {}
    for rows in connection.execute(query.execution_options(yield_per=20_000)).partitions():
        for id_, original, revision, day, words, topic in rows:
            if example := found.get(id_):
                example.topics.append(intern(topic))
            else:
                found[id_] = Example(id_, original or id_, revision, day, words, False, [intern(topic)])
    corrected = {group: own[OWN] for group, own in group_corrections(connection).items() if OWN in own}
    members = among(connection, articles.c.id, group_members(connection, corrected))
    for id_, original, revision, day, words in connection.execute(columns.where(members, shelf.condition)):
        correction = corrected[original or id_]
        found[id_] = Example(
            id_, original or id_, max(revision, correction.revision), day, words, True, correction.topics
        )
    return list(found.values())


def _sample(examples: list[Example], limit: int) -> list[Example]:
    """Bound the memory of training: corrections, then a few articles of each topic, then any at random."""
    words = max(limit, MAX_ARTICLES) * _WORDS_AN_ARTICLE
    if len(examples) <= limit and sum(example.words for example in examples) <= words:
        return examples
    seen: Counter[str] = Counter()
    first: list[Example] = []
    rest: list[Example] = []
    for example in sorted(examples, key=lambda example: (not example.corrected, example.lot())):
        needed = example.corrected or any(seen[topic] < _FEWEST_OF_A_TOPIC for topic in example.topics)
        if needed and len(first) < limit // 2:
            first.append(example)
            seen.update(example.topics)
        else:
            rest.append(example)
    chosen = []
    for example in (first + rest)[:limit]:
        if (words := words - example.words) < 0:
            break
        chosen.append(example)
    return chosen
