"""Exporting corpora."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from rubrika.errors import RubrikaError, UsageError
from rubrika.exports.formats import FORMATS
from rubrika.exports.increments import Predecessor
from rubrika.exports.manifest import Manifest, is_whole
from rubrika.exports.options import ExportOptions, check_choice
from rubrika.exports.provenance import fingerprint
from rubrika.exports.replacement import claim
from rubrika.exports.shrinkage import refuse_shrinkage
from rubrika.exports.writing import Writer
from rubrika.storage.articles.selection import Selection
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.exports import record_export
from rubrika.workers import CORES, mapper

if TYPE_CHECKING:
    from rubrika.api.likeness import Sample
    from rubrika.exports.exclusion import TestSets
    from rubrika.exports.mix import Mix

_log = logging.getLogger(__name__)
_MIX_SHARD_MB = 256
_Path = str | os.PathLike[str]


@dataclass(kw_only=True)
class Exported(Manifest):
    directory: Path
    skipped: bool
    """Nothing had changed, and the rest describes the export that was there."""


def export(
    directory: _Path,
    *,
    format: str | None = None,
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
    scheme: _Path | None = None,
    model: str | None = None,
    min_articles: int | None = None,
    max_words: int | None = None,
    like: _Path | None = None,
    original: bool = False,
    exclude: _Path | Sequence[_Path] = (),
    after: _Path | None = None,
    mix: _Path | None = None,
    keep_low_quality: bool = False,
    write_dropped: bool = False,
    skip_unchanged: bool = False,
    unattended: bool = False,
    cluster: str | None = None,
    db: Location = None,
) -> Exported:
    """Write a corpus for each topic and the general text, in place of any earlier export in `directory`.

    The default format is `text`, or `jsonl` for `original` and `mix`. With `unattended`, an export that has
    lost most of the earlier one's words or topics is refused.
    """
    format = format or ("jsonl" if original or mix else "text")
    check_choice("format", format, FORMATS)
    sample, test_sets, mixer = _sample(like), read_test_sets(exclude), _mix(mix)
    predecessor = Predecessor(Path(after)) if after else None
    if predecessor and predecessor.folder.resolve() == Path(directory).expanduser().resolve():
        raise UsageError("an increment would replace the export that it comes after; name a new folder")
    options = ExportOptions(
        format=format,
        preset=preset or FORMATS[format].preset,
        merge_letters=merge_letters,
        compress=compress,
        shard_mb=_MIX_SHARD_MB if mix and shard_mb is None else shard_mb,
        filters=Selection(
            topics=topics,
            sources=sources,
            languages=languages,
            since=since,
            until=until,
            origins=origins,
            min_score=min_score,
            scheme=os.fspath(scheme) if scheme else None,
        ),
        model=model,
        min_articles=min_articles,
        max_words=max_words,
        original=original,
        keep_low_quality=keep_low_quality,
        write_dropped=write_dropped,
        like=sample.identity if sample else None,
        exclude=test_sets.identities() if test_sets else (),
        after=predecessor.identity if predecessor else None,
        mix=mixer.identity if mixer else None,
    )
    # The store is read after the wait for the folder, so of two exports the later holds the later articles.
    with open_store(db) as store, claim(Path(directory)) as destination:
        with store.read() as connection:
            earlier = destination.earlier()
            if (
                skip_unchanged
                and earlier
                and earlier.fingerprint == fingerprint(connection, options)
                and is_whole(destination.folder, earlier)
            ):
                return Exported(**vars(earlier), directory=Path(directory), skipped=True)
            named = [c for m in (earlier, predecessor and predecessor.manifest) if m for c in m.corpora]
            try:
                # A spare worker keeps the cores busy while another waits to hand over its text.
                with mapper(cluster, "processes", CORES + 1) as map_batches:
                    writer = Writer(
                        destination.draft, connection, options, map_batches, test_sets, predecessor
                    )
                    liked = sample.pick(connection, writer.choice, options) if sample else None
                    manifest = writer.write(liked, mixer, named)
                if unattended and earlier:
                    refuse_shrinkage(connection, destination.folder, earlier, manifest)
                destination.publish()
            except OSError as error:
                raise RubrikaError(
                    f"cannot write {directory}, which is left as it was: {error.strerror or error}"
                ) from error
        note_export(store, destination.folder, writer.held_ids())
    return Exported(**vars(manifest), directory=Path(directory), skipped=False)


def note_export(store: Store, folder: Path, article_ids: Iterable[int]) -> None:
    """So that `remove` can name the export. A store that may only be read can still be exported."""
    try:
        with open_store(store), store.write() as connection:
            record_export(connection, folder, article_ids)
    except RubrikaError as error:
        _log.warning("the store could not note this export, so `remove` will not name it: %s", error)


# These three load Numba or the readers, which a plain export does without.
def _sample(path: _Path | None) -> "Sample | None":
    if path is None:
        return None
    from rubrika.api.likeness import Sample

    return Sample(Path(path))


def _mix(path: _Path | None) -> "Mix | None":
    if path is None:
        return None
    from rubrika.exports.mix import Mix

    return Mix(Path(path))


def read_test_sets(paths: _Path | Sequence[_Path]) -> "TestSets | None":
    if not paths:
        return None
    from rubrika.exports.exclusion import TestSets

    files = list(dict.fromkeys(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths)))
    names = Counter(path.name for path in files)
    return TestSets({p.name if p.name and names[p.name] == 1 else str(p): _test_texts(p) for p in files})


def _test_texts(path: Path) -> Iterator[str]:
    """A row that cannot be read would let its text through, so it stops the export."""
    from rubrika import readers

    if not (file := path.expanduser()).exists():
        raise RubrikaError(f"there is no file {path}; --exclude takes any file that `import` reads")
    for item in readers.read(file, readers.Options(language="und", day_order="dmy")):
        if isinstance(item, readers.Found):
            yield f"{item.article.title or ''}\n{item.article.text}"
        elif isinstance(item, readers.BadRow) and not (item.line and item.reason == "no text"):
            raise RubrikaError(f"--exclude cannot read {item}")
