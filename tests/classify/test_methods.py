"""What every classifier in the registry must do."""

import io
import json
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rubrika.classify.methods import METHODS, method_named
from rubrika.classify.metrics import calibration_error, count_topics, micro
from rubrika.classify.model import Model, train
from rubrika.errors import UsageError


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def model(method, invented):
    return train(*invented(600, several=True), language="en", method=method)


def names(predictions):
    return [[topic for topic, _ in labels] for labels in predictions]


def test_chooses_as_many_topics_as_a_new_text_has(model, invented):
    texts, topics = invented(200, seed=1, several=True)
    predictions = model.predict(texts)
    assert micro(count_topics(topics, names(predictions)).values()).f1 > 0.95
    for labels in predictions:
        probabilities = [probability for _, probability in labels]
        assert probabilities == sorted(probabilities, reverse=True)
        assert all(0 < probability < 1 for probability in probabilities)


def test_ranking_extends_the_choice(model, invented):
    texts, _ = invented(20, seed=1, several=True)
    for chosen, ranked in zip(model.predict(texts), model.rank(texts, 3), strict=True):
        assert len(ranked) == 3 and ranked[: len(chosen)] == chosen


@pytest.mark.parametrize("count", [600, 8000])
def test_probabilities_and_expected_quality_hold_on_new_texts(method, invented, count):
    model = train(*invented(count, noise=0.6), language="en", method=method)
    texts, topics = invented(4000, seed=1, noise=0.6)
    labels = [label for [label] in model.rank(texts, 1)]
    assert sum(not chosen for chosen in model.predict(texts)) < 0.03 * len(texts)
    right = [topic in true for (topic, _), true in zip(labels, topics, strict=True)]
    assert calibration_error([p for _, p in labels], right) < (0.03 if count > 1000 else 0.07)
    assert model.quality["micro_f1"] == pytest.approx(np.mean(right), abs=0.06)


def test_a_dozen_articles_are_enough(method, invented):
    model = train(*invented(12), language="en", method=method)
    texts, topics = invented(40, seed=1)
    assert micro(count_topics(topics, names(model.predict(texts))).values()).f1 > 0.85


@pytest.mark.parametrize("text", ["", " \n", "?!", "zzyzx qwfp", "the and of", "2024", "\ud800", b"\xff\xd8"])
def test_no_known_word_gives_no_topic(model, text):
    assert model.predict([text]) == model.rank([text], 3) == [[]]
    assert model.explain(text, "sport", 5) == []


def test_an_answer_does_not_depend_on_the_batch_or_on_other_threads(model, invented):
    texts = [f"{text} new{number}" for number, text in enumerate(invented(60, seed=2, noise=0.5)[0])] + [""]
    with ThreadPoolExecutor(4) as pool:
        alone = [labels for [labels] in pool.map(model.predict, ([text.encode()] for text in texts))]
    assert model.predict(texts * 40) == alone * 40
    assert model.predict([]) == []


def test_explains_with_the_texts_own_words(model):
    evidence = model.explain("At last the Referees gave a PENALTY, and the goal won the match.", "sport", 3)
    assert [weight for _, weight in evidence] == sorted((weight for _, weight in evidence), reverse=True)
    assert len(evidence) == 3
    assert {word for words, _ in evidence for word in words.split(" → ")} <= {
        "Referees",
        "PENALTY",
        "goal",
        "match",
    }


def test_survives_storage_and_a_trip_to_a_worker(model, invented):
    texts, _ = invented(30, seed=3, noise=0.5)
    for copy in Model.from_bytes(model.to_bytes()), pickle.loads(pickle.dumps(model)):
        assert copy.predict(texts) == model.predict(texts)
        assert copy.explain(texts[0], "sport", 5) == model.explain(texts[0], "sport", 5)
        assert (copy.topics, copy.quality, copy.settings) == (model.topics, model.quality, model.settings)


def test_is_stored_as_arrays_and_json(model):
    with zipfile.ZipFile(io.BytesIO(model.to_bytes())) as archive:
        assert json.loads(archive.read("model.json"))["model"]["topics"] == model.topics
        for name in set(archive.namelist()) - {"model.json"}:
            assert np.isfinite(np.load(archive.open(name), allow_pickle=False)).any()


def test_training_is_repeatable(model, method, invented):
    assert train(*invented(600, several=True), language="en", method=method).to_bytes() == model.to_bytes()


def test_held_out_articles_do_not_count(method, sparse, random_counts):
    counts, members, new = random_counts
    articles = counts / np.linalg.norm(counts, axis=1, keepdims=True)
    fit = method_named(method).fit
    with_them, without = (
        fit(sparse(articles), sparse(members)),
        fit(sparse(articles[:35]), sparse(members[:, :35])),
    )
    np.testing.assert_allclose(with_them.scores(sparse(new)), without.scores(sparse(new)), rtol=1e-5)


def test_topics_of_one_article_and_articles_with_nothing_do_no_harm(method, invented):
    texts, topics = invented(60)
    texts += ["", "lone unicorn", "match goal", *(f"rare{n} odd{n}" for n in range(30))]
    topics += [["empty"], ["lone"], [], *([f"rare {n}"] for n in range(30))]
    model = train(texts, topics, language=None, method=method)
    assert "empty" not in model.topics
    json.dumps(model.quality, allow_nan=False)
    assert names(model.predict(["match goal referee striker league"])) == [["sport"]]


def test_a_setting_of_another_method_is_refused(method):
    with pytest.raises(UsageError, match=f"{method} has no setting depth"):
        method_named(method, depth=3)
