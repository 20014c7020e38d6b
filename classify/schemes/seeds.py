"""Finds a scheme's seed words and phrases in articles.

A seed stands for every word with its stem, and a light stemmer joins unrelated words: Czech `věda` (science)
and `vede` (leads), Arabic `عملة` (currency) and `عمل` (work). So each word form is counted apart, and the
learner can drop those that the articles do not bear out.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rubrika.classify.vocabulary import Vocabulary
from rubrika.text.words import Tokens, split_words

# News puts its subject first: a seed counts this much more at the very start, fading over so many words.
_OPENING_BONUS, _OPENING = 2.0, 60
_SEEDS_PER_TEXT, _MIN_SEED_TEXTS = 12, 3


class SeedCounts(NamedTuple):
    counts: csr_array
    """A row for each article, and a column for each form of a seed."""
    seeds: NDArray[np.intp]
    """Each column's seed."""
    forms: NDArray[np.intp]
    """Each column's number in `Forms`, or -1 for a phrase."""
    literal: NDArray[np.bool_]
    """Whether the form contains the seed as it was written, and does not merely share its stem."""
    topics: NDArray[np.intp]
    """Each seed's topic."""


class Forms:
    """The distinct words of some texts, whatever their letter case."""

    def __init__(self, vocabulary: Vocabulary, words: list[str]) -> None:
        self.vocabulary = vocabulary
        numbers: dict[str, int] = {}
        self.of_word = np.array(
            [numbers.setdefault(word.casefold(), len(numbers)) for word in words], np.int32
        )
        self.spellings = list(numbers)
        self._folded, stems = vocabulary.rules.folded_stems(self.spellings)
        self._with_stem = defaultdict(list)
        for form, stem in enumerate(stems):
            self._with_stem[stem].append(form)

    def of_phrase(self, seed: str) -> list[dict[int, bool]]:
        """For each word the forms that match it, and whether literally. Empty if a word matches none."""
        phrase = []
        for part in seed.split():
            tokens, spellings = split_words([part])
            for at, number in enumerate(tokens.ids):
                open_start, open_end = (
                    part[0] == "*" and at == 0,
                    part[-1] == "*" and at == len(tokens.ids) - 1,
                )
                phrase.append(self._matching(spellings[number].casefold(), open_start, open_end))
        if len(phrase) == 1:
            ignored = self.vocabulary.ignores
            phrase = [
                {form: literal for form, literal in phrase[0].items() if not ignored(self._folded[form])}
            ]
        return phrase if all(phrase) else []

    def _matching(self, word: str, open_start: bool, open_end: bool) -> dict[int, bool]:
        [folded], [stem] = self.vocabulary.rules.folded_stems([word])
        if open_start and open_end:
            forms = [form for form, spelt in enumerate(self._folded) if folded in spelt]
        elif open_start:
            forms = [
                form for end in _starting_with(self._backwards, stem[::-1]) for form in self._with_stem[end]
            ]
        else:
            forms = _starting_with(self._forwards, folded) if open_end else self._with_stem.get(stem, [])
        return {form: word in self.spellings[form] for form in forms}

    @cached_property
    def _forwards(self) -> list[tuple[str, int]]:
        return sorted((folded, form) for form, folded in enumerate(self._folded))

    @cached_property
    def _backwards(self) -> list[tuple[str, str]]:
        return sorted((stem[::-1], stem) for stem in self._with_stem)


def count_seeds(seed_words: Sequence[Sequence[str]], forms: Forms, tokens: Tokens) -> SeedCounts:
    """`seed_words` has each topic's seeds, and `tokens` number the words that `forms` was made from."""
    ids, starts = forms.of_word[tokens.ids], tokens.starts
    columns = list(_columns(seed_words, forms))
    firsts = np.zeros(len(forms.spellings), bool)
    firsts[[form for _, form, _, _ in columns]] = True
    at = np.flatnonzero(firsts[ids])
    places_of = csr_array((np.ones(len(at), bool), (ids[at], at)), (len(firsts), len(ids) + 1))
    found = []
    for _, form, _, following in columns:
        places = places_of.indices[places_of.indptr[form] : places_of.indptr[form + 1]]
        for step, allowed in enumerate(following, 1):
            places = places[places + step < starts[np.searchsorted(starts, places, "right")]]
            places = places[np.isin(ids[places + step], allowed)]
        found.append(places)
    places = np.concatenate([np.empty(0, np.intp), *found])
    rows = np.searchsorted(starts, places, "right") - 1
    amounts = 1 + _OPENING_BONUS * (1 - (places - starts[rows]) / _OPENING).clip(0)
    cells = rows, np.repeat(np.arange(len(found)), list(map(len, found)))
    return SeedCounts(
        csr_array((amounts.astype(np.float32), cells), (len(starts) - 1, len(found))),
        np.array([seed for seed, *_ in columns], np.intp),
        np.array([-1 if following else form for _, form, _, following in columns], np.intp),
        np.array([literal for _, _, literal, _ in columns], bool),
        np.repeat(np.arange(len(seed_words)), list(map(len, seed_words))),
    )


def named_topics(
    labels: list[str], names: list[str], seed_words: Sequence[Sequence[str]], vocabulary: Vocabulary
) -> csr_array:
    """For each label, ones for the topics whose name or one of whose seeds it contains."""
    tokens, words = split_words(labels)
    with_names = [[*seeds, name.replace("*", "")] for name, seeds in zip(names, seed_words, strict=True)]
    found = count_seeds(with_names, Forms(vocabulary, words), tokens)
    cells = np.arange(len(found.seeds)), found.topics[found.seeds]
    return (found.counts @ csr_array((found.literal * 1.0, cells), (len(found.seeds), len(names)))).sign()


def term_weights(
    found: SeedCounts, weights: Any, forms: Forms, tokens: Tokens, shape: tuple[int, int]
) -> csr_array:
    """For each term and topic, the mean seed weight of the words that have the term. Phrases add none."""
    term_of = forms.vocabulary.terms_of(forms.spellings)
    uses = np.bincount(forms.of_word, np.bincount(tokens.ids, minlength=len(forms.of_word)))
    total = np.bincount(term_of[term_of >= 0], uses[term_of >= 0], shape[0])
    single = np.flatnonzero((found.forms >= 0) & (term_of[found.forms] >= 0))
    form = found.forms[single]
    cells = term_of[form], found.topics[found.seeds[single]]
    return csr_array((weights[single] * uses[form] / total[term_of[form]], cells), shape)


def seed_texts(seeds: Sequence[str]) -> list[str]:
    """Short texts of a topic's seeds, each in two or more. They teach a topic that has no article yet."""
    if not seeds:
        return []
    rng = np.random.default_rng(0)
    parts = -(-len(seeds) // _SEEDS_PER_TEXT)
    rounds = 2 if parts > 1 else _MIN_SEED_TEXTS
    return [
        " ".join(seeds[at] for at in part)
        for _ in range(rounds)
        for part in np.array_split(rng.permutation(len(seeds)), parts)
    ]


def _columns(
    seed_words: Sequence[Sequence[str]], forms: Forms
) -> Iterator[tuple[int, int, bool, list[list[int]]]]:
    """A seed's number, a form of its first word, whether it is literal, and the forms of its other words."""
    number = 0
    for seeds in seed_words:
        # Two seeds of a topic may match one word, which still counts once.
        taken: set[Any] = set()
        for seed in seeds:
            first, *following = forms.of_phrase(seed) or [{}]
            for form, literal in first.items():
                if (key := (form, *map(frozenset, following))) not in taken:
                    taken.add(key)
                    yield number, form, literal or bool(following), list(map(list, following))
            number += 1


def _starting_with(ordered: list[tuple[str, Any]], start: str) -> list[Any]:
    matches = ordered[bisect_left(ordered, (start,)) : bisect_left(ordered, (start + "\U0010ffff",))]
    return [value for _, value in matches]
