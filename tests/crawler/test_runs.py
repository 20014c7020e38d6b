"""What later runs do about failures, edits and a redesign, and what `runs` says."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

import rubrika
from rubrika.crawler.health import FAILURES_IN_A_ROW
from rubrika.crawler.middlewares.retry import TRIES
from rubrika.storage.queue.pages import MAX_ATTEMPTS


def test_a_failed_page_is_tried_by_later_runs_a_bounded_number_of_times(paper, crawl):
    _, mended, broken = paper.publish(3)
    page = paper.pages[mended]
    paper.pages[mended] = paper.pages[broken] = paper.Answer("", 500)
    assert crawl(paper.url).failed == {"HTTP 500": 2}
    paper.pages[mended] = page
    assert [crawl(paper.url).stored for _ in range(MAX_ATTEMPTS + 1)] == [1] + [0] * MAX_ATTEMPTS
    assert len(paper.asked(broken)) == TRIES * MAX_ATTEMPTS


def test_a_site_that_refuses_every_page_is_left_alone(paper, crawl):
    paper.listed += [f"/news/{n}" for n in range(1000)]
    paper.otherwise = paper.Answer("", 403)
    assert "HTTP 403" in crawl(paper.url, fails=True).error
    assert len(paper.asked()) < 3 * FAILURES_IN_A_ROW


def hours_ago(hours):
    return (datetime.now(UTC) - timedelta(hours=hours)).isoformat(timespec="seconds")


@pytest.mark.parametrize(
    ("validator", "condition"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")]
)
def test_recent_articles_are_revisited_and_an_edit_keeps_the_old_version(
    paper, crawl, rows, db, validator, condition
):
    published = {"/news/recent": hours_ago(47), "/news/old": hours_ago(49)}
    version = ["Tue, 05 May 2020 12:00:00 GMT"]

    def answer(asked):
        if asked.headers[condition] == version[0]:
            return paper.Answer("", 304)
        page = paper.article(asked.path, published[asked.path], seed=version[0] + asked.path)
        return paper.Answer(page, headers={validator: version[0]})

    paper.pages |= dict.fromkeys(published, answer)
    paper.listed += published
    crawl(paper.url, db=db)
    [(text, revision)] = rows("SELECT text, revision FROM articles WHERE external_id = '/news/recent'", db)
    paper.log.clear()
    assert (crawl(paper.url, db=db).skipped, paper.asked()) == ({"not modified": 1}, ["/news/recent"])

    version[0] = "Wed, 06 May 2020 12:00:00 GMT"
    run = crawl(paper.url, db=db)
    assert (run.stored, run.revised) == (0, 1)
    assert rows("SELECT text FROM article_versions", db) == [text]
    assert rows("SELECT revision FROM articles WHERE external_id = '/news/recent'", db)[0] > revision


def test_without_validators_a_revisit_waits_an_hour_and_a_withdrawn_article_stays(
    paper, crawl, rows, monkeypatch
):
    edited, withdrawn = paper.publish(2, published=hours_ago(1))
    crawl(paper.url)
    paper.pages[edited] = paper.article("with a new headline", hours_ago(1))
    del paper.pages[withdrawn]
    crawl(paper.url)
    assert len(paper.asked()) == 2
    monkeypatch.setattr("rubrika.storage.queue.pages._UNCONDITIONAL_REVISIT", timedelta(0))
    assert crawl(paper.url).revised == 1
    assert sorted(rows("SELECT title FROM articles")) == ["Story 2", "Story with a new headline"]


def redesign(paper, paths):
    for path in paths:
        paper.pages[path] = paper.pages[path].replace("class=body", "class=prose")


def test_a_redesign_fails_naming_the_site_and_the_field_until_the_profile_is_mended(paper, cli):
    paper.publish(2)
    profile = paper.profile()
    cli("crawl", profile, "--delay", 0)
    redesign(paper, paper.publish(5))
    error = cli("crawl", profile, "--delay", 0, status=1).stderr
    assert error.startswith("Error: post: ") and "5 no text" in error and error.count("\n") == 1
    shown = cli("runs").stdout
    assert "failed" in shown and "rejected: 5 no text" in shown

    profile.write_text(profile.read_text().replace("div.body", "div.prose"))
    assert "5 articles added" in cli("reextract", "post").stdout
    paper.log.clear()
    cli("crawl", profile, "--delay", 0)
    assert not paper.asked()
    runs = json.loads(cli("runs", "--json").stdout)
    assert [(run["status"], run["stored"]) for run in runs] == [("done", 0), ("failed", 0), ("done", 2)]


def test_a_redesign_is_noticed_at_one_new_page_a_run(paper, crawl):
    paper.publish()
    crawl(paper.profile())
    for fails in False, False, True:
        redesign(paper, paper.publish())
        crawl(paper.profile(), fails=fails)
    paper.publish()
    crawl(paper.profile())


def test_a_redesign_of_a_site_without_a_profile(paper, crawl):
    paper.publish()
    crawl(paper.url)
    paper.pages |= dict.fromkeys(paper.publish(4), "<html><div id=app></div></html>")
    assert "no text" in crawl(paper.url, fails=True).error


def test_listings_that_no_longer_name_articles_or_answer_fail_and_an_empty_one_does_not(paper, crawl):
    profile = paper.profile('include = "/news/"')
    paper.publish()
    crawl(profile)
    paper.listed.clear()
    crawl(profile)
    paper.listed.append("/stories/1")
    assert "no listing names an article" in crawl(profile, fails=True).error
    paper.pages["/sitemap.xml"] = paper.Answer("", 500)
    assert "sitemap.xml: HTTP 500" in crawl(profile, fails=True).error


def test_crawls_work_from_threads_and_inside_a_running_loop(new_paper, crawl):
    papers = [new_paper() for _ in range(3)]
    for paper in papers:
        paper.publish(3)

    async def notebook():
        return crawl(papers[0].url)

    assert asyncio.run(notebook()).stored == 3
    with ThreadPoolExecutor() as threads:
        assert [run.stored for run in threads.map(crawl, [paper.url for paper in papers[1:]])] == [3, 3]


def test_a_script_without_a_main_guard_crawls_twice_and_uses_a_second_process(paper, tmp_path):
    paper.publish(60)
    (tmp_path / "script.py").write_text(f"""
import rubrika
from rubrika.crawler import extraction_pool, reading, runner
extraction_pool._TRIAL_SECONDS = extraction_pool._BUSY_SHARE = 0
runner._WORKERS, here, extract_page = 1, [], reading.extract_page
reading.extract_page = lambda *page, **options: here.append(1) or extract_page(*page, **options)
print([rubrika.crawl({paper.url!r}, delay=0.01)[0].stored for _ in range(2)], len(here) < 60)
""")
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert (done.stdout, done.stderr) == ("[60, 0] True\n", "")


@pytest.mark.parametrize(
    "wrong",
    [
        {"since": "2020-02-01", "until": "2020-01-01"},
        {"since": "1.2.2020"},
        {"limit": 0},
        {"delay": float("nan")},
        {"rights": "mine"},
        {"base_url": "file:///tmp"},
    ],
)
def test_wrong_options_are_refused_before_a_store_is_made(paper, crawl, wrong, tmp_path):
    with pytest.raises(rubrika.UsageError, match="--"):
        crawl(paper.url, **wrong)
    assert not list(tmp_path.iterdir())
