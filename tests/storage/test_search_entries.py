from collections import Counter
from datetime import date

from hypothesis import example, given
from hypothesis import strategies as st

from rubrika.storage.articles.record import Article
from rubrika.storage.search.entries import entries
from rubrika.storage.search.index import closing_marks, parts
from rubrika.text.folded_words import FoldedWords
from rubrika.text.folding import fold
from rubrika.text.terms import terms

DAY = date(2021, 3, 13)
WORDS = st.sampled_from(["vláda", "Vládou", "a", "7", "½", "الحُكُومَة", "東京", "_", "\n", "x" * 70])
TEXTS = st.lists(WORDS | st.text(max_size=3), max_size=25).map(" ".join)


def written(pairs, language):
    batch = [
        Article(source="wire", external_id="1", title=title, text=text, language=language, published_on=DAY)
        for title, text in pairs
    ]
    return [
        entry.decode() for entry in entries(batch, FoldedWords([part for pair in pairs for part in pair]))
    ]


def literal(title, text, language):
    head, body = (terms(fold(part).split(), language) for part in (title, text))
    keys = {*head, *(term for term, uses in Counter(body).items() if uses > 2)}
    return ["_", *head, "_", *body, "_"], sorted(f"_{key}" for key in keys)


@example([("", "qg 東")], "cs")  # Python gives these two strings one hash.
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4), st.sampled_from(["cs", "ar", None]))
def test_entries_agree_with_a_literal_version(pairs, language):
    marks = closing_marks("wire", language, DAY).decode()
    for pair, entry in zip(pairs, written(pairs, language), strict=True):
        running, keys = literal(*pair, language)
        assert entry.endswith(marks)
        words = entry.removesuffix(marks).split(" ")[:-1]
        assert (words[: len(running)], sorted(words[len(running) :])) == (running, keys)


def test_an_entry_ends_before_it_outgrows_a_tsvector():
    figures = [str(n) for n in range(10**6, 10**6 + 200_000)]
    huge, after = written([("", " ".join(figures)), ("", "1000000 1000000")], "cs")
    kept = parts(huge)[1].split()
    assert 70_000 < len(kept) < 80_000
    assert kept == figures[: len(kept)]
    assert after.startswith("_ _ 1000000 1000000 _ source_")
