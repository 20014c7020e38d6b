"""What the names of folders and files say about topics."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import PurePosixPath

_LITTER = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE | re.DOTALL)
_NOTE = re.compile(
    r"(read_?me|licen[cs]e|copying|citation)(\.\w+)?|(manifest|metadata|dataset_infos?)\.json", re.IGNORECASE
)
# Folders that sort by date or split, or not at all.
_NO_TOPIC = re.compile(
    r"(19|20)\d\d([-_.]?\d\d){0,2}|[0-3]\d|train|test|dev|val|valid"
    r"|data|raw|corpus|articles|texts?|txt|html|pages|files",
    re.IGNORECASE,
)
# 00001_zak_pol_pod, as in the Czech Text Document Corpus; not 2021_report or 20210313_volby.
_TOPICS_IN_NAME = re.compile(r"(\d{5})((?:_[^\W\d_]+)+)|(\d+)((?:_[a-z]{3})+)")
_CODES_IN_NAME = re.compile(r"0\d{4}(_[a-z]{3})+")
NAMES_SAMPLED = 100


def split_name(path: PurePosixPath) -> tuple[str, list[str]] | None:
    """The number and the words of a name that could be an id and topics."""
    if match := _TOPICS_IN_NAME.fullmatch(path.name.partition(".")[0]):
        number, words = filter(None, match.groups())
        return number, words.split("_")[1:]
    return None


def names_hold_topics(paths: Iterable[PurePosixPath]) -> bool:
    """Whether nearly all the files are named by an id and words that recur, as a slug's do not."""
    sample = [path for path in paths if not is_note(path) and not any(map(is_litter, path.parts))]
    named = [name[1] for name in map(split_name, sample) if name]
    if any(_CODES_IN_NAME.fullmatch(path.stem) for path in sample) and all(
        len(word) == 3 for words in named for word in words
    ):
        return True
    counts = Counter(word for words in named for word in set(words))
    recurring = sum(count for count in counts.values() if count > 1)
    return len(named) >= 0.8 * len(sample) and len(counts) > 1 and recurring >= 0.7 * counts.total()


def is_litter(name: str) -> bool:
    """What systems and editors leave beside the user's files."""
    return bool(_LITTER.fullmatch(name))


def is_note(path: PurePosixPath) -> bool:
    return bool(_NOTE.fullmatch(path.name))


class Layout:
    """The topic is the first level at which folders differ: `watan/sports/sports.html/1.html` is sports."""

    def __init__(self, paths: Iterable[PurePosixPath], *, archive: bool = False) -> None:
        self.level = 0
        self.wrapped = archive
        """An archive of one folder stands for that folder."""
        paths = iter(paths)
        first = list(islice(paths, NAMES_SAMPLED))
        self.topics_in_names = names_hold_topics(first)
        top: str | None = None
        shared: list[str] | None = None
        differ = False
        for path in chain(first, paths):
            if is_note(path) or any(map(is_litter, path.parts)) or not path.parts:
                continue
            top = top or path.parts[0]
            self.wrapped = self.wrapped and len(path.parts) > 1 and path.parts[0] == top
            if folders := _folders(path):
                shared = folders if shared is None else shared
                split = next(
                    (n for n, (a, b) in enumerate(zip(shared, folders, strict=False)) if a != b), None
                )
                if split is not None:
                    shared, differ = shared[:split], True
                elif not differ:
                    shared = max(shared, folders, key=len)
            if differ and not shared and not self.wrapped:
                break
        if differ:
            self.level = len(shared or ())
        elif self.wrapped and not _NO_TOPIC.fullmatch(top or ""):
            self.level = 1

    def topic(self, path: PurePosixPath) -> str | None:
        return next(iter(_folders(path)[self.level :]), None)

    def unwrapped(self, path: PurePosixPath) -> PurePosixPath:
        return PurePosixPath(*path.parts[1:]) if self.wrapped and len(path.parts) > 1 else path


def _folders(path: PurePosixPath) -> list[str]:
    return [part for part in path.parts[:-1] if not _NO_TOPIC.fullmatch(part)]
