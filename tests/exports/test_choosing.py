import json
from dataclasses import replace
from datetime import date

import pytest
from sqlalchemy import insert, update

import rubrika
from rubrika.storage.database import open_store
from rubrika.storage.tables.articles import article_topics
from rubrika.storage.tables.crawl import rights


def topics_of(exported):
    return {corpus.topic for corpus in exported.corpora} - {None}


def test_corrections_outrank_editors_who_outrank_the_model(db, news, out):
    news.fill(db)
    news.add(
        db,
        [news.article(120, about="sport"), news.article(121, "kultura", about="sport")],
    )
    rubrika.correct(1, ["věda"], db=db)
    [trained] = rubrika.train(db=db)
    news.add(db, [news.article(122, "vzácné", about="sport")])
    rubrika.label(db=db)
    exported = rubrika.export(out, db=db)
    assert news.numbers(out / "cs/věda") == [0]
    assert news.numbers(out / "cs/sport") == [*range(2, 120, 2), 120, 122]
    assert news.numbers(out / "cs/kultura") == [*range(1, 120, 2), 121]
    assert news.numbers(out / "cs") == list(range(123))
    assert exported.origins == {"user": 1, "editor": 120, "model": 2}
    assert exported.sources[0].model == trained.name

    by_model = rubrika.export(out, origins="model", db=db)
    assert 121 in news.numbers(out / "cs/sport")
    assert by_model.origins["editor"] == 0
    # Asking for one topic does not let the model overrule the editor.
    assert topics_of(rubrika.export(out, topics="sport", db=db)) == {"sport"}
    assert 121 not in news.numbers(out / "cs/sport")
    assert news.numbers(out / "cs") == list(range(123))


@pytest.mark.parametrize(("count", "repeats"), [(1100, 1), (12, 1000)])
def test_no_article_is_lost_between_batches(sqlite_db, news, out, count, repeats):
    articles = (news.article(n, "sport") for n in range(count))
    news.add(sqlite_db, [replace(a, text=a.text + a.text[a.text.index("\n") :] * repeats) for a in articles])
    rubrika.export(out, db=sqlite_db)
    assert news.numbers(out / "cs") == news.numbers(out / "cs/sport") == list(range(count))


def test_scores_choose_among_the_models_labels(sqlite_db, news, out):
    news.fill(sqlite_db)
    news.add(sqlite_db, [news.article(n, about="sport") for n in range(120, 130)])
    rubrika.train(name="old", db=sqlite_db)
    rubrika.label(db=sqlite_db)
    with open_store(sqlite_db) as store, store.write() as connection:
        doubted = (article_topics.c.origin == "old") & (article_topics.c.article_id > 125)
        connection.execute(update(article_topics).where(doubted).values(score=0.5))
    rubrika.train(name="new", db=sqlite_db)
    assert rubrika.export(out, db=sqlite_db).sources[0].unlabelled == 130

    exported = rubrika.export(out, model="old", min_score=0.6, db=sqlite_db)
    assert news.numbers(out / "cs/sport")[60:] == list(range(120, 125))
    assert exported.labels_left_out == {"--min-score": 5}
    rubrika.export(out, model="old", max_words=47 * 63, db=sqlite_db)
    assert len(news.numbers(out / "cs/sport")) == 63
    assert max(news.numbers(out / "cs/sport")) < 125


@pytest.mark.parametrize("preset", ["raw", "tokens"])
def test_a_cap_on_words_holds_in_the_files(sqlite_db, news, out, preset):
    news.fill(sqlite_db)
    exported = rubrika.export(out, max_words=1000, preset=preset, db=sqlite_db)
    words = sum(len(path.read_text().split()) for path in (out / "cs/sport").iterdir())
    assert 900 < words <= 1000
    assert max(news.numbers(out / "cs/sport")) > 80
    assert exported.labels_left_out["--max-words"] == 120 - sum(
        corpus.articles for corpus in exported.corpora[1:]
    )


def test_rare_and_ubiquitous_keywords_are_no_topics(sqlite_db, news, out):
    news.add(sqlite_db, [news.article(n, "abc"[n % 3], "ČR", f"jméno {n // 2}") for n in range(90)])
    exported = rubrika.export(out, db=sqlite_db)
    assert (topics_of(exported), exported.rare_keywords, exported.common_keywords) == (set("abc"), 45, ["ČR"])
    assert len(topics_of(rubrika.export(out, min_articles=2, db=sqlite_db))) == 48
    assert topics_of(rubrika.export(out, topics=["ČR", "jméno 1"], db=sqlite_db)) == {"ČR", "jméno 1"}


def test_a_lone_label_is_a_topic_however_common_and_a_section_however_rare(sqlite_db, news, out):
    news.fill(sqlite_db, topics=("a", "a", "b"))
    news.add(
        sqlite_db, [news.article(n, source="daily", section="d" if n > 200 else "c") for n in range(200, 300)]
    )
    assert topics_of(rubrika.export(out, db=sqlite_db)) == set("abcd")


def test_editors_keywords_go_through_the_models_map(sqlite_db, news, out):
    news.fill(sqlite_db, 150, ("fotbal", "hokej", "kultura"))
    rubrika.train(topic_map={"fotbal": "sport", "hokej": "sport"}, db=sqlite_db)
    assert topics_of(rubrika.export(out, db=sqlite_db)) == {"sport", "kultura"}
    assert len(news.numbers(out / "cs/sport")) == 100


def test_filters_and_kinds_count_what_they_drop(db, news, out):
    news.fill(db, 30)
    kinds = ("press_release", "paid", "paywalled")
    news.add(db, [news.article(30 + n, "sport", kind=kind) for n, kind in enumerate(kinds)])
    news.add(db, [news.article(40, source="other"), news.article(41, language=None)])
    exported = rubrika.export(out, sources="news", languages="cs", since=date(2020, 1, 11), db=db)
    assert news.numbers(out / "cs") == list(range(10, 30))
    assert exported.left_out == {
        "press release": 1,
        "paid content": 1,
        "paywalled": 1,
        "another source, language or date": 12,
    }
    rubrika.export(out, until="2020-01-02", db=db)
    assert news.numbers(out / "cs") == [0, 1]
    rubrika.export(out, db=db)
    assert news.numbers(out / "und") == [41]


def test_one_of_a_group_is_kept_and_always_in_the_same_split(db, news, out):
    stories = [news.article(n, about="sport", source="wire") for n in range(100)]
    updates = [
        replace(
            a,
            source="paper",
            external_id=f"u{a.external_id}",
            text=a.text + "\nStarosta to potvrdil.",
            keywords=("sport",),
        )
        for a in stories
    ]
    news.add(db, stories + updates)
    splits = []
    for sources in ("wire", "paper", ()):
        exported = rubrika.export(out, sources=sources, db=db)
        splits.append([news.numbers(out / "cs", f"{split}.txt") for split in ("train", "dev", "test")])
    assert splits[0] == splits[1] == splits[2]
    assert all(splits[0])
    assert exported.left_out == {"duplicate": 100}
    assert news.numbers(out / "cs/sport") == list(range(100))


def test_an_article_keeps_its_split_in_every_topic_as_the_store_grows(sqlite_db, news, out):
    news.add(sqlite_db, [news.article(n, f"a{n % 3}", f"b{n % 4}") for n in range(200)])
    rubrika.export(out, db=sqlite_db)
    held_out = news.numbers(out / "cs", "test.txt")
    news.fill(sqlite_db, start=200)
    rubrika.export(out, db=sqlite_db)
    assert [n for n in news.numbers(out / "cs", "test.txt") if n < 200] == held_out != []
    assert news.numbers(out / "cs", "[ab]?/test.txt") == sorted(held_out * 2)


def test_a_sources_footer_goes_and_the_store_keeps_it(db, news, out):
    footer = "Předplaťte si naše noviny ještě dnes."
    news.add(db, [replace(a, text=f"{a.text}\n{footer}") for a in map(news.article, range(20))])
    assert rubrika.export(out, db=db).cleaned == {"repeated by the source": 20}
    assert footer not in (out / "cs/train.txt").read_text()
    assert footer in rubrika.articles(limit=1, db=db)[0].text


def test_rights_are_in_the_manifest(db, news, out):
    news.fill(db, 10)
    with open_store(db) as store, store.write() as connection:
        connection.execute(
            insert(rights).values(source="news", reservation="robots.txt", statement="research")
        )
    rubrika.export(out, db=db)
    [source] = json.loads((out / "manifest.json").read_text())["sources"]
    assert (source["rights"], source["reservation"]) == ("research", "robots.txt")


def test_a_source_without_a_model_is_general_text_with_advice(sqlite_db, news, cli, out):
    news.add(sqlite_db, map(news.article, range(10)))
    summary = cli("--db", sqlite_db, "export", out).stdout
    assert "general text only: news (cs)." in summary and "`rubrika train`" in summary
    assert sorted(news.files(out)) == [
        "cs/dev.txt",
        "cs/test.txt",
        "cs/train.txt",
        "ledger.gz",
        "manifest.json",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topics": "sprot"}, "did you mean 'sport'"),
        ({"sources": "nws"}, "it has news"),
        ({"languages": "ar"}, "it has cs"),
        ({"since": date(2030, 1, 1)}, "passes the filters"),
        ({"model": "none"}, "no model named"),
        ({"format": "xml"}, "one of text, jsonl"),
        ({"preset": "loud"}, "one of raw"),
        ({"max_words": 0}, "above 0"),
        ({"shard_mb": float("nan")}, "above 0"),
        ({"like": "absent.txt"}, "cannot read absent.txt"),
    ],
)
def test_a_wrong_request_names_its_cause_and_writes_nothing(sqlite_db, news, out, options, message):
    news.fill(sqlite_db, 10)
    with pytest.raises(rubrika.RubrikaError, match=message):
        rubrika.export(out, db=sqlite_db, **options)
    assert not list(out.parent.glob("*"))
