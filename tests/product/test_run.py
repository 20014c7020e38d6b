import json
import unicodedata
from functools import partial
from pathlib import Path

import pytest

import rubrika
from rubrika.storage.database import open_store
from rubrika.storage.locks import try_lock

REPLICAS = {
    "ceskenoviny": ("--rights", "research", "--since", "2025-01-01"),
    "alwatan": ("--since", "2004-01-01", "--until", "2004-01-31", "--method", "tr"),
}


def stored(db, topics):
    """Each article as the replica's gold has it, and the number that a model has labelled."""
    with open_store(db) as store, store.read() as connection:
        query = connection.exec_driver_sql
        rows = query("SELECT id, title, text, published_on FROM articles")
        articles = sorted((title, text, str(day), topics[id_]) for id_, title, text, day in rows)
        return articles, query(
            "SELECT count(DISTINCT article_id) FROM article_topics WHERE origin <> 'editor'"
        ).scalar()


@pytest.mark.parametrize("name", REPLICAS)
def test_one_command_turns_a_replica_into_corpora(name, replica, db, cli, gold_labels, tmp_path):
    with replica.serve(lambda site: getattr(replica, name)(site, 1200)) as site:
        command = (
            "--db",
            db,
            "run",
            name,
            "--base-url",
            site.base,
            "--delay",
            0,
            *REPLICAS[name],
            "--out",
            "out",
        )
        cli(*command)
        again = json.loads(cli(*command, "--json").stdout)
    nfc = partial(unicodedata.normalize, "NFC")
    gold = [
        (nfc(g["title"]), nfc(g["text"]), g["published"][:10], [*dict.fromkeys(g["labels"])])
        for g in site.gold
    ]
    assert stored(db, gold_labels(db)) == (sorted(gold), 1200)
    assert len(list(tmp_path.glob("out/*/*/train.txt"))) >= 6
    assert [(site["crawl"]["stored"], site["labelled"]) for site in again["sites"]] == [(0, 0)]
    assert again["exports"][0]["skipped"]


@pytest.fixture
def run(demo_site, demo_profiles, tmp_path):
    def run(name, db, **options):
        options = {"out": tmp_path / name, "base_url": demo_site, "delay": 0} | options
        return rubrika.run(demo_profiles[name], db=db, **options)

    return run


def test_two_runs_in_one_process_export_each_its_own_site(run, db, tmp_path):
    assert not run("demo-cs", db).errors
    assert not run("demo-ar", db, method="linear").errors
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.glob("demo-*/*/train.txt")) == [
        "demo-ar/ar/train.txt",
        "demo-cs/cs/train.txt",
    ]
    assert "demo-ar-linear" in run("demo-ar", db).sites[0].training


def test_a_later_run_labels_and_exports_what_is_new(run, sqlite_db):
    run("demo-cs", sqlite_db, limit=280)
    ran = run("demo-cs", sqlite_db)
    assert (ran.sites[0].crawl.stored, ran.sites[0].labelled) == (20, 20)
    assert not ran.exports[0].skipped


def test_too_few_articles_for_a_model_still_give_the_general_text(run, sqlite_db):
    ran = run("demo-cs", sqlite_db, limit=2)
    assert not ran.errors
    assert "no model" in ran.sites[0].training
    assert ran.exports[0].articles == 2


def test_runs_of_one_site_do_not_overlap(run, store):
    with try_lock(store, "run demo-ar"):
        ran = run("demo-ar", store)
    assert "still going" in ran.errors[0]
    assert not ran.sites
    assert run("demo-ar", store).sites[0].crawl.stored == 240


def test_a_folder_that_cannot_take_the_export_is_refused_before_the_crawl(run, sqlite_db, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(rubrika.RubrikaError, match="earlier export"):
        run("demo-cs", sqlite_db, out=tmp_path)
    assert not Path(sqlite_db).exists()


def test_a_mistyped_scheme_is_refused_before_the_crawl(run, sqlite_db):
    with pytest.raises(rubrika.RubrikaError, match="no scheme 'itpc'"):
        run("demo-cs", sqlite_db, scheme="itpc")
    assert not Path(sqlite_db).exists()


def test_many_sites_get_a_short_summary_and_one_corpus_a_topic(demo_site, demo_profiles, cli, tmp_path):
    profile = (
        demo_profiles["demo-cs"].read_text(encoding="utf-8").replace("https://zpravodaj.example", demo_site)
    )
    for n in range(6):
        (tmp_path / f"paper{n}.toml").write_text(profile, encoding="utf-8")
    (tmp_path / "paper5.toml").write_text(profile.replace("article > p", ".gone"), encoding="utf-8")
    (tmp_path / "sites.txt").write_text("".join(f"paper{n}.toml\n" for n in range(6)))
    done = cli(
        "run",
        "--sites",
        "sites.txt",
        "--scheme",
        "iptc",
        "--delay",
        0,
        "--limit",
        60,
        "--out",
        "out",
        status=1,
    )
    assert done.stdout.startswith("paper5: failed") and "paper1" not in done.stdout.partition("scheme")[0]
    assert "1 of 6 sites failed" in done.stderr
    assert (tmp_path / "out/cs/sport/train.txt").exists()
