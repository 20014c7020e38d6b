import json
import signal
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

import rubrika
from rubrika.api.jobs import read_timetable
from rubrika.api.scheduling import next_time

JOB = """
[jobs.nightly]
sites = ["czech.toml"]
cron = "30 2 * * *"
delay = 0

[[jobs.nightly.exports]]
directory = "korpusy/čeština"
format = "jsonl"
"""


@pytest.fixture
def config(tmp_path, demo_site, demo_profiles):
    folder = tmp_path / "jobs"
    folder.mkdir()
    profile = demo_profiles["demo-cs"].read_text(encoding="utf-8")
    (folder / "czech.toml").write_text(
        profile.replace("https://zpravodaj.example", demo_site), encoding="utf-8"
    )

    def write(text=JOB, encoding="utf-8", newline="\n"):
        (folder / "rubrika.toml").write_text(text, encoding=encoding, newline=newline)
        return folder / "rubrika.toml"

    return write


def test_a_night_with_nothing_new_succeeds_and_skips_the_export(config, db, cli):
    path = config()
    first, second = (
        json.loads(cli("--db", db, "schedule", "--now", "--config", path, "--json").stdout) for _ in "12"
    )
    assert [night["nightly"]["exports"][0]["skipped"] for night in (first, second)] == [False, True]
    assert list(path.parent.glob("korpusy/čeština/cs/sport/*.jsonl"))


def test_a_site_that_no_longer_yields_articles_fails_alone(config, sqlite_db, cli):
    path = config(JOB.replace('"czech.toml"', '"redesigned.toml", "czech.toml"'))
    working = (path.parent / "czech.toml").read_text(encoding="utf-8")
    (path.parent / "redesigned.toml").write_text(working.replace("article > p", ".gone"), encoding="utf-8")
    done = cli("--db", sqlite_db, "schedule", "--now", "--config", path, status=1)
    assert "redesigned" in done.stderr.splitlines()[-1]
    assert {run.source: run.status for run in rubrika.runs(db=sqlite_db)} == {
        "redesigned": "failed",
        "czech": "done",
    }
    assert (path.parent / "korpusy/čeština/manifest.json").exists()


def test_a_lost_profile_stops_neither_the_other_site_nor_shrinks_the_export(config, sqlite_db):
    ran = rubrika.run_jobs(config(JOB.replace('"czech.toml"', '"lost.toml", "czech.toml"')), db=sqlite_db)[
        "nightly"
    ]
    assert ran.sites[0].labelled == 300
    assert "lost.toml" in ran.errors[0]
    assert not ran.exports


def test_the_scheduler_runs_a_job_logs_json_and_ends_on_sigterm(config, postgresql_db):
    path = config(JOB.replace("30 2 * * *", "*/2 * * * * *"))
    url = postgresql_db.replace("rubrika@", "rubrika:s3cr3t@")
    command = [sys.executable, "-m", "rubrika", "--db", url, "--log", "json", "schedule", "--config", path]
    messages = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        try:
            for line in process.stderr:
                messages.append(json.loads(line)["message"])
                if messages[-1].startswith(("nightly: done", "nightly: failed")):
                    break
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert messages[-1] == "nightly: done"
    assert "s3cr3t" not in "".join(messages)
    assert (path.parent / "korpusy/čeština/manifest.json").exists()


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 3 * * 0", "2025-03-30 03:00"),
        ("0 3 * * 1", "2025-03-31 03:00"),
        ("30 2 * * *", "2025-03-30 03:00"),
    ],
    ids=["0 is Sunday", "1 is Monday", "an hour that summer time skips"],
)
def test_times_mean_what_they_mean_to_cron(cron, expected):
    saturday = datetime(2025, 3, 29, 12, tzinfo=ZoneInfo("Europe/Prague"))
    assert f"{next_time(cron, saturday):%F %R}" == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1250"])
def test_a_file_saved_on_windows_reads_the_same(config, encoding):
    clean = read_timetable(config())
    assert read_timetable(config(encoding=encoding, newline="\r\n")) == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("30 2 * * *", "30 25 * * *", "in `jobs.nightly`: `cron` is wrong"),
        ("delay", "dealy", "unknown key `dealy`; did you mean `delay`"),
        ("delay = 0", 'preset = "raw"', r"belongs under \[jobs.exports\]"),
        ("jsonl", "docx", r"in `jobs.nightly.exports\[0\]`: `format` is one of"),
        ("[jobs.nightly]", 'timezone = "Mars"\n[jobs.nightly]', "`timezone` takes a name"),
        ("korpusy/", "C:\\Users\\", "single quotes"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(config, old, new, message):
    with pytest.raises(rubrika.RubrikaError, match=f"rubrika.toml.*{message}"):
        read_timetable(config(JOB.replace(old, new)))


def test_a_job_takes_a_list_of_sites_and_a_scheme_and_another_only_exports(config, sqlite_db):
    job = JOB.replace('["czech.toml"]', '"lists/sites.txt"\nscheme = "iptc"')
    path = config(f'{job}[jobs.weekly]\ncron = "0 5 * * 0"\n[[jobs.weekly.exports]]\ndirectory = "own"\n')
    (path.parent / "lists").mkdir()
    (path.parent / "lists/sites.txt").write_text("# Czech papers\n../czech.toml\n")
    first = rubrika.run_jobs(path, db=sqlite_db)
    assert [ran.errors for ran in first.values()] == [[], []]
    assert (path.parent / "korpusy/čeština/cs/weather").is_dir() and (path.parent / "own/cs/počasí").is_dir()
    assert all(ran.exports[0].skipped for ran in rubrika.run_jobs(path, db=sqlite_db).values())
