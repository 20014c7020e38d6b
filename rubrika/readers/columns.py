"""Which column holds which field of an article."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache

from rubrika.readers.records import Unreadable
from rubrika.text.folding import fold
from rubrika.text.languages import CODES, rules

FIELDS = ("text", "lead", "title", "id", "labels", "section", "date", "url", "language")


def find_columns(names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """For each field its columns, the likeliest first. The user's choice wins, and "" means none."""
    chosen = {field: _at(wanted, names) for field, wanted in chosen.items()}
    taken = {_folded(name) for name in chosen.values() if name}
    found: dict[str, list[str]] = {}
    for name in sorted(names, key=lambda name: _usual().get(_folded(name), ("", 0))[1]):
        field = _usual().get(_folded(name), ("", 0))[0]
        if field and field not in chosen and _folded(name) not in taken:
            found.setdefault(field, []).append(name)
    for field, wanted in chosen.items():
        if not wanted:
            continue
        exact = [name for name in names if name == wanted]
        if matching := exact or [name for name in names if _folded(name) == _folded(wanted)]:
            found[field] = matching
    if "labels" in chosen or "section" in chosen:
        found.pop("category", None)
    if "labels" in chosen:
        found.pop("categories", None)
    return found


def _at(wanted: str, names: Sequence[str]) -> str:
    """A number that is no column's name stands for the column in that place."""
    if wanted.isdecimal() and wanted not in names and 0 < int(wanted) <= len(names):
        return names[int(wanted) - 1]
    return wanted


def check_header(names: Sequence[str], chosen: Mapping[str, str]) -> None:
    """Refuse a table whose columns do not say where the text is."""
    found = find_columns(names, chosen)
    for field, wanted in chosen.items():
        if wanted and field not in found:
            raise Unreadable(f"no column {wanted!r}", f"--{field}-column must be one of {listed(names)}")
    if "text" not in found:
        raise no_text(names)
    if len(found["text"]) > 1 and _folded(found["text"][0]) != "text":
        raise Unreadable("several text columns", f"choose among {listed(found['text'])} with --text-column")
    for field, columns in found.items():
        twice = len(columns) > 1 and _folded(columns[0]) == _folded(columns[1])
        if (
            twice
            and field not in ("labels", "category", "categories")
            and (field not in chosen or columns[0] == columns[1])
        ):
            raise Unreadable(f"two columns named {columns[0]!r}", "rename one of them")


def no_text(names: Iterable[str]) -> Unreadable:
    return Unreadable("no text column", f"name it with --text-column; found {listed(names) or 'none'}")


def listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:30]) for name in [name for name in names if name][:15])


@lru_cache(4096)
def _folded(name: str) -> str:
    return "".join(fold(name[:100]).split())


@cache
def _usual() -> dict[str, tuple[str, int]]:
    """From a folded name to its field and rank."""
    return {
        _folded(name): (field, rank + (language != "en"))
        for language in CODES
        for field, names in rules(language).get("columns", {}).items()
        for rank, name in enumerate(names)
    }
