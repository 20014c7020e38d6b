"""The passage of an article's own text that shows why a search found it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from rubrika.text.folding import fold
from rubrika.text.query import Clause

_WORDS = 30
_LEAD = 8
_CHARACTERS = 400
_MOST_PLACES = 100
_PUNCTUATION = "\"'()[],.:;!?„“”‚‘’«»،؛؟…"
# A run of more than 40 characters is cut between words, as in a script that is written without spaces.
_PIECE = re.compile(r"\S{1,40}(?!\S)\s*|\S{1,40}(?<=[\W\u0e00-\u0e7f\u3040-\u9fff])|\S+\s*")


def snippet(text: str, body: str, clauses: Sequence[Clause]) -> tuple[str, list[tuple[int, int]]]:
    """The passage and the spans of the words found in it. `body` has a term for each of the text's words."""
    places = sorted(place for n, clause in enumerate(clauses) for place in _places(body, clause, n))
    anchor = max((word for word, *_ in places), key=lambda word: _worth(places, word), default=0)
    pieces = _PIECE.findall(text.replace("\n", " "))
    # How many words there are up to the end of each piece.
    ends = list(accumulate(map(len, map(str.split, fold("\n".join(pieces)).split("\n")))))
    first = max(0, min(bisect_right(ends, anchor) - _LEAD, len(pieces) - _WORDS))
    found = {bisect_right(ends, word + n) for word, length, _ in places for n in range(length)}
    passage, marks = "… " if first else "", []
    for n, piece in enumerate(pieces[first : first + _WORDS], first):
        piece = piece[:_CHARACTERS]
        if n in found:
            start = len(passage) + len(piece) - len(piece.lstrip(_PUNCTUATION))
            marks.append((start, len(passage) + len(piece.rstrip().rstrip(_PUNCTUATION))))
        passage += piece
    return passage.rstrip() + (" …" if first + _WORDS < len(pieces) else ""), marks


def _places(body: str, clause: Clause, number: int) -> list[tuple[int, int, int]]:
    """Where a clause is met: the first word's place, how many words, and the clause's number."""
    places: list[tuple[int, int, int]] = []
    for spelling in clause:
        at = word = 0
        while len(places) < _MOST_PLACES and (start := body.find(f" {spelling} ", at)) >= 0:
            word += body.count(" ", at, start + 1)
            places.append((word - 1, spelling.count(" ") + 1, number))
            at = start + 1
    return places


def _worth(places: Sequence[tuple[int, int, int]], anchor: int) -> int:
    """How many of the clauses a passage from there would show."""
    shown = places[bisect_right(places, (anchor,)) : bisect_right(places, (anchor + _WORDS - _LEAD,))]
    return len({clause for *_, clause in shown})
