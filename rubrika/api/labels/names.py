"""Names that users give to topics and models."""

import unicodedata

from rubrika.errors import UsageError
from rubrika.storage.articles.record import ORIGINS, storable

MAX_NAME_CHARACTERS = 200


def as_stored(typed: str) -> str:
    """In the form that editors' topics are stored in, so that the same name is the same topic."""
    return " ".join(storable(typed).split())


def clean_name(typed: str) -> str:
    name = as_stored(typed)
    if not name:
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
