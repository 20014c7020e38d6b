import time
from email.utils import formatdate

import pytest

import rubrika
from rubrika.crawler.fetch.pace import retry_after
from rubrika.crawler.fetch.robots import Robots


def test_crawl_delay_holds_whatever_the_user_says(paper, crawl):
    paper.robots("User-agent: *\nCrawl-delay: 0.4")
    paper.publish(3)
    assert crawl(paper.profile(), delay=0).stored == 3
    assert min(paper.gaps()) >= 0.4


def test_the_delay_is_a_second_by_default(paper, sqlite_db):
    paper.robots("User-agent: *\nDisallow: /.well-known/")
    paper.publish()
    rubrika.crawl(paper.profile(), db=sqlite_db)
    assert len(paper.log) == 4 and min(paper.gaps()) >= 1


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_makes_the_whole_host_wait(paper, crawl, as_date):
    first, *_ = paper.publish(4)
    page = paper.pages[first]

    def busy_once(_):
        paper.pages[first] = page
        return paper.Answer(
            "busy", 429, {"Retry-After": formatdate(time.time() + 2, usegmt=True) if as_date else 1}
        )

    paper.pages[first] = busy_once
    assert crawl(paper.profile(), delay=0.01).stored == 4
    refused = next(n for n, asked in enumerate(paper.log) if asked.path == first)
    assert paper.gaps()[refused] >= 1


def test_a_long_pause_ends_the_run_and_binds_the_next(paper, crawl):
    paper.pages["/sitemap.xml"] = paper.Answer("busy", 503, {"Retry-After": 7200})
    assert "asks for a pause" in crawl(paper.profile(), fails=True).error
    paper.log.clear()
    assert "asks for a pause" in crawl(paper.profile(), fails=True).error
    assert not paper.log


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (" 10 ", 10),
        ("Wed, 21 Oct 2015 07:28:30 GMT", 30),
        ("Wednesday, 21-Oct-15 07:28:30 GMT", 30),
        ("Wed Oct 21 07:28:30 2015", 30),
        ("Wed, 21 Oct 2015 07:00:00 GMT", 0),
        ("9" * 400, 7 * 86400),
        ("-5", None),
        ("²", None),
        ("soon", None),
    ],
)
def test_forms_of_retry_after(value, seconds):
    assert retry_after(value, "Wed, 21 Oct 2015 07:28:00 GMT") == seconds


@pytest.mark.parametrize("status", [503, 500, 429])
def test_nothing_is_fetched_when_robots_txt_cannot_be_read(paper, crawl, status):
    paper.publish()
    paper.pages["/robots.txt"] = paper.Answer("", status, {"Retry-After": 0})
    assert "robots.txt" in crawl(paper.url, fails=True).error
    assert set(paper.asked("/")) == {"/robots.txt"}


@pytest.mark.parametrize("status", [404, 403])
def test_a_missing_robots_txt_allows_everything(paper, crawl, status):
    paper.publish(2)
    paper.pages["/robots.txt"] = paper.Answer("", status)
    assert crawl(paper.url).stored == 2


def test_robots_txt_is_followed_through_five_redirects(paper, crawl):
    paper.publish(2)
    paper.robots("User-agent: *\nDisallow: /news/1")
    paper.pages["/r5"] = paper.pages["/robots.txt"]
    for n, path in enumerate(["/robots.txt", "/r1", "/r2", "/r3", "/r4"], 1):
        paper.pages[path] = paper.redirect(f"/r{n}")
    crawl(paper.profile())
    assert paper.asked() == ["/news/2"]


def test_the_rules_for_all_and_for_rubrika_both_hold_also_after_a_redirect(paper, crawl):
    paper.publish(4)
    paper.robots("\ufeffUser-agent: *\nDisallow: /news/1\n\nUser-agent: rubrika\nDisallow: /*2$")
    paper.pages["/news/3"] = paper.redirect("/news/1")
    run = crawl(paper.profile())
    assert sorted(paper.asked()) == ["/news/3", "/news/4"]
    assert run.skipped == {"forbidden by robots.txt": 3}

    paper.robots("")
    assert crawl(paper.profile()).stored == 2


def test_the_longest_rule_wins_and_allow_wins_a_tie():
    robots = Robots(
        "User-agent: *\nDisallow: /a\nAllow: /a/b\nAllow: /c\nDisallow: /c\nDisallow: /ž".encode()
    )
    assert [robots.allows(path) for path in ("/a/x", "/a/b/x", "/c", "/%C5%BE")] == [False, True, True, False]


def test_the_user_agent_is_honest_and_has_the_contact(paper, crawl):
    paper.publish()
    paper.pages["/sitemap.xml"] = paper.Answer(paper.sitemap(paper.listed), headers={"Set-Cookie": "a=b"})
    crawl(paper.url, contact="corpus@university.example")
    [agent] = {asked.headers["User-Agent"] for asked in paper.log}
    assert agent.startswith("Rubrika/") and "corpus@university.example" in agent
    assert not any(asked.headers["Cookie"] for asked in paper.log)


def test_a_contact_cannot_add_a_header(paper, crawl):
    with pytest.raises(rubrika.UsageError, match="--contact"):
        crawl(paper.url, contact="me\r\nCookie: a=b")


def test_several_sites_crawl_at_once_each_at_its_own_pace(new_paper, sqlite_db):
    slow, quick, down = new_paper(), new_paper(), new_paper()
    slow.robots("User-agent: *\nCrawl-delay: 0.5")
    slow.publish(3)
    released = quick.pages["/sitemap.xml"]
    quick.publish(20)
    quick.pages["/sitemap.xml"] = lambda asked: released(asked) if slow.log else quick.Answer("", 503)
    down.robots("User-agent: *\nDisallow: /")
    crawled = rubrika.crawl([down.url, quick.url, slow.url], delay=0, db=sqlite_db)
    assert [(run.stored, bool(run.error)) for run in crawled] == [(0, True), (20, False), (3, False)]
    assert min(slow.gaps()) >= 0.5
    assert quick.log[0].at < slow.log[-1].at and slow.log[0].at < quick.log[-1].at


@pytest.mark.parametrize("agent", ["Rubrika/0.1.0", "rubrika/9 (news archiver for text corpora)"])
def test_a_group_for_rubrika_with_a_version_is_obeyed(agent):
    robots = Robots(f"User-agent: *\rAllow: /\r\rUser-agent: {agent}\rDisallow: /".encode())
    assert not robots.allows("/news/1")


def test_a_dropped_connection_is_not_asked_again_before_the_delay(paper, crawl):
    [path] = paper.publish()
    page = paper.pages[path]
    paper.pages[path] = lambda _: paper.pages.update({path: page}) or 1 / 0
    assert crawl(paper.profile(), delay=0.2).stored == 1
    assert len(paper.asked()) == 2 and min(paper.gaps()) >= 0.2
