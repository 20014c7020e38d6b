import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import rubrika

RELEASED = Path(__file__).parent / "released"


def test_increments_add_up_to_the_whole_without_their_predecessors(db, news, tmp_path):
    found, after = [], None
    for night, count in enumerate((30, 20, 0, 10)):
        news.fill(db, count, start=100 * night)
        exported = rubrika.export(tmp_path / str(night), after=after, db=db)
        assert exported.left_out.get("exported before", 0) == len(found)
        found += news.numbers(exported.directory / "cs")
        if after:
            shutil.rmtree(after)
        after = exported.directory
    assert found == [*range(30), *range(100, 120), *range(300, 310)]


def test_copies_stay_out_and_changes_are_listed(db, news, out, tmp_path, cli):
    news.fill(db, 10)
    rubrika.export(out, db=db)
    copy = news.article(0, "sport")
    news.add(
        db, [replace(copy, source="paper", text=copy.text + "\nStarosta to potvrdil."), news.article(10)]
    )
    edited = news.article(1, "kultura")
    row = {"id": "1", "text": edited.text + " Doplnila to mluvčí."}
    (tmp_path / "edit.jsonl").write_text(json.dumps(row))
    rubrika.import_files(tmp_path / "edit.jsonl", source="news", language="cs", update_text=True, db=db)
    assert str(out) in cli("--db", db, "remove", 3, "--yes").stdout
    exported = rubrika.export(tmp_path / "next", after=out, db=db)
    assert news.numbers(tmp_path / "next/cs") == [10]
    assert exported.left_out == {"duplicate": 1, "exported before": 9}
    assert vars(exported.changes) == {
        "edited": [{"source": "news", "id": "1"}],
        "removed": [{"source": "news", "id": "2"}],
    }
    alone = rubrika.export(tmp_path / "next", after=out, sources="paper", db=db)
    assert (alone.articles, alone.left_out["copy of one exported before"]) == (0, 1)


def test_no_sentence_crosses_from_one_exports_split_to_anothers(sqlite_db, news, out, tmp_path):
    news.fill(sqlite_db, 100)
    rubrika.export(out, format="jsonl", compress="zstd", db=sqlite_db)
    rubrika.export(tmp_path / "plain", db=sqlite_db)
    trained, tested = (
        (tmp_path / f"plain/cs/{name}.txt").read_text().split("\n")[2] for name in ("train", "test")
    )
    rubrika.export(tmp_path / "empty", after=out, db=sqlite_db)
    later = map(news.article, range(100, 200))
    news.add(sqlite_db, [replace(a, text=a.text.replace("\n", f" {trained} {tested}\n")) for a in later])
    rubrika.export(tmp_path / "next", after=tmp_path / "empty", db=sqlite_db)
    train, test = ((tmp_path / f"next/cs/{name}.txt").read_text() for name in ("train", "test"))
    assert (trained in train, tested in train, trained in test, tested in test) == (True, False, False, True)


def test_an_export_of_the_first_release_is_imported_followed_and_replaced(sqlite_db, news, out, tmp_path):
    shutil.copytree(RELEASED / "jsonl", out)
    imported = rubrika.import_files(out, db=sqlite_db)
    assert (imported.added, imported.cleaned) == (3, 0)
    news.fill(sqlite_db, 2, start=10)
    exported = rubrika.export(tmp_path / "next", after=out, db=sqlite_db)
    assert news.numbers(tmp_path / "next/cs") == [10, 11]
    assert vars(exported.changes) == {"edited": [], "removed": []}
    assert rubrika.export(out, format="jsonl", unattended=True, db=sqlite_db).articles == 5


def test_what_cannot_be_followed_says_why(sqlite_db, news, out, tmp_path):
    def refused(message, folder, after):
        with pytest.raises(rubrika.RubrikaError, match=message):
            rubrika.export(folder, after=after, db=sqlite_db)

    news.fill(sqlite_db, 10)
    refused("holds none", out, tmp_path)
    rubrika.export(out, db=sqlite_db)
    refused("name a new folder", out, out)
    ledger = out / "ledger.gz"
    ledger.write_bytes(bytes(ledger.stat().st_size))
    refused("cannot read an earlier export's ledger", tmp_path / "next", out)
    ledger.unlink()
    refused("missing or has changed", tmp_path / "next", out)
    manifest = json.loads((out / "manifest.json").read_text())
    del manifest["files"]["ledger.gz"]
    (out / "manifest.json").write_text(json.dumps(manifest))
    refused("export it once more", tmp_path / "next", out)


def test_the_ledger_tells_nothing_of_personal_data_and_still_finds_an_edit(db, news, out, tmp_path):
    def store(phone, more=""):
        text = f"{news.article(1).text} Volejte starostovi na telefon {phone}, řekla mluvčí.{more}"
        (tmp_path / "news.jsonl").write_text(json.dumps({"id": "1", "text": text}))
        rubrika.import_files(tmp_path / "news.jsonl", language="cs", update_text=True, db=db)

    def edited():
        return rubrika.export(tmp_path / "next", after=out, db=db).changes.edited

    store("601 020 345")
    rubrika.export(out, db=db)
    assert edited() == []
    store("601 020 346")
    rubrika.export(tmp_path / "other", db=db)
    assert (out / "ledger.gz").read_bytes() == (tmp_path / "other/ledger.gz").read_bytes()
    store("601 020 346", " Potvrdil to i radní.")
    assert edited() == [{"source": "news", "id": "1"}]
