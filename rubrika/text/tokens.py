"""Sentences as n-gram models count them: lower case, with punctuation set apart."""

from functools import lru_cache

import regex

# Arabic vowel signs and tatweel, which most writers leave out.
DIACRITICS = regex.compile("[\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed]+")
# `3,5`, `20:15`, `e-mail`, `don't` and `example.com` are one token each, and so is a Chinese character.
_TOKEN = regex.compile(
    r"(?V1)[\w--\p{Han}]+(?:(?:(?<=\d)[.,:٫٬](?=\d)|(?<=\p{L})['’-](?=\p{L})|(?<=[a-z0-9])[.@](?=[a-z]))[\w--\p{Han}]+)*|\.+|\S"
)


def tokenise(sentence: str) -> str:
    return " ".join(filter(None, map(_tokens, sentence.split())))


@lru_cache(1 << 17)
def _tokens(word: str) -> str:
    return " ".join(_TOKEN.findall(DIACRITICS.sub("", word).lower()))
