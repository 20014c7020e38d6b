"""`manifest.json`: what an export holds, and how it was made."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Literal

import msgspec

from rubrika.exports.names import on_disk

NAME = "manifest.json"
UNKNOWN_LANGUAGE = "und"


@dataclass
class Split:
    articles: int = 0
    sentences: int = 0
    words: int = 0
    files: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class Corpus:
    language: str | None
    topic: str | None
    """None for the language's general text."""
    folder: str = ""
    articles: int = 0
    words: int = 0
    origins: dict[str, int] = field(default_factory=dict)
    """Articles by where their topics came from: `user`, `editor`, `model`, or `none`."""
    splits: dict[str, Split]


@dataclass(kw_only=True)
class Source:
    name: str
    language: str | None
    model: str | None
    method: str | None
    unlabelled: int
    """Articles that the model has yet to label."""
    rights: str | None
    """The user's statement: `research` or `licensed`."""
    reservation: str | None
    """How the site reserves text and data mining."""
    articles: int = 0
    words: int = 0
    first_day: date | None = None
    last_day: date | None = None


@dataclass(kw_only=True)
class Share:
    name: str
    asked: int
    written: int
    articles: int
    filled: bool
    """Whether it is within 1 per cent of what was asked."""


@dataclass(kw_only=True)
class MixResult:
    unit: Literal["words", "tokens"]
    budget: int
    shares: list[Share]


@dataclass(kw_only=True)
class Changes:
    """The `source` and `id` of the articles of earlier exports that are no longer as they were exported."""

    edited: list[dict[str, str]]
    removed: list[dict[str, str]]


@dataclass
class File:
    bytes: int
    sha256: str


@dataclass(kw_only=True)
class Manifest:
    """The fields with defaults are those that release 0.1.0 did not write."""

    generator: Literal["rubrika"]
    fingerprint: str
    """Of the options and the state of the store."""
    options: dict[str, Any]
    sources: list[Source]
    articles: int
    words: int
    origins: dict[str, int]
    left_out: dict[str, int]
    """Articles, by reason."""
    labels_left_out: dict[str, int]
    """Labels, by the option that dropped them. Their articles stay in the general text."""
    cleaned: dict[str, int]
    """Lines and parts of lines taken out of the exported articles, by reason."""
    rare_keywords: int
    common_keywords: list[str]
    """On more than half of a source's articles. Like the rare ones, they are no topics."""
    topic_settings: str | None = None
    """A hash of the user's topic maps and choices of labels."""
    mix: MixResult | None = None
    changes: Changes | None = None
    corpora: list[Corpus]
    files: dict[str, File]


def describe_files(root: Path, names: list[str]) -> dict[str, File]:
    def describe(name: str) -> File:
        with on_disk(root, name).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            return File(file.tell(), digest)

    # Hashing releases the GIL.
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(names, pool.map(describe, names), strict=True))


def is_whole(root: Path, manifest: Manifest) -> bool:
    """Whether every file is there, at its size."""
    sizes = ((on_disk(root, name), file.bytes) for name, file in manifest.files.items())
    return all(path.is_file() and path.stat().st_size == size for path, size in sizes)


def write_manifest(root: Path, manifest: Manifest) -> None:
    (root / NAME).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def read_manifest(root: Path) -> Manifest | None:
    """None where the folder is no export."""
    try:
        return msgspec.json.decode((root / NAME).read_bytes(), type=Manifest)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, msgspec.DecodeError, UnicodeError):
        return None
