"""Finding the latest articles that have a query's terms, without visiting all that do."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Text,
    and_,
    case,
    cast,
    false,
    func,
    literal,
    or_,
    select,
    true,
)
from sqlalchemy.types import UserDefinedType

from rubrika.storage.articles.selection import Selection
from rubrika.storage.bulk import among
from rubrika.storage.search.index import day_marks, fts, key_mark, name_mark
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.index import article_terms
from rubrika.storage.topics.label_filter import LabelFilter
from rubrika.text.query import Clause

Wanted: TypeAlias = Mapping[str, Sequence[Clause]]
"""A query's clauses for each language."""

_TOPIC_SAMPLE = 2000
# PostgreSQL's index adds a mark for each part of so many ids; see `search_vector` in the first migration.
_PART_IDS = 1 << 13


class _TsQuery(UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return "tsquery"


class Matches:
    """The articles that have a query's terms and pass a selection."""

    def __init__(self, connection: Connection, wanted: Wanted, selection: Selection) -> None:
        self._connection, self._wanted, self._selection = connection, wanted, selection
        self._labels = LabelFilter(connection, selection)
        self._marks = _marks(connection, selection)
        self._possible = bool(wanted) and all(self._marks)
        self._lookup = _on_sqlite if connection.dialect.name == "sqlite" else _on_postgresql
        self._topic, self._whole_topic = (
            self._labels.sample(_TOPIC_SAMPLE, latest=True) if selection.topics else ([], False)
        )

    def are_fewer_than(self, bound: int) -> bool:
        """By the index alone, which is quick. It may say no where a phrase or a topic leaves only a few."""
        if not self._possible or (self._whole_topic and len(self._topic) < bound):
            return True
        return self._count(self._lookup(self._wanted, self._marks, None), bound) < bound

    def latest(self, most: int) -> list[int]:
        """Their ids, the highest first."""
        if not self._possible:
            return []
        if self._selection.topics:
            # The index knows no topics. A word that fills `most` here would have it walk most of the store.
            found = self._ids(self._in_topic(self._wanted), most)
            if self._whole_topic or len(found) == most:
                return found
        return self._ids(self._lookup(self._wanted, self._marks, self._labels), most)

    def latest_about(self, most: int) -> list[int]:
        """The latest that have the words as key terms."""
        keyed = {language: [*own, *map(_keyed, own)] for language, own in self._wanted.items()}
        # Within a topic only its latest articles are tried, since the index could walk far for one more.
        query = (
            self._in_topic(keyed)
            if self._selection.topics
            else self._lookup(keyed, self._marks, self._labels)
        )
        return self._ids(query, most)

    def count(self, most: int | None) -> int:
        if not self._possible:
            return 0
        if self._whole_topic:
            return self._count(self._in_topic(self._wanted), most)
        return self._count(self._lookup(self._wanted, self._marks, self._labels), most)

    def _ids(self, query: Select[int], most: int) -> list[int]:
        return sorted(self._connection.scalars(query.limit(most)), reverse=True)

    def _count(self, query: Select[int], most: int | None) -> int:
        return self._connection.scalar(select(func.count()).select_from(query.limit(most).subquery())) or 0

    def _in_topic(self, wanted: Wanted) -> Select[int]:
        """Reads the terms of the topic's latest articles themselves."""
        id_, on_sqlite = article_terms.c.article_id, self._lookup is _on_sqlite
        query = select(id_).where(among(self._connection, id_, self._topic)).order_by(id_.desc())
        if conditions := self._selection.article_conditions():
            query = query.where(select(true()).where(articles.c.id == id_, *conditions).scalar_subquery())
        spelt = _spelt(func.instr if on_sqlite else func.strpos, wanted, article_terms)
        return query.where(spelt, *self._labels.conditions(id_))


def _keyed(clause: Clause) -> Clause:
    return tuple(dict.fromkeys(key_mark(max(spelling.split(), key=len)) for spelling in clause))


def _marks(connection: Connection, selection: Selection) -> list[list[str]]:
    """An article must have one mark of each list."""
    marks = [[name_mark("source", name) for name in selection.sources]] if selection.sources else []
    if selection.since or selection.until:
        day = articles.c.published_on
        ends = (select(end(day)).scalar_subquery() for end in (func.min, func.max))
        first, last = connection.execute(select(*ends)).one()
        # Whole years at an open end take fewer marks.
        since = max(selection.since or date.min, date(first.year, 1, 1) if first else date.max)
        until = min(selection.until or date.max, date(last.year, 12, 31) if last else date.min)
        marks.append(list(day_marks(since, until)))
    return marks


def _spelt(position: Any, wanted: Wanted, entry: Any) -> ColumnElement[bool]:
    def has(clause: Clause) -> ColumnElement[bool]:
        return or_(*(position(entry.c.terms, f" {spelling} ") > 0 for spelling in clause))

    language = select(func.coalesce(articles.c.language, "")).where(articles.c.id == entry.c.article_id)
    return case(
        {code: and_(true(), *map(has, own)) for code, own in wanted.items()},
        value=language.scalar_subquery(),
        else_=false(),
    )


def _expression(wanted: Wanted, spell: Callable[[str], str], both: str, either: str) -> str:
    def any_of(spellings: Iterable[str]) -> str:
        return f"({either.join(map(spell, spellings))})"

    return either.join(
        f"({both.join(map(any_of, [*own, [name_mark('language', code)]]))})" for code, own in wanted.items()
    )


def _on_sqlite(wanted: Wanted, marks: list[list[str]], labels: LabelFilter | None) -> Select[int]:
    """Ids, the highest first. Without `labels`, neither topics nor the order of a phrase's words count."""

    def spell(spelling: str) -> str:
        # Terms hold only letters, digits and underscores, so quoting them needs no escapes.
        return '("' + (spelling if labels else spelling.replace(" ", '" AND "')) + '")'

    groups = [_expression(wanted, spell, " AND ", " OR "), *map(" OR ".join, marks)]
    match = fts.c.article_search.match(" AND ".join(f"({group})" for group in groups))
    conditions = labels.conditions(fts.c.rowid) if labels else []
    return select(fts.c.rowid).where(match, *conditions).order_by(fts.c.rowid.desc())


def _on_postgresql(wanted: Wanted, marks: list[list[str]], labels: LabelFilter | None) -> Select[int]:
    """GIN gives no row before it has found them all, so it is asked for one part of the ids at a time."""

    def spell(spelling: str) -> str:
        return "(" + " & ".join(f"'{term}'" for term in spelling.split()) + ")"

    id_ = article_terms.c.article_id
    last = select(func.max(id_) // _PART_IDS).scalar_subquery()
    parts = func.generate_series(last, 0, -1).table_valued("n").render_derived()
    groups = [
        literal(group, Text) for group in (_expression(wanted, spell, " & ", " | "), *map(" | ".join, marks))
    ]
    vector = func.search_vector(id_, article_terms.c.terms)
    matches = (
        vector.bool_op("@@")(cast(group, _TsQuery)) for group in (*groups, "part_" + cast(parts.c.n, Text))
    )
    # The addition keeps the planner off the primary key, and OFFSET keeps it from testing every row.
    part = (
        select(article_terms).where(*matches).order_by((id_ + 0).desc()).offset(0).correlate(parts).lateral()
    )
    conditions = labels.conditions(part.c.article_id) if labels else []
    query = select(part.c.article_id).select_from(parts.join(part, true())).where(*conditions)
    # The index has no positions, so a phrase is checked in the terms.
    phrases = {code: [clause for clause in own if " " in clause[0]] for code, own in wanted.items()}
    if labels and any(phrases.values()):
        query = query.where(_spelt(func.strpos, phrases, part))
    return query
