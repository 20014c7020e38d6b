"""The forms in which a clean sentence can be exported."""

from collections.abc import Callable

from rubrika.text.languages import rules
from rubrika.text.spoken import speak
from rubrika.text.tokens import tokenise

PRESETS: dict[str, Callable[[str, str | None], str]] = {
    "raw": lambda sentence, language: sentence,
    "tokens": tokenise,
    "spoken": speak,
}


def merge_letters(text: str, language: str | None) -> str:
    for variant, letter in rules(language).get("spoken", {}).get("variants", {}).items():
        text = text.replace(variant, letter)
    return text
