import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import rubrika
from rubrika import RubrikaError, UsageError
from rubrika.api.labels import labelling


def counts(archive, *arguments, **options):
    return [
        (r.source, r.language, r.model, r.articles)
        for r in rubrika.label(*arguments, db=archive.db, **options)
    ]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(labelling, "_BATCH", 7)


def test_only_new_and_edited_articles_are_labelled(archive, small_batches):
    archive.add(30)
    editors = archive.labels("editor")
    rubrika.train(name="m", db=archive.db)
    assert counts(archive) == [("noviny", "cs", "m", 30)]
    assert archive.labels("m") == archive.labels("editor") == editors
    assert counts(archive) == [("noviny", "cs", "m", 0)]
    archive.add(2, labelled=False)
    archive.store(archive.article("peníze", external_id="1"), revise=True)
    rubrika.correct(2, "jiné", db=archive.db)
    assert counts(archive) == [("noviny", "cs", "m", 4)]
    assert archive.labels("m") == editors | {1: ["peníze"], 31: ["sport"], 32: ["počasí"]}


def test_a_source_without_topics_borrows_the_best_trained_model_of_its_language(archive):
    archive.add(60, source="velký")
    archive.add(30, source="malý")
    rubrika.train("velký", name="superseded", db=archive.db)
    rubrika.train("velký", max_articles=45, db=archive.db)
    rubrika.train("malý", db=archive.db)
    archive.add(3, source="blog", labelled=False)
    archive.add(2, source="blog", labelled=False, language="sk")
    assert counts(archive, "blog") == [("blog", "cs", "velký-nb", 3), ("blog", "sk", None, 0)]
    assert set(archive.labels("velký-nb")) == {91, 92, 93}


def test_a_named_model_keeps_to_its_language(archive):
    archive.add(30)
    archive.add(4, source="denník", language="sk")
    rubrika.train("noviny", name="m", db=archive.db)
    assert [(r.articles, r.skipped) for r in rubrika.label(model="m", db=archive.db)] == [(0, 4), (30, 0)]
    with pytest.raises(RubrikaError, match="no article in that language"):
        rubrika.label("denník", model="m", db=archive.db)
    with pytest.raises(RubrikaError, match="no model named 'editor'"):
        rubrika.label(model="editor", db=archive.db)


def test_a_text_with_no_known_word_gets_no_topic_and_is_not_tried_again(local):
    local.add(30)
    rubrika.train(name="m", db=local.db)
    local.add(1, labelled=False, text="xylofon 123")
    assert rubrika.label(db=local.db)[0].without_topic == 1
    assert 31 not in local.labels("m") | local.current()
    [first] = rubrika.least_certain(limit=1, db=local.db)
    assert (first.article_id, first.topic, first.score) == (31, "", 0)
    assert rubrika.label(db=local.db)[0].articles == 0


def test_a_replaced_models_labels_give_way_to_its_successors(archive):
    archive.add(30)
    rubrika.train(name="m", db=archive.db)
    rubrika.label(db=archive.db)
    rubrika.train(name="m", topic_map={"sport": "hry"}, db=archive.db)
    assert archive.labels("m") == archive.labels("editor")
    rubrika.label(db=archive.db)
    assert (len(archive.labels("m")), archive.labels("m")[1]) == (30, ["hry"])


def test_a_model_replaced_midway_labels_everything_anew(archive, small_batches, monkeypatch):
    archive.add(90)
    rubrika.train(name="m", db=archive.db)
    read_batch, replaced = labelling.read_batch, []

    def replacing(connection, shelf, after, limit):
        if not replaced and archive.labels("m"):
            replaced.extend(rubrika.train(name="m", topic_map={"sport": "hry"}, db=archive.db))
        return read_batch(connection, shelf, after, limit)

    monkeypatch.setattr(labelling, "read_batch", replacing)
    monkeypatch.setattr(labelling, "_BATCH", 1)
    assert counts(archive) == [("noviny", "cs", "m", 90)]
    assert (
        sorted(topic for [topic] in archive.labels("m").values())
        == ["hry"] * 30 + ["peníze"] * 30 + ["počasí"] * 30
    )


def test_several_at_once_label_each_article_once(archive, small_batches):
    archive.add(210)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: rubrika.train(name="m", db=archive.db), range(3)))
        done = list(pool.map(lambda _: rubrika.label(db=archive.db)[0].articles, range(3)))
    assert sum(done) == 210
    assert archive.labels("m") == archive.labels("editor")


KILLED = """
import itertools, os, signal, sys
from rubrika.api.labels import labelling, training

def dying(function, at):
    calls = itertools.count(1)
    def call(*arguments, **options):
        result = function(*arguments, **options)
        return os.kill(os.getpid(), signal.SIGKILL) if next(calls) == at else result
    return call

labelling._BATCH = 10
labelling.write_labels = dying(labelling.write_labels, 3)
training.save_model = dying(training.save_model, 1)
labelling.label(db=sys.argv[2]) if sys.argv[1] == "label" else training.train(name="m", db=sys.argv[2])
"""


def test_a_kill_before_a_commit_loses_only_that_commit(archive):
    archive.add(60)
    rubrika.train(name="m", db=archive.db)
    stored = rubrika.models(db=archive.db)
    for command in ("label", "train"):
        assert (
            subprocess.run([sys.executable, "-c", KILLED, command, archive.db]).returncode == -signal.SIGKILL
        )
        assert (rubrika.models(db=archive.db), len(archive.labels("m"))) == (stored, 20)
    assert counts(archive) == [("noviny", "cs", "m", 40)]
    assert archive.labels("m") == archive.labels("editor")


def test_corrections_are_cleaned_replaced_and_withdrawn(archive):
    archive.add(1)
    rubrika.correct(1, [" poc\u030casi\u0301 ", "počasí", "lední  hokej"], db=archive.db)
    assert archive.labels("user") == {1: ["počasí", "lední hokej"]}
    rubrika.correct(1, "jiné", db=archive.db)
    assert archive.labels("user") == {1: ["jiné"]}
    with pytest.raises(UsageError):
        rubrika.correct(1, [" "], db=archive.db)
    for missing in (2, 10**30):
        with pytest.raises(RubrikaError, match="no article"):
            rubrika.correct(missing, "a", db=archive.db)
    rubrika.correct(1, [], db=archive.db)
    assert (archive.labels("user"), archive.labels("editor")) == ({}, {1: ["sport"]})


def test_the_least_certain_come_first_until_corrected(archive):
    archive.add(60)
    rubrika.train(db=archive.db)
    archive.add(1, labelled=False, text="hokej bouřka banka")
    rubrika.label(db=archive.db)
    doubts = rubrika.least_certain(limit=5, db=archive.db)
    assert doubts[0].article_id == 61
    assert rubrika.least_certain(limit=2, offset=3, db=archive.db) == doubts[3:]
    rubrika.correct(61, "sport", db=archive.db)
    assert rubrika.least_certain("noviny", limit=4, db=archive.db) == doubts[1:]
    assert (
        rubrika.least_certain(limit=2, after=(doubts[2].score, doubts[2].article_id), db=archive.db)
        == doubts[3:]
    )


def test_the_commands(local, cli):
    local.add(30)
    assert "rubrika train" in cli("label", status=1).stderr
    rubrika.train(db=local.db)
    assert "labelled 30 articles with noviny-nb" in cli("label").stdout
    assert len(cli("uncertain", "--limit", 3).stdout.splitlines()) == 2 + 3
    cli("correct", 1, "a b", "c")
    cli("correct", 1, status=2)
    assert local.labels("user") == {1: ["a b", "c"]}
    cli("correct", 1, "--withdraw")
    assert local.labels("user") == {}
