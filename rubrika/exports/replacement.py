"""Puts a new export in place of an earlier one in a single step, and keeps the user's own files."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from rubrika.errors import RubrikaError
from rubrika.exports import manifest
from rubrika.exports.names import in_manifest

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


class Destination:
    """An export's folder, while this process alone may replace it. Get one from `claim`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.draft, self._old = folder, _beside(folder, "new"), _beside(folder, "old")

    def earlier(self) -> manifest.Manifest | None:
        found = manifest.read_manifest(self.folder)
        if not found and self.folder.exists() and (not self.folder.is_dir() or any(self.folder.iterdir())):
            raise RubrikaError(
                f"{self.folder} is neither an empty folder nor an earlier export; name a new folder"
            )
        return found

    def publish(self) -> None:
        earlier = self.earlier()
        if self.folder.exists():
            shutil.copymode(self.folder, self.draft)
        if not earlier:
            self.draft.replace(self.folder)
            return
        self._carry_over({manifest.NAME, *earlier.files})
        if not _exchange(self.draft, self.folder):
            self.folder.rename(self._old)
            self.draft.rename(self.folder)

    def tidy(self) -> None:
        """Also after a killed export, which may have stopped between the two renames."""
        if self._old.exists() and not self.folder.exists():
            self._old.rename(self.folder)
        for leftover in (self._old, self.draft):
            if leftover.exists():
                shutil.rmtree(leftover)

    def _carry_over(self, exported: set[str]) -> None:
        """Link into the draft what the earlier export did not write, so that it is in both at the swap."""
        folders = {parent.as_posix() for name in exported for parent in Path(name).parents}

        def carry(relative: Path) -> None:
            for old in (self.folder / relative).iterdir():
                name = relative / old.name
                new, is_folder = self.draft / name, old.is_dir() and not old.is_symlink()
                if in_manifest(name) in exported and not is_folder:
                    continue
                if new.exists() and not (is_folder and new.is_dir()):
                    raise RubrikaError(
                        f"the export would overwrite {old}, which it did not write; move that away"
                    )
                if is_folder:
                    if in_manifest(name) not in folders:
                        new.mkdir(parents=True, exist_ok=True)
                        shutil.copymode(old, new)
                    carry(name)
                    continue
                new.parent.mkdir(parents=True, exist_ok=True)
                link_or_copy(old, new)

        carry(Path())


@contextmanager
def claim(directory: Path) -> Iterator[Destination]:
    """Waits for any other export to the same folder. The draft is a hidden neighbour, on the same disk."""
    folder = directory.expanduser().resolve()
    if os.path.ismount(folder) or Path.cwd().is_relative_to(folder):
        raise RubrikaError(
            f"an export replaces its whole folder, and {folder} is a mount point or in use as the "
            f"working folder; name one inside it, such as {folder / 'corpus'}"
        )
    destination = Destination(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = _beside(folder, "lock")
    with FileLock(lock):
        try:
            destination.tidy()
            yield destination
        finally:
            destination.tidy()
            # A waiter that gets the lock on a deleted file notices, and locks a new one.
            lock.unlink(missing_ok=True)


def link_or_copy(old: Path, new: Path) -> None:
    try:
        os.link(old, new, follow_symlinks=False)
    except OSError:
        shutil.copy2(old, new, follow_symlinks=False)


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.rubrika-{role}")


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders at once, where the system and the file system can. Python has no call for it."""
    if sys.platform == "win32":
        return False
    system, paths = ctypes.CDLL(None), (os.fsencode(one), os.fsencode(other))
    if hasattr(system, "renameat2"):
        return system.renameat2(_AT_FDCWD, paths[0], _AT_FDCWD, paths[1], _RENAME_EXCHANGE) == 0
    return hasattr(system, "renamex_np") and system.renamex_np(*paths, _RENAME_EXCHANGE) == 0
