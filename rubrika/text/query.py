"""What a typed query looks for. Quotation marks make a phrase; no other sign or word has a meaning."""

import re
from typing import TypeAlias

from rubrika.errors import UsageError
from rubrika.text.folding import fold
from rubrika.text.terms import related_terms

MAX_QUERY_CHARACTERS = 1000
_MOST_SPELLINGS = 8

Clause: TypeAlias = tuple[str, ...]
"""A word's or phrase's spellings as terms, parted by spaces. An article must have one of each clause."""

_QUOTES = re.compile('["„“”«»]')


def parse_query(query: str) -> list[list[str]]:
    """The folded words of each phrase; a word outside quotation marks is a phrase of one."""
    if len(query) > MAX_QUERY_CHARACTERS:
        raise UsageError(
            f"the query is longer than {MAX_QUERY_CHARACTERS:,} characters; give its rarest words"
        )
    pieces = [fold(piece).split() for piece in _QUOTES.split(query)]
    phrases = []
    for n, words in enumerate(pieces):
        quoted = n % 2 and n < len(pieces) - 1
        phrases += [words] if quoted and words else [[word] for word in words]
    return phrases


def clauses(phrases: list[list[str]], language: str | None) -> tuple[Clause, ...]:
    return tuple(dict.fromkeys(_spellings(words, language) for words in phrases))


def _spellings(words: list[str], language: str | None) -> Clause:
    """The first is as typed. Related terms multiply, so those of a long phrase's end are left out."""
    spellings = related_terms(words[0], language)
    for word in words[1:]:
        own = related_terms(word, language)
        own = own if len(spellings) * len(own) <= _MOST_SPELLINGS else own[:1]
        spellings = [f"{start} {term}" for start in spellings for term in own]
    return tuple(spellings)
