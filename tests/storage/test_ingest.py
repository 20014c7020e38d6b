import pickle
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from sqlalchemy import select

import rubrika
from rubrika.storage.articles.ingest import ingest, ingest_batches, prepare
from rubrika.storage.articles.record import MAX_ARTICLE_CHARACTERS, Article
from rubrika.storage.bulk import insert_rows
from rubrika.storage.tables.articles import article_topics, article_versions, articles


def topics(store):
    return [
        tuple(row)
        for row in rubrika.sql("SELECT article_id, topic, origin FROM article_topics ORDER BY 1, 2", db=store)
    ]


def column(store, wanted):
    with store.read() as connection:
        return connection.scalars(select(wanted).order_by(wanted)).all()


def test_texts_are_cleaned_on_the_way_in(store, add):
    add(
        {
            "text": " vla\u0301da\0 \ud83d jedná \r\n\r\n druhý\u00a0odstavec ",
            "title": "a\0\n b",
            "keywords": ("x\0", "x", " "),
        }
    )
    [stored] = rubrika.articles(db=store)
    assert (stored.title, stored.text, stored.words) == ("a b", "vláda  jedná\ndruhý\u00a0odstavec", 4)
    assert topics(store) == [(1, "x", "editor")]


def test_an_instant_is_stored_as_utc_and_compares_alike(store, add):
    add(
        {
            "text": "a",
            "published_at": datetime(2020, 5, 5, 23, 30, 0, 17, timezone(timedelta(hours=2))),
            "published_on": date(2020, 5, 5),
        }
    )
    query = "SELECT published_at, published_on FROM articles WHERE published_at = '2020-05-05 21:30:00'"
    assert rubrika.sql(query, db=store) == [(datetime(2020, 5, 5, 21, 30, tzinfo=UTC), date(2020, 5, 5))]


def test_a_known_id_is_unchanged_or_a_conflict(store):
    first, same, other = (Article(source="s", external_id="1", text=text) for text in ("one", " one ", "two"))
    results = list(ingest_batches(store, [[first, same, other], [same], [other]]))
    assert [(r.added, r.unchanged, len(r.conflicts)) for r in results] == [(1, 1, 1), (0, 1, 0), (0, 0, 1)]
    assert results[0].conflicts[0] is other
    assert column(store, articles.c.text) == ["one"]


def test_ids_are_told_apart_as_written(add):
    batch = [{"text": "a", "external_id": id_} for id_ in ("7", "007", "7.0", '"\\😀\n', "NULL", "{a,b}")]
    assert (add(*batch).added, add(*batch).unchanged) == (6, 6)


def test_what_cannot_be_stored_is_refused_alone(store, add, prose):
    result = add(
        " \n",
        "x" * (MAX_ARTICLE_CHARACTERS + 1),
        {"text": "a", "external_id": prose(900)},
        {"text": "a", "title": prose(2000)},
        {"text": "kept", "keywords": (prose(900),)},
    )
    assert (result.added, len(result.rejected), len(result.refused)) == (1, 4, 4)
    assert column(store, articles.c.text) == ["kept"]


def test_the_longest_text_is_stored_even_if_no_word_recurs(store, add):
    add(" ".join(f"{n:x}ř" for n in range(10**6))[:MAX_ARTICLE_CHARACTERS])
    assert len(rubrika.search("1fř", db=store)) == 1


def test_an_edit_keeps_the_old_version_and_corrections(store, add):
    add({"external_id": "a", "text": "stará zpráva", "keywords": ("x",)}, "jiná")
    with store.write() as connection:
        insert_rows(
            connection,
            article_topics,
            article_topics.c.keys()[:5],
            [(1, "u", "user", 1, 1), (1, "m", "nb", 0.5, 1)],
        )
    assert add({"external_id": "a", "text": "nová zpráva", "keywords": ("y",)}, revise=True).revised == 1
    assert column(store, article_versions.c.text) == ["stará zpráva"]
    assert column(store, articles.c.revision) == [2, 3]
    assert topics(store) == [(1, "u", "user"), (1, "y", "editor")]
    assert [len(rubrika.search(word, db=store)) for word in ("stará", "nová", "zpráva")] == [0, 1, 1]


@pytest.mark.parametrize(
    "change", [{"keywords": ("y",)}, {"published_on": date(2020, 1, 2)}, {"section": "s"}, {"kind": "paid"}]
)
@pytest.mark.parametrize("options", [{}, {"revise": True}, {"revise": True, "screen": True}])
def test_new_details_of_a_known_text_are_taken_and_counted(store, add, change, options):
    article = {"external_id": "a", "text": "zpráva", "keywords": ("x",)}
    add(article)
    result = add(article | change, **options)
    assert (result.outcomes, result.updated, result.revised) == (["updated"], 1, 0)
    assert add(article | change, **options).unchanged == 1
    assert column(store, article_versions.c.text) == []
    assert len(rubrika.search("zpráva", since=change.get("published_on"), db=store)) == 1


def test_a_file_without_labels_or_dates_takes_none_away(store, add):
    article = {"external_id": "a", "text": "zpráva"}
    add(article | {"keywords": ("x",), "published_on": date(2020, 1, 2), "url": "http://a.test/1"})
    assert add(article, language="sk").unchanged == 1
    assert add(article | {"text": "opravená zpráva"}, revise=True).revised == 1
    [stored] = rubrika.articles(db=store)
    assert (stored.published_on, stored.url, stored.language) == (date(2020, 1, 2), "http://a.test/1", "cs")
    assert topics(store) == [(1, "x", "editor")]


def test_a_small_edit_keeps_the_models_labels_until_they_are_replaced(store, add, prose):
    text = prose(50)
    add({"external_id": "a", "text": text})
    with store.write() as connection:
        insert_rows(connection, article_topics, article_topics.c.keys()[:5], [(1, "m", "nb", 0.5, 1)])
    add({"external_id": "a", "text": f"{text} {prose(5)}"}, revise=True)
    assert topics(store) == [(1, "m", "nb")]


def test_an_article_may_arrive_and_be_edited_in_one_batch(store, add):
    add({"external_id": "a", "text": "one"}, {"external_id": "a", "text": "two"}, revise=True)
    assert (column(store, article_versions.c.text), column(store, articles.c.text)) == (["one"], ["two"])


def test_sections_and_keywords_are_both_kept(store, add):
    add({"text": "a", "section": "sport"})
    assert topics(store) == [(1, "sport", "editor")]
    add({"text": "b", "section": "sport", "keywords": ("hokej",)})
    assert topics(store) == [(1, "sport", "editor"), (2, "hokej", "editor"), (2, "sport", "editor")]


def test_articles_can_be_prepared_in_another_process(store):
    batch = [
        Article(source="s", external_id=code, text=f"text {code}", language=code)
        for code in ("cs", "ar", "en")
    ]
    with store.write() as connection:
        ingest(connection, pickle.loads(pickle.dumps(prepare(batch))))
    assert rubrika.sql("SELECT language FROM articles ORDER BY id", db=store) == [("cs",), ("ar",), ("en",)]


@pytest.mark.parametrize("count", [0, 1, 7, 3333])
def test_any_number_of_rows_is_inserted(store, add, count):
    add("a")
    with store.write() as connection:
        rows = ((1, f"{n:04}", "m", 0.5, n) for n in range(count))
        insert_rows(connection, article_topics, article_topics.c.keys()[:5], rows)
    assert column(store, article_topics.c.rank) == list(range(count))
