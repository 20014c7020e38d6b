"""Which of a publisher's labels are topics. A section always is; a keyword unless rare or ubiquitous."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from math import isqrt
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, or_, select, update

from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.tables.models import models
from rubrika.storage.tables.topics import keyword_counts, keyword_totals, label_choices
from rubrika.storage.topics.given import GivenLabels, given_in_batches
from rubrika.storage.topics.shelves import Shelf, article_ids

BOTH, SECTIONS, KEYWORDS = CHOICES = ("both", "sections", "keywords")
"""Which of a source's labels serve as topics."""
TOPIC, RARE, UBIQUITOUS = "topic", "rare", "ubiquitous"
# A keyword on about half of the articles keeps its status, or a large topic would come and go every night.
_MARGIN = 0.05


class LabelUse(NamedTuple):
    """How a source's labels become candidate topics."""

    choice: str = BOTH
    topic_map: Mapping[str, str] = {}
    """A label means the topic `topic_map.get(label, label)`, and none where that is empty."""

    def section(self, article: GivenLabels) -> str | None:
        if self.choice == KEYWORDS or not article.section:
            return None
        return self.topic_map.get(article.section, article.section) or None

    def keywords(self, article: GivenLabels) -> list[str]:
        if self.choice == SECTIONS:
            return []
        return map_keywords(article.keywords, self.topic_map) if self.topic_map else article.keywords


def map_keywords(keywords: Iterable[str], topic_map: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (topic_map.get(keyword, keyword) for keyword in keywords))))


def read_choice(connection: Connection, source: str) -> str:
    return connection.scalar(select(label_choices.c.choice).where(label_choices.c.source == source)) or BOTH


def read_topic_map(connection: Connection, model: str | None) -> dict[str, str]:
    return (model and connection.scalar(select(models.c.topic_map).where(models.c.name == model))) or {}


class Totals(NamedTuple):
    tagged: int = 0
    """Articles with a keyword."""
    several: int = 0
    """Those with more than one."""

    @property
    def fewest(self) -> int:
        """A keyword on fewer articles is rare. The fourth root: 5 for a thousand, 31 for a million."""
        return max(1, isqrt(isqrt(self.tagged)))

    def status(self, articles: int, sections: int, old: str | None = None, fewest: int | None = None) -> str:
        if sections:
            return TOPIC
        half = 0.5 + (-_MARGIN if old == UBIQUITOUS else _MARGIN if old == TOPIC else 0)
        if min(articles, self.several) > half * self.tagged:
            return UBIQUITOUS
        return TOPIC if articles >= (fewest or self.fewest) else RARE


@dataclass
class Tally:
    """Counts of a shelf's candidate topics, or a change in them."""

    articles: Counter[str] = field(default_factory=Counter)
    sections: Counter[str] = field(default_factory=Counter)
    tagged: int = 0
    several: int = 0

    def add(self, use: LabelUse, batch: Iterable[GivenLabels]) -> "Tally":
        for article in batch:
            keywords = use.keywords(article)
            for keyword in keywords:
                self.articles[keyword] += 1
            self.tagged += len(keywords) > 0
            self.several += len(keywords) > 1
            if section := use.section(article):
                self.sections[section] += 1
                self.articles[section] += section not in keywords
        return self

    def statuses(self, fewest: int | None = None) -> dict[str, str]:
        status = Totals(self.tagged, self.several).status
        return {topic: status(n, self.sections[topic], None, fewest) for topic, n in self.articles.items()}


def count_shelf(connection: Connection, shelf: Shelf, use: LabelUse) -> Tally:
    tally = Tally()
    for batch in given_in_batches(connection, article_ids(connection, shelf)):
        tally.add(use, batch)
    return tally


def read_statuses(
    connection: Connection, shelf: Shelf, topics: Collection[str] | None = None, fewest: int | None = None
) -> dict[str, str]:
    """Of all the shelf's candidate topics, or of some. `fewest` overrides the number that makes one rare."""
    query = select(*keyword_counts.c["topic", "articles", "sections", "status"])
    query = query.where(shelf.rows_of(keyword_counts))
    if topics is not None:
        query = query.where(among(connection, keyword_counts.c.topic, topics))
    rows = connection.execute(query).all()
    if fewest is None:
        return {topic: status for topic, _, _, status in rows}
    totals, _ = _read_totals(connection, shelf)
    return {topic: totals.status(n, sections, old, fewest) for topic, n, sections, old in rows if n}


def change_counts(connection: Connection, shelf: Shelf, change: Tally, sign: int = 1) -> None:
    """Add or subtract. A new keyword gets a status; the others keep theirs until `review`."""
    if not change.articles:
        return
    old, _ = _read_totals(connection, shelf)
    totals = Totals(old.tagged + sign * change.tagged, old.several + sign * change.several)
    connection.execute(delete(keyword_totals).where(shelf.rows_of(keyword_totals)))
    connection.execute(insert(keyword_totals).values(**shelf.key, **totals._asdict(), reviewed=False))
    changed = delete(keyword_counts).where(
        shelf.rows_of(keyword_counts), among(connection, keyword_counts.c.topic, change.articles)
    )
    columns = keyword_counts.c["topic", "articles", "sections", "status"]
    known = {topic: rest for topic, *rest in connection.execute(select(*columns).where(changed.whereclause))}  # type: ignore[arg-type]
    connection.execute(changed)
    rows = []
    for topic, count in change.articles.items():
        articles, sections, status = known.get(topic, (0, 0, None))
        articles, sections = articles + sign * count, sections + sign * change.sections[topic]
        rows.append(
            (*shelf.key.values(), topic, articles, sections, status or totals.status(articles, sections))
        )
    insert_rows(connection, keyword_counts, keyword_counts.c.keys(), rows)


def recount(connection: Connection, shelf: Shelf, use: LabelUse) -> None:
    for table in (keyword_counts, keyword_totals):
        connection.execute(delete(table).where(shelf.rows_of(table)))
    change_counts(connection, shelf, count_shelf(connection, shelf, use))
    _mark_reviewed(connection, shelf)


def review(connection: Connection, shelf: Shelf) -> list[str]:
    """Bring the statuses in line with the counts. Returns the keywords that became or ceased to be topics."""
    totals, reviewed = _read_totals(connection, shelf)
    if reviewed:
        return []
    topic, articles, sections, status = keyword_counts.c["topic", "articles", "sections", "status"]
    may_change = or_(
        (status == RARE) & ((articles >= totals.fewest) | (sections > 0)),
        (status == TOPIC) & ((articles < totals.fewest) | (articles > totals.tagged // 2)),
        status == UBIQUITOUS,
    )
    own = shelf.rows_of(keyword_counts)
    changed: dict[str, list[str]] = {}
    for row in connection.execute(select(topic, articles, sections, status).where(own, may_change)).all():
        if (new := totals.status(*row[1:])) != row.status:
            changed.setdefault(new, []).append(row.topic)
    for new, names in changed.items():
        connection.execute(
            update(keyword_counts).where(own, among(connection, topic, names)).values(status=new)
        )
    _mark_reviewed(connection, shelf)
    return [name for names in changed.values() for name in names]


def drop_unused(connection: Connection, shelf: Shelf) -> list[str]:
    """Forget the labels that no article has any more, and return them."""
    unused = shelf.rows_of(keyword_counts) & (keyword_counts.c.articles <= 0)
    names = list(connection.scalars(select(keyword_counts.c.topic).where(unused)))
    connection.execute(delete(keyword_counts).where(unused))
    return names


def _read_totals(connection: Connection, shelf: Shelf) -> tuple[Totals, bool]:
    query = select(*keyword_totals.c["tagged", "several", "reviewed"]).where(shelf.rows_of(keyword_totals))
    row = connection.execute(query).first()
    return (Totals(row.tagged, row.several), row.reviewed) if row else (Totals(), True)


def _mark_reviewed(connection: Connection, shelf: Shelf) -> None:
    connection.execute(update(keyword_totals).where(shelf.rows_of(keyword_totals)).values(reviewed=True))
