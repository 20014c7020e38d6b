"""Which of a publisher's labels are topics. A section always is; a keyword unless rare or ubiquitous."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from math import isqrt
from typing import Any, NamedTuple

from sqlalchemy import (
    CompoundSelect,
    Connection,
    Integer,
    Text,
    bindparam,
    cast,
    delete,
    select,
    union,
    update,
)
from xxhash import xxh3_64_intdigest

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
# Among a handful of tagged articles, any keyword may be on most.
_FEWEST_UBIQUITOUS = 10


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
    return read_choices(connection).get(source, BOTH)


def read_choices(connection: Connection) -> dict[str, str]:
    """Of the sources that do not use both kinds."""
    return dict(connection.execute(select(*label_choices.c["source", "choice"])).all())


def models_with_maps(connection: Connection) -> set[str]:
    return set(connection.scalars(select(models.c.name).where(cast(models.c.topic_map, Text) != "{}")))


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
        if articles >= _FEWEST_UBIQUITOUS and min(articles, self.several) > half * self.tagged:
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


def read_statuses(connection: Connection, shelf: Shelf, fewest: int | None = None) -> dict[str, str]:
    """Of all the shelf's candidate topics. `fewest` overrides the count below which one is rare."""
    query = select(*keyword_counts.c["topic", "articles", "sections", "status"])
    rows = connection.execute(query.where(shelf.rows_of(keyword_counts))).all()
    if fewest is None:
        return {topic: status for topic, _, _, status in rows}
    totals, _ = _read_totals(connection, [shelf.source]).get(shelf, (Totals(), True))
    return {topic: totals.status(n, sections, old, fewest) for topic, n, sections, old in rows if n}


def counted_shelves(connection: Connection) -> list[Shelf]:
    """Those that have a publisher's labels."""
    rows = connection.execute(select(*keyword_totals.c["source", "language"]))
    return [Shelf(source, language or None) for source, language in rows]


def look_up_statuses(
    connection: Connection, wanted: Mapping[Shelf, Iterable[str]]
) -> dict[Shelf, dict[str, str]]:
    """Of some candidate topics on each shelf."""
    found: dict[Shelf, dict[str, str]] = {shelf: {} for shelf in wanted}
    if keys := _keys(wanted):
        query = select(*keyword_counts.c["key", "status"]).where(
            among(connection, keyword_counts.c.key, keys)
        )
        for key, status in connection.execute(query).all():
            shelf, topic = keys[key]
            found[shelf][topic] = status
    return found


def change_counts(connection: Connection, changes: Mapping[Shelf, Tally], sign: int = 1) -> None:
    """Add or subtract. A new keyword gets a status; the others keep theirs until `review`."""
    if not (keys := _keys({shelf: change.articles for shelf, change in changes.items()})):
        return
    totals = _change_totals(connection, changes, sign)
    changed = among(connection, keyword_counts.c.key, keys)
    stored = select(*keyword_counts.c["key", "articles", "sections", "status"]).where(changed)
    known = {key: rest for key, *rest in connection.execute(stored).all()}
    rows = []
    for key, (shelf, topic) in keys.items():
        articles, sections, status = known.get(key, (0, 0, None))
        articles += sign * changes[shelf].articles[topic]
        sections += sign * changes[shelf].sections[topic]
        status = status or totals[shelf].status(articles, sections)
        rows.append((key, shelf.source, shelf.language or "", topic, articles, sections, status))
    connection.execute(delete(keyword_counts).where(changed))
    insert_rows(connection, keyword_counts, keyword_counts.c.keys(), rows)


def recount(connection: Connection, shelf: Shelf, use: LabelUse) -> None:
    for table in (keyword_counts, keyword_totals):
        connection.execute(delete(table).where(shelf.rows_of(table)))
    change_counts(connection, {shelf: count_shelf(connection, shelf, use)})
    connection.execute(update(keyword_totals).where(shelf.rows_of(keyword_totals)).values(reviewed=True))


def review(connection: Connection, sources: Collection[str]) -> dict[Shelf, list[str]]:
    """Bring the statuses in line with the counts. Returns the keywords whose status has changed."""
    changed: dict[Shelf, list[str]] = {}
    for shelf, (totals, reviewed) in _read_totals(connection, sources).items():
        limits = {**shelf.key, "fewest": totals.fewest, "half": totals.tagged // 2}
        moved: dict[str, list[int]] = {}
        for key, topic, *counts in [] if reviewed else connection.execute(_NEAR_A_LIMIT, limits).all():
            if (status := totals.status(*counts)) != counts[-1]:
                moved.setdefault(status, []).append(key)
                changed.setdefault(shelf, []).append(topic)
        for status, keys in moved.items():
            theirs = among(connection, keyword_counts.c.key, keys)
            connection.execute(update(keyword_counts).where(theirs).values(status=status))
    theirs = among(connection, keyword_totals.c.source, sources)
    connection.execute(update(keyword_totals).where(theirs).values(reviewed=True))
    return changed


def drop_unused(connection: Connection, shelf: Shelf) -> list[str]:
    """Forget the labels that no article has any more, and return them."""
    unused = shelf.rows_of(keyword_counts) & (keyword_counts.c.articles <= 0)
    names = list(connection.scalars(select(keyword_counts.c.topic).where(unused)))
    connection.execute(delete(keyword_counts).where(unused))
    return names


def _keys(topics: Mapping[Shelf, Iterable[str]]) -> dict[int, tuple[Shelf, str]]:
    return {
        xxh3_64_intdigest(f"{shelf.source}\0{shelf.language or ''}\0{topic}".encode()) >> 1: (shelf, topic)
        for shelf, own in topics.items()
        for topic in own
    }


def _read_totals(connection: Connection, sources: Collection[str]) -> dict[Shelf, tuple[Totals, bool]]:
    """Each with whether it is reviewed."""
    rows = connection.execute(
        select(keyword_totals).where(among(connection, keyword_totals.c.source, sources))
    )
    return {Shelf(row[0], row[1] or None): (Totals(row[2], row[3]), row[4]) for row in rows}


def _change_totals(connection: Connection, changes: Mapping[Shelf, Tally], sign: int) -> dict[Shelf, Totals]:
    sources = {shelf.source for shelf in changes}
    stored = _read_totals(connection, sources)
    for shelf, change in changes.items():
        if change.articles:
            old, _ = stored.get(shelf, (Totals(), True))
            stored[shelf] = (
                Totals(old.tagged + sign * change.tagged, old.several + sign * change.several),
                False,
            )
    connection.execute(delete(keyword_totals).where(among(connection, keyword_totals.c.source, sources)))
    rows = [(*shelf.key.values(), *totals, reviewed) for shelf, (totals, reviewed) in stored.items()]
    insert_rows(connection, keyword_totals, keyword_totals.c.keys(), rows)
    return {shelf: totals for shelf, (totals, _) in stored.items()}


def _near_a_limit() -> CompoundSelect[*tuple[Any, ...]]:
    """A shelf's labels whose status may be out of date. Each part is a range in the index."""
    count, fewest = keyword_counts.c, bindparam("fewest", type_=Integer)
    own = select(*count["key", "topic", "articles", "sections", "status"])
    own = own.where(count.source == bindparam("source"), count.language == bindparam("language"))
    return union(
        own.where(count.status == RARE, count.sections > 0),
        own.where(count.status == RARE, count.sections == 0, count.articles >= fewest),
        own.where(count.status == TOPIC, count.sections == 0, count.articles < fewest),
        own.where(count.status == TOPIC, count.sections == 0, count.articles > bindparam("half")),
        own.where(count.status == UBIQUITOUS),
    )


_NEAR_A_LIMIT = _near_a_limit()
