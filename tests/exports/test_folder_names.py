import re
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from rubrika.exports.formats.fasttext import label
from rubrika.exports.names import folder_names

NAMES = st.lists(
    st.text("aA/._ -%é", min_size=1, max_size=4) | st.text(st.characters(codec="utf-8"), min_size=1),
    unique=True,
)


def test_an_ordinary_name_is_its_own_folder():
    assert folder_names(["Sport", "školství", "رياضة", "Liga mistrů"]) == {
        "Sport": "Sport",
        "školství": "školství",
        "رياضة": "رياضة",
        "Liga mistrů": "Liga_mistrů",
    }


@given(NAMES)
def test_folders_are_safe_and_distinct_whatever_the_case(names):
    folders = folder_names([*names, "𐐀" * 300]).values()
    assert len({unicodedata.normalize("NFD", folder).casefold() for folder in folders}) == len(names) + 1
    assert all(re.fullmatch(r"[\w+-]+", folder) and len(folder.encode()) < 255 for folder in folders)


@given(NAMES)
def test_fasttext_labels_are_distinct_single_words(names):
    assert len(set(" ".join(map(label, names)).split())) == len(names)
