import json
import re
from collections import Counter
from dataclasses import replace

import pytest

import rubrika
from tests.exports.conftest import WORDS


@pytest.fixture(scope="module")
def filled(news, tmp_path_factory):
    """800, 200 and 50 articles of uneven length. Every article on `věda` is on `sport` too."""
    db = tmp_path_factory.mktemp("mix") / "store.db"
    topics = [["sport"]] * 750 + [["kultura"]] * 200 + [["sport", "věda"]] * 50
    articles = (news.article(n, *own, language="sk" if n % 4 else "cs") for n, own in enumerate(topics))
    news.add(
        db, [replace(a, text=" ".join(a.text.split()[: 12 + n % 35]) + ".") for n, a in enumerate(articles)]
    )
    return db


@pytest.fixture
def mix(filled, tmp_path, out):
    def run(settings, **options):
        (tmp_path / "mix.toml").write_text(settings)
        exported = rubrika.export(out, mix=tmp_path / "mix.toml", db=filled, **options)
        lines = [line for path in sorted(out.glob("mix/*.jsonl")) for line in path.read_text().splitlines()]
        return exported, list(map(json.loads, lines))

    return run


def sizes(records, measure=lambda text: len(text.split())):
    counted = Counter()
    for record in records:
        counted[record["share"]] += measure(record["text"])
    return counted


def test_stated_shares_give_one_shuffled_sharded_stream(mix, out, news, filled, tmp_path):
    settings = 'words = 10_000\n[shares]\nsport = 60\nkultura = 30\n"věda" = 10'
    exported, records = mix(settings, shard_mb=0.05)
    assert sizes(records) == pytest.approx({"sport": 6000, "kultura": 3000, "věda": 1000}, rel=0.01)
    assert {share.name: share.written for share in exported.mix.shares} == sizes(records)
    assert all(record["share"] in record["topics"] for record in records)
    assert len({record["id"] for record in records}) == len(records) == 1000 - sum(exported.left_out.values())
    assert len(exported.corpora[0].splits["train"].files) > 2
    assert len({record["share"] for record in records[:40]}) == 3
    files = news.files(out)
    mix(settings, shard_mb=0.05)
    assert news.files(out) == files
    assert mix("seed = 1\n" + settings)[1][:5] != records[:5]
    rubrika.export(tmp_path / "plain", db=filled)
    held_out = [n for split in ("dev", "test") for n in news.numbers(tmp_path / "plain", f"*/{split}.txt")]
    assert held_out and not {int(record["id"]) for record in records} & set(held_out)


@pytest.mark.parametrize("words", [100, 205, 310, 415])
def test_a_share_of_a_few_articles_is_close_too(mix, words):
    _, records = mix(f'words = {words}\nseed = {words}\n[shares]\n"věda" = 1')
    assert sizes(records).total() == pytest.approx(words, rel=0.01)
    assert len({record["id"] for record in records}) == len(records)


def test_a_temperature_evens_the_shares_out(mix):
    for temperature, ratio in ((1, 3), (2, 3**0.5), (1000, 1)):
        counted = sizes(mix(f'words = 8000\nby = "language"\ntemperature = {temperature}')[1])
        assert counted["sk"] / counted["cs"] == pytest.approx(ratio, rel=0.05)
        assert counted.total() == pytest.approx(8000, rel=0.01)


def test_shares_name_a_topic_in_one_language_and_the_rest(mix):
    _, records = mix('words = 4000\n[shares]\n"cs/sport" = 1\n"*" = 1\nkultura = 0')
    assert sizes(records) == pytest.approx({"cs/sport": 2000, "*": 2000}, rel=0.01)
    assert {(r["share"], r["language"], r["topics"][0]) for r in records} == {
        ("cs/sport", "cs", "sport"),
        ("*", "sk", "sport"),
    }


def test_a_short_share_is_reported_unless_repeats_fill_it(mix, filled, cli, tmp_path):
    settings = 'words = 6000\n[shares]\nsport = 1\n"věda" = 1'
    exported, records = mix(settings)
    assert [share.filled for share in exported.mix.shares] == [True, False]
    assert max(Counter(record["id"] for record in records).values()) == 1
    summary = cli("--db", filled, "export", tmp_path / "again", "--mix", tmp_path / "mix.toml").stdout
    assert "could not be filled: věda (" in summary
    exported, records = mix("repeats = 3\n" + settings)
    assert sizes(records) == pytest.approx({"sport": 3000, "věda": 3000}, rel=0.01)
    uses = Counter(record["id"] for record in records)
    assert {uses[r["id"]] for r in records if r["share"] == "věda"} == {2, 3}
    assert {uses[r["id"]] for r in records if r["share"] == "sport"} == {1}


def test_a_budget_in_tokens_of_the_users_tokenizer(mix, news, tmp_path, out, datasets):
    pytest.importorskip("tokenizers")
    syllables = {word[n : n + 2] for word in WORDS for n in (0, 2, 4)}
    pieces = ["[UNK]", *sorted(syllables), *sorted(f"##{syllable}" for syllable in syllables)]
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 100, "vocab": {piece: n for n, piece in enumerate(pieces)}}
    truncation = {"max_length": 8, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    tokenizer = {"version": "1.0", "model": model, "pre_tokenizer": {"type": "Whitespace"}}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer | {"truncation": truncation}))
    _, records = mix('tokens = 20_000\ntokenizer = "tokenizer.json"\n[shares]\nsport = 0.75\nkultura = 0.25')
    counted = sizes(records, lambda text: sum(3 if w in WORDS else 1 for w in re.findall(r"\w+|\S", text)))
    assert counted == pytest.approx({"sport": 15_000, "kultura": 5000}, rel=0.01)
    loaded = datasets.load_dataset(str(out), split="train", cache_dir=tmp_path / "cache")
    assert list(loaded["id"]) == [record["id"] for record in records]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "either `words` or `tokens`"),
        ("word = 5", "did you mean `words`"),
        ("tokens = 5", "go together"),
        ('tokens = 5\ntokenizer = "mix.toml"', "cannot read the tokenizer"),
        ("words = 5", "no article fits"),
        ("words = 500\ntemperature = 2\n[shares]\nsport = 1", "either .shares. or `temperature`"),
        ("words = 500\n[shares]\nsport = -1", "sport"),
        ("words = 500\n[shares]\nsport = 1\nVeda = 1", "'Veda'; did you mean 'věda'"),
    ],
)
def test_a_wrong_mix_names_its_cause(mix, settings, message):
    with pytest.raises(rubrika.RubrikaError, match=message):
        mix(settings)
