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
_PARTED_CLITIC = re.compile(r"(?<![^ («\"،])(و|و?[بلك]ـ+) (?=[\u0621-\u064a]{2})")
_UNUSUAL = re.compile(f"[{_MARKS}{_FORMS}کی]")
_PERSIAN_LETTERS = {"ک": "ك", "ی": "ي"}
# `3,5`, `20:15`, `e-mail`, `don't` and `example.com` are one token each, and so is a Chinese character.
_TOKEN = regex.compile(
    r"(?V1)[\w--\p{Han}]+(?:(?:(?<=\d)[.,:٫٬](?=\d)|(?<=\p{L})['’-](?=\p{L})|(?<=[a-z0-9])[.@](?=[a-z]))[\w--\p{Han}]+)*|\.+|\S"
)


def tokenise(sentence: str, language: str | None = None) -> str:
    return " ".join(filter(None, map(_tokens, standard_spelling(sentence, language).split())))


def standard_spelling(sentence: str, language: str | None) -> str:
    """One spelling for each word in Arabic script. Persian and Urdu write `و` apart, and Arabic does not."""
    is_arabic = language in ("ar", None)
    is_unusual = _UNUSUAL.search(sentence)
    if is_unusual:
        sentence = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), sentence)
    if is_arabic and (is_unusual or " و " in sentence or "و " in sentence[:3] or "،و " in sentence):
        sentence = _PARTED_CLITIC.sub(r"\1", sentence).replace("لـال", "لل")
    if is_unusual:
        sentence = _DIACRITICS.sub("", sentence)
        for persian, arabic in _PERSIAN_LETTERS.items() if language == "ar" else ():
            sentence = sentence.replace(persian, arabic)
    return sentence


@lru_cache(1 << 17)
def _tokens(word: str) -> str:
    return " ".join(_TOKEN.findall(word.lower()))
