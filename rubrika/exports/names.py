"""Folder names that are safe and distinct on any file system."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from xxhash import xxh3_64_hexdigest

# Windows' devices, and what an export itself puts beside the topics' folders.
_RESERVED = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d|(train|dev|test)(-\d+)?|wordlist")
_UNSAFE = re.compile(r"[^\w-]+")
_LONGEST = 40


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """A name keeps its letters, digits and hyphens. Names that would then clash get a hash added."""
    alike = defaultdict(list)
    for name in sorted(set(names)):
        alike[unicodedata.normalize("NFKD", _slug(name)).casefold()].append(name)
    folders = {}
    for group in alike.values():
        # Of `Sport` and `sport` the latter stays as it is; so does `a_b` beside `a/b`.
        keeper = max(group, key=lambda name: (_slug(name) == name, name))
        for name in group:
            slug = _slug(name)
            plain = name == keeper and slug and not _RESERVED.fullmatch(slug)
            # No slug holds a plus sign, so these cannot clash with a plain one.
            folders[name] = slug if plain else f"{slug or 'topic'}+{xxh3_64_hexdigest(name.encode())[:10]}"
    return folders


def _slug(name: str) -> str:
    return _UNSAFE.sub("_", name)[:_LONGEST].strip("_-")
