"""Learning a scheme. The invented articles are on sport, money, weather and music."""

import numpy as np
import pytest

from rubrika.classify.methods import METHODS
from rubrika.classify.model import Model, TooFewLabels
from rubrika.classify.schemes.learning import Document, train_scheme
from rubrika.classify.schemes.scheme import Scheme, Topic, load_scheme
from rubrika.classify.schemes.seeds import Forms, count_seeds
from rubrika.classify.vocabulary import Vocabulary
from rubrika.errors import UsageError
from rubrika.text.stems import word_rules
from rubrika.text.words import split_words

SEEDS = {"sport": "goal referee", "money": "bank loan", "weather": "rain frost", "music": "guitar choir"}


def seeded(**seeds):
    return Scheme("beats", {name: Topic(words={"en": words.split()}) for name, words in seeds.items()})


def learn(scheme, texts, documents=None, **options):
    return train_scheme(
        scheme, texts, documents or [Document("paper")] * len(texts), language="en", **options
    )


def best(model, texts):
    return [labels[0][0] if labels else None for labels in model.predict(texts)]


def accuracy(model, texts, topics):
    return np.mean([found == true for found, [true] in zip(best(model, texts), topics, strict=True)])


@pytest.mark.parametrize("method", METHODS)
def test_two_seed_words_a_topic_teach_the_rest(invented, method):
    model, mapped = learn(seeded(**SEEDS), invented(400)[0], method=method)
    copy = Model.from_bytes(model.to_bytes())
    assert mapped == [] and copy.topics == list(SEEDS)
    assert accuracy(copy, *invented(200, seed=1)) > 0.95
    unseeded = ["storm wind cloud thunder drought snow flood forecast"]
    assert best(copy, unseeded) == ["weather"] and copy.predict(unseeded) == model.predict(unseeded)
    assert copy.explain(unseeded[0], "weather")


@pytest.mark.parametrize("method", METHODS)
def test_articles_outside_the_scheme_get_no_topic(invented, method):
    model, _ = learn(seeded(sport=SEEDS["sport"], money=SEEDS["money"]), invented(400)[0], method=method)
    texts, topics = invented(200, seed=1)
    wanted = [[topic if topic in model.topics else None] for [topic] in topics]
    assert accuracy(model, texts, wanted) > 0.95
    assert model.quality["without_topic"] == pytest.approx(0.5, abs=0.05)
    assert {topic for labels in model.rank(texts, 5) for topic, _ in labels} == {"sport", "money"}


def test_example_articles_or_corrections_serve_in_place_of_seed_words(invented):
    texts, topics = invented(400)
    examples = {name: Topic(examples={"": texts[at:12:4]}) for at, name in enumerate(SEEDS)}
    assert accuracy(learn(Scheme("beats", examples), texts[12:])[0], *invented(200, seed=1)) > 0.95
    documents = [Document("paper", corrected=own if at < 12 else ["gone"]) for at, own in enumerate(topics)]
    foreign = Scheme("beats", {name: Topic(words={"cs": ["slovo"]}) for name in SEEDS})
    assert accuracy(learn(foreign, texts, documents)[0], *invented(200, seed=1)) > 0.95


def test_a_topic_without_articles_is_known_by_its_seed_words(invented):
    model, _ = learn(seeded(**SEEDS, faith="bishop prayer church sermon priest"), invented(400)[0])
    assert best(model, ["The bishop gave a sermon, and each priest of the church said a prayer."]) == [
        "faith"
    ]


def test_labels_are_mapped_by_their_articles(invented):
    texts, topics = invented(600)
    codes = {"sport": "a1", "money": "efm", "weather": "outdoors", "music": "outdoors"}
    documents = [
        Document("agency", [codes[own], *["local"] * (at % 3 == 0)]) for at, [own] in enumerate(topics)
    ]
    documents[0] = Document("agency", ["a1", "once"])
    # The same label means something else in another source.
    documents += [Document("paper", ["efm" if own == "music" else "other"]) for [own] in topics]
    _, mapped = learn(seeded(**SEEDS), texts + invented(600, seed=2)[0], documents)
    assert {(each.source, each.label): sorted(each.topics) for each in mapped} == {
        ("agency", "a1"): ["sport"],
        ("agency", "efm"): ["money"],
        ("agency", "outdoors"): ["music", "weather"],
        ("agency", "local"): [],
        ("agency", "once"): [],
        ("paper", "efm"): ["music"],
        ("paper", "other"): [],
    }
    assert (mapped[0].articles, mapped[0].edited) == (150, False) and mapped[0].share > 0.9


def test_the_users_mapping_outranks_the_text(invented):
    texts, topics = invented(400)
    documents = [Document("paper", own) for own in topics]
    edits = {("paper", "music"): ["money"], ("paper", "sport"): []}
    scheme = seeded(sport=SEEDS["sport"], money=SEEDS["money"], weather=SEEDS["weather"])
    model, mapped = learn(scheme, texts, documents, mapping=edits)
    assert {each.label: each.topics for each in mapped if each.edited} == {"music": ["money"], "sport": []}
    assert best(model, invented(4, seed=1)[0]) == ["sport", "money", "weather", "money"]
    with pytest.raises(UsageError, match="'arts', which the scheme lacks"):
        learn(scheme, None, documents, mapping={("paper", "music"): ["arts"]})


def test_nothing_to_learn_from_is_said_clearly(invented):
    with pytest.raises(TooFewLabels, match="9 have words"):
        learn(seeded(**SEEDS), [*invented(9)[0], "", "?"])
    with pytest.raises(TooFewLabels, match="fits none of the articles"):
        learn(seeded(a="zebra", b="yak"), invented(40)[0])
    with pytest.raises(TooFewLabels, match="seed words or examples in fr"):
        train_scheme(load_scheme("iptc"), invented(40)[0], [Document("paper")] * 40, language="fr")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [10, 40])
def test_a_few_articles_of_one_topic_are_enough(invented, method, count):
    texts = invented(4 * count)[0][::4]
    model, _ = learn(seeded(**SEEDS), [*texts, ""], method=method)
    assert best(model, texts).count("sport") >= 0.9 * count


def test_training_is_repeatable(invented):
    first, second = (learn(seeded(**SEEDS), invented(100)[0])[0].to_bytes() for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    ("language", "seed", "text", "count"),
    [
        ("cs", "vláda", "VLÁDOU a vlady, ne vládnout", 2),
        ("cs", "fotbal*", "fotbalisté hráli fotbal", 2),
        ("cs", "muzeum", "můžeme", 0),
        ("cs", "mistrovství světa", "na mistrovstvích světa, mistrovství Evropy a mistrovství", 1),
        ("de", "*wahl", "Landtagswahlen, Wahl und Wahlkampf", 2),
        ("de", "*minister*", "Außenministerium", 1),
        ("en", "on strike", "on strike, or a strike", 1),
        ("en", "the", "the end", 0),
        ("ar", "مدرسة", "والمدرسة", 1),
    ],
)
def test_what_a_seed_matches(language, seed, text, count):
    tokens, words = split_words([text, "světa"])
    found = count_seeds([[seed]], Forms(Vocabulary(word_rules(language), []), words), tokens)
    # An occurrence at the start of a text counts nearly three times.
    assert round(found.counts.sum() / 2.9) == count


def test_one_odd_correction_does_not_move_a_topic(invented):
    texts, topics = invented(400)
    documents = [Document("paper", corrected=["economy"] * (at == 0)) for at in range(400)]
    model, _ = learn(load_scheme("iptc"), texts, documents)
    assert best(model, texts[4::4]).count("sport") >= 97 and topics[0] == ["sport"]


def test_labels_that_the_user_mapped_teach_a_language_without_seed_words(invented):
    texts, topics = invented(400)
    documents = [Document("agency", own) if at < 100 else Document("paper") for at, own in enumerate(topics)]
    foreign = Scheme("beats", {name: Topic(words={"cs": ["slovo"]}) for name in SEEDS})
    model, _ = learn(foreign, texts, documents, mapping={("agency", name): [name] for name in SEEDS})
    assert accuracy(model, *invented(200, seed=1)) > 0.95


def test_examples_in_another_language_teach_nothing(invented):
    czech = {"sport": "brankář chytil penaltu", "money": "banka zvýšila úroky"}
    with pytest.raises(TooFewLabels, match="fits none"):
        learn(
            Scheme("beats", {name: Topic(examples={"": [text]}) for name, text in czech.items()}),
            invented(80)[0],
        )


@pytest.mark.parametrize(
    "settings", [{"method": "nb", "counts": True}, {"method": "tr", "formula": "printed"}]
)
def test_the_papers_own_settings_learn_a_scheme(invented, settings):
    assert accuracy(learn(seeded(**SEEDS), invented(400)[0], **settings)[0], *invented(200, seed=1)) > 0.9
