import hashlib
import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

import rubrika
from rubrika.exports.formats import FORMATS
from rubrika.text.presets import PRESETS

AWKWARD_TOPICS = ["../x", "a/b", "CON", "Sport", "sport", "Liga mistrů", "Liga_mistrů", "train", "no", "[*]"]
AWKWARD_TEXT = "Věta se <s> značkou </s> a <unk> či #0 má\xa0mezeru i __label__x uvnitř."


@pytest.fixture(scope="module")
def awkward(news, tmp_path_factory):
    db = tmp_path_factory.mktemp("awkward") / "store.db"
    news.fill(db, 100, AWKWARD_TOPICS)
    last = news.article(
        100, "sport", url="https://example.org/100", title="Titulek o sportu", section="sport"
    )
    news.add(
        db,
        [
            replace(
                last,
                text=f"{last.text}\n{AWKWARD_TEXT}",
                published_at=datetime(2020, 4, 10, 21, 30, tzinfo=UTC),
            )
        ],
    )
    return db


def read_back(exported, corpus):
    names = [name for split in corpus.splits.values() for name in split.files]
    read = FORMATS[exported.options["format"]].sentences
    return [
        line
        for name in names
        for text in read(exported.directory / name)
        for line in text.split("\n")
        if line
    ]


@pytest.mark.parametrize(
    "options", [{}, {"compress": "gzip"}, {"compress": "zstd", "shard_mb": 0.004}], ids=str
)
@pytest.mark.parametrize("format", FORMATS)
def test_the_contract_of_every_format(awkward, news, tmp_path, format, options):
    exported = rubrika.export(tmp_path / "one", format=format, db=awkward, **options)
    rubrika.export(tmp_path / "two", format=format, db=awkward, **options)
    files = news.files(tmp_path / "one")
    assert files == news.files(tmp_path / "two")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one", "two"]
    listed = json.loads(files.pop("manifest.json"))["files"]
    assert listed == {
        name: {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()} for name, data in files.items()
    }
    assert exported.articles == 101
    assert (len(exported.corpora[0].splits["train"].files) > 1) == ("shard_mb" in options)
    assert {corpus.topic for corpus in exported.corpora} == {None, *AWKWARD_TOPICS}
    if FORMATS[format].sentences:
        plain = rubrika.export(tmp_path / "two", preset=exported.options["preset"], db=awkward)
        for corpus, same in zip(exported.corpora, plain.corpora, strict=True):
            lines = read_back(exported, corpus)
            assert lines == read_back(plain, same)
            assert len(" ".join(lines).split()) == corpus.words
            assert len(lines) == sum(split.sentences for split in corpus.splits.values())


def test_awkward_topics_get_safe_distinct_folders(awkward, news, out):
    folders = {corpus.topic: corpus.folder for corpus in rubrika.export(out, db=awkward).corpora[1:]}
    assert len({folder.casefold() for folder in folders.values()}) == len(AWKWARD_TOPICS)
    assert folders["CON"] != "cs/CON"
    for n, topic in enumerate(AWKWARD_TOPICS):
        assert (out / folders[topic]).resolve().parent == out / "cs"
        assert news.numbers(out / folders[topic])[:10] == list(range(n, 100, 10))


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("format", ["text", "kaldi"])
def test_no_reserved_symbol_reaches_a_text_export(awkward, news, out, format, preset):
    rubrika.export(out, format=format, preset=preset, db=awkward)
    text = b"".join(news.files(out / "cs").values()).decode()
    assert "značkou" in text
    assert not [symbol for symbol in ("<s>", "</s>", "<unk>", "#0", "\xa0", "\n\n", "  ") if symbol in text]


def test_kaldi_ids_are_sorted_and_unique_and_the_word_list_is_complete(awkward, out):
    rubrika.export(out, format="kaldi", db=awkward)
    lines = [line.split() for line in (out / "cs/train/text").read_text().splitlines()]
    ids = [line[0] for line in lines]
    assert ids == sorted(set(ids))
    assert (out / "cs/wordlist").read_text().split() == sorted({word for line in lines for word in line[1:]})


@pytest.mark.parametrize("preset", ["raw", "tokens"])
def test_fasttext_sees_the_right_labels(awkward, out, preset):
    fasttext = pytest.importorskip("fasttext")
    exported = rubrika.export(out, format="fasttext", preset=preset, db=awkward)
    lines = "".join(path.read_text() for path in (out / "cs").iterdir())
    assert lines.count("\n") == lines.count("__label__") == exported.articles
    (out / "all.txt").write_text(lines)
    model = fasttext.train_supervised(str(out / "all.txt"), epoch=1, dim=4, lr=0.0, thread=1, verbose=0)
    assert len(model.labels) == len(AWKWARD_TOPICS)
    assert {"__label__Liga_mistrů", "__label__Liga%5Fmistrů", "__label__a/b"} < set(model.labels)


def test_datasets_loads_every_topic(awkward, out, tmp_path, datasets):
    exported = rubrika.export(out, format="parquet", shard_mb=0.03, db=awkward)
    assert not all(split.articles for corpus in exported.corpora for split in corpus.splits.values())
    for corpus in exported.corpora:
        loaded = datasets.load_dataset(
            str(out), corpus.folder.replace("/", "-"), cache_dir=tmp_path / "cache"
        )
        assert loaded.num_rows == {
            name: split.articles for name, split in corpus.splits.items() if split.articles
        }
        assert not corpus.topic or list(loaded["train"]["topics"]) == [[corpus.topic]] * len(loaded["train"])
    general = datasets.concatenate_datasets(
        list(datasets.load_dataset(str(out), cache_dir=tmp_path / "cache").values())
    )
    assert set(general["url"]) == {None, "https://example.org/100"}


@pytest.mark.parametrize("compress", [None, "gzip", "zstd"])
def test_datasets_loads_json_lines(awkward, out, tmp_path, datasets, compress):
    train = rubrika.export(out, format="jsonl", compress=compress, db=awkward).corpora[0].splits["train"]
    loaded = datasets.load_dataset("json", data_files=str(out / train.files[0]), cache_dir=tmp_path / "cache")
    assert loaded.num_rows == {"train": train.articles}


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_import_reads_an_export_back_without_loss(db, news, out, tmp_path, format):
    news.fill(db, 60)
    moment = datetime(2020, 3, 1, 23, 30, 5, tzinfo=UTC)
    news.add(
        db,
        [
            news.article(
                60,
                "sport",
                "vzácné, s čárkou",
                title="Titulek",
                url="https://example.org/a",
                section="s",
                published_at=moment,
            ),
            news.article(61, about="sport", published_on=None),
            news.article(1, source="daily", section="domov", text=f"Praha - {AWKWARD_TEXT}\n1.  Lhota  7  5"),
            news.article(2, source="daily", section="domov", text="1.  Lhota  7  5"),
        ],
    )
    rubrika.correct(1, ["věda"], db=db)
    rubrika.train("news", db=db)
    rubrika.label(db=db)
    rubrika.export(out, format=format, original=True, db=db)
    rubrika.import_files([out], db=tmp_path / "back.db")
    rubrika.export(tmp_path / "back", original=True, db=tmp_path / "back.db")
    rubrika.export(tmp_path / "there", original=True, db=db)

    def stored(folder):
        records = [
            json.loads(line) for path in folder.glob("*/*.jsonl") for line in path.read_bytes().splitlines()
        ]
        kept = list(records[0])[: list(records[0]).index("cleaned")]
        return {(record["source"], record["id"]): [record[name] for name in kept] for record in records}

    assert stored(tmp_path / "back") == stored(tmp_path / "there")
    assert len(stored(tmp_path / "back")) == 64


def test_letters_are_merged_on_request(sqlite_db, news, out):
    news.add(sqlite_db, [news.article(n, language="ar", text="ذهب أَحمد إلى المدرسة.") for n in range(1)])
    rubrika.export(out, preset="spoken", merge_letters=True, db=sqlite_db)
    assert b"".join(news.files(out / "ar").values()).decode() == "ذهب احمد الي المدرسه\n"
