import json
import os

import rubrika


def test_the_demo_exports_every_topic_of_both_languages(finished_demo):
    folder = finished_demo.export.directory
    assert [(site.crawl.stored, site.labelled) for site in finished_demo.sites] == [(300, 300), (240, 240)]
    assert not any(site.crawl.failed or site.crawl.rejected for site in finished_demo.sites)
    assert {path.parent.name for path in folder.glob("*/*/train.txt")} == {
        *("sport", "ekonomika", "kultura", "počasí"),
        *("sports", "economy", "culture", "local"),
    }
    assert finished_demo.export.origins["model"] == 60
    assert "penaltu" in (folder / "cs/sport/train.txt").read_text(encoding="utf-8")
    assert "penaltu" not in (folder / "cs/kultura/train.txt").read_text(encoding="utf-8")


def test_the_demo_can_be_repeated_and_keeps_out_of_the_users_store(cli, demo_db, tmp_path):
    shown = json.loads(cli("demo", "--json", env=os.environ | {"RUBRIKA_DB": "mine.db"}).stdout)
    assert tmp_path / shown["store"] == demo_db
    assert len(rubrika.search("fotbalisté", limit=3, db=demo_db)) == 3
    assert not (tmp_path / "mine.db").exists()


def test_the_demo_puts_both_sites_under_one_set_of_topics(finished_demo):
    folder = finished_demo.scheme_export.directory
    for topic in ("sport", "economy", "arts"):
        assert sorted(path.parts[-3] for path in folder.glob(f"*/{topic}/train.txt")) == ["ar", "cs"]
    assert "penaltu" in (folder / "cs/sport/train.txt").read_text(encoding="utf-8")
