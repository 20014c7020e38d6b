import json
import resource
import signal
import subprocess
import sys
import time

import pytest

import rubrika
from rubrika.exports import replacement


def start(db, out, *options, **settings):
    command = [sys.executable, "-m", "rubrika", "--db", db, "export", str(out), *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, **settings)


@pytest.fixture(params=["exchange", "two renames"])
def either_swap(request, monkeypatch):
    if request.param != "exchange":
        monkeypatch.setattr(replacement, "_exchange", lambda one, other: False)


def test_the_users_files_stay_and_old_topics_go(sqlite_db, news, out, either_swap):
    news.fill(sqlite_db, 30, ("sport", "kultura", "věda"))
    rubrika.export(out, db=sqlite_db)
    own = ["notes.txt", "cs/kultura/lm.arpa", "models/deep/a.bin"]
    for name in own:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(name)
    (out / "link").symlink_to(out.parent)
    (out / "empty").mkdir()
    exported = rubrika.export(out, topics="sport", db=sqlite_db)
    assert (out / "link").is_symlink() and (out / "empty").is_dir() and not (out / "cs/věda").exists()
    (out / "link").unlink()
    assert set(news.files(out)) == {"manifest.json", *exported.files, *own}
    assert [(out / name).read_text() for name in own] == own
    assert list(out.parent.iterdir()) == [out]


def test_a_users_file_is_not_overwritten(sqlite_db, news, out):
    news.fill(sqlite_db, 10)
    rubrika.export(out, db=sqlite_db)
    (out / "README.md").write_text("mine")
    before = news.files(out.parent)
    with pytest.raises(rubrika.RubrikaError, match=r"would overwrite .*README\.md"):
        rubrika.export(out, format="parquet", db=sqlite_db)
    assert news.files(out.parent) == before


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json"])
def test_another_folder_is_refused(sqlite_db, news, out, name):
    news.fill(sqlite_db, 10)
    out.mkdir(parents=True)
    (out / name).write_text('{"files": {}}')
    for target in (out, out / name):
        with pytest.raises(rubrika.RubrikaError, match="neither an empty folder nor an earlier export"):
            rubrika.export(target, db=sqlite_db)
    assert list(news.files(out.parent)) == [f"out/{name}"]


def test_a_link_to_the_folder_stays_a_link(sqlite_db, news, out, tmp_path):
    news.fill(sqlite_db, 10)
    out.mkdir(parents=True)
    (tmp_path / "link").symlink_to(out)
    rubrika.export(tmp_path / "link", db=sqlite_db)
    assert (tmp_path / "link").is_symlink() and (out / "manifest.json").exists()


def test_both_databases_give_the_same_bytes(sqlite_db, postgresql_db, news, tmp_path):
    for name, db in (("one", sqlite_db), ("two", postgresql_db)):
        news.add(db, [news.article(n, "Žába", "zebra"[n % 5], source="aB"[n % 2]) for n in range(60)])
        rubrika.export(tmp_path / name, format="jsonl", max_words=300, db=db)
    assert news.files(tmp_path / "one") == news.files(tmp_path / "two")


def test_a_cluster_gives_the_same_bytes(sqlite_db, news, tmp_path):
    distributed = pytest.importorskip("distributed")
    news.fill(sqlite_db, 1200)
    rubrika.export(tmp_path / "here", db=sqlite_db)
    with distributed.LocalCluster(
        n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        rubrika.export(tmp_path / "there", cluster=cluster.scheduler_address, db=sqlite_db)
    assert news.files(tmp_path / "here") == news.files(tmp_path / "there")


def test_only_an_unchanged_export_is_skipped(db, news, out):
    def skipped(**options):
        return rubrika.export(out, skip_unchanged=True, db=db, **options).skipped

    for change in (
        lambda: news.fill(db, 60),
        lambda: news.fill(db, 1, start=60),
        lambda: rubrika.train(db=db),
        lambda: rubrika.label(db=db),
        lambda: rubrika.correct(1, ["věda"], db=db),
        lambda: (out / "cs/train.txt").unlink(),
    ):
        change()
        assert [skipped(), skipped()] == [False, True]
    assert not skipped(preset="tokens")


def test_a_killed_export_leaves_the_earlier_one_whole(sqlite_db, news, out, tmp_path):
    news.fill(sqlite_db, 3000, [f"t{n}" for n in range(100)])
    rubrika.export(tmp_path / "expected", preset="tokens", db=sqlite_db)
    rubrika.export(out, db=sqlite_db)
    whole = [news.files(out), news.files(tmp_path / "expected")]
    draft = out.with_name(".out.rubrika-new")
    for sign in (draft / ".spool", draft / "cs"):
        export = start(sqlite_db, out, "--preset", "tokens")
        while export.poll() is None and not sign.exists():
            time.sleep(0.001)
        export.send_signal(signal.SIGKILL)
        export.wait()
        assert news.files(out) in whole
    rubrika.export(out, preset="tokens", db=sqlite_db)
    assert news.files(out) == whole[1]
    assert list(out.parent.iterdir()) == [out]


def test_an_export_killed_between_two_renames_loses_no_file(sqlite_db, news, out):
    news.fill(sqlite_db, 10)
    rubrika.export(out, db=sqlite_db)
    (out / "notes.txt").write_text("mine")
    out.rename(out.with_name(".out.rubrika-old"))
    rubrika.export(out, db=sqlite_db)
    assert (out / "notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_the_earlier_export(sqlite_db, news, out, cli):
    news.fill(sqlite_db, 400)
    rubrika.export(out, db=sqlite_db)
    before = news.files(out.parent)
    done = cli(
        *("--db", sqlite_db, "export", out, "--format", "jsonl"),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert "left as it was" in done.stderr
    assert news.files(out.parent) == before


def test_exports_at_once_take_turns(sqlite_db, news, out):
    news.fill(sqlite_db, 600)
    exports = [start(sqlite_db, out, "--format", format) for format in ("text", "jsonl", "kaldi")]
    assert [export.wait() for export in exports] == [0, 0, 0]
    files = news.files(out)
    assert set(files) == {"manifest.json", *json.loads(files["manifest.json"])["files"]}
    assert list(out.parent.iterdir()) == [out]


def test_thousands_of_topics_need_few_open_files(sqlite_db, news, out):
    news.add(sqlite_db, [news.article(n, *(f"t{n}-{k}" for k in range(10))) for n in range(200)])
    export = start(
        sqlite_db,
        out,
        "--min-articles",
        "1",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48)),
    )
    assert export.wait() == 0
    assert news.numbers(out / "cs", "*/*.txt") == sorted(list(range(200)) * 10)
