"""What a model does with texts unlike those that it learnt from."""

import random
from pathlib import Path

import numpy as np
import pytest

from rubrika.classify.methods import METHODS
from rubrika.classify.model import GOOD_FIT, Model, train

RELEASED = Path(__file__).parent / "released"


@pytest.fixture(scope="module", params=METHODS)
def model(request, invented):
    return train(*invented(2000, noise=0.4), language="en", method=request.param)


def foreign(count):
    """Texts on another subject, with some everyday words and one stray word of a known topic."""
    rng = random.Random(0)
    other = ["oven", "flour", "dough", "yeast", "butter", "crust", "knead", "bake", "sugar", "salt"]
    everyday = ["town", "people", "week", "report", "morning", "plan"]
    return [" ".join([*rng.choices(other, k=10), *rng.choices(everyday, k=5), "bank"]) for _ in range(count)]


@pytest.mark.parametrize("length", [1, 2, 4, 8])
def test_high_scores_of_short_texts_are_mostly_right(model, invented, length):
    texts, topics = invented(2000, seed=1, noise=0.4)
    answers = model.predict([" ".join(text.split()[:length]) for text in texts])
    right = [
        name in own for labels, own in zip(answers, topics, strict=True) for name, p in labels if p >= 0.8
    ]
    assert sum(right) >= 0.8 * len(right)
    assert len(right) > 500 or length < 8


def test_everyday_words_get_no_topic_but_a_plain_headline_does(model):
    greeting, headline = model.predict(["morning people", "striker goal penalty referee keeper"])
    assert greeting == [] and headline[0][0] == "sport" and headline[0][1] > 0.7


def test_text_on_another_subject_gets_no_topic_but_is_still_ranked(model):
    assert np.mean([not labels for labels in model.predict(foreign(100))]) > 0.8
    assert all(0 < labels[0][1] < 0.8 for labels in model.rank(foreign(100), 1))


def test_fits_its_own_kind_of_text_alone(model, invented):
    assert model.fit_to(invented(200, seed=1, noise=0.4)[0]) > 0.9
    assert model.fit_to(foreign(200)) < 0.5
    assert model.fit_to([]) == model.fit_to(["", "zzyzx"]) == 0


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_released_model_can_say_that_it_does_not_fit(path):
    assert Model.from_bytes(path.read_bytes()).fit_to(foreign(20)) < GOOD_FIT
