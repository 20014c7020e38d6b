"""The members of zip and tar archives. They are read where they are: nothing is unpacked to disk."""

import io
import re
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from rubrika.readers.expansion import check_expansion
from rubrika.readers.records import File, Unreadable
from rubrika.text.decoding import decode

_HELD_BYTES = 16 << 20
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# macOS writes names in UTF-8 without saying so, and Windows in the DOS code page of its language.
_NAME_ENCODINGS = ("utf-8", "cp437", "cp720", "cp852", "cp866")


class Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]] | None
    """None for a link or a device."""

    @property
    def path(self) -> PurePosixPath:
        """It only ever becomes an id and a topic, which `..` and the like are not."""
        return PurePosixPath(*(part for part in re.split(r"[/\\]", self.name) if part.strip(".")))


def check_zip(archive: zipfile.ZipFile) -> None:
    """zipfile gives no more of a member than its stated size."""
    members = archive.infolist()
    check_expansion(sum(m.file_size for m in members), sum(m.compress_size for m in members))


def _zip_members(file: File) -> Iterator[Member]:
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        check_zip(archive)
        members = sorted((m for m in archive.infolist() if not m.is_dir()), key=lambda m: m.filename)
        unmarked = [m.filename for m in members if not m.flag_bits & _UTF8_NAME and not m.filename.isascii()]
        decoded = decode("\n".join(unmarked).encode("cp437"), among=_NAME_ENCODINGS).split("\n")
        names = dict(zip(unmarked, decoded, strict=True)) if len(unmarked) == len(decoded) else {}
        for member in members:
            is_link = stat.S_ISLNK(member.external_attr >> 16)
            opener = None if is_link else partial(_open_zipped, archive, member)
            yield Member(names.get(member.filename, member.filename), member.file_size, opener)


def _open_zipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise Unreadable("needs a password", "unpack it first")
    return archive.open(member)


def _tar_members(file: File) -> Iterator[Member]:
    with file.open() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # it would remember every header
            if not member.isdir():
                yield Member(
                    member.name, member.size, _TarMember(archive, member) if member.isfile() else None
                )


class _TarMember:
    """Going back in a compressed tar means starting over, so a small member is held for the next reading."""

    def __init__(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        self.archive, self.member = archive, member
        self.held: bytes | None = None

    def __call__(self) -> IO[bytes]:
        if self.held is None:
            stream = tarfile.ExFileObject(self.archive, self.member)
            if self.member.size > _HELD_BYTES:
                return stream
            self.held = stream.read()
        return io.BytesIO(self.held)


ARCHIVES: dict[str, Callable[[File], Iterator[Member]]] = {".zip": _zip_members, ".tar": _tar_members}
