"""Bringing users' files into the store."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal, TypeAlias
from zoneinfo import ZoneInfo

from tqdm import tqdm

from rubrika.api.intake import Imported, Intake
from rubrika.api.page_files import PageReaders
from rubrika.errors import RubrikaError, UsageError
from rubrika.readers import Options, read_batches
from rubrika.readers.columns import FIELDS
from rubrika.readers.records import host_name
from rubrika.storage.database import Location, open_store
from rubrika.text.detection import language_code

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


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
    update_text: bool = False,
    only_languages: str | Iterable[str] = (),
    only_hosts: str | Iterable[str] = (),
    rights: Literal["research", "licensed"] | None = None,
    cluster: str | None = None,
    db: Location = None,
) -> Imported:
    """Store the articles of files, folders and archives. A bad row stops nothing: the result lists it.

    `columns` names those that have no usual name: `{"text": "Obsah", "labels": "Hesla"}`. `rights` says why
    you may mine pages that reserve it, and `cluster` is a Dask scheduler for the pages of WARC files.
    With `update_text`, another text under a stored id is taken as an edit, and the old version is kept.
    """
    options = reading_options(
        time_zone,
        source=source,
        language=language,
        columns=columns or {},
        separator=separator,
        day_order=day_order,
        encoding=encoding,
        sheet=sheet,
        only_languages=_listed(only_languages, language_code, "--only-lang takes a code such as cs or ar"),
        only_hosts=_listed(only_hosts, host_name, "--only-host takes a name such as example.cz"),
    )
    intake = Intake(update_text)
    groups = _existing(paths)
    with PageReaders(rights, cluster, db) as pages:
        filled = filter(None, map(intake.sort_out, read_batches(groups, options, pages.readers)))
        # With nothing to write, no store is made.
        if first := next(filled, None):
            with (
                open_store(db, create=True) as store,
                tqdm(desc="import", unit=" articles", disable=None, leave=False) as progress,
            ):
                try:
                    for count in intake.store(store, chain([first], filled)):
                        progress.update(count)
                finally:
                    pages.record_rights(store, intake.result.sources)
    return intake.result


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


def reading_options(time_zone: str | None = None, **given: Any) -> Options:
    """Check what the user says about the files."""
    options = Options(time_zone=_zone(time_zone), **given)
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
