import json

import pytest

from rubrika.classify.schemes import scheme as scheme_module
from rubrika.classify.schemes.scheme import Scheme, load_scheme
from rubrika.errors import RubrikaError


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, name="beats.toml", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return load_scheme(tmp_path / name)

    return write_and_load


def test_iptc_has_seed_words_for_every_topic_in_four_languages():
    iptc = load_scheme("iptc")
    assert " ".join(iptc.topics) == (
        "arts conflict crime disaster economy education environment health human-interest labour lifestyle "
        "politics religion science society sport weather"
    )
    assert all(topic.description for topic in iptc.topics.values())
    for language in "ar", "cs", "de", "en":
        assert iptc.covers(language) and min(map(len, iptc.seed_words(language))) >= 30
    assert not iptc.covers("fr") and not iptc.covers(None)
    assert Scheme.from_dict(json.loads(json.dumps(iptc.to_dict()))) == iptc


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_topic_takes_one_line_or_a_table(load, encoding):
    scheme = load(
        """
        [topics]
        sport = "fotbal*, mistrovství  světa; hokej,"
        "počasí" = ["déšť", "sníh"]
        [topics.money]
        description = "Banks"
        words = { CS = "banka", ar = "بنك، قرض" }
        examples.cs = ["Úroky rostou."]
        """,
        encoding=encoding,
    )
    assert scheme.name == "beats"
    assert scheme.seed_words("cs") == [["fotbal*", "mistrovství světa", "hokej"], ["déšť", "sníh"], ["banka"]]
    assert scheme.seed_words("ar")[2] == ["بنك", "قرض"]
    assert (scheme.examples("cs"), scheme.examples("ar")) == ([[], [], ["Úroky rostou."]], [[], [], []])


def test_a_topic_with_nothing_else_is_seeded_by_its_name_and_description(load):
    scheme = load('[topics.sport]\n[topics.public-money]\ndescription = "Taxes, budgets."')
    assert scheme.seed_words("en") == [["sport"], ["public", "money", "Taxes", "budgets"]]


def test_examples_come_from_files_folders_and_patterns(load, tmp_path):
    (tmp_path / "rain").mkdir()
    for name in "rain/1.txt", "rain/2.txt", "goal.txt", "goal[1].md":
        (tmp_path / name).write_text(name, encoding="utf-8")
    scheme = load('[topics]\na.example_files = "rain"\nb.example_files = ["g*.txt", "goal[1].md"]')
    assert scheme.examples("en") == [["rain/1.txt", "rain/2.txt"], ["goal.txt", "goal[1].md"]]


def test_a_scheme_extends_the_built_in_one(load):
    scheme = load('extends = "iptc"\n[topics]\nsport.words.fr = "football"\ntransport = "tramvaj"')
    assert len(scheme.topics) == 18 and scheme.topics["sport"].words["fr"] == ["football"]
    assert scheme.seed_words("cs")[:17] == load_scheme("iptc").seed_words("cs")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "missing key `topics`"),
        ('[topics]\na = "x"', "needs 2 to 1,000 topics"),
        ('[topics]\na = "x"\nb = 3', "topics.b"),
        ('[topics]\na = "x"\nb.word = "y"', "did you mean `words`"),
        ('[topics]\na = "x"\nb.words.czech = "y"', "'czech' is not a language's code"),
        ('[topics]\nSport = "x"\nsport = "y"', "differ only in letter case"),
        ('[topics]\n" " = "x"\nb = "y"', "cannot name a topic"),
        ('[topics]\na = "x"\nb = "match goal referee striker league"', "topics.b.*commas"),
        ('[topics]\na = "x"\nb = "a*"', "three letters"),
        ('[topics]\na = "x"\nb = "foot*ball"', "start or end"),
        ('[topics]\na = "x"\nb.example_files = "none/*.txt"', "no example file"),
        ('name = "IPTC"\n[topics]\na = "x"\nb = "y"', "built-in"),
        ('extends = "other"\n[topics]', "`extends` names a built-in scheme: iptc"),
        ("[topics]\na = x", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file(load, text, message):
    with pytest.raises(RubrikaError, match=rf"beats\.toml.*{message}"):
        load(text)


def test_a_missing_scheme_and_too_many_examples_are_refused(load, monkeypatch):
    with pytest.raises(RubrikaError, match=r"no scheme 'itpc'.*iptc"):
        load_scheme("itpc")
    monkeypatch.setattr(scheme_module, "MAX_EXAMPLE_BYTES", 10)
    with pytest.raises(RubrikaError, match="import them as a source"):
        load('[topics]\na = "x"\nb.example_files = "beats.toml"')


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ('počasí = "déšť"', "quotes"),
        ('رياضة = "مباراة"', "quotes"),
        ('local news = "town"', "quotes"),
        ("[topics.počasí]", "quotes"),
        ('rain =\N{NO-BREAK SPACE}"rain"', "no-break space"),
    ],
)
def test_a_name_that_toml_does_not_take_is_explained(tmp_path, line, hint):
    (path := tmp_path / "own.toml").write_text(f'[topics]\nsport = "goal"\n{line}\n', encoding="utf-8")
    with pytest.raises(RubrikaError, match=f"line 3.*{hint}"):
        load_scheme(path)
