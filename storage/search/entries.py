"""Writes out articles' entries for the full-text index, in the form that `search_index` describes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rubrika.storage.articles.record import Article
from rubrika.storage.search.index import closing_marks
from rubrika.text.folded_words import FoldedWords
from rubrika.text.kernels import kernel
from rubrika.text.known_terms import known_terms

# PostgreSQL's tsvector holds a megabyte of distinct terms; no article in a real language comes near.
_DISTINCT_BYTES = 700_000
_MOST_REPEATED = 500
_KEY_USES = 3
_MARK, _SPACE = b"_ "


def entries(batch: Sequence[Article], words: FoldedWords) -> Iterator[bytes]:
    """In UTF-8, for articles of one language whose titles and texts alternate in `words`."""
    with known_terms(batch[0].language) as known:
        ids, letters, bounds = known.number(words), known.letters, known.bounds
    # Room for every word to be a key term as well.
    size = int((bounds.take(ids + 1) - bounds.take(ids)).sum())
    out, ends = np.empty(2 * size + len(ids) + 6 * len(batch), np.uint8), np.zeros(len(batch) + 1, np.intp)
    _write(
        ids, words.offsets, letters, bounds, np.zeros(len(bounds), np.int32), np.empty_like(ids), out, ends
    )
    for article, (start, end) in zip(batch, pairwise(ends.tolist()), strict=True):
        yield out[start:end].tobytes() + closing_marks(article.source, article.language, article.published_on)


@kernel
def _write(
    ids: Any, offsets: Any, letters: Any, bounds: Any, uses: Any, keys: Any, out: Any, ends: Any
) -> None:
    at = 0
    for article in range(len(ends) - 1):
        title, text, end = offsets[2 * article], offsets[2 * article + 1], offsets[2 * article + 2]
        count = distinct = 0
        at = _put_divider(out, at)
        for term in ids[title:text]:
            if not uses[term]:
                keys[count], uses[term] = term, _KEY_USES
                count += 1
            at = _put_term(letters, bounds[term], bounds[term + 1], out, at)
        at, most = _put_divider(out, at), count + _MOST_REPEATED
        for term in ids[text:end]:
            distinct += (bounds[term + 1] - bounds[term] + 1) * (not uses[term])
            if distinct > _DISTINCT_BYTES:
                break
            uses[term] += 1
            if uses[term] == _KEY_USES and count < most:
                keys[count] = term
                count += 1
            at = _put_term(letters, bounds[term], bounds[term + 1], out, at)
        at = _put_divider(out, at)
        for term in keys[:count]:
            out[at] = _MARK
            at = _put_term(letters, bounds[term], bounds[term + 1], out, at + 1)
        for term in ids[title:end]:
            uses[term] = 0
        ends[article + 1] = at


@kernel
def _put_divider(out: Any, at: int) -> int:
    out[at], out[at + 1] = _MARK, _SPACE
    return at + 2


@kernel
def _put_term(letters: Any, start: int, end: int, out: Any, at: int) -> int:
    # Unsigned indices spare the check for negative ones.
    for n in range(end - start):
        out[np.uint64(at + n)] = letters[np.uint64(start + n)]
    return at + end - start
