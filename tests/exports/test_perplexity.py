import json
import random
from statistics import geometric_mean

import pytest

import rubrika
from rubrika.ngrams.kneser_ney import TrigramModel
from rubrika.ngrams.perplexity import known_probabilities, perplexity_of
from rubrika.ngrams.vocabulary import Vocabulary
from rubrika.text.tokens import tokenise


@pytest.fixture(scope="module")
def filled(news, tmp_path_factory):
    db = tmp_path_factory.mktemp("filled") / "store.db"
    news.fill(db, 600, ("sport", "kultura", "věda"))
    news.add(db, [news.article(600, source="daily", section="drobné")])
    return db


def test_topics_lower_perplexity_and_random_labels_do_not(filled, sqlite_db, news, out, cli):
    rubrika.export(out, db=filled)
    result = json.loads(cli("perplexity", out, "--json").stdout)
    assert [topic["topic"] for topic in result["topics"]] == ["kultura", "sport", "věda"]
    assert all(topic["adapted"] < 0.9 * topic["general"] for topic in result["topics"])
    assert result["skipped"] == ["drobné"]

    rng = random.Random(0)
    news.add(sqlite_db, [news.article(n, rng.choice("abc"), about=str(n % 3)) for n in range(600)])
    rubrika.export(out, db=sqlite_db)
    assert rubrika.perplexity(out).mean_fall < result["mean_fall"] / 3


def test_kenlm_gives_the_same_figures_from_the_arpa_files(filled, out, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    rubrika.export(out, db=filled)
    [sport] = rubrika.perplexity(out, topics="sport", arpa=tmp_path / "lm").topics
    lines = [tokenise(line) for line in (out / "cs/sport/test.txt").read_text().splitlines()]
    general, own = (
        [10**score for line in lines for score, _, unknown in model.full_scores(line) if not unknown]
        for model in (
            kenlm.Model(str(tmp_path / "lm" / folder / "model.arpa")) for folder in ("cs", "cs/sport")
        )
    )
    mixed = [(1 - sport.weight) * g + sport.weight * o for g, o in zip(general, own, strict=True)]
    assert 1 / geometric_mean(general) == pytest.approx(sport.general, rel=1e-4)
    assert 1 / geometric_mean(mixed) == pytest.approx(sport.adapted, rel=1e-4)
    assert len(general) + sport.unknown_words == sum(len(line.split()) + 1 for line in lines)


def test_format_and_packing_do_not_change_the_figures(filled, out):
    rubrika.export(out, db=filled)
    expected = [topic.adapted for topic in rubrika.perplexity(out).topics]
    for options in (
        {"format": "parquet"},
        {"format": "kaldi", "preset": "tokens", "compress": "gzip", "shard_mb": 0.01},
    ):
        rubrika.export(out, db=filled, **options)
        assert [topic.adapted for topic in rubrika.perplexity(out).topics] == pytest.approx(expected)


def test_what_cannot_be_measured_says_why(filled, out):
    def refused(message, **options):
        with pytest.raises(rubrika.RubrikaError, match=message):
            rubrika.perplexity(out, **options)

    refused("holds no export")
    rubrika.export(out, format="fasttext", db=filled)
    refused("--format text")
    rubrika.export(out, db=filled)
    refused("no topic 'móda'", topics="móda")
    refused("train, dev and test", topics="drobné")
    (out / "cs/sport/dev.txt").write_text("")
    refused("has changed since the export")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1250"])
def test_like_finds_a_domain_that_no_topic_covers(sqlite_db, news, out, tmp_path, encoding):
    news.add(sqlite_db, [news.article(n, "ab"[n % 2], about=f"obor {n % 5}") for n in range(200)])
    sample = tmp_path / "sample.txt"
    sample.write_text("\r\n".join(news.article(n, about="obor 3").text for n in range(900, 910)), encoding)
    exported = rubrika.export(out, like=sample, max_words=40 * 47, db=sqlite_db)
    assert [corpus.topic for corpus in exported.corpora] == [None, "like"]
    assert news.numbers(out / "cs/like") == list(range(3, 200, 5))


def test_like_beats_a_random_pick_of_the_same_size(db, news, out, tmp_path):
    news.add(db, [news.article(n, "vše", about=f"obor {n % 5}") for n in range(400)])
    sample = tmp_path / "sample.txt"
    sample.write_text("\n".join(news.article(n, about="obor 3").text for n in range(900, 910)))
    rubrika.export(out, like=sample, topics="vše", max_words=3000, db=db)
    vocabulary = Vocabulary(raw=True)
    vocabulary.learn([(out / "cs/train.txt").read_text()])
    test = vocabulary.encode(news.article(n, about="obor 3").text for n in range(910, 930))
    picks = (vocabulary.encode([(out / "cs" / topic / "train.txt").read_text()]) for topic in ("like", "vše"))
    liked, chance = known_probabilities((TrigramModel(pick, len(vocabulary.words)) for pick in picks), test)
    assert perplexity_of(liked) < 0.8 * perplexity_of(chance)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not plain text"),
        (b"PK\x03\x04\0\0word/\0\x81", "not plain text"),
        (b"qqq www", "no word in common"),
    ],
)
def test_a_useless_sample_is_refused(filled, out, tmp_path, content, message):
    (tmp_path / "sample").write_bytes(content)
    with pytest.raises(rubrika.RubrikaError, match=message):
        rubrika.export(out, like=tmp_path / "sample", db=filled)
