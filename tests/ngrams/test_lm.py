import gzip
import json
import subprocess
import sys
import textwrap
from collections import Counter
from datetime import date

import pytest

import rubrika
from rubrika.api import language_models
from rubrika.ngrams import adaptation, limits
from rubrika.ngrams.transcripts import transcript_sentences
from rubrika.text.sentences import split_sentences
from rubrika.text.tokens import tokenise


@pytest.fixture
def arpa(tmp_path):
    return tmp_path / "models" / "news.arpa"


@pytest.fixture
def text_file(news, tmp_path):
    """Writes invented articles to a file, a sentence a line."""

    def write(name, numbers, about="sport"):
        lines = [line for n in numbers for line in news.article(n, about=about).text.splitlines()]
        (tmp_path / name).write_text("\n".join(s for line in lines for s in split_sentences(line, "cs")))
        return tmp_path / name

    return write


def weights(written):
    return {(part.name, part.articles): part.weight for part in written.parts}


def kenlm_scores(path, test):
    model = pytest.importorskip("kenlm").Model(str(path))
    lines = map(tokenise, test.read_text().splitlines())
    return [None if unknown else score for line in lines for score, _, unknown in model.full_scores(line)]


def test_the_general_model_has_the_text_of_an_export(db, news, arpa, out, read_arpa):
    news.fill(db, 40)
    news.add(db, [news.article(40, "sport", text=f"{news.article(40).text} Pište na jan@example.com hned.")])
    written = rubrika.lm(arpa, order=2, db=db)
    rubrika.export(out, preset="tokens", db=db)
    lines = [line for path in out.glob("cs/*.txt") for line in path.read_text().splitlines() if line]
    sentences = [["<s>", *line.split(), "</s>"] for line in lines]
    model = read_arpa(arpa)
    assert {n for n in model.probability if len(n) == 2} == {
        tuple(words[at : at + 2]) for words in sentences for at in range(len(words) - 1)
    }
    assert (written.articles, written.words) == (41, sum(len(line.split()) for line in lines))
    assert written.word_list == arpa.with_name("news.vocab")
    assert set(written.word_list.read_text().split()) == model.words - {"<s>", "</s>", "<unk>"}


@pytest.mark.parametrize(
    "options",
    [
        {"topics": "sport"},
        {"topics": ["sport", "drobné"], "order": 2},
        {"like": True, "order": 4},
        {"like": True, "topics": "sport", "vocabulary": 150, "max_ngrams": 3000},
    ],
)
def test_kenlm_finds_the_reported_fall(filled, arpa, tmp_path, text_file, read_arpa, options):
    test = text_file("test.txt", range(900, 920))
    sizes = {name: value for name, value in options.items() if name not in ("like", "topics")}
    options = options | {"like": text_file("sample.txt", range(800, 803)) if "like" in options else None}
    written = rubrika.lm(arpa, test=test, db=filled, **options)
    rubrika.lm(tmp_path / "general.arpa", db=filled, **sizes)
    ours, general = (kenlm_scores(path, test) for path in (arpa, tmp_path / "general.arpa"))
    both = [pair for pair in zip(ours, general, strict=True) if None not in pair]
    after, before = (10 ** -(sum(scores) / len(both)) for scores in zip(*both, strict=True))
    score = written.test
    assert (score.perplexity, score.general_perplexity) == pytest.approx((after, before), rel=1e-4)
    assert (score.unknown_words, score.general_unknown_words) == (ours.count(None), general.count(None))
    assert score.fall > 0.1
    assert "topic sport" in [part.name for part in written.parts]
    assert sum(weights(written).values()) == pytest.approx(1)
    model = read_arpa(arpa)
    model.check()
    assert len(model.probability) == sum(written.ngrams) == options.get("max_ngrams", sum(written.ngrams))


def test_a_sample_finds_a_domain_that_no_topic_covers(sqlite_db, news, arpa, text_file):
    news.add(sqlite_db, [news.article(n, about=f"obor {n % 10}") for n in range(300)])
    test = text_file("test.txt", range(900, 920), "obor 3")
    liked, other = (
        rubrika.lm(arpa, like=text_file("sample.txt", [800], about), test=test, db=sqlite_db).test
        for about in ("obor 3", "obor 4")
    )
    assert liked.fall > 0.2
    assert other.fall < 0.02


def test_the_weights_do_not_flatter_the_sample(filled, arpa, text_file):
    fresh = rubrika.lm(arpa, like=text_file("sample.txt", range(800, 810)), db=filled)
    assert fresh.held_out_tokens > 400
    assert weights(fresh)["sample", 0] < 0.3
    # Neither a sample that repeats itself nor one that is in the store has anything to hold out.
    for numbers in (4 * [800], [0, 3, 6]):
        written = rubrika.lm(arpa, like=text_file("sample.txt", numbers), db=filled)
        assert written.held_out_tokens == 0
        assert max(weight for (_, articles), weight in weights(written).items() if articles < 20) < 0.4


def test_seen_sentences_are_not_scored(filled, arpa, text_file):
    sample, test = text_file("sample.txt", [800]), text_file("test.txt", [3, 800, 900])
    score = rubrika.lm(arpa, like=sample, test=test, db=filled).test
    alone = rubrika.lm(arpa, like=sample, test=text_file("alone.txt", [900]), db=filled).test
    assert (score.seen_sentences, score.words, score.perplexity) == (10, alone.words, alone.perplexity)
    with pytest.raises(rubrika.RubrikaError, match="every sentence of --test is in the training text"):
        rubrika.lm(arpa, test=text_file("test.txt", [3]), db=filled)


def test_the_vocabulary_favours_the_domain(filled, arpa, text_file):
    sample = text_file("sample.txt", range(800, 805), "věda")
    sample.write_text(sample.read_text() + "\nNovýpojem je novýpojem a novýpojem.")
    test = text_file("test.txt", range(900, 910), "věda")
    written = rubrika.lm(arpa, like=sample, test=test, vocabulary=60, db=filled)
    words = written.word_list.read_text().split()
    assert len(words) == written.vocabulary == 60
    assert words[0] == "."
    assert written.test.unknown_words < 0.8 * written.test.general_unknown_words
    assert "novýpojem" in rubrika.lm(arpa, like=sample, vocabulary=300, db=filled).word_list.read_text()


def test_fewer_ngrams_than_words_cuts_the_words_too(filled, arpa):
    written = rubrika.lm(arpa, max_ngrams=200, db=filled)
    assert (sum(written.ngrams), written.vocabulary) == (200, 100)
    assert written.words_cut > 600


def test_gzip_by_suffix_and_the_same_bytes_every_time(filled, arpa, text_file):
    sample = text_file("sample.txt", [800, 801])
    rubrika.lm(arpa, like=sample, keep=False, db=filled)
    packed = rubrika.lm(f"{arpa}.gz", like=sample, db=filled)
    assert gzip.decompress(packed.path.read_bytes()) == arpa.read_bytes()
    assert kenlm_scores(packed.path, sample) == kenlm_scores(arpa, sample)
    assert sorted(path.name for path in arpa.parent.iterdir()) == ["news.arpa", "news.arpa.gz", "news.vocab"]


def test_a_second_sample_reuses_the_general_model_until_the_store_changes(db, news, arpa, text_file):
    def general_model(**options):
        written = rubrika.lm(arpa, db=db, **options)
        [kept] = language_models._kept.values()
        return kept.text.general, written.word_list.read_text().split()

    news.fill(db, 60)
    first, _ = general_model(like=text_file("one.txt", [800]))
    second, words = general_model(like=text_file("two.txt", [801]), max_ngrams=1000)
    assert second is first
    assert news.mark(801) in words
    assert news.mark(800) not in words
    news.add(db, [news.article(60, "sport")])
    assert news.mark(60) in general_model()[1]
    [gone] = rubrika.search(news.mark(5), db=db)
    assert str(arpa) in rubrika.remove([gone.id], db=db).exports
    assert news.mark(5) not in general_model()[1]
    rubrika.lm(arpa, keep=False, db=db)
    assert not language_models._kept


def test_filters_choose_the_text(filled, news, arpa):
    written = rubrika.lm(arpa, sources="news", until=date(2020, 1, 10), db=filled)
    assert {word for word in written.word_list.read_text().split() if word[0] == "x"} == {
        news.mark(n) for n in range(10)
    }


def test_a_test_set_can_be_kept_out(filled, news, arpa, text_file):
    written = rubrika.lm(arpa, exclude=[text_file("held.txt", [3])], db=filled)
    assert written.left_out == {"overlaps held.txt": 1}
    assert news.mark(3) not in written.word_list.read_text().split()


def test_a_scheme_gives_the_topics(sqlite_db, news, arpa, tmp_path, text_file):
    news.fill(sqlite_db, 200)
    seeds = {}
    for topic in ("sport", "kultura"):
        words = Counter(" ".join(news.article(n, topic).text for n in range(40)).split())
        seeds[topic] = ", ".join(word for word, _ in words.most_common(10) if word.islower())
    scheme = tmp_path / "moje.toml"
    scheme.write_text(f'[topics]\nhry = "{seeds["sport"]}"\nmuzy = "{seeds["kultura"]}"\n')
    rubrika.train(scheme=scheme, db=sqlite_db)
    rubrika.label(db=sqlite_db)
    written = rubrika.lm(arpa, scheme=scheme, topics="hry", test=text_file("t.txt", [900, 901]), db=sqlite_db)
    assert [(part.name, part.articles) for part in written.parts] == [("general", 200), ("topic hry", 100)]
    assert written.test.fall > 0.05
    found = rubrika.lm(arpa, scheme=scheme, like=tmp_path / "t.txt", db=sqlite_db)
    assert [part.name for part in found.parts if "topic" in part.name] == ["topic hry"]


def test_what_a_first_pass_heard_once_is_not_learnt_and_a_long_sample_is(
    filled, news, arpa, tmp_path, text_file, read_arpa, monkeypatch
):
    once, twice = (f"{news.mark(n)} {news.mark(n + 1)}" for n in (100, 200))
    sample = text_file("sample.txt", [800])
    sample.write_text(f"{sample.read_text()}\nA {once} b.\nC {twice} d.\nE {twice} f.")

    def gains():
        general, adapted = (read_arpa(rubrika.lm(arpa, like=like, db=filled).path) for like in (None, sample))
        return [
            adapted.p(phrase) / general.p(phrase) for phrase in (tuple(once.split()), tuple(twice.split()))
        ]

    first_pass = gains()
    monkeypatch.setattr(adaptation, "_LONGEST_FIRST_PASS", 10)
    assert 20 * first_pass[0] < min(first_pass[1], gains()[0])


def test_the_language_is_the_samples_or_must_be_named(sqlite_db, news, arpa, tmp_path):
    english = "The council met on Monday and agreed that the old bridge should be closed for 2 months."
    news.fill(sqlite_db, 20)
    news.add(sqlite_db, [news.article(20, source="wire", language="en", text=english)])
    with pytest.raises(rubrika.UsageError, match="--lang: cs, en"):
        rubrika.lm(arpa, db=sqlite_db)
    (tmp_path / "sample.txt").write_text("They said that the bridge over the river would be open again.")
    for options in ({"language": "en"}, {"sources": "wire"}, {"like": tmp_path / "sample.txt"}):
        written = rubrika.lm(arpa, order=5, db=sqlite_db, **options)
        assert (written.language, written.articles) == ("en", 1)


def test_spoken_spells_the_numbers_of_the_articles_and_of_the_sample(sqlite_db, news, arpa, tmp_path):
    news.add(sqlite_db, [news.article(0, text="Přišlo 20 lidí, a to je málo.")])
    (tmp_path / "sample.txt").write_text("Přišlo 30 lidí!")
    written = rubrika.lm(arpa, preset="spoken", like=tmp_path / "sample.txt", db=sqlite_db)
    assert " ".join(sorted(written.word_list.read_text().split())) == "a dvacet je lidí málo přišlo to třicet"


@pytest.mark.parametrize(
    "transcript",
    [
        "Dobrý den\r\n\r\n  začínají   zprávy\r\n",
        "1\n00:00:01,000 --> 00:00:02,500\n<i>Dobrý den</i>\n\n"
        "2\n00:00:03,000 --> 00:00:04,000\nzačínají zprávy",
        "WEBVTT\n\n00:01.000 --> 00:02.500 align:left\nDobrý den\n\n"
        "00:03.000 --> 00:04.000\nzačínají zprávy\n",
        "spk1_001 DOBRÝ <UNK> DEN\nspk1_002\nspk1_003 začínají [noise] zprávy",
        "\x1b[32mdobrý den\x1b[0m\nzačínají zprávy",
        "<s> dobrý(2) <sil> den </s>\n<s> ++BREATH++ začínají zprávy </s>",
    ],
)
def test_transcripts_as_tools_write_them(transcript):
    assert transcript_sentences(transcript, "cs", "spoken") == "dobrý den\nzačínají zprávy"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 1}, "from 2 to 5"),
        ({"order": 6}, "from 2 to 5"),
        ({"preset": "raw"}, "tokens, spoken"),
        ({"vocabulary": 0}, "above 0"),
        ({"max_ngrams": 0}, "at least"),
        ({"vocabulary": 100, "max_ngrams": 100}, "counts the words too"),
        ({"topics": "sprt"}, "did you mean 'sport'"),
        ({"topics": "drobné", "until": date(2020, 1, 10)}, "topic 'drobné'"),
        ({"topics": "sport", "origins": "user"}, "topic 'sport'"),
        ({"language": "de"}, "no language 'de'"),
        ({"sources": "nic"}, "no source"),
        ({"scheme": "iptc"}, "iptc"),
        ({"like": "missing.txt"}, "cannot read missing.txt"),
        ({"test": "missing.txt"}, "--test takes"),
    ],
)
def test_wrong_options_are_refused_and_nothing_is_written(filled, arpa, options, message):
    with pytest.raises(rubrika.RubrikaError, match=message):
        rubrika.lm(arpa, db=filled, **options)
    assert not arpa.parent.exists()


@pytest.mark.parametrize("option", ["like", "test"])
@pytest.mark.parametrize("text", ["qqq www.", "<unk> [noise]"])
def test_a_text_with_no_known_word_is_refused(filled, arpa, tmp_path, option, text):
    (tmp_path / "text.txt").write_text(text)
    with pytest.raises(rubrika.RubrikaError, match=f"--{option} has no word in common"):
        rubrika.lm(arpa, db=filled, **{option: tmp_path / "text.txt"})


def test_only_an_earlier_model_is_replaced(filled, tmp_path, text_file):
    sample = text_file("sample.vocab", [800])
    before = sample.read_bytes()
    for path, message in [
        (sample, "is no ARPA file"),
        (filled, "is no ARPA file"),
        (tmp_path, "is no ARPA file"),
        (tmp_path / "sample.arpa", "the word list would replace"),
        (tmp_path / "model.arpa.zst", r"\.arpa\.gz"),
        (sample / "model.arpa", "cannot write"),
    ]:
        with pytest.raises(rubrika.RubrikaError, match=message):
            rubrika.lm(path, like=sample, db=filled)
    assert sample.read_bytes() == before


def test_too_much_text_is_refused_before_it_is_read(filled, arpa, monkeypatch):
    monkeypatch.setattr(language_models, "TrainingText", None)
    monkeypatch.setattr(language_models, "_kept", {})
    monkeypatch.setattr(limits, "available_memory", lambda: 10**6)
    with pytest.raises(rubrika.RubrikaError, match=r"GB of memory.*lmplz"):
        rubrika.lm(arpa, db=filled)
    monkeypatch.setattr(limits, "MAX_WORDS", 1000)
    with pytest.raises(rubrika.RubrikaError, match=r"limit of 1,000.*lmplz"):
        rubrika.lm(arpa, db=filled)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_available_memory_heeds_ulimit():
    code = "from rubrika.ngrams.limits import available_memory; print(available_memory())"
    command = ["bash", "-c", 'ulimit -v 500000; exec "$0" -c "$1"', sys.executable, code]
    assert 0 < int(subprocess.check_output(command)) < 512_000_000


def test_the_command(filled, cli, text_file):
    sample, test = text_file("sample.txt", range(800, 803)), text_file("test.txt", [3, 900, 901])
    printed = cli("--db", filled, "lm", "a.arpa", "--like", sample, "--test", test).stdout
    for expected in ("601 articles", "topic sport", "nearest articles", "weight", "perplexity falls by"):
        assert expected in printed
    result = json.loads(cli("--db", filled, "lm", "a.arpa", "--order", 4, "--json").stdout)
    assert (len(result["ngrams"]), result["word_list"], result["test"]) == (4, "a.vocab", None)
    cli("--db", filled, "lm", "a.arpa", "--order", 9, status=2)


@pytest.mark.parametrize("width", [30, 45, 72])
@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("cs", "Starosta Lhoty Jan Malý slíbil, že most přes Labe opraví za 5 mil. Kč do konce roku."),
        ("ar", "أكد مدير البلدية أن العمل في الجسر الجديد سينتهي قبل نهاية هذا العام كما وعد السكان من قبل."),
    ],
)
def test_prose_gives_the_same_sentences_when_it_is_wrapped(language, sentence, width):
    paragraphs = [sentence[:14], f"{sentence} {sentence}", sentence]
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    plain = transcript_sentences("\n".join(paragraphs), language, "spoken")
    assert plain.count("\n") == 3 and transcript_sentences(wrapped, language, "spoken") == plain
