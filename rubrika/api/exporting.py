"""Exporting corpora."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from rubrika.errors import RubrikaError
from rubrika.exports.formats import FORMATS
from rubrika.exports.manifest import Manifest
from rubrika.exports.options import Options, check_choice
from rubrika.exports.provenance import fingerprint
from rubrika.exports.replacement import claim
from rubrika.exports.writing import Writer
from rubrika.storage.articles.selection import Selection
from rubrika.storage.database import Location, open_store
from rubrika.workers import mapper


@dataclass(kw_only=True)
class Exported(Manifest):
    directory: Path
    skipped: bool
    """Nothing had changed, and the rest describes the export that was there."""


def export(
    directory: str | os.PathLike[str],
    *,
    format: str = "text",
    preset: str | None = None,
    merge_letters: bool = False,
    compress: str | None = None,
    shard_mb: float | None = None,
    topics: Sequence[str] = (),
    sources: Sequence[str] = (),
    languages: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
    origins: Sequence[str] = (),
    min_score: float | None = None,
    model: str | None = None,
    min_articles: int | None = None,
    max_words: int | None = None,
    like: str | os.PathLike[str] | None = None,
    skip_unchanged: bool = False,
    cluster: str | None = None,
    db: Location = None,
) -> Exported:
    """Write a corpus for each topic and the general text, in place of any earlier export in `directory`."""
    check_choice("format", format, FORMATS)
    sample = None
    if like is not None:
        from rubrika.api.likeness import Sample

        sample = Sample(Path(like))
    options = Options(
        format=format,
        preset=preset or FORMATS[format].preset,
        merge_letters=merge_letters,
        compress=compress,
        shard_mb=shard_mb,
        filters=Selection(
            topics=topics,
            sources=sources,
            languages=languages,
            since=since,
            until=until,
            origins=origins,
            min_score=min_score,
        ),
        model=model,
        min_articles=min_articles,
        max_words=max_words,
        like=sample.identity if sample else None,
    )
    # The store is read after the wait for the folder, so of two exports the later holds the later articles.
    with open_store(db) as store, claim(Path(directory)) as destination, store.read() as connection:
        earlier = destination.earlier()
        if (
            skip_unchanged
            and earlier
            and earlier.fingerprint == fingerprint(connection, options)
            and _is_whole(destination.folder, earlier)
        ):
            return Exported(**vars(earlier), directory=Path(directory), skipped=True)
        try:
            with mapper(cluster, "processes") as map_batches:
                writer = Writer(connection, options, map_batches)
                liked = sample.pick(connection, writer.choice, options) if sample else None
                manifest = writer.write(destination.draft, liked)
            destination.publish()
        except OSError as error:
            raise RubrikaError(
                f"cannot write {directory}, which is left as it was: {error.strerror or error}"
            ) from error
    return Exported(**vars(manifest), directory=Path(directory), skipped=False)


def _is_whole(folder: Path, manifest: Manifest) -> bool:
    sizes = ((folder / name, file.bytes) for name, file in manifest.files.items())
    return all(path.is_file() and path.stat().st_size == size for path, size in sizes)
