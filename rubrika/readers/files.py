"""The files in a folder or archive."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from rubrika.readers.archives import ARCHIVES
from rubrika.readers.damage import guarded
from rubrika.readers.expansion import DECOMPRESSORS, Allowance, Decompressed, TooExpanded
from rubrika.readers.layout import NAMES_SAMPLED, Layout, is_litter, is_note, names_hold_topics, split_name
from rubrika.readers.records import BadRow, File, Item, Skipped, Unreadable

MAX_ARCHIVE_DEPTH = 4
MAX_FOLDER_DEPTH = 50
_SHORT_FOR = {".tgz": ".tar.gz", ".tbz2": ".tar.bz2", ".txz": ".tar.xz"}

Visit = Callable[[File], Iterator[Item]]


def visit_files(path: Path, source: str, visit: Visit) -> Iterator[Item]:
    """Call `visit` on `path` or each file in it. A file that fails leaves the others unharmed."""
    if not path.is_dir():
        name = PurePosixPath(path.name)
        topics_in_name = bool(split_name(name)) and names_hold_topics([name, *_siblings(path)])
        yield from _on_disk(path, name, source, visit, named=True, topics_in_name=topics_in_name)
        return
    layout = Layout(relative for relative in _walk(path) if not isinstance(relative, BadRow))
    for relative in _walk(path):
        if isinstance(relative, BadRow):
            yield relative
        else:
            topic = layout.topic(relative)
            yield from _on_disk(path / relative, relative, source, visit, topic, layout.topics_in_names)


def _siblings(path: Path) -> list[PurePosixPath]:
    with suppress(OSError), os.scandir(path.parent) as entries:
        names = (PurePosixPath(entry.name) for entry in entries if entry.name != path.name)
        return list(islice((name for name in names if name.suffix == path.suffix), NAMES_SAMPLED))
    return []


def bare_name(name: str) -> str:
    """`news.2021` for `news.2021.csv.gz`."""
    path = PurePosixPath(name)
    return (path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path).stem


def _walk(
    root: Path, below: PurePosixPath | None = None, above: tuple[Path, ...] = ()
) -> Iterator[PurePosixPath | BadRow]:
    below = below or PurePosixPath()
    folder = root / below
    if (real := folder.resolve()) in above:
        return  # a link back up
    if len(above) > MAX_FOLDER_DEPTH:
        yield BadRow(str(folder), None, f"folders nested more than {MAX_FOLDER_DEPTH} deep")
        return
    try:
        with os.scandir(folder) as entries:
            names = sorted((entry.name, entry.is_dir()) for entry in entries if not is_litter(entry.name))
    except OSError as error:
        yield BadRow(str(folder), None, "cannot be read", error.strerror or "")
        return
    for name, is_folder in names:
        yield from _walk(root, below / name, (*above, real)) if is_folder else [below / name]


def _on_disk(
    path: Path,
    relative: PurePosixPath,
    source: str,
    visit: Visit,
    topic: str | None = None,
    topics_in_name: bool = False,
    named: bool = False,
) -> Iterator[Item]:
    def items() -> Iterator[Item]:
        allowance = Allowance(path.stat().st_size)
        if path.is_file():
            if not allowance.size and path.suffix.lower() in DECOMPRESSORS:
                return  # compressing nothing may give nothing
            file = File(str(path), relative, lambda: path.open("rb"), source, named, topic, topics_in_name)
            yield from _unpack(file, visit, allowance, 0)
        elif named:
            raise Unreadable("not a regular file", "save what the pipe gives to a file first")
        else:
            yield Skipped(str(path), "not a regular file")

    return guarded(str(path), items())


def _unpack(file: File, visit: Visit, allowance: Allowance, depth: int) -> Iterator[Item]:
    if file.suffix in _SHORT_FOR:
        file = replace(file, path=file.path.with_suffix(_SHORT_FOR[file.suffix]))
    if file.suffix in DECOMPRESSORS:
        plain = Decompressed(file.open, file.suffix, allowance)
        gzipped = file.open if file.suffix == ".gz" else None
        file = replace(file, path=file.path.with_suffix(""), open=plain, open_gzipped=gzipped)
    if file.suffix in ARCHIVES:
        yield from _in_archive(file, visit, allowance, depth + 1)
    elif is_note(file.path) and not file.named:
        yield Skipped(file.name, "notes about the files")
    else:
        yield from visit(file)


def _in_archive(archive: File, visit: Visit, allowance: Allowance, depth: int) -> Iterator[Item]:
    if depth > MAX_ARCHIVE_DEPTH:
        raise Unreadable(f"archives nested more than {MAX_ARCHIVE_DEPTH} deep", "unpack the outer ones first")
    members = ARCHIVES[archive.suffix]
    layout = Layout((member.path for member in members(archive) if member.open), archive=True)
    home = PurePosixPath() if archive.named else archive.path.with_suffix("")
    for member in members(archive):
        path, name = member.path, f"{archive.name}/{member.name}"
        allowance.spend(member.size)
        if any(map(is_litter, path.parts)):
            continue
        if member.open and path.parts:
            topic = layout.topic(path) or archive.topic
            inner = home / layout.unwrapped(path)
            file = File(
                name, inner, member.open, archive.source, topic=topic, topics_in_name=layout.topics_in_names
            )
            yield from guarded(name, _unpack(file, visit, allowance, depth), passing=TooExpanded)
        else:
            yield Skipped(name, "not a regular file")
