"""What a trainer gets by default: clean text without personal data, in splits that share no sentence."""

import gzip
import json
import os
from dataclasses import replace
from datetime import date

import pytest

import rubrika
from rubrika.exports.formats import FORMATS
from rubrika.text.folding import fold

SHARED = "Vláda dnes schválila rozpočet na příští rok se schodkem deset miliard."
CONTACT = "Pište na jana.mala@example.cz nebo volejte 602 123 456."


def records(folder, pattern="*/*.jsonl"):
    return [
        json.loads(line) for path in sorted(folder.glob(pattern)) for line in path.read_bytes().splitlines()
    ]


@pytest.mark.parametrize("preset", ["raw", "tokens", "spoken"])
@pytest.mark.parametrize("format", FORMATS)
def test_no_file_or_field_holds_personal_data(sqlite_db, news, out, format, preset):
    first = news.article(0, "jana.mala@example.cz", "tel. 602\xa0123\xa0456", section="jana.mala@example.cz")
    link = "https://example.cz/?od=jana.mala%40example.cz"
    first = replace(
        first, external_id=link, url=link, title=f"Titulek. {CONTACT}", text=f"{first.text} {CONTACT}"
    )
    news.add(
        sqlite_db, [first, news.article(1, "sport", title=CONTACT.replace(" ", "\xa0"), text="Více brzy.")]
    )
    exported = rubrika.export(out, format=format, preset=preset, write_dropped=True, db=sqlite_db)
    everything = []
    for name, data in news.files(out).items():
        if name.endswith(".parquet"):
            data = repr(list(FORMATS[format].records(out / name))).encode()
        everything += [name, (gzip.decompress(data) if name.endswith(".gz") else data).decode()]
    text = "\n".join(everything)
    assert news.mark(0) in text
    assert [sign for sign in ("jana", "602 123", "602\xa0", "602_", "šest set") if sign in text] == []
    assert exported.cleaned["e-mail address"] == exported.cleaned["telephone number"] == 2
    assert CONTACT in rubrika.articles(ids=[1], db=sqlite_db)[0].text


def test_text_is_clean_unless_the_original_is_asked_for(sqlite_db, news, out, cli, tmp_path):
    text = f"Praha - {SHARED} {CONTACT}\nFoto: Eva Malá"
    news.add(sqlite_db, [news.article(0, "vláda", title="Rozpočet prošel", text=text)])
    rubrika.export(out, format="jsonl", db=sqlite_db)
    [record] = records(out)
    assert record["text"] == f"Rozpočet prošel\n\n{SHARED}\nPište na [EMAIL] nebo volejte [PHONE]."
    assert "clean_text" not in record
    assert "not a full copy" in cli("--db", tmp_path / "one.db", "import", out).stderr
    rubrika.export(out, original=True, db=sqlite_db)
    assert [record["text"] for record in records(out)] == [text]
    assert "not a full copy" not in cli("--db", tmp_path / "two.db", "import", out).stderr


def test_import_says_what_an_export_of_originals_left_out(sqlite_db, news, out, tmp_path, caplog):
    news.fill(sqlite_db, 10)
    rubrika.export(out, original=True, until=date(2020, 1, 4), db=sqlite_db)
    assert rubrika.import_files(out, db=tmp_path / "back.db").added == 4
    assert "not a full copy of its store; it left out: 6 another source" in caplog.text


@pytest.mark.parametrize("format", ["text", "jsonl"])
def test_no_long_sentence_is_in_train_and_held_out(sqlite_db, news, out, format):
    wordings = (SHARED, SHARED.replace("rok se", "Rok, se").replace(".", "!"))
    articles = [news.article(n, "ab"[n % 2]) for n in range(200)]
    news.add(
        sqlite_db,
        [
            replace(a, text=a.text.replace("\n", f" {wordings[n % 2]} Více to nekomentoval.\n"))
            for n, a in enumerate(articles)
        ],
    )
    exported = rubrika.export(out, format=format, db=sqlite_db)
    splits = exported.corpora[0].splits
    texts = {name: "".join(FORMATS[format].sentences(out / split.files[0])) for name, split in splits.items()}
    for name, text in texts.items():
        assert fold(text).count("schodkem deset") == (splits[name].articles if name == "train" else 0)
        assert text.count("Více to nekomentoval.") == splits[name].articles > 0
        assert len(text.split()) == splits[name].words
    assert exported.cleaned["sentence also in train"] == 200 - splits["train"].articles


def test_low_quality_is_counted_and_can_be_read_or_kept(sqlite_db, news, out):
    times = "\n".join(
        f"{hour}:30 Porada číslo {hour} se koná v zasedací síni radnice." for hour in range(9, 17)
    )
    poor = {
        "stub": "Podrobnosti připravujeme.",
        "event diary": times,
        "repetition": "Kupte si náš nový skvělý výrobek ještě dnes se slevou. " * 30,
        "wrongly decoded": news.article(900).text.encode().decode("cp1250", "replace"),
    }
    news.fill(sqlite_db, 5)
    news.add(
        sqlite_db, [news.article(10 + n, title="Nová zpráva", text=t) for n, t in enumerate(poor.values())]
    )
    places = ("Praha", "Brno", "Ústí nad Labem")
    flashes = [
        f"{p} {n + 1}. ledna (ČTK) - Jednání vlády dnes skončilo bez výsledku.\nabc {'xyz'[n]}a"
        for n, p in enumerate(places)
    ]
    news.add(sqlite_db, [news.article(20 + n, text=text) for n, text in enumerate(flashes)])
    exported = rubrika.export(out, write_dropped=True, db=sqlite_db)
    assert exported.left_out == dict.fromkeys(poor, 1) | {"same text after cleaning": 2}
    dropped = records(out, "dropped.jsonl")
    assert {record["reason"]: record["text"] for record in dropped[:4]}.keys() == poor.keys()
    assert [record["text"] for record in dropped[4:]] == flashes[1:]
    assert rubrika.export(out, keep_low_quality=True, db=sqlite_db).articles == 12
    assert not (out / "dropped.jsonl").exists()


@pytest.mark.parametrize("order", [1, -1])
def test_a_text_and_its_copy_of_the_next_day_are_in_one_days_export(db, news, out, order):
    days = [date(2021, 1, 1), date(2021, 1, 2)]
    text = news.article(0).text
    news.add(db, [news.article(n, *["sport"][:n], text=text, published_on=days[n]) for n in (0, 1)][::order])
    news.add(db, [news.article(10 + n, published_on=day) for n, day in enumerate(days)])
    found = []
    for day in days:
        rubrika.export(out, since=day, until=day, db=db)
        found += news.numbers(out / "cs")
    assert sorted(found) == [0, 10, 11]


def test_test_sets_are_kept_out_and_counted_by_file(sqlite_db, news, out, tmp_path):
    news.fill(sqlite_db, 30)

    def run(n, length):
        return news.article(n, ("sport", "kultura")[n % 2]).text.replace(".", "").split()[8 : 8 + length]

    rows = [
        f"Otázka: {', '.join(run(3, 13)).upper()}? Ano.",
        " ".join(run(4, 9)),
        f"Jiné {' '.join(run(5, 12))}",
    ]
    (tmp_path / "quiz.jsonl").write_text("\n".join(json.dumps({"text": row}) for row in rows))
    (tmp_path / "cloze.csv").write_text(
        f"id;text\n1;{' '.join(run(7, 20))}\n2;{' '.join(run(8, 7))}\n", "cp1250"
    )
    files = [tmp_path / "quiz.jsonl", tmp_path / "cloze.csv"]
    for options in ({"preset": "spoken"}, {"original": True}, {}):
        exported = rubrika.export(out, exclude=files, db=sqlite_db, **options)
        assert exported.left_out == {"overlaps quiz.jsonl": 2, "overlaps cloze.csv": 1}
    assert set(range(30)) - set(news.numbers(out / "cs")) == {3, 4, 7}
    assert rubrika.export(out, exclude=files, skip_unchanged=True, db=sqlite_db).skipped
    (tmp_path / "quiz.jsonl").write_text(json.dumps({"text": rows[0]}))
    assert rubrika.export(out, exclude=files, skip_unchanged=True, db=sqlite_db).articles == 28


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no file"),
        ('{"text": "Krátká věta."}', "excludes nothing"),
        (f'{{"text": "{SHARED}"}}\n{{"text": "cut', "cannot read .*line 2"),
        ('{"question": "Kdo?"}', "cannot read"),
    ],
)
def test_a_test_set_that_would_not_protect_is_refused(sqlite_db, news, out, tmp_path, content, message):
    news.fill(sqlite_db, 3)
    if content:
        (tmp_path / "test.jsonl").write_text(content)
    with pytest.raises(rubrika.RubrikaError, match=message):
        rubrika.export(out, exclude=tmp_path / "test.jsonl", db=sqlite_db)


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_datasets_gives_every_article_once_and_a_topic_by_name(
    sqlite_db, news, out, tmp_path, format, datasets
):
    news.add(sqlite_db, [news.article(n, "Liga mistrů", published_on=None) for n in range(40)])
    news.fill(sqlite_db, 40, start=40)
    news.add(sqlite_db, [news.article(n, "sport", language="sk", source="a|b") for n in range(80, 120)])
    rubrika.export(out, format=format, shard_mb=0.01, write_dropped=True, db=sqlite_db)

    def load(*name):
        loaded = datasets.load_dataset(str(out), *name, cache_dir=tmp_path / "cache")
        return datasets.concatenate_datasets(list(loaded.values())).sort("id")

    everything = load()
    assert sorted(map(int, everything["id"])) == list(range(120))
    assert {None, date(2020, 2, 10)} < set(everything["published_on"])
    assert [len(load(name)) for name in ("sport", "cs-sport", "sk", "Liga mistrů")] == [60, 20, 40, 40]
    card = (out / "README.md").read_text()
    assert "language:\n- cs\n- sk\n" in card
    assert "| a\\|b | sk | 40 | 1,880 | 2020-03-21 | 2020-04-29 | not stated | none found |" in card


@pytest.mark.parametrize("format", ["kaldi", "parquet"])
def test_accented_topics_need_no_unicode_locale(sqlite_db, news, out, cli, format):
    news.fill(sqlite_db, 10, ("věda", "رياضة"))
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for _ in range(2):
        assert "věda" in cli("--db", sqlite_db, "export", out, "--format", format, env=ascii_only).stdout
    assert {"věda", "رياضة"} < {path.name for path in (out / "cs").iterdir()}
