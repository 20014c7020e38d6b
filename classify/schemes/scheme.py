"""A scheme's file: its topics, each with a description, seed words and example articles."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

import msgspec

from rubrika.errors import RubrikaError
from rubrika.text.decoding import decode
from rubrika.text.toml_files import read_toml

BUILT_IN = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
MAX_TOPICS = 1000
MAX_EXAMPLE_BYTES = 20 << 20
ANY_LANGUAGE = ""

_LONGEST_NAME = 60
_SEPARATORS = re.compile(r"[,;،؛、，\n]")
# A star may open or close a word that has at least three letters of its own.
_SEED = re.compile(r"(?:(?:\*(?=[^\s*]{3}))?[^\s*]+(?:(?<=[^\s*]{3})\*)?(?: |$))+")

ByLanguage = dict[str, list[str]]


@dataclass(frozen=True)
class Topic:
    description: str = ""
    words: ByLanguage = field(default_factory=dict)
    examples: ByLanguage = field(default_factory=dict)
    """The texts of example articles."""


@dataclass(frozen=True)
class Scheme:
    name: str
    topics: dict[str, Topic]

    def seed_words(self, language: str | None) -> list[list[str]]:
        """For each topic. One with neither words nor examples has the words of its name and description."""
        return [
            _in_language(topic.words, language)
            if topic.words or topic.examples
            else re.findall(r"[^\s*,;.:()/_-]+", f"{name} {topic.description}")
            for name, topic in self.topics.items()
        ]

    def examples(self, language: str | None) -> list[list[str]]:
        """For each topic."""
        return [_in_language(topic.examples, language) for topic in self.topics.values()]

    def covers(self, language: str | None) -> bool:
        """Whether two topics or more have seed words or examples for the language."""
        return sum(map(any, zip(self.seed_words(language), self.examples(language), strict=True))) >= 2

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["name"], {name: Topic(**topic) for name, topic in stored["topics"].items()})


_Entry = str | list[str] | dict[str, str | list[str]]


class _TopicTable(msgspec.Struct, forbid_unknown_fields=True):
    description: str = ""
    words: _Entry = []
    examples: _Entry = []
    example_files: _Entry = []


class _SchemeFile(msgspec.Struct, forbid_unknown_fields=True):
    topics: dict[str, str | list[str] | _TopicTable]
    name: str | None = None
    extends: str | None = None


def load_scheme(name_or_path: str | PathLike[str]) -> Scheme:
    """A built-in scheme by its name, or a user's by its file."""
    path = BUILT_IN.get(str(name_or_path)) or Path(name_or_path).expanduser()
    if not path.is_file():
        raise RubrikaError(
            f"There is no scheme {str(name_or_path)!r}. Give a TOML file, or one of: {', '.join(BUILT_IN)}."
        )
    written = read_toml(path, _SchemeFile)
    try:
        return _checked(written, path)
    except ValueError as error:
        raise RubrikaError(f"{path}: {error}") from None


def _checked(written: _SchemeFile, path: Path) -> Scheme:
    name = _name(path.stem if written.name is None else written.name, "the scheme")
    if name.casefold() in BUILT_IN and path not in BUILT_IN.values():
        raise ValueError(f'{name} is the name of a built-in scheme; add a line such as name = "my-{name}"')
    if written.extends not in (None, *BUILT_IN):
        raise ValueError(f"`extends` names a built-in scheme: {', '.join(BUILT_IN)}")
    topics = load_scheme(written.extends).topics if written.extends else {}
    spellings = {known.casefold(): known for known in topics}
    files = _ExampleFiles(path.parent)
    for key, table in written.topics.items():
        topic = _name(key, "a topic")
        if (other := spellings.setdefault(topic.casefold(), topic)) != topic:
            raise ValueError(f"the topics {other!r} and {topic!r} differ only in letter case")
        try:
            topics[topic] = _extended(topics.get(topic, Topic()), table, files)
        except ValueError as error:
            raise ValueError(f"in `topics.{topic}`: {error}") from None
    if not 2 <= len(topics) <= MAX_TOPICS:
        raise ValueError(f"a scheme needs 2 to {MAX_TOPICS:,} topics, and this has {len(topics):,}")
    return Scheme(name, topics)


def _name(written: str, of: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", written).split())
    if not any(map(str.isalnum, name)) or len(name) > _LONGEST_NAME or not name.isprintable():
        raise ValueError(f"{written[:80]!r} cannot name {of}: use 1 to {_LONGEST_NAME} visible characters")
    return name


class _ExampleFiles:
    """Reads the files that a scheme names, up to MAX_EXAMPLE_BYTES in all."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._size = 0

    def texts(self, pattern: str) -> list[str]:
        named = self._folder / pattern
        found = [named] if named.is_file() else named.iterdir() if named.is_dir() else _matches(named)
        paths = sorted(path for path in found if path.is_file() and not path.name.startswith("."))
        if not paths:
            raise ValueError(f"no example file matches {str(named)!r}")
        self._size += sum(path.stat().st_size for path in paths)
        if self._size > MAX_EXAMPLE_BYTES:
            raise ValueError(f"the examples are over {MAX_EXAMPLE_BYTES >> 20} MB; import them as a source")
        return [decode(path.read_bytes()) for path in paths]


def _matches(pattern: Path) -> Iterable[Path]:
    """Only the file's name may have wildcards."""
    return pattern.parent.glob(pattern.name)


def _extended(topic: Topic, table: str | list[str] | _TopicTable, files: _ExampleFiles) -> Topic:
    if not isinstance(table, _TopicTable):
        table = _TopicTable(words=table)
    examples = _merged(topic.examples, table.examples, lambda text: [text])
    return Topic(
        table.description.strip() or topic.description,
        _merged(topic.words, table.words, _seeds),
        _merged(examples, table.example_files, files.texts),
    )


def _merged(known: ByLanguage, entry: _Entry, read: Callable[[str], Iterable[str]]) -> ByLanguage:
    merged = dict(known)
    for key, values in entry.items() if isinstance(entry, dict) else [(ANY_LANGUAGE, entry)]:
        if not re.fullmatch("([a-z]{2,3})?", language := key.lower()):
            raise ValueError(f"{key!r} is not a language's code, such as cs or ar")
        new = [item for value in ([values] if isinstance(values, str) else values) for item in read(value)]
        if items := list(dict.fromkeys(filter(str.strip, [*merged.get(language, []), *new]))):
            merged[language] = items
    return merged


def _seeds(written: str) -> list[str]:
    seeds = [" ".join(seed.split()) for seed in _SEPARATORS.split(written) if seed.strip()]
    for seed in seeds:
        if seed.count(" ") >= 4:
            raise ValueError(f"{seed[:60]!r} is too long for a phrase; put commas between the seed words")
        if not _SEED.fullmatch(seed):
            raise ValueError(f"in {seed!r}, * must stand at the start or end of three letters or more")
    return seeds


def _in_language(entries: ByLanguage, language: str | None) -> list[str]:
    return [item for key in dict.fromkeys([ANY_LANGUAGE, language]) for item in entries.get(key or "", [])]
