"""What stays the same from one night's export to the next."""

from datetime import date

import pytest
from sqlalchemy import delete, update

import rubrika
from rubrika.storage.database import open_store
from rubrika.storage.tables.articles import article_topics, articles


def damage(db, statement):
    with open_store(db) as store, store.write() as connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("statement", "loss"),
    [
        (
            update(articles).where(articles.c.id > 10).values(text="Probíhá údržba."),
            "words in place of 1,880",
        ),
        (delete(article_topics).where(article_topics.c.topic != "a"), "1 topic in place of 4"),
    ],
    ids=["words", "topics"],
)
def test_an_unattended_export_keeps_a_much_larger_one(db, news, out, statement, loss):
    news.fill(db, 40, "abcd")
    rubrika.export(out, sources="news", db=db)
    before = news.files(out.parent)
    damage(db, statement)
    # Neither a small removal nor a further source explains it.
    rubrika.remove([2], db=db)
    news.add(db, [news.article(50, source="other")])
    with pytest.raises(rubrika.RubrikaError, match=f"kept the earlier export.*{loss}.*`rubrika export`"):
        rubrika.export(out, sources=["news", "other"], compress="gzip", unattended=True, db=db)
    assert news.files(out.parent) == before
    rubrika.export(out, db=db)
    assert rubrika.export(out, unattended=True, db=db).articles


@pytest.mark.parametrize(
    "reason",
    [
        lambda db: {"since": date(2020, 2, 1)},
        lambda db: {"topics": "a"},
        lambda db: rubrika.remove(range(3, 81), db=db) and {},
        lambda db: rubrika.train(topic_map=dict(zip("abcdef", "xxxxxy", strict=True)), db=db) and {},
    ],
    ids=["dates", "topics", "remove", "topic map"],
)
def test_a_loss_that_the_user_asked_for_is_taken(sqlite_db, news, out, reason):
    news.fill(sqlite_db, 80, "abcdef")
    news.add(sqlite_db, [news.article(n, "a", published_on=None) for n in range(100, 130)])
    before = rubrika.export(out, db=sqlite_db)
    after = rubrika.export(out, unattended=True, db=sqlite_db, **reason(sqlite_db))
    assert 2 * after.words < before.words or 2 * len(after.corpora[1:]) < len(before.corpora[1:])


def test_a_folder_keeps_its_name_when_a_clashing_topic_comes(sqlite_db, news, out, tmp_path):
    def folders(directory, **options):
        return {c.topic: c.folder for c in rubrika.export(directory, db=sqlite_db, **options).corpora[1:]}

    news.add(sqlite_db, [news.article(0, "a_b", source="old"), news.article(1, "a/b")])
    assert folders(out, sources="news") == {"a/b": "cs/a_b"}
    assert folders(out)["a/b"] == "cs/a_b"
    assert folders(out, sources="old")["a_b"].startswith("cs/a_b+")
    news.add(sqlite_db, [news.article(2, "a b", source="third")])
    assert folders(tmp_path / "fresh")["a_b"] == "cs/a_b"
