"""`manifest.json`: what an export holds, and how it was made."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec

NAME = "manifest.json"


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


@dataclass
class File:
    bytes: int
    sha256: str


@dataclass(kw_only=True)
class Manifest:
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
    corpora: list[Corpus]
    files: dict[str, File]


def write_manifest(root: Path, manifest: Manifest) -> None:
    (root / NAME).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def read_manifest(root: Path) -> Manifest | None:
    """None where the folder is no export."""
    try:
        return msgspec.json.decode((root / NAME).read_bytes(), type=Manifest)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, msgspec.DecodeError, UnicodeError):
        return None
