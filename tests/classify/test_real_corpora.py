"""Floors a little under the figures in the docs, so that a loss of quality fails."""

import gzip
import json
import runpy

import pytest

from rubrika.classify.metrics import calibration_error, count_topics, micro
from rubrika.classify.model import GOOD_FIT, train
from rubrika.classify.schemes.learning import Document, train_scheme
from rubrika.classify.schemes.scheme import load_scheme


@pytest.fixture
def corpus(shared_data):
    def texts_and_topics(name, count=None):
        with gzip.open(shared_data / "corpora" / f"{name}.jsonl.gz") as lines:
            articles = list(map(json.loads, lines))
        articles = articles[:: len(articles) // count] if count else articles
        return [f"{a.get('title', '')}\n{a['text']}" for a in articles], [a["labels"] for a in articles]

    return texts_and_topics


@pytest.mark.parametrize(
    ("name", "language", "method", "floor"),
    [("ctdc", "cs", "linear", 0.87), ("ant", "ar", "tr", 0.78), ("sanad", "ar", "nb", 0.965)],
)
def test_quality_on_test_files(corpus, name, language, method, floor):
    model = train(*corpus(f"{name}.train"), language=language, method=method)
    texts, topics = corpus(f"{name}.test")
    predictions = list(map(dict, model.predict(texts)))
    assert micro(count_topics(topics, predictions).values()).f1 > floor
    labels = [
        (p, topic in true) for own, true in zip(predictions, topics, strict=True) for topic, p in own.items()
    ]
    assert calibration_error(*zip(*labels, strict=True)) < 0.03


def test_a_greeting_has_no_topic_and_a_partys_model_does_not_fit_an_agency(corpus):
    agency, party = (train(*corpus(f"{name}.train", 1500), language="cs") for name in ("ctdc", "pirati"))
    assert agency.predict(["dobrý večer vítejte u zpráv"]) == [[]]
    reports = corpus("ceskenoviny")[0]
    assert party.fit_to(reports) < GOOD_FIT < agency.fit_to(reports)


@pytest.mark.parametrize(("name", "language", "floor"), [("ctdc", "cs", 82), ("ant", "ar", 87)])
def test_iptc_without_any_label(corpus, shared_data, name, language, floor):
    texts, _ = corpus(f"{name}.train", 1000)
    model, _ = train_scheme(load_scheme("iptc"), texts, [Document(name)] * len(texts), language=language)
    texts, topics = corpus(f"{name}.test")
    scorer = runpy.run_path(shared_data.parent / "tools" / "scheme_score.py")
    gold = [{"id": at, "labels": own} for at, own in enumerate(topics)]
    answers = [{"id": at, "topics": list(dict(labels))} for at, labels in enumerate(model.predict(texts))]
    assert scorer["score"](scorer["ALLOWED"][name], gold, answers)[0] > floor
