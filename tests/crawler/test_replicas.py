"""The built-in profiles on stand-ins that are filled with real text."""

import unicodedata
from datetime import datetime

import pytest

from rubrika.storage.database import open_store
from rubrika.storage.tables.articles import articles

SITES = {
    "ceskenoviny": {"rights": "research", "since": "2025-01-01"},
    "alwatan": {"since": "2004-01-01", "until": "2004-01-31"},
}


def plain(text):
    return "".join(c for c in unicodedata.normalize("NFC", text) if unicodedata.category(c) != "Cf").split()


def assert_gold(site, db, topics):
    with open_store(db) as store, store.read() as connection:
        found = connection.execute(articles.select()).all()
    stored = [
        (
            a.external_id if a.external_id.isdigit() else a.url,
            plain(a.title),
            plain(a.text),
            str(a.published_on),
            topics[a.id],
        )
        for a in found
    ]
    gold = [
        (g.get("id", g["url"]), plain(g["title"]), plain(g["text"]), g["published"][:10], g["labels"])
        for g in site.gold
    ]
    assert len(stored) == len(gold)
    for ours, theirs in zip(sorted(stored), sorted(gold), strict=True):
        assert ours == theirs
    times = {datetime.fromisoformat(g["published"]) if "T" in g["published"] else None for g in site.gold}
    assert {article.published_at for article in found} == times


@pytest.mark.parametrize("name", SITES)
def test_the_gold_articles_are_stored_and_not_fetched_again(name, replica, crawl, gold_labels, db):
    with replica.serve(lambda site: getattr(replica, name)(site, 1200)) as site:
        crawl(name, base_url=site.base, db=db, **SITES[name])
        assert_gold(site, db, gold_labels(db))
        site.log.clear()
        crawl(name, base_url=site.base, db=db, **SITES[name])
        pages = {site.pages[gold["url"].removeprefix(site.base)] for gold in site.gold}
        assert not [asked for asked in site.log if site.pages.get(asked["path"]) in pages]


@pytest.mark.parametrize("name", SITES)
def test_a_faulty_server_loses_nothing(name, replica, crawl, gold_labels, sqlite_db):
    with replica.serve(lambda site: getattr(replica, name)(site, 120), faults=0.1) as site:
        for _ in range(2):
            crawl(name, base_url=site.base, **SITES[name])
        assert any(asked["fault"] for asked in site.log)
        assert_gold(site, sqlite_db, gold_labels(sqlite_db))
