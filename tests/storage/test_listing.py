from datetime import date

import pyarrow as pa
import pytest

import rubrika
from rubrika.storage.articles import listing


@pytest.fixture
def labelled(store, add, prose):
    """Articles 1 to 40 have the editor's topics, 41 and 42 only the model's, and 2 is corrected."""
    words = {"sport": prose(15), "obec": prose(15)}
    add(
        *(
            {
                "text": f"{words[topic]} {prose(20)}",
                "keywords": (topic,),
                "published_on": date(2020, 1 + n // 10, 1 + n),
            }
            for n in range(20)
            for topic in words
        )
    )
    add(*(f"{text} {prose(20)}" for text in words.values()))
    rubrika.train(db=store)
    rubrika.label(db=store)
    rubrika.correct(2, ["sport"], db=store)
    return store


def ids(store, **options):
    return [article.id for article in rubrika.articles(db=store, **options)]


@pytest.mark.parametrize("small_topic", [1, 1000])
def test_pages_of_a_topic(labelled, monkeypatch, small_topic):
    monkeypatch.setattr(listing, "_SMALL_TOPIC", small_topic)
    everything = [*range(39, 1, -2), 2, 1, 41]
    assert ids(labelled, topics="sport", limit=None) == everything
    assert ids(labelled, topics="sport", limit=3, offset=19) == everything[19:]
    assert ids(labelled, topics="sport", since=date(2020, 1, 2), until=date(2020, 1, 3)) == [5, 3]
    assert ids(labelled, topics="obec", until=date(2020, 1, 2)) == [4]
    assert ids(labelled, topics="obec", until=date(2020, 1, 2), origins="editor") == [4, 2]
    assert ids(labelled, topics="obec", origins="model", limit=1, offset=20) == [42]
    assert ids(labelled, origins="user") == [2]
    assert ids(labelled, ids=[41, 2, 10**30]) == [2, 41]
    assert ids(labelled, ids=[]) == ids(labelled, limit=0) == []


def test_counts(labelled):
    counted = rubrika.stats(db=labelled)
    assert (counted.articles, counted.words, counted.duplicates) == (42, 42 * 35, 0)
    assert [(month.month, month.articles) for month in counted.months] == [
        ("2020-01", 20),
        ("2020-02", 20),
        (None, 2),
    ]
    assert sorted((origin.articles, origin.words) for origin in counted.origins) == [
        (1, 35),
        (40, 1400),
        (42, 1470),
    ]
    assert {(t.topic, t.articles) for t in counted.topics if t.origin == "editor"} == {
        ("sport", 20),
        ("obec", 19),
    }
    assert rubrika.stats(since=date(2020, 2, 1), topics="obec", db=labelled).articles == 10
    sizes = rubrika.topic_months("sport", db=labelled)
    assert [(size.month, size.articles) for size in sizes] == [("2020-01", 11), ("2020-02", 10), (None, 1)]


def test_an_empty_store_has_no_counts(store):
    counted = rubrika.stats(db=store)
    assert (counted.articles, counted.sources, counted.topics) == (0, [], [])
    assert rubrika.search("a", db=store) == rubrika.articles(db=store) == []


def test_rows_turn_into_arrow_with_their_types(store, add):
    add({"text": "zpráva", "keywords": ("a",)})
    page = rubrika.articles(db=store).to_arrow()
    assert page["labels"].to_pylist() == [[{"topic": "a", "origin": "editor", "score": 1.0, "rank": 1}]]
    assert page.schema == rubrika.articles(ids=[], db=store).to_arrow().schema
    assert page.schema.field("published_on").type == pa.date32()
    assert rubrika.search("zpráva", db=store).to_arrow()["marks"].to_pylist() == [[[0, 6]]]
    assert rubrika.stats(db=store).sources.to_arrow()["words"].to_pylist() == [1]
    assert rubrika.sql("SELECT sum(id) AS n FROM articles", db=store).to_arrow() == pa.table({"n": [1]})


@pytest.mark.parametrize(
    "options",
    [{"limit": -1}, {"origins": "nb"}, {"since": "March"}, {"since": "2021-01-01", "until": "2020-01-01"}],
)
def test_impossible_options_are_refused(sqlite_db, options):
    with pytest.raises(rubrika.UsageError):
        rubrika.articles(db=sqlite_db, **options)
