"""Which language a text is in."""

import re
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache

import gcld3
import turbohtml.detect
from babel import Locale, UnknownLocaleError
from babel.core import get_global

_SAMPLE = 1200
# CLD3 counts the bytes of letters alone, and takes them from several places of a longer sample.
_DETECTOR = gcld3.NNetLanguageIdentifier(min_num_bytes=16, max_num_bytes=500)
_CERTAIN, _CONFIDENT = 0.995, 0.5


def detect_language(text: str, declared: str | None = None) -> str | None:
    """The ISO 639-1 code, or None if the text does not tell.

    The text outranks what its page has `declared`, which settles only what the text leaves open.
    """
    # The middle is past the dateline and the credits, and a longer sample seldom changes the answer.
    start = max(0, (len(text) - _SAMPLE) // 2)
    sample, declared = " ".join(text[start : start + _SAMPLE].split()), language_code(declared)
    if not sample.isprintable():
        sample = "".join(filter(str.isprintable, sample))  # CLD3 stops at a control character
    return _detect(sample) or (declared if declared and in_script_of(text, declared) else None)


def _detect(sample: str) -> str | None:
    guess = _DETECTOR.FindLanguage(sample)
    # Lists of names pass for transliterated text, such as `ru-Latn`.
    found = None if guess.language.endswith("-Latn") else language_code(guess.language)
    if not found or guess.probability >= _CERTAIN:
        return found
    # Below that, CLD3 takes Czech tables for Slovak and some Arabic for Swedish, so trigrams must confirm it.
    by_trigrams = turbohtml.detect.detect_language(sample)
    other = language_code(by_trigrams.language)
    if in_script_of(sample, found):
        return found if found == other and guess.is_reliable else None
    return other if by_trigrams.confidence >= _CONFIDENT else None


def in_script_of(text: str, language: str) -> bool:
    """False where hardly any of the text is in the language's alphabet, as with wrongly decoded bytes."""
    found = list(map(_script, filter(str.isalpha, text[:: len(text) // 80 + 1])))
    scripts = _scripts(language)
    return not scripts or 5 * sum(map(found.count, scripts)) >= len(found)


@lru_cache(256)
def language_code(tag: str | None) -> str | None:
    """`cs` for `cs-CZ`, `CS` or `ces`; None for what names no language."""
    code = re.split("[-_]", (tag or "").strip().lower())[0]
    code = get_global("language_aliases").get(code, code).partition("_")[0]
    return code if code != "und" and code in get_global("likely_subtags") else None


@cache
def _scripts(language: str) -> set[str]:
    """Those in which the language writes its own name. Serbian has two."""
    scripts: set[str] = set()
    for script in (None, "Latn", "Cyrl"):
        with suppress(UnknownLocaleError):
            name = Locale(language, script=script).language_name or ""
            scripts.update(_script(letter) for letter in name if letter.isalpha())
    return scripts


@lru_cache(4096)
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
