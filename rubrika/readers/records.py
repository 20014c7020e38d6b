"""What every reader takes and yields."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import PurePosixPath
from typing import IO, Any, Literal, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from rubrika.storage.articles.record import Article

OTHER_HOST = "on another host"
OTHER_LANGUAGE = "in another language"


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the user says about the files. Whatever is None is found from them."""

    source: str | None = None
    language: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """From a field, one of `columns.FIELDS`, to its column's name or number."""
    separator: str | None = None
    """Between the labels in one cell."""
    day_order: Literal["dmy", "mdy"] | None = None
    time_zone: tzinfo | None = None
    """Of times that name none. Without it they give only the day."""
    encoding: str | None = None
    sheet: str | None = None
    only_languages: frozenset[str] = frozenset()
    only_hosts: frozenset[str] = frozenset()
    """As `host_name` gives them. Each stands for its subdomains too."""

    def keeps_language(self, language: str | None) -> bool:
        return not self.only_languages or language in self.only_languages

    def keeps_host(self, url: str | None) -> bool:
        if not self.only_hosts:
            return True
        labels = host_name(url or "").split(".")
        return any(".".join(labels[n:]) in self.only_hosts for n in range(len(labels)))


def host_name(address: str) -> str:
    """`example.cz` for `https://WWW.Example.cz:8080/a` or `*.example.cz`; empty for what names no host."""
    try:
        name = urlsplit(address if "//" in address else f"//{address.strip()}").hostname or ""
        return name.strip("*.").removeprefix("www.").encode("idna").decode()
    except ValueError:
        return ""


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive."""

    name: str
    """For messages: `news.zip/2021/march.csv.gz`."""
    path: PurePosixPath
    """Below the folder or archive that the user named, without the compression's suffix."""
    open: Callable[[], IO[bytes]]
    """A new stream of its uncompressed bytes at each call."""
    source: str
    named: bool = False
    """The user named this very file, so it may not be passed over."""
    topic: str | None = None
    """What the folder that holds it stands for."""
    topics_in_name: bool = False
    """The files beside it are named like `00001_zak_pol.txt`, by an id and topics."""

    open_gzipped: Callable[[], IO[bytes]] | None = None
    """For a reader that can find its way past a damaged gzip member."""

    @property
    def id(self) -> str:
        """Of the article that is this file. Names that are not UTF-8 stay distinct."""
        return str(self.path).encode(errors="backslashreplace").decode()

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


class Row(NamedTuple):
    line: int
    values: dict[str, Any]


class Found(NamedTuple):
    article: Article
    file: str
    line: int | None = None
    corrections: tuple[str, ...] = ()
    """A user's own topics, which an export carries."""
    lost_date: str | None = None
    """What stood for its date, if that is no day in the calendar."""
    settled: bool = False
    """Its language is as it should be, even if that is None."""
    cleaned: bool = False
    """It comes from an export made without `--original`, so its text is not the publisher's whole text."""
    from_page: bool = False
    """A web page gave it, so it may be a notice in place of the article."""


@dataclass(frozen=True)
class BadRow:
    """A row that gave no article or, without a line, a whole file."""

    file: str
    line: int | None
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.line else self.file
        return f"{place}: {self.reason}{self.detail and ': '}{self.detail}"


@dataclass(frozen=True)
class Skipped:
    """Something that was never meant as an article, such as a picture in a folder."""

    file: str
    reason: str


class Unreadable(Exception):
    """Ends a row or a file, whichever is being read. The arguments are a `BadRow`'s reason and detail."""


Item: TypeAlias = Found | BadRow | Skipped
Reader: TypeAlias = Callable[[File, Options], Iterator[Item]]
