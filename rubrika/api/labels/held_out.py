"""Parting labelled articles into those to train on and those to test on."""

import logging
from collections.abc import Sequence
from datetime import date
from os import PathLike
from statistics import mode
from typing import Literal, NamedTuple

from sqlalchemy import Connection
from xxhash import xxh3_64_intdigest

from rubrika.api.labels.names import as_stored
from rubrika.errors import RubrikaError
from rubrika.storage.articles.record import Article, storable
from rubrika.storage.topics.examples import Example, example_texts
from rubrika.storage.topics.held_out_copies import stored_copies
from rubrika.storage.topics.keywords import BOTH, SECTIONS

log = logging.getLogger("rubrika.labels")

_TEST_SHARE = 0.2
_DATED_SHARE = 0.8
_BAD_ROWS_SHOWN = 5


class Split(NamedTuple):
    kind: Literal["time", "random", "file"]
    training: list[Example]
    test: list[Example]
    since: date | None = None
    """In a split by time, the first day of the test articles."""


class TestFile(NamedTuple):
    language: str | None
    examples: list[Example]
    articles: list[tuple[str | None, str]]
    """Title and text, at each example's id."""
    left_out: dict[str, int]

    @property
    def texts(self) -> list[str]:
        return [f"{title}\n{text}" if title else text for title, text in self.articles]


def split(examples: Sequence[Example]) -> Split:
    """Hold out the newest fifth or, without dates, a random one. Copies go where their original goes."""
    first_days: dict[int, date] = {}
    for example in examples:
        if example.day:
            first_days.setdefault(example.group, example.day)
    days = sorted(first_days[example.group] for example in examples if example.group in first_days)
    if days and len(days) >= _DATED_SHARE * len(examples):
        since = days[int((1 - _TEST_SHARE) * len(days))]
        newer = {group for group, day in first_days.items() if day >= since}
        by_time = _parted("time", examples, newer)._replace(since=since)
        # Where most articles bear one day, it is that of a download, and says nothing about their order.
        if len(by_time.test) <= len(examples) / 2:
            return by_time
    groups = list(dict.fromkeys(example.group for example in sorted(examples, key=Example.lot)))
    return _parted("random", examples, set(groups[: max(1, round(_TEST_SHARE * len(groups)))]))


def _parted(kind: Literal["time", "random"], examples: Sequence[Example], held: set[int]) -> Split:
    return Split(kind, [e for e in examples if e.group not in held], [e for e in examples if e.group in held])


def unseen_in(file: TestFile, connection: Connection, examples: Sequence[Example]) -> list[Example]:
    """The examples less the copies and near copies of the file's articles."""
    seen = stored_copies(connection, file.articles)
    # The same words may be parted into title and text in another way.
    tested = set(map(_digest, file.texts))
    stored = zip(examples, example_texts(connection, examples), strict=True)
    seen |= {example.group for example, text in stored if _digest(text) in tested}
    return [example for example in examples if example.group not in seen]


def _digest(text: bytes | str) -> int:
    return xxh3_64_intdigest(b"".join((text.encode() if isinstance(text, str) else text).split()))


def read_test_file(path: str | PathLike[str], choice: str = BOTH) -> TestFile:
    """The labelled articles in its main language. Any file that `import` reads will do."""
    from rubrika.readers import BadRow, Found, read

    found, bad = [], []
    for item in read(path):
        if isinstance(item, Found):
            found.append(item.article)
        elif isinstance(item, BadRow):
            bad.append(item)
    if bad and not found:
        raise RubrikaError(str(bad[0]))
    for row in bad[:_BAD_ROWS_SHOWN]:
        log.warning("%s", row)
    labelled = [(article, topics) for article in found if (topics := _labels(article, choice))]
    if not labelled:
        raise RubrikaError(f"{path} has no article with labels; give each a field or column `labels`")
    language = mode(article.language for article, _ in labelled)
    kept = [(article, topics) for article, topics in labelled if article.language == language]
    return TestFile(
        language,
        [Example(n, n, 0, None, 0, False, topics) for n, (_, topics) in enumerate(kept)],
        [(a.title and storable(a.title), storable(a.text)) for a, _ in kept],
        {
            "bad rows": len(bad),
            "without labels": len(found) - len(labelled),
            "in another language": len(labelled) - len(kept),
        },
    )


def _labels(article: Article, choice: str) -> list[str]:
    """A file with one kind of label is taken to hold the kind that the source uses."""
    labels = [*article.keywords, article.section or ""]
    if article.keywords and article.section and choice != BOTH:
        labels = labels[-1:] if choice == SECTIONS else labels[:-1]
    return list(dict.fromkeys(filter(None, map(as_stored, labels))))
