"""Sentences as a speech recogniser writes them. A language's grammar is a module here, and its words are in
the `[spoken]` table of its rules."""

from collections.abc import Callable
from functools import cache
from typing import Any

from rubrika.text.languages import rules
from rubrika.text.spoken.arabic import Arabic
from rubrika.text.spoken.czech import Czech
from rubrika.text.spoken.speaker import Speaker, bare_words
from rubrika.text.tokens import standard_spelling

_SPEAKERS: dict[str | None, Callable[[dict[str, Any]], Speaker]] = {"cs": Czech, "ar": Arabic}


def speak(sentence: str, language: str | None) -> str:
    """Lower case and no punctuation, or nothing if the sentence cannot be spoken rightly.

    A language without a grammar keeps its digits and apostrophes.
    """
    sentence = standard_spelling(sentence, language)
    if language in _SPEAKERS:
        return _speaker(language).say(sentence)
    return " ".join(filter(None, map(bare_words, sentence.split())))


@cache
def _speaker(language: str) -> Speaker:
    return _SPEAKERS[language](rules(language)["spoken"])
