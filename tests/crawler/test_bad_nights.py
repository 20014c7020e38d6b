"""Runs that go badly: what they say, what they keep, and what later runs make good."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

import rubrika
from rubrika.storage.database import open_store
from rubrika.storage.queue.pages import MAX_ATTEMPTS
from rubrika.storage.tables.crawl import pages

TDMREP = "/.well-known/tdmrep.json"
NOTICE = "<html><h1>Údržba</h1><p>" + "Na našem webu právě probíhá plánovaná údržba, zkuste to později. " * 6


def a_day_passes(db):
    with open_store(db) as store, store.write() as connection:
        connection.execute(update(pages).values(fetched_at=datetime.now(UTC) - timedelta(days=1)))


def break_pages(paper, paths, answer):
    """Returns a function that mends them."""
    sound = {path: paper.pages[path] for path in paths}
    paper.pages |= dict.fromkeys(paths, answer)
    return lambda: paper.pages.update(sound)


def test_a_run_in_which_most_new_pages_fail_is_degraded_and_names_them(paper, crawl, db):
    paths = paper.publish(28)
    mend = break_pages(paper, paths[2:], paper.Answer("", 500))
    run = crawl(paper.url, db=db)
    assert (run.status, run.stored, run.failed, run.rejected) == ("degraded", 2, {"HTTP 500": 26}, {})
    assert run.warning.startswith(f"26 of 28 new pages gave no article (26 HTTP 500, as at {paper.url}/news/")
    [stored] = rubrika.runs(db=db)
    assert (stored.status, stored.warning, stored.error) == ("degraded", run.warning, None)
    assert len(stored.examples["HTTP 500"]) == 3
    assert crawl(paper.url, db=db).status == "degraded"
    mend()
    run = crawl(paper.url, db=db)
    assert (run.status, run.stored, run.warning) == ("done", 26, None)
    assert [each.id for each in rubrika.runs(latest=True, db=db)] == [run.id]


def test_a_run_in_which_most_are_rejected_says_so_and_the_next_asks_again(paper, crawl, cli):
    mend = break_pages(paper, paper.publish(40)[2:], "<html><div id=app></div></html>")
    done = cli("crawl", paper.url, "--delay", 0)
    assert "Warning: " in done.stderr and "38 of 40 new pages" in done.stderr
    shown = cli("runs").stdout
    assert "degraded" in shown and "rejected: 38 no text" in shown and f"no text: {paper.url}/news/" in shown
    mend()
    assert "stored 38 " in cli("crawl", paper.url, "--delay", 0).stdout


def test_a_few_bad_pages_are_counted_and_no_more(paper, crawl):
    break_pages(paper, paper.publish(10)[:2], paper.Answer("", 500))
    run = crawl(paper.url)
    assert (run.status, run.failed) == ("done", {"HTTP 500": 2})


def test_a_sitemap_that_is_down_beside_a_feed_that_is_not(paper, crawl):
    [path] = paper.publish()
    paper.pages["/rss"] = f"<rss><channel><item><link>{paper.url}{path}</link></item></channel></rss>"
    paper.pages["/sitemap.xml"] = paper.Answer("", 503)
    for stored in 1, 0:
        run = crawl(paper.profile('feeds = ["/rss"]'))
        assert (run.status, run.stored) == ("degraded", stored)
        assert run.warning == f"a listing is down ({paper.url}/sitemap.xml: HTTP 503)"


@pytest.mark.parametrize("outage", ["stub", "empty", "error"])
def test_revisits_during_an_outage_keep_text_and_page_and_are_made_again(
    paper, crawl, rows, sqlite_db, outage
):
    paths = paper.publish(6, published=datetime.now(UTC).isoformat(timespec="seconds"))
    crawl(paper.url)
    kept = "SELECT text, packed FROM articles JOIN page_bodies USING (page_id) ORDER BY id"
    before = rows(kept)
    answers = {"stub": NOTICE, "empty": "<p>", "error": paper.Answer("", 500)}
    break_pages(paper, paths, answers[outage])
    a_day_passes(sqlite_db)
    run = crawl(paper.url)
    assert (run.status, run.revised, rows(kept)) == ("degraded", 0, before)
    assert "6 of 6 revisited articles keep their stored text" in run.warning

    for number, path in enumerate(paths, 1):
        paper.pages[path] = paper.article(number).replace("</div>", f"<p>{paper.prose(-number)[0]}</p></div>")
    run = crawl(paper.url)
    assert (run.status, run.revised) == ("done", 6)


@pytest.mark.parametrize("one_by_one", [False, True])
def test_new_addresses_that_all_give_one_page_are_rejected_and_asked_again(
    paper, crawl, rows, monkeypatch, one_by_one
):
    paper.publish(2)
    crawl(paper.url)
    mend = break_pages(paper, paper.publish(10), NOTICE)
    if one_by_one:
        monkeypatch.setattr("rubrika.crawler.pipelines._BATCH_PAGES", 1)
    run = crawl(paper.url, fails=True, delay=0.05 * one_by_one)
    assert (run.stored, run.rejected.total(), rows("SELECT count(*) FROM articles")) == (0, 10, [2])
    assert "a maintenance page" in run.error
    mend()
    assert crawl(paper.url).stored == 10


def test_an_outage_longer_than_a_pages_attempts_loses_nothing(paper, crawl, sqlite_db, monkeypatch):
    monkeypatch.setattr("rubrika.crawler.middlewares.retry.TRIES", 1)
    _, down, blank = paper.publish(3)
    menders = [break_pages(paper, [down], paper.Answer("", 500)), break_pages(paper, [blank], "<p>")]
    for _ in range(MAX_ATTEMPTS):
        crawl(paper.url)
    for mend in menders:
        mend()
    a_day_passes(sqlite_db)
    assert crawl(paper.url).stored == 2


@pytest.fixture
def terms_expire(monkeypatch):
    monkeypatch.setattr("rubrika.crawler.middlewares.terms.REREAD_SECONDS", 0.1)
    monkeypatch.setattr("rubrika.crawler.middlewares.retry.TRIES", 1)


def change_after(paper, path, changes):
    page = paper.pages[path]
    paper.pages[path] = lambda _: paper.pages.update(changes) or page


@pytest.mark.usefixtures("terms_expire")
def test_the_old_robots_txt_holds_when_it_cannot_be_read_again(paper, crawl, monkeypatch):
    monkeypatch.setattr("rubrika.crawler.scheduler._WINDOW", 2)
    paper.robots("User-agent: *\nDisallow: /news/9")
    paper.publish(9)
    change_after(paper, "/news/1", {"/robots.txt": paper.Answer("", 503)})
    run = crawl(paper.profile(), delay=0.05)
    assert (run.stored, run.skipped) == (8, {"forbidden by robots.txt": 1})
    assert len(paper.asked("/robots.txt")) > 2


@pytest.mark.usefixtures("terms_expire")
@pytest.mark.parametrize(
    "change",
    [{TDMREP: '[{"location": "/", "tdm-reservation": 1}]'}, {"/robots.txt": "Content-Signal: ai-train=no"}],
)
def test_a_reservation_that_appears_during_a_crawl_stops_it(paper, crawl, monkeypatch, change):
    monkeypatch.setattr("rubrika.crawler.scheduler._WINDOW", 2)
    paper.publish(30)
    change_after(paper, "/news/2", change)
    run = crawl(paper.profile(), delay=0.05, fails=True)
    assert "--rights" in run.error and 2 <= run.stored < 10
    assert crawl(paper.profile(), rights="licensed").stored == 30 - run.stored


def test_a_removed_address_is_not_fetched_again(paper, crawl, rows, sqlite_db):
    [path, _] = paper.publish(2, published=datetime.now(UTC).isoformat(timespec="seconds"))
    crawl(paper.url)
    rubrika.remove(url=paper.url + path, db=sqlite_db)
    a_day_passes(sqlite_db)
    paper.log.clear()
    crawl(paper.url)
    assert (paper.asked(), rows("SELECT title FROM articles")) == (["/news/2"], ["Story 2"])
