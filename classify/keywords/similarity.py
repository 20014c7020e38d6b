"""How closely keywords are related, going by their articles and their names."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from rubrika.classify.features import Features, Recipe, incidence
from rubrika.classify.latent import Vectors, latent_vectors, unit
from rubrika.classify.vocabulary import Vocabulary
from rubrika.text.folding import fold_each
from rubrika.text.stems import word_rules
from rubrika.text.words import Texts, split_words

Numbers = NDArray[np.intp]

_DIMENSIONS = 200
_SAMPLE = 8000
_NAME_WORDS = re.compile(r"[^\W\d_]+|\d+")


class KeywordSpace:
    """Latent semantic analysis, with two vectors for each keyword.

    One is the mean of the articles that carry the keyword, the other of further articles that mention its
    words. A keyword used once has only that article's accidents in the first; the second says what it means.
    """

    def __init__(
        self, names: list[str], carriers: csr_array, texts: Iterable[bytes | str], language: str | None
    ) -> None:
        rules = word_rules(language)
        step = -(-carriers.shape[1] // _SAMPLE)
        sample, sampled_texts = np.arange(0, carriers.shape[1], step), []

        def sampling() -> Iterator[bytes | str]:
            for number, text in enumerate(texts):
                if number % step == 0:
                    sampled_texts.append(text)
                yield text

        vocabulary, tokens = Vocabulary.learn(sampling(), rules)
        features, weights = Features.learn(tokens, len(vocabulary.terms), Recipe(tfidf=True))
        articles = latent_vectors(weights, sample, _DIMENSIONS)
        self.carried = unit(carriers @ articles)

        stop_words = set(fold_each(rules.stop_words.split()))
        words = [_NAME_WORDS.findall(folded) for folded in fold_each(names)]
        words = [[word for word in of_name if word not in stop_words] for of_name in words]
        distinct = list({word for of_name in words for word in of_name})
        stem = dict(zip(distinct, replace(rules, longest=None).folded_stems(distinct)[1], strict=True))
        self.stems = [frozenset(stem[word] for word in of_name) for of_name in words]
        self.figures = [frozenset(filter(str.isdigit, of_name)) for of_name in words]

        named = vocabulary.tokens(names)
        spelt_out = np.array(
            [len(stems - figures) for stems, figures in zip(self.stems, self.figures, strict=True)]
        )
        mentions = _mentions(features.matrix(named), spelt_out, weights[sample])
        mentions -= mentions.multiply(carriers[:, sample])
        mentions.eliminate_zeros()
        self.is_mentioned = np.diff(mentions.indptr) >= 2
        self.mentioned = unit(mentions @ articles[sample])

        capitals = _is_capitalised(vocabulary, sampled_texts)[named.ids]
        self.proper_words = np.diff(np.concatenate([[0], np.cumsum(capitals)])[named.starts])
        """How many words of each name the articles write with a capital."""

    def closeness(self, keywords: Numbers, heads: Numbers) -> Vectors:
        """From 0 to 1: the geometric mean of both vectors' cosines with each head, so both must agree."""
        centres = unit(self.carried[heads] + 0.5 * self.mentioned[heads])
        carried, mentioned = self.carried[keywords] @ centres.T, self.mentioned[keywords] @ centres.T
        mentioned = np.where(self.is_mentioned[keywords, None], mentioned, 0.6 * carried)
        return np.sqrt(carried.clip(0) * mentioned.clip(0))

    def name_overlap(self, keywords: Numbers, heads: Numbers) -> NDArray[np.bool_]:
        """Where one name has all the words of the other."""
        columns = {stem for keyword in [*keywords, *heads] for stem in self.stems[keyword]}
        ours, theirs = (incidence([self.stems[n] for n in side], columns) for side in (keywords, heads))
        shorter = np.minimum(ours.sum(axis=1)[:, None], theirs.sum(axis=1))
        return (ours @ theirs.T).toarray() >= shorter.clip(1)


def _mentions(names: csr_array, lengths: NDArray[np.int64], weights: csr_array) -> csr_array:
    """For each name, the articles that have all its words, weighted by how much they dwell on them."""
    by_term = weights.T.tocsr()
    present = by_term.sign()
    blocks = []
    for start in range(0, names.shape[0], 1000):
        block = names[start : start + 1000]
        found = block.sign() @ present
        found.data = (found.data >= np.repeat(lengths[start : start + 1000], np.diff(found.indptr))).astype(
            np.float32
        )
        blocks.append(found.multiply(block @ by_term).power(2))
    return vstack(blocks, format="csr")


def _is_capitalised(vocabulary: Vocabulary, texts: Texts) -> NDArray[np.bool_]:
    """For each term, whether it nearly always has a capital: the mark of a person, a place or a firm."""
    tokens, words = split_words(texts)
    terms, uses = vocabulary.terms_of(words), np.bincount(tokens.ids, minlength=len(words))
    capital, known = np.array([word[:1].isupper() for word in words], bool), terms >= 0
    with_capital, in_all = (
        np.bincount(terms[known], n[known], len(vocabulary.terms)) for n in (uses * capital, uses)
    )
    return with_capital > 0.8 * in_all
