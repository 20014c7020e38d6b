import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.text.folding import fold, fold_each
from rubrika.text.stems import stems


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("cs", "vláda Vládou VLÁDÁCH vlady vla\u0301\u00add"),
        ("cs", "český českého českými Česká"),
        ("ar", "حكومة الحكومة والحكومة الحُكُومَة للحكومات الحكـــومة"),
        ("ar", "أحمد احمد"),
        ("ar", "وزير الوزير ووزير"),
        ("en", "elected Elections electing"),
        ("de", "Häuser Haus"),
        ("xx", "Café cafe"),
        (None, "Café cafe"),
        ("cs", "Łódź Lodz"),
    ],
)
def test_forms_of_a_word_share_a_stem(language, forms):
    assert len(set(stems(forms.split(), language))) == 1


def test_short_words_are_not_cut_to_nothing():
    assert stems(["oko", "my", "a"], "cs") == ["oko", "my", "a"]
    assert stems(["الف", "ولد"], "ar") == ["الف", "ولد"]


@given(st.lists(st.text()), st.sampled_from(["cs", "ar", "en", None]))
def test_a_words_stem_does_not_depend_on_its_neighbours(words, language):
    assert stems(words, language) == [stem for word in words for stem in stems([word], language)]


@given(st.text(st.characters(categories=["L", "M", "N"])))
def test_models_and_search_fold_a_word_alike(word):
    assert fold(fold_each([word])[0]).replace(" ", "") == fold(word).replace(" ", "")
