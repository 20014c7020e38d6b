from datetime import date, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rubrika
from rubrika.storage.articles.selection import Selection
from rubrika.storage.search import matching, ranking
from rubrika.storage.search.index import day_marks


@pytest.fixture
def found(store):
    return lambda query, **options: [hit.id for hit in rubrika.search(query, db=store, **options)]


FORMS = [
    ("ar", "الحكومة", ["والحكومة", "الحُكُومَة", "للحكومة", "حكومة", "بحكومة", "الحكـــومة"]),
    ("ar", "احمد", ["أحمد", "وأحمد", "لأحمد"]),
    ("ar", "وزارة", ["الوزارة", "لوزارة"]),
    ("cs", "vláda", ["vládou", "VLÁDĚ", "vladach"]),
    ("cs", "reditelum", ["ředitel", "ředitelům"]),
    ("cs", "Praha", ["Praze"]),
    ("cs", "rozpočtu", ["rozpočet"]),
    ("en", "elections", ["Election", "elected"]),
    ("ar", "2019", ["٢٠١٩"]),
    ("zh", "政府", ["中国政府表示"]),
    (None, "strasse", ["Straße"]),
]


def test_word_forms_are_found_with_or_without_diacritics(store, add):
    for language, _, forms in FORMS:
        add(*forms, language=language)
    for _, query, forms in FORMS:
        assert {hit.snippet for hit in rubrika.search(query, db=store)} == set(forms)


def test_one_languages_stems_do_not_reach_another(add, found):
    add("a car", "they care", language="en")
    add("vláda")
    assert found("care") == [2]
    assert found("care", languages="cs") == []


def test_all_words_are_needed_and_a_phrase_keeps_its_order(add, found):
    add("státní rozpočet", "rozpočet je státní", "státní hymna", {"title": "Státní", "text": "rozpočet"})
    assert set(found("státní rozpočet")) == {1, 2, 4}
    assert found('"statniho rozpoctu"') == found("„státní rozpočet“") == [1]
    assert set(found('"státní rozpočet')) == {1, 2, 4}


def test_a_phrase_is_found_at_the_end_of_a_long_text(add, found):
    add("státní a rozpočet " * 7000 + "státní rozpočet", "státní a rozpočet")
    assert found('"státní rozpočet"') == [1]


def test_titles_and_repeats_rank_higher(add, found, prose):
    add(
        f"{prose(90)} vláda",
        {"title": "Vláda", "text": prose(90)},
        f"{prose(85)} {'vláda ' * 6}",
        f"{prose(900)} vláda",
    )
    assert found("vláda") == [3, 2, 1, 4]
    assert found("vláda", limit=2, offset=1) == [2, 1]


def test_the_best_article_is_found_behind_many_later_ones(add, found, prose):
    add({"title": "Vláda padla", "text": prose(20)}, *(f"{prose(20)} vláda" for _ in range(1100)))
    assert found("vláda")[0] == 1
    assert len(found("vláda", limit=2000)) == 1101


@pytest.mark.parametrize("all_ranked", [1000, 50])
@pytest.mark.parametrize(
    ("query", "filters"), [("vláda", {}), ('"nová vláda"', {}), ("vláda", {"topics": "a"})], ids=str
)
def test_pages_hold_each_match_once_in_one_order(
    store, add, found, prose, monkeypatch, all_ranked, query, filters
):
    for name, value in {"_ALL_RANKED": all_ranked, "_RANKED": 30, "_RANKED_IF_CHECKED": 10}.items():
        monkeypatch.setattr(ranking, name, value)
    monkeypatch.setattr(matching, "_TOPIC_SAMPLE", 40)
    add(*(f"{prose(5 + n % 17)} {'nová vláda ' * (n * 7 % 5)}" for n in range(150)), section="a")
    add("vláda nová", section="b")
    whole = rubrika.search(query, limit=1000, db=store, **filters)
    assert len({hit.id for hit in whole}) == len(whole) == 120 + (query == "vláda" and not filters)
    assert [id_ for n in range(0, 140, 23) for id_ in found(query, limit=23, offset=n, **filters)] == [
        hit.id for hit in whole
    ]
    scores = [hit.score for hit in whole][: None if all_ranked > 150 else 10]
    assert scores == sorted(scores, reverse=True)
    with store.read() as connection:
        counts = [ranking.count_matches(connection, query, Selection(**filters), most) for most in (None, 7)]
    assert counts == [len(whole), 7]


def test_a_snippet_is_the_original_text_around_the_words(store, add, prose):
    text = f"{prose(100)} VLÁDA sama. {prose(100)}\nŘekl: „Vládou schválený, státní–rozpočet!“ {prose(100)}"
    add(text)
    [hit] = rubrika.search("vlada rozpocet", db=store)
    assert hit.snippet.strip("… ") in text.replace("\n", " ")
    assert [hit.snippet[start:end] for start, end in hit.marks] == ["Vládou", "státní–rozpočet"]


def test_filters(add, found):
    days = [date(2019, 12, 31), date(2020, 1, 1), date(2020, 2, 29), date(2021, 3, 1), None]
    add(
        *(
            {"text": "zpráva", "published_on": day, "keywords": ("even" if n % 2 else "odd",)}
            for n, day in enumerate(days)
        )
    )
    add("zpráva", source="it's other", language="sk")
    assert found("zpráva", since=date(2020, 1, 1)) == [4, 3, 2]
    assert found("zpráva", until=date(2020, 2, 28)) == [2, 1]
    assert found("zpráva", since=date(2030, 1, 1)) == []
    assert found("zpráva", sources="it's other") == found("zpráva", languages=["sk"]) == [6]
    assert found("zpráva", topics="odd", since=date(2020, 1, 1)) == [3]
    assert found("zpráva", origins="editor") == [5, 4, 3, 2, 1]
    assert found("zpráva", topics="absent") == []


def test_a_large_topic_goes_through_the_index(add, found, monkeypatch):
    monkeypatch.setattr(matching, "_TOPIC_SAMPLE", 3)
    monkeypatch.setattr(ranking, "_RANKED_IF_CHECKED", 2)
    monkeypatch.setattr(ranking, "_ALL_RANKED", 1)
    add("státní rozpočet", *["zpráva"] * 5, keywords=("a",))
    add("státní rozpočet", keywords=("b",))
    assert found('"státní rozpočet"', topics="a") == [1]
    assert found("zpráva", topics="a", limit=2) == [6, 5]


def test_any_typed_text_is_a_query(store, add, found):
    add("OR NEAR a vláda 1", {"text": "نص", "language": "ar"})
    for query in [
        "OR",
        "NEAR(a",
        "vláda*",
        "-vláda",
        "a:1",
        "'a'",
        "a & !vláda",
        "a\\",
        '"a',
        "a\0",
        "a\ud800",
        "_a",
        "a%",
    ]:
        assert found(query) == [1], query
    for query in [
        "",
        " ",
        '""',
        "*",
        "_",
        "part_0",
        "x" * 1000,
        " ".join(map(chr, range(0x4E00, 0x4E00 + 500))),
        "ﷺ" * 1000,
    ]:
        assert found(query) == found(f'"{query[2:]}"', topics="a") == [], query

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters() | st.sampled_from("\"'* :&|()^-\\"), max_size=30))
    def finds_itself(query):
        id_ = len(rubrika.sql("SELECT id FROM articles", db=store)) + 1
        add(f"slovo {query} konec")
        hits = {
            hit.id: hit for hit in rubrika.search(f"slovo {query}".replace("\0", ""), limit=500, db=store)
        }
        assert hits[id_].marks[0] == (0, 5)

    finds_itself()


def test_a_query_past_the_limit_is_refused(add, found):
    with pytest.raises(rubrika.UsageError, match="longer than 1,000"):
        found("a " * 501)


@given(st.dates(), st.integers(0, 900))
def test_marks_cover_each_day_of_a_range_once(first, length):
    days = [first + timedelta(n) for n in range(min(length, (date.max - first).days) + 1)]
    marks = set(day_marks(days[0], days[-1]))

    def covering(day):
        return len(
            marks & {f"on_{day.year}", f"on_{day.year}_{day.month}", f"on_{day.year}_{day.month}_{day.day}"}
        )

    assert {covering(day) for day in days} == {1}
    assert first == date.min or not covering(first - timedelta(1))
    assert days[-1] == date.max or not covering(days[-1] + timedelta(1))
