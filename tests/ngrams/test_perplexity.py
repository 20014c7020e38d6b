import json
import random
from statistics import geometric_mean

import pytest

import rubrika
from rubrika.text.tokens import tokenise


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
