"""Names that users give to topics and models."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from rubrika.errors import UsageError
from rubrika.storage.articles.record import ORIGINS, storable

MAX_NAME_CHARACTERS = 200
_SEPARATORS = re.compile("[,;،؛]")


def as_stored(typed: str) -> str:
    """In the form that editors' topics are stored in, so that the same name is the same topic."""
    return " ".join(storable(typed).split())


def clean_name(typed: str) -> str:
    name = as_stored(typed)
    if not _visible(name):
        raise UsageError("a topic or a model needs a name that is not empty")
    if len(name) > MAX_NAME_CHARACTERS:
        raise UsageError(f"the name {name[:30]!r}… is longer than {MAX_NAME_CHARACTERS} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in "".join(typed.split())):
        raise UsageError(f"the name {typed!r} has a character that cannot be stored; type it again")
    return name


def model_name(typed: str) -> str:
    """A model's name is the `origin` of its labels, so it must not read as any other origin."""
    name = clean_name(typed)
    if name.casefold() in ORIGINS:
        raise UsageError(f"{name!r} names an origin of labels; give the model another --name")
    return name


def existing_names(typed: Sequence[str], known: Sequence[Collection[str]]) -> tuple[list[str], list[str]]:
    """The topics that a user means, spelt as they are known, and those among them that are new.

    `known` holds collections of names, the likeliest first. A list in one string is taken apart.
    """
    spellings: list[dict[str, str]] = []

    def find(name: str) -> str | None:
        for n, names in enumerate(known):
            if name in names:
                return name
            if n == len(spellings):
                spellings.append({spelling_key(each): each for each in sorted(names, reverse=True)})
            if found := spellings[n].get(spelling_key(name)):
                return found
        return None

    names: dict[str, bool] = {}
    for whole in map(as_stored, typed):
        listed = _SEPARATORS.search(whole) and not find(whole)
        for name in filter(_visible, map(as_stored, _SEPARATORS.split(whole))) if listed else [whole]:
            if found := find(name):
                names[found] = False
            elif spelling_key(name) not in map(spelling_key, names):
                names[_visible(name)] = True
    if typed and not names:
        raise UsageError(f"{typed[0]!r} is no name for a topic")
    return list(names), [name for name, new in names.items() if new]


def spelling_key(name: str) -> str:
    """The same for names that differ only in case, accents, punctuation or invisible marks."""
    from rubrika.text.folding import fold

    # `C`, `C++` and `C#` are three topics, and a name may have no letter at all.
    signs = "".join(sign for sign in name if sign == "#" or unicodedata.category(sign)[0] == "S")
    return " ".join(fold(name).split()) + signs or name


def _visible(name: str) -> str:
    """Without the direction marks and the like that a keyboard or a clipboard leaves at either end."""
    marks = "".join(character for character in name if unicodedata.category(character) == "Cf")
    return name.strip(marks + " ")
