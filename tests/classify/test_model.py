import json
import random
import unicodedata
from pathlib import Path

import pytest

from rubrika.classify import model_file, training
from rubrika.classify.model import Model, TooFewLabels, train
from rubrika.errors import RubrikaError, UsageError
from rubrika.text import stems

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize(
    ("texts", "topics", "message"),
    [
        ([], [], "Too few articles"),
        (["goal", "bank"] * 2, [["a"], ["b"]] * 2, "Too few articles"),
        (["", "?"] * 10, [["a"], ["b"]] * 10, "have both words and a topic"),
        (["goal", "bank"] * 10, [[]] * 20, "have both words and a topic"),
        (["goal", "bank"] * 10, [["a"]] * 20, "one topic"),
        (["goal", "bank"] * 10, [["a", "b"]] * 20, "the same topics"),
        (["goal", "bank"] * 10, [[str(n)] for n in range(20)], "no topic has more than one"),
    ],
)
def test_nothing_to_learn_from_is_said_clearly(texts, topics, message):
    with pytest.raises(TooFewLabels, match=message):
        train(texts, topics, language="en")


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "svm"},
        {"lambda_": 0},
        {"lambda_": 1.5},
        {"lambda_": float("nan")},
        {"method": "tr", "vocabulary": 1},
        {"method": "tr", "triggers": 0},
        {"method": "tr", "formula": "other"},
        {"method": "linear", "cost": 0},
        {"method": "linear", "passes": 0},
        {"method": "linear", "bayes": -1},
    ],
)
def test_a_wrong_setting_is_refused_before_any_text_is_read(settings):
    with pytest.raises(UsageError):
        train(None, None, language="en", **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"counts": True, "lambda_": 1, "prior": True},
        {"method": "tr", "formula": "printed", "vocabulary": 20, "triggers": 10},
        {"method": "tr", "formula": "scaled"},
    ],
)
def test_the_papers_own_settings_train_and_are_kept(invented, settings):
    model = Model.from_bytes(train(*invented(300), language="en", **settings).to_bytes())
    assert model.predict(["storm rain frost wind cloud snow"])[0][0][0] == "weather"
    assert settings.items() <= (model.settings | {"method": model.method}).items()


def test_copies_stay_on_one_side_of_cross_validation():
    rng = random.Random(0)
    texts = [" ".join(f"w{rng.randrange(3000)}" for _ in range(30)) for _ in range(150)] * 3
    topics = [[rng.choice("abc")] for _ in range(150)] * 3
    assert train(texts, topics, language=None).quality["micro_f1"] > 0.9
    assert train(texts, topics, language=None, groups=[*range(150)] * 3).quality["micro_f1"] < 0.5


def test_says_when_linear_would_do_better(invented):
    texts, topics = invented(400)
    assert train(texts, topics, language="en").quality["better_method"] is None
    # One word decides the topic, and makes no trigger pair.
    marked = [f"{text} {'ab'[n // 4 % 2]}side" for n, text in enumerate(texts)]
    quality = train(marked, [[text[-5]] for text in marked], language="en", method="tr").quality
    assert quality["better_method"] == "linear"
    assert quality["comparison"]["linear"] > quality["comparison"]["tr"]


def test_a_rare_keyword_is_found_by_its_name(invented):
    texts, topics = invented(600)
    for n in range(450):
        texts[n] += f" {' '.join(f'x{n}y{k}' for k in range(30))} place{n // 3}"
        topics[n].append(f"Place{n // 3}")
    [labels] = train(texts, topics, language="en").predict(["match goal referee place7 x90y1 x90y2"])
    assert "Place7" in dict(labels) and "Place30" not in dict(labels)


def test_past_the_limit_the_rarest_topics_go_or_training_is_refused(invented, monkeypatch):
    texts, topics = invented(40)
    monkeypatch.setattr(training, "MAX_TOPICS", 10)
    model = train(texts, [[*own, f"once {n}"] for n, own in enumerate(topics)], language="en")
    assert (len(model.topics), model.quality["topics_left_out"]) == (4, 40)
    monkeypatch.setattr(training, "MAX_TOPICS", 3)
    with pytest.raises(RubrikaError, match="at most 3"):
        train(None, topics, language="en")


def test_a_model_keeps_its_text_settings_when_the_languages_rules_change(monkeypatch):
    texts = ["vláda jednala s ministrem", "brankář chytil penaltu"] * 10
    payload = train(texts, [["politika"], ["sport"]] * 10, language="cs").to_bytes()
    monkeypatch.setattr(stems, "rules", lambda _: {})
    stems.word_rules.cache_clear()
    forms = ["VLÁDOU", unicodedata.normalize("NFD", "brankářem"), "brankari"]
    assert [labels[0][0] for labels in Model.from_bytes(payload).predict(forms)] == [
        "politika",
        "sport",
        "sport",
    ]


def test_a_damaged_or_newer_model_is_refused(invented, monkeypatch):
    model = train(*invented(20), language="en")
    payload = model.to_bytes()
    for damaged in b"", payload[:-40], payload[:200] + b"\1\2\3" + payload[203:]:
        with pytest.raises(RubrikaError, match="damaged"):
            Model.from_bytes(damaged)
    with monkeypatch.context() as patched:
        patched.setattr(model_file, "FORMAT", model_file.FORMAT + 1)
        newer = model.to_bytes()
    with pytest.raises(RubrikaError, match="newer Rubrika"):
        Model.from_bytes(newer)


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_model_of_an_earlier_release_gives_the_answers_it_gave(path):
    """Never remake these files: a change that fails here needs a new format, with the old one still read."""
    answers = json.loads((RELEASED / "answers.json").read_text(encoding="utf-8"))[path.stem]
    for text, labels in zip(answers, Model.from_bytes(path.read_bytes()).rank(list(answers), 3), strict=True):
        assert dict(labels) == pytest.approx(answers[text], abs=1e-4)


def test_a_released_model_still_knows_words_whose_letters_are_now_folded():
    texts = ["lodz lodz mal", "praha brno"] * 10
    parts = model_file.unpack(train(texts, [["poland"], ["czechia"]] * 10, language=None).to_bytes())
    # As the first release stored them: it kept ł, so `mał` and `mal` were two terms.
    parts["vocabulary"] = {
        "rules": parts["vocabulary"]["rules"] | {"letters": {}},
        "terms": ["łodz", "mał", "praha", "mal"],
    }
    ranked = Model.from_bytes(model_file.pack(parts)).rank(["Łódź", "mal"], 1)
    assert [labels[0][0] for labels in ranked] == ["poland", "czechia"]
