"""Sentences as n-gram models count them: lower case, with punctuation set apart."""

import re
import unicodedata
from functools import lru_cache

import regex

# Arabic vowel signs and tatweel, which most writers leave out.
_MARKS = "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed"
_FORMS = "\ufb50-\ufdff\ufe70-\ufefc"
_DIACRITICS, _PRESENTATION_FORMS = re.compile(f"[{_MARKS}]+"), re.compile(f"[{_FORMS}]+")
# One-letter words belong to the next word. Without a tatweel, a lone `ب` or `ل` may be an initial.
# Both patterns open with a literal, which `re` finds fastest, and then look back for the start of the word.
_START, _WORD_NEXT = r'(?<![^ \n(«"،])', f"(?=[\u0621-\u064a]{{2}}|[{_FORMS}])"
_PARTED_AND = re.compile(f"و (?<={_START}و ){_WORD_NEXT}")
_PARTED_PREPOSITION = re.compile(f"(ـ(?:(?<={_START}[بلك]ـ)|(?<={_START}و[بلك]ـ))ـ*) {_WORD_NEXT}")
_TATWEEL_AS_DASH = re.compile(r"ـ(?<=\dـ)ـ*(?=\d)")
_UNUSUAL = re.compile(f"[{_MARKS}{_FORMS}کی]")
_PERSIAN_LETTERS = {"ک": "ك", "ی": "ي"}
# `3,5`, `20:15`, `e-mail`, `don't` and `example.com` are one token each, and so is a Chinese character.
_TOKEN = regex.compile(
    r"(?V1)[\w--\p{Han}]+(?:(?:(?<=\d)[.,:٫٬](?=\d)|(?<=\p{L})['’-](?=\p{L})|(?<=[a-z0-9])[.@](?=[a-z]))[\w--\p{Han}]+)*|\.+|\S"
)
_TOKEN_OR_LINE_END = regex.compile(f"{_TOKEN.pattern}|\\n")


def tokenise(sentence: str, language: str | None = None) -> str:
    return " ".join(filter(None, map(_tokens, standard_spelling(sentence, language).split())))


def tokenise_words(words: list[str], language: str | None) -> list[str]:
    """The tokens of many strings without spaces, with a line end after each string's.

    For the words of `join_clitics(text)` these are the tokens of `tokenise`, at a fraction of the time.
    """
    lines = _standard_letters("\n".join([*words, ""]), language)
    return _TOKEN_OR_LINE_END.findall(lines.lower())


def standard_spelling(sentence: str, language: str | None) -> str:
    """One spelling for each word in Arabic script."""
    return _standard_letters(join_clitics(sentence, language), language)


def join_clitics(text: str, language: str | None) -> str:
    """Of any number of lines. Persian and Urdu write `و` apart, and Arabic does not."""
    if language not in ("ar", None):
        return text
    if "ـ" in text:
        text = _PARTED_PREPOSITION.sub(r"\1", text).replace("لـال", "لل")
    return _PARTED_AND.sub("و", text)


def _standard_letters(text: str, language: str | None) -> str:
    if not _UNUSUAL.search(text):
        return text
    text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    text = _DIACRITICS.sub("", _TATWEEL_AS_DASH.sub("-", text))
    for persian, arabic in _PERSIAN_LETTERS.items() if language == "ar" else ():
        text = text.replace(persian, arabic)
    return text


@lru_cache(1 << 17)
def _tokens(word: str) -> str:
    return " ".join(_TOKEN.findall(word.lower()))
