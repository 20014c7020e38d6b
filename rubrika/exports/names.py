"""Folder names that are safe and distinct on any file system, and stay the same from export to export."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from xxhash import xxh3_64_hexdigest

# Windows' devices, and what an export itself puts beside the topics' folders.
_RESERVED = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d|(train|dev|test)(-\d+)?|wordlist")
_UNSAFE = re.compile(r"[^\w-]+")
_LONGEST = 40


def folder_names(names: Iterable[str], earlier: Mapping[str, str] | None = None) -> dict[str, str]:
    """A name keeps its letters, digits and hyphens. Of names that would then clash, later ones get a hash.

    The folders in `earlier` stay with their names, even with a name that is absent this time.
    """
    # A manifest is a file that anyone may have edited, so only a name's two possible folders are believed.
    known = {name: f for name, f in (earlier or {}).items() if f == _hashed(name) or f == _plain(name)}
    taken = set(map(_on_any_disk, known.values()))
    folders = {}
    for name in names:
        plain = _plain(name)
        free = plain if plain and _on_any_disk(plain) not in taken else _hashed(name)
        folders[name] = known.setdefault(name, free)
        taken.add(_on_any_disk(folders[name]))
    return folders


def on_disk(root: Path, name: str) -> Path:
    """The path of a file that a manifest names. Its bytes are UTF-8, whatever the locale."""
    return root / os.fsdecode(name.encode())


def in_manifest(relative: Path) -> str:
    """The inverse of `on_disk`."""
    return os.fsencode(relative.as_posix()).decode(errors="surrogateescape")


def _plain(name: str) -> str | None:
    return slug if (slug := _slug(name)) and not _RESERVED.fullmatch(slug) else None


def _hashed(name: str) -> str:
    """No slug holds a plus sign, so this cannot clash with a plain name."""
    return f"{_slug(name) or 'topic'}+{xxh3_64_hexdigest(name.encode())[:10]}"


def _slug(name: str) -> str:
    return _UNSAFE.sub("_", name)[:_LONGEST].strip("_-")


def _on_any_disk(folder: str) -> str:
    """Some file systems ignore case and Unicode composition, but none ignores accents, as `fold` does."""
    return unicodedata.normalize("NFKD", folder).casefold()
