"""Articles as rows of a sparse matrix: their terms, their opening terms, and pairs of neighbours."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.text.kernels import kernel
from rubrika.text.words import Tokens

# An opening term or a pair that only one article has says nothing about the next.
_MIN_ARTICLES = 2
_FIRST_WEIGHT = 1.25


@dataclass(frozen=True)
class Recipe:
    """Which features a classifier uses, and how they are weighted."""

    tfidf: bool = False
    """Weigh by (1 + log count) × idf, in rows of length 1, in place of plain counts."""
    opening: int = 0
    """This many first terms count again, as features of their own: news puts its subject first."""
    pairs: int = 0
    """Neighbours among this many first terms count as pairs. Both fade from _FIRST_WEIGHT to 0."""


NEWS = Recipe(tfidf=True, opening=60, pairs=100)


@dataclass(frozen=True)
class Features:
    """A key is a term, `terms` + an opening term, or 2 × `terms` + a pair's hash. Kept keys are columns."""

    recipe: Recipe
    terms: int
    keys: int
    total: int
    """The number of training articles."""
    kept: NDArray[np.int32]
    articles: NDArray[np.int32]
    """Each column's document frequency."""

    @classmethod
    def learn(cls, tokens: Tokens, terms: int, recipe: Recipe) -> tuple[Self, csr_array]:
        pairs = int(np.minimum(np.diff(tokens.starts), recipe.pairs).sum())
        keys = 2 * terms + (1 << min(23, (2 * pairs).bit_length()))
        articles = np.zeros(keys, np.int32)
        counts = _counts(tokens, recipe, terms, keys, articles)
        common = articles >= _MIN_ARTICLES
        common[:terms] = True
        kept = np.flatnonzero(common).astype(np.int32)
        features = cls(recipe, terms, keys, len(tokens.starts) - 1, kept, articles[kept])
        return features, features._weighted(*counts)

    def matrix(self, tokens: Tokens) -> csr_array:
        return self._weighted(*_counts(tokens, self.recipe, self.terms, self.keys, np.empty(0, np.int32)))

    def known_without(self, held_out: csr_array) -> NDArray[np.bool_]:
        """The columns there would be, had these training articles not been there."""
        articles = self.articles - np.bincount(held_out.indices, minlength=len(self.kept))
        return articles >= np.where(self.kept < self.terms, 1, _MIN_ARTICLES)

    def places(self, ids: NDArray[np.int32]) -> dict[int, tuple[int, ...]]:
        """Where in a text's terms each of its columns first occurs."""
        opening, pairs = min(self.recipe.opening, len(ids)), min(self.recipe.pairs, len(ids))
        keys = np.empty(len(ids) + opening + pairs, np.int32)
        count = _keys(ids, self.terms, opening, pairs, self.keys, keys, np.empty(len(keys), np.float32))
        places: list[tuple[int, ...]] = [(at,) for at in (*range(len(ids)), *range(opening))]
        places += [(at - 1, at) for at in range(1, pairs)]
        return dict(zip(self._columns[keys[:count]].tolist()[::-1], places[::-1], strict=True))

    def _weighted(self, data: Any, indices: Any, indptr: Any) -> csr_array:
        _weigh(data, indices, indptr, self._columns, self._idf, self.recipe.tfidf)
        return csr_array(
            (data[: indptr[-1]], indices[: indptr[-1]], indptr), (len(indptr) - 1, len(self.kept))
        )

    @cached_property
    def _columns(self) -> NDArray[np.int32]:
        columns = np.full(self.keys, -1, np.int32)
        columns[self.kept] = np.arange(len(self.kept), dtype=np.int32)
        return columns

    @cached_property
    def _idf(self) -> NDArray[np.float32]:
        return (1 + np.log((1 + self.total) / (1 + self.articles))).astype(np.float32)


def incidence(rows: Sequence[Iterable[Hashable]], columns: Iterable[Hashable]) -> csr_array:
    """A row of ones for the columns that each row names."""
    numbers = {name: number for number, name in enumerate(columns)}
    own = [sorted({numbers[name] for name in row}) for row in rows]
    indices, starts = (
        np.fromiter(chain.from_iterable(own), np.int32),
        np.cumsum([0, *map(len, own)], dtype=np.int32),
    )
    return csr_array((np.ones(len(indices), np.float32), indices, starts), (len(rows), len(numbers)))


def _counts(tokens: Tokens, recipe: Recipe, terms: int, keys: int, articles: Any) -> tuple[Any, Any, Any]:
    lengths = np.diff(tokens.starts)
    lengths += np.minimum(lengths, recipe.opening) + np.minimum(lengths, recipe.pairs)
    room, longest = int(lengths.sum()), int(lengths.max(initial=0))
    counts = np.empty(room, np.float32), np.empty(room, np.int32), np.zeros(len(tokens.starts), np.int32)
    scratch = (
        np.empty(longest, np.int32),
        np.empty(longest, np.float32),
        np.full(4 << longest.bit_length(), -1, np.int32),
    )
    _count(*tokens, terms, recipe.opening, recipe.pairs, keys, *scratch, *counts, articles)
    return counts


@kernel
def _keys(ids: Any, terms: int, opening: int, pairs: int, size: int, keys: Any, amounts: Any) -> int:
    count = len(ids)
    for at in range(count):
        keys[at], amounts[at] = ids[at], 1
    for at in range(min(opening, len(ids))):
        keys[count], amounts[count] = terms + ids[at], _FIRST_WEIGHT * (1 - at / opening)
        count += 1
    for at in range(1, min(pairs, len(ids))):
        digest = (ids[at - 1] * 0x2545F4914F6CDD1D + ids[at]) * 0x5851F42D4C957F2D >> 38
        keys[count] = 2 * terms + (digest & size - 2 * terms - 1)
        amounts[count] = _FIRST_WEIGHT * (1 - at / pairs)
        count += 1
    return count


@kernel
def _count(
    ids: Any, starts: Any, terms: int, opening: int, pairs: int, size: int,
    keys: Any, amounts: Any, places: Any, data: Any, indices: Any, indptr: Any, articles: Any,
) -> None:  # fmt: skip
    """`places` is a hash table of positions in `indices`; those of earlier rows count as empty."""
    mask, end = len(places) - 1, 0
    for row in range(1, len(starts)):
        begin = end
        for at in range(
            _keys(ids[starts[row - 1] : starts[row]], terms, opening, pairs, size, keys, amounts)
        ):
            key = keys[at]
            slot = key * 0x9E3779B1 >> 16 & mask
            while places[slot] >= begin and indices[places[slot]] != key:
                slot = slot + 1 & mask
            if places[slot] >= begin:
                data[places[slot]] += amounts[at]
            else:
                places[slot], indices[end], data[end] = end, key, amounts[at]
                end += 1
        indptr[row] = end
    if len(articles):
        for at in range(end):
            articles[indices[at]] += 1


@kernel
def _weigh(data: Any, indices: Any, indptr: Any, columns: Any, idf: Any, tfidf: bool) -> None:
    """Turn keys into columns and counts into weights, in place."""
    # A loop of its own, so that its cache misses overlap.
    for at in range(indptr[-1]):
        indices[at] = columns[indices[at]]
    end = source = 0
    for row in range(1, len(indptr)):
        begin = end
        for at in range(source, indptr[row]):
            indices[end], data[end] = indices[at], data[at]
            end += indices[at] >= 0
        source, indptr[row] = indptr[row], end
        if tfidf:
            squares = 0.0
            for at in range(begin, end):
                data[at] = (1 + np.log(data[at]) if data[at] > 1 else data[at]) * idf[indices[at]]
                squares += data[at] * data[at]
            scale = 1 / np.sqrt(squares)
            for at in range(begin, end):
                data[at] *= scale
