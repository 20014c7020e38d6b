import unicodedata

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rubrika.text.folded_words import FoldedWords
from rubrika.text.folding import fold
from rubrika.text.known_terms import known_terms
from rubrika.text.terms import terms

TEXTS = st.lists(
    st.text(st.characters() | st.sampled_from("aá1 .\nالحكُ"), max_size=40), min_size=1, max_size=5
)


def test_case_diacritics_and_punctuation_go():
    assert fold("Příliš ŽLU\u00adŤOUČKÝ, ﬁ_x\n٣").split(" ") == ["prilis", "zlutoucky", "", "fi", "x\n3"]
    assert fold("الحُكُـــومَة إلى ﻻ") == "الحكومه الي لا"


@given(st.text(st.sampled_from("řŘůأؤئآ1 ')Ąø")))
def test_composed_and_decomposed_letters_fold_alike(text):
    assert fold(unicodedata.normalize("NFD", text)) == fold(text) == fold(fold(text))


@given(TEXTS)
def test_arrays_agree_with_splitting_each_text(texts):
    words = FoldedWords(texts)
    expected = [word for text in texts for word in fold(text).split()]
    assert words.spell(np.arange(len(expected))) == expected
    assert np.diff(words.offsets).tolist() == [len(fold(text).split()) for text in texts]
    assert (
        len(set(zip(words.hashes.tolist(), expected, strict=True)))
        == len(set(expected))
        == len(set(words.hashes))
    )


@given(TEXTS, st.sampled_from(["cs", "ar", "en", None]))
def test_remembered_terms_are_those_of_the_stemmer(texts, language):
    expected = terms(fold(" ".join(texts)).split(), language)
    with known_terms(language) as known:
        ids = known.number(FoldedWords(texts))
    spelt = known.letters.tobytes().decode().split()
    assert [spelt[n] for n in ids] == expected
    assert all(term.split() == [term] and "_" not in term for term in expected)
