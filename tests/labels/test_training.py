import json

import pytest

import rubrika
from rubrika import RubrikaError, UsageError
from rubrika.storage.database import open_store
from rubrika.storage.topics.examples import read_examples
from rubrika.storage.topics.shelves import Shelf


def test_each_source_and_language_gets_its_own_model(archive):
    archive.add(30)
    archive.add(24, language="sk")
    archive.add(2, language="en")
    archive.add(21, source="deník")
    archive.add(5, source="bez štítků", labelled=False)
    trained = rubrika.train(db=archive.db)
    assert [(m.name, m.language, m.articles, m.topics) for m in trained] == [
        ("deník-nb", "cs", 21, 3),
        ("noviny-nb", "cs", 30, 3),
        ("noviny-nb-sk", "sk", 24, 3),
    ]
    rubrika.train(db=archive.db)
    assert {model.name for model in rubrika.models(db=archive.db)} == {model.name for model in trained}


@pytest.mark.parametrize("name", ["editor", "User", " model ", "", "a\0b", "x" * 201])
def test_a_name_cannot_be_taken_for_another_origin(local, name):
    local.add(30)
    with pytest.raises(UsageError):
        rubrika.train(name=name, db=local.db)
    assert len(local.labels("editor")) == 30


def test_one_name_cannot_serve_two_sources(local):
    local.add(30)
    local.add(30, source="deník")
    with pytest.raises(UsageError, match="deník, noviny"):
        rubrika.train(name="můj", db=local.db)


@pytest.mark.parametrize(
    ("articles", "message"),
    [
        ({"count": 4}, "Too few articles"),
        ({"count": 30, "topics": ["sport"]}, "one topic"),
        ({"count": 30, "labelled": False}, "no editor topics"),
        ({"count": 30, "source": "jiný"}, "no source named 'noviny'; the store has jiný"),
    ],
)
def test_nothing_to_learn_from_is_explained(local, articles, message):
    local.add(**articles)
    with pytest.raises(RubrikaError, match=message):
        rubrika.train("noviny", db=local.db)
    assert rubrika.models(db=local.db) == []


def test_a_correction_outranks_the_editor(archive):
    archive.add(30)
    for article_id in range(1, 31, 3):
        rubrika.correct(article_id, "lední hokej", db=archive.db)
    rubrika.train(name="m", db=archive.db)
    [prediction] = rubrika.predict([archive.text("sport")], model="m", db=archive.db)
    assert [scored.topic for scored in prediction.topics] == ["lední hokej"]
    assert archive.labels("editor")[1] == ["sport"]


def test_a_large_source_is_sampled_without_losing_rare_topics_or_corrections(archive):
    archive.add(3, topics=["kultura"])
    archive.add(400)
    rubrika.correct(7, ["jiné"], db=archive.db)
    with open_store(archive.db) as store, store.read() as connection:
        examples, labelled = read_examples(connection, Shelf("noviny", "cs"), limit=80)
    ids = [example.id for example in examples]
    assert (len(ids), labelled) == (80, 403)
    assert {1, 2, 3, 7} <= set(ids)
    assert ids == sorted(ids)


def test_the_command_reports_quality_and_passes_settings(local, cli):
    local.add(60)
    text = cli("train", "--lambda", "1", "--prior").stdout
    assert "Trained noviny-nb on 60 articles" in text
    assert "Expect F1 of about" in text
    [model] = json.loads(
        cli("train", "--method", "tr", "-V", 20, "-N", 5, "--formula", "printed", "--json").stdout
    )
    assert model["method"] == "tr"
    assert 0.5 < model["quality"]["micro_f1"] <= 1
    assert "no setting" in cli("train", "--method", "tr", "--lambda", "0.3", status=2).stderr
    assert cli("models", "--delete", "noviny-nb").stdout.count("noviny-") == 1
