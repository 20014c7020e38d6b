"""The full-text index. Stemming is done here, not by the database, so that both find the same articles.

An article is indexed as `_ title terms _ text terms _ marks `. A word never holds an underscore, and a mark
always does. Marks name the article's key terms, its source, its language and its day, so that the index
itself narrows a search for a word that nearly every article has.

Terms are stored, so a change to folding or stemming needs a migration that indexes the articles again.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date, timedelta
from functools import cache, lru_cache

from sqlalchemy import Connection, column, delete, insert, literal, select, table
from xxhash import xxh3_64_hexdigest

from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.tables.index import SEARCH_INDEX, article_terms, indexed_languages

fts = table(SEARCH_INDEX, column(SEARCH_INDEX), column("rowid"), column("terms"))


@lru_cache(1 << 14)
def closing_marks(source: str, language: str | None, day: date | None) -> bytes:
    """The end of an article's entry."""
    marks = [name_mark("source", source), name_mark("language", language or "")]
    if day:
        marks += [
            _day_mark(day.year),
            _day_mark(day.year, day.month),
            _day_mark(day.year, day.month, day.day),
        ]
    return " ".join([*marks, ""]).encode()


def parts(terms: str) -> tuple[str, str]:
    """An entry's title and text, with a space on both sides of every term."""
    _, head, body, _ = terms.split("_", 3)
    return head, body


def key_mark(term: str) -> str:
    """A key term is in the title, or more than twice in the article."""
    return f"_{term}"


@cache
def name_mark(kind: str, name: str) -> str:
    return f"{kind}_{xxh3_64_hexdigest(name.encode(errors='replace'))[:8]}"


def day_marks(first: date, last: date) -> Iterator[str]:
    """The fewest years, months and days that cover a range."""
    day = first
    while day <= last:
        year_end = day.replace(month=12, day=31)
        month_end = year_end if day.month == 12 else day.replace(month=day.month + 1, day=1) - timedelta(1)
        if (day.month, day.day) == (1, 1) and year_end <= last:
            mark, day = _day_mark(day.year), year_end
        elif day.day == 1 and month_end <= last:
            mark, day = _day_mark(day.year, day.month), month_end
        else:
            mark = _day_mark(day.year, day.month, day.day)
        yield mark
        if day == last:
            return
        day += timedelta(1)


def add(connection: Connection, made: Mapping[int, bytes], languages: Iterable[str | None]) -> None:
    new = {code or "" for code in languages} - set(connection.scalars(select(indexed_languages)))
    insert_rows(connection, indexed_languages, ["code"], zip(new))
    insert_rows(connection, article_terms, ["article_id", "terms"], made.items(), utf8="terms")
    if connection.dialect.name == "sqlite":
        added = select(article_terms).where(among(connection, article_terms.c.article_id, made))
        connection.execute(insert(fts).from_select(["rowid", "terms"], added))
    else:
        # GIN gathers new entries in a list, which every search would have to read through.
        connection.exec_driver_sql(
            "SELECT gin_clean_pending_list(oid) FROM pg_class"
            f" WHERE oid = '{SEARCH_INDEX}'::regclass AND pg_has_role(relowner, 'USAGE')"
        )


def remove(connection: Connection, ids: Collection[int]) -> None:
    theirs = among(connection, article_terms.c.article_id, ids)
    if connection.dialect.name == "sqlite":
        old = select(literal("delete"), article_terms).where(theirs)
        connection.execute(insert(fts).from_select(list(fts.c), old))
    connection.execute(delete(article_terms).where(theirs))


def _day_mark(*parts: int) -> str:
    return "_".join(["on", *map(str, parts)])
