"""Bringing users' files into the store."""

import logging
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo

from sqlalchemy import exists, select
from tqdm import tqdm

from rubrika.api.page_files import PageReaders
from rubrika.errors import RubrikaError, UsageError
from rubrika.readers import BadRow, Found, Options, Skipped, read_batches
from rubrika.readers.columns import FIELDS
from rubrika.readers.records import Item, host_name
from rubrika.storage.articles.ingest import Ingested, ingest_batches
from rubrika.storage.articles.record import USER, Article
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.topics.labels import write_correction
from rubrika.text.detection import language_code

MAX_LISTED = 1_000
_MAX_WARNINGS = 20
_log = logging.getLogger("rubrika.import")
Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass
class Imported:
    added: int = 0
    duplicates: int = 0
    """How many of those added are copies of other articles."""
    unchanged: int = 0
    """Already in the store, with the same text."""
    with_topics: int = 0
    """How many of the articles read came with topics."""
    sources: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    """`und` where the text does not tell."""
    bad: Counter[str] = field(default_factory=Counter)
    """Rows and files that were not imported, by reason."""
    problems: list[BadRow] = field(default_factory=list)
    """The first thousand of them."""
    undated: int = 0
    """Stored without their date, which is no day in the calendar."""
    skipped: Counter[str] = field(default_factory=Counter)
    """What was never meant as an article, by reason."""


def import_files(
    paths: Paths,
    *,
    source: str | None = None,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    separator: str | None = None,
    day_order: Literal["dmy", "mdy"] | None = None,
    time_zone: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    only_languages: str | Iterable[str] = (),
    only_hosts: str | Iterable[str] = (),
    rights: Literal["research", "licensed"] | None = None,
    cluster: str | None = None,
    db: Location = None,
) -> Imported:
    """Store the articles of files, folders and archives. A bad row stops nothing: the result lists it.

    `columns` names those that have no usual name: `{"text": "Obsah", "labels": "Hesla"}`. `rights` says why
    you may mine pages that reserve it, and `cluster` is a Dask scheduler for the pages of WARC files.
    """
    options = _checked(
        Options(
            source=source,
            language=language,
            columns=columns or {},
            separator=separator,
            day_order=day_order,
            time_zone=_zone(time_zone),
            encoding=encoding,
            sheet=sheet,
            only_languages=_listed(
                only_languages, language_code, "--only-lang takes a code such as cs or ar"
            ),
            only_hosts=_listed(only_hosts, host_name, "--only-host takes a name such as example.cz"),
        )
    )
    result = Imported()
    groups = _existing(paths)
    with PageReaders(rights, cluster, db) as pages:
        batches = (_sorted_out(batch, result) for batch in read_batches(groups, options, pages.readers))
        filled = filter(None, batches)
        # With nothing to write, no store is made.
        if first := next(filled, None):
            with open_store(db, create=True) as store:
                try:
                    _store(store, chain([first], filled), result)
                finally:
                    pages.record_rights(store, result.sources)
    return result


def _existing(paths: Paths) -> list[Path]:
    found = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    for path in found:
        if not path.exists():
            raise RubrikaError(f"there is no file or folder {path}")
    return found


def _listed(given: str | Iterable[str], read: Callable[[str], str | None], usage: str) -> frozenset[str]:
    """Each may itself be a list with commas."""
    values = [value for each in ([given] if isinstance(given, str) else given) for value in each.split(",")]
    if wrong := [value for value in values if not read(value)]:
        raise UsageError(f"{usage}, not {wrong[0]!r}")
    return frozenset(filter(None, map(read, values)))


def _zone(name: str | None) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        raise UsageError(f"--time-zone takes a name such as Europe/Prague, not {name!r}") from None


def _checked(options: Options) -> Options:
    if unknown := sorted(options.columns.keys() - set(FIELDS)):
        raise UsageError(f"columns can be named for {', '.join(FIELDS)}, not for {unknown[0]!r}")
    if options.source is not None and not options.source.strip():
        raise UsageError("--source needs a name")
    if options.day_order not in (None, "dmy", "mdy"):
        raise UsageError(f"--day-order is dmy or mdy, not {options.day_order!r}")
    if options.language and not language_code(options.language):
        raise UsageError(f"--lang takes a code such as cs or ar, not {options.language!r}")
    if options.encoding is not None:
        try:
            "".encode(options.encoding)
        except LookupError:
            raise UsageError(
                f"--encoding takes a name such as windows-1250, not {options.encoding!r}"
            ) from None
    return replace(options, language=language_code(options.language))


def _sorted_out(batch: list[Item], result: Imported) -> list[Found]:
    for item in batch:
        if isinstance(item, BadRow):
            _report(item, result)
        elif isinstance(item, Skipped):
            result.skipped[item.reason] += 1
    return [item for item in batch if isinstance(item, Found)]


def _report(bad: BadRow, result: Imported) -> None:
    result.bad[bad.reason] += 1
    if len(result.problems) < MAX_LISTED:
        # A file's name or a JSON escape may hold lone surrogates, which cannot be printed.
        file, detail = (text.encode(errors="backslashreplace").decode() for text in (bad.file, bad.detail))
        result.problems.append(replace(bad, file=file, detail=detail))


def _store(store: Store, batches: Iterable[list[Found]], result: Imported) -> None:
    waiting: deque[list[Found]] = deque()

    def handed_over() -> Iterator[list[Article]]:
        for batch in batches:
            waiting.append(batch)
            yield [found.article for found in batch]

    with tqdm(desc="import", unit=" articles", disable=None, leave=False) as progress:
        for ingested in ingest_batches(store, handed_over()):
            progress.update(len(waiting[0]))
            _restore_corrections(store, _count(waiting.popleft(), ingested, result))


def _count(batch: list[Found], ingested: Ingested, result: Imported) -> list[Found]:
    """Returns those that are in the store now."""
    result.added += ingested.added
    result.duplicates += ingested.duplicates
    result.unchanged += ingested.unchanged
    failures = {article: (reason, "") for article, reason in ingested.refused}
    for article in ingested.conflicts:
        advice = f"{article.external_id!r} in {article.source}; see --source and --id-column"
        failures[article] = ("id already stored with another text", advice)
    stored = []
    for found in batch:
        if failures and (failure := failures.get(found.article)):
            _report(BadRow(found.file, found.line, *failure), result)
        else:
            stored.append(found)
            result.sources[found.article.source] += 1
            result.languages[found.article.language or "und"] += 1
            result.with_topics += bool(found.article.keywords or found.article.section)
            result.undated += bool(found.lost_date)
            if found.lost_date and result.undated <= _MAX_WARNINGS:
                _log.warning(
                    "%s",
                    BadRow(
                        found.file, found.line, "stored without a date", f"{found.lost_date[:40]!r} is no day"
                    ),
                )
    return stored


def _restore_corrections(store: Store, stored: list[Found]) -> None:
    """A correction that the store already has is newer than the file's."""
    if corrected := [found for found in stored if found.corrections]:
        has_one = exists().where(
            article_topics.c.article_id == articles.c.id, article_topics.c.origin == USER
        )
        with store.write() as connection:
            for found in corrected:
                key = (
                    articles.c.source == found.article.source,
                    articles.c.external_id == found.article.external_id,
                )
                if article_id := connection.scalar(select(articles.c.id).where(*key, ~has_one)):
                    write_correction(connection, article_id, found.corrections)
