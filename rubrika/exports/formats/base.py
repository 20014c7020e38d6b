"""What a format is given, and what it must provide."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import Struct

from rubrika.exports.compression import CODECS, open_file
from rubrika.exports.manifest import Corpus
from rubrika.storage.articles.labelled import Labelled


# A Struct pickles several times faster than a dataclass.
class Document(Struct):
    article: Labelled
    topics: list[str]
    origin: str | None
    """Of its topics."""
    model: str | None
    stored: bytes = b""
    """The article's text in UTF-8, which only a worker decodes."""
    likeness: float | None = None
    paragraphs: tuple[str, ...] = ()
    """Cleaned and in the preset's form, the headline first; each holds a sentence a line."""
    original: bool = False
    """Whether `paragraphs` is the stored text instead."""
    share: str | None = None
    """The share of a mix that it fills."""

    @property
    def spaced_text(self) -> str:
        """A sentence a line, with an empty line between paragraphs."""
        return "\n\n".join(self.paragraphs)

    @property
    def text(self) -> str:
        """A sentence a line."""
        return "\n".join(self.paragraphs)


def pack_lines(chunks: Iterator[bytes], path: Path, codec: str | None) -> Path:
    path = path.with_name(path.name + CODECS.get(codec or "", ""))
    with open_file(path, "wb") as file:
        # Never written to, a zstd file would hold no frame, which readers take for a cut-off file.
        file.write(b"")
        file.writelines(chunks)
    return path


@dataclass(frozen=True, kw_only=True)
class Format:
    name: str
    """Of a file in a corpus's folder; `{}` is the split, with the shard's number if any."""
    preset: str
    """The default."""
    encode: Callable[[Document], bytes]
    """Whole lines, or nothing to leave the article out."""
    sentences: Callable[[Path], Iterator[str]] | None
    """Reads a file's clean text back, in runs of whole lines; None where sentences are not kept apart."""
    records: Callable[[Path], Iterator[dict[str, Any]]] | None = None
    """Reads a file's articles back, in the formats that have a record for each. Those get a dataset card."""
    by_topic: bool = True
    """Whether each topic gets a folder."""
    pack: Callable[[Iterator[bytes], Path, str | None], Path] = pack_lines
    """Writes encoded lines as one file, and returns its path."""
    companions: Callable[[Path, list[Corpus]], list[str]] = lambda root, corpora: []
    """Writes what else the consumer needs, and returns those files' paths within the export."""
