"""Finding the latest articles that have a query's terms, without visiting all that do."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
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


def candidates(connection: Connection, wanted: Wanted, selection: Selection, most: int) -> set[int]:
    """All that match, if fewer than `most`. Else the latest, and the latest with the words as key terms."""
    labels = LabelFilter(connection, selection)
    marks = _marks(connection, selection)
    if not wanted or not all(marks):
        return set()
    if selection.topics:
        # The index knows no topics. A word that fills `most` here would have it walk most of the store.
        ids, complete = labels.sample(_TOPIC_SAMPLE, latest=True)
        found = _among(connection, wanted, ids, selection, labels, most)
        if complete or len(found) == most:
            return found
    lookup = _on_sqlite if connection.dialect.name == "sqlite" else _on_postgresql
    found = lookup(connection, wanted, marks, labels, most)
    if len(found) == most:
        keyed = {language: [*own, *map(_keyed, own)] for language, own in wanted.items()}
        found |= lookup(connection, keyed, marks, labels, most)
    return found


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


def _among(
    connection: Connection,
    wanted: Wanted,
    ids: list[int],
    selection: Selection,
    labels: LabelFilter,
    most: int,
) -> set[int]:
    """Reads the terms of those articles themselves."""
    id_ = article_terms.c.article_id
    query = select(id_).where(among(connection, id_, ids)).order_by(id_.desc()).limit(most)
    if conditions := selection.article_conditions():
        query = query.where(select(true()).where(articles.c.id == id_, *conditions).scalar_subquery())
    return set(
        connection.scalars(query.where(_spelt(connection, wanted, article_terms), *labels.conditions(id_)))
    )


def _spelt(connection: Connection, wanted: Wanted, entry: Any) -> ColumnElement[bool]:
    position = func.instr if connection.dialect.name == "sqlite" else func.strpos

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


def _on_sqlite(
    connection: Connection, wanted: Wanted, marks: list[list[str]], labels: LabelFilter, most: int
) -> set[int]:
    # Terms hold only letters, digits and underscores, so quoting them needs no escapes.
    groups = [_expression(wanted, '"{}"'.format, " AND ", " OR "), *map(" OR ".join, marks)]
    match = fts.c.article_search.match(" AND ".join(f"({group})" for group in groups))
    query = select(fts.c.rowid).where(match, *labels.conditions(fts.c.rowid))
    return set(connection.scalars(query.order_by(fts.c.rowid.desc()).limit(most)))


def _on_postgresql(
    connection: Connection, wanted: Wanted, marks: list[list[str]], labels: LabelFilter, most: int
) -> set[int]:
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
    conditions = labels.conditions(part.c.article_id)
    query = select(part.c.article_id).select_from(parts.join(part, true())).where(*conditions)
    # The index has no positions, so a phrase is checked in the terms.
    phrases = {code: [clause for clause in own if " " in clause[0]] for code, own in wanted.items()}
    if any(phrases.values()):
        query = query.where(_spelt(connection, phrases, part))
    return set(connection.scalars(query.limit(most)))
