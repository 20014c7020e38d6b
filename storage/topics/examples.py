"""Reading the labelled articles that a model learns from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate, groupby
from sys import intern

from sqlalchemy import Connection, exists, select
from xxhash import xxh3_64_intdigest

from rubrika.storage.articles.record import EDITOR, USER
from rubrika.storage.bulk import among
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.topics.labels import Shelf, count_articles, headed_text, of_origin

MAX_ARTICLES = 200_000
_WORDS_AN_ARTICLE = 500
_WORDS_AT_ONCE = 200_000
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


def read_texts(connection: Connection, examples: Sequence[Example]) -> Iterator[bytes | str]:
    """A few at a time, so that they are never all in memory and their words are counted meanwhile."""
    query = select(articles.c.id, headed_text(connection))
    words_so_far = accumulate(example.words for example in examples)
    for _, batch in groupby(zip(words_so_far, examples, strict=True), lambda pair: pair[0] // _WORDS_AT_ONCE):
        ids = [example.id for _, example in batch]
        texts = dict(connection.execute(query.where(among(connection, articles.c.id, ids))).all())
        yield from map(texts.__getitem__, ids)


def mapped(examples: Sequence[Example], topic_map: Mapping[str, str]) -> list[Example]:
    """With editors' keywords turned into topics, less the articles that are left with none."""
    if not topic_map:
        return list(examples)
    turned = (e if e.corrected else replace(e, topics=map_keywords(e.topics, topic_map)) for e in examples)
    return [example for example in turned if example.topics]


def map_keywords(keywords: Sequence[str], topic_map: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (topic_map.get(keyword, keyword) for keyword in keywords))))


def count_labelled(
    connection: Connection, shelf: Shelf, origin: str, after: int = 0, most: int | None = None
) -> int:
    """Articles past a revision with labels of that origin; counting stops at `most`."""
    has_label = exists().where(article_topics.c.article_id == articles.c.id, of_origin(origin))
    return count_articles(connection, shelf, articles.c.revision > after, has_label, most=most)


def _labelled(connection: Connection, shelf: Shelf) -> list[Example]:
    query = (
        select(*articles.c["id", "duplicate_of", "revision", "published_on", "words"])
        .add_columns(article_topics.c.origin == USER, article_topics.c.topic)
        .join(article_topics)
        .where(shelf.condition, of_origin(EDITOR) | of_origin(USER))
        .order_by(articles.c.revision, article_topics.c.rank)
    )
    found: dict[int, Example] = {}
    for rows in connection.execute(query.execution_options(yield_per=20_000)).partitions():
        for id_, original, revision, day, words, corrected, topic in rows:
            example = found.get(id_)
            if example is None or corrected > example.corrected:
                found[id_] = Example(id_, original or id_, revision, day, words, corrected, [intern(topic)])
            elif corrected == example.corrected:
                example.topics.append(intern(topic))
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
