"""Proxies, cookies, logins and other Scrapy settings from a profile, and their secrets."""

import logging
import sys
from base64 import b64encode
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import rubrika
from rubrika.storage.queue.bodies import zstd

PASSWORD = "c0rrect horse&battery"

MANUAL = (Path(__file__).parents[2] / "docs" / "scrapy.md").read_text(encoding="utf-8")
LOGIN = MANUAL.partition("```py\n")[2].partition("```")[0]
LEAKY = """
class Leaky:
    @classmethod
    def from_crawler(cls, crawler):
        raise RuntimeError(f"no use for {crawler.settings['KEY']}")
"""


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    for name in "http_proxy", "https_proxy", "no_proxy", "all_proxy":
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("POST_PASSWORD", PASSWORD)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "post_login.py").write_text(LOGIN + LEAKY)


def with_settings(paper, settings):
    return paper.profile(article=f"[scrapy]\n{settings}")


def guard(paper, paths, admits):
    for path in paths:
        page = paper.pages[path]
        paper.pages[path] = lambda asked, page=page: page if admits(asked.headers) else paper.Answer("", 403)


def as_proxy(proxy, paper, login=None):
    """The proxy answers from the paper's pages, so no name is looked up and nothing else is contacted."""

    def answer(asked):
        if login and asked.headers["Proxy-Authorization"] != f"Basic {b64encode(login.encode()).decode()}":
            return paper.Answer("", 407)
        found = paper.pages.get(urlsplit(asked.path).path, paper.otherwise)
        return found(asked) if callable(found) else found

    proxy.otherwise = answer
    return proxy.url.removeprefix("http://")


def test_a_login_by_a_middleware_beside_the_profile_leaves_no_secret(paper, crawl, rows, sqlite_db, caplog):
    paths = paper.publish(3, extra=f"Signed in with {PASSWORD}")
    guard(paper, paths, lambda headers: headers["Cookie"] == "session=1")
    paper.pages["/login"] = lambda asked: paper.Answer(
        "", 302, {"Location": "/", "Set-Cookie": f"session={int('c0rrect+horse' in asked.headers['Form'])}"}
    )
    profile = with_settings(
        paper,
        f'COOKIES_ENABLED = true\nLOGIN_URL = "{paper.url}/login"\nHTTPAUTH_PASS = "${{POST_PASSWORD}}"\n'
        'HTTPAUTH_DOMAIN = "other.example"\nLOGIN_FORM = {password = "${POST_PASSWORD}"}\n'
        'DOWNLOADER_MIDDLEWARES = {"post_login.Login" = 543}',
    )
    with caplog.at_level(logging.DEBUG):
        assert crawl(profile).stored == 3
    assert len(paper.asked("/login")) == 1 and "Overridden settings" in caplog.text
    stored = Path(sqlite_db).read_bytes() + b"".join(
        map(zstd.decompress, rows("SELECT packed FROM page_bodies"))
    )
    assert b"Signed in" in stored and b"c0rrect" not in stored and "c0rrect" not in caplog.text


def test_a_secret_in_a_middlewares_error_is_masked(paper, crawl, sqlite_db, caplog):
    profile = with_settings(
        paper, 'KEY = "${POST_PASSWORD}"\nDOWNLOADER_MIDDLEWARES = {"post_login.Leaky" = 5}'
    )
    assert crawl(profile, fails=True).error == "RuntimeError: no use for ***"
    assert "c0rrect" not in caplog.text + rubrika.runs(db=sqlite_db)[0].error


def test_a_cookie_goes_to_the_site_under_an_honest_name_and_not_to_an_archive(paper, new_paper, crawl):
    guard(paper, paper.publish(2), lambda headers: headers["Cookie"] == f"key={PASSWORD}")
    headers = 'DEFAULT_REQUEST_HEADERS = {Cookie = "key=${POST_PASSWORD}", User-Agent = "Firefox"}'
    assert crawl(with_settings(paper, headers)).stored == 2
    assert all(asked.headers["User-Agent"].startswith("Rubrika/") for asked in paper.log)
    archive = new_paper()
    crawl(with_settings(paper, headers), wayback=True, base_url=archive.url, fails=True)
    assert archive.log and not any(asked.headers["Cookie"] for asked in archive.log)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('PROXY = "${NO_SUCH_VARIABLE}"', "NO_SUCH_VARIABLE"),
        ('DOWNLOADER_MIDDLEWARES = {"post_login.Nothing" = 5}', "post_login.Nothing"),
        ("ROBOTSTXT_OBEY = false", "cannot change ROBOTSTXT_OBEY"),
        ("DOWNLOADER_MIDDLEWARES_BASE = {}", "cannot change"),
        ("cookies_enabled = true", "capitals"),
    ],
)
def test_wrong_settings_are_refused_before_the_crawl(paper, crawl, settings, words):
    with pytest.raises(rubrika.RubrikaError, match=words):
        crawl(with_settings(paper, settings))
    assert not paper.log


def test_a_profiles_proxy_with_a_login_and_its_407(paper, new_paper, crawl, monkeypatch):
    paper.publish(2)
    proxy = as_proxy(new_paper(), paper, "me:s3cret")
    paper.pages["/news/2"], paper.pages["/moved"] = paper.redirect("/moved"), paper.pages["/news/2"]
    profile = with_settings(paper, 'PROXY = "${POST_PROXY}"')
    monkeypatch.setenv("POST_PROXY", proxy)
    assert "the proxy asks for a login (HTTP 407)" in crawl(profile, fails=True).error
    monkeypatch.setenv("POST_PROXY", f"me:s3cret@{proxy}")
    assert (crawl(profile).stored, paper.log) == (2, [])


def test_https_proxy_without_a_scheme_is_spoken_to_in_plain_http(paper, new_paper, crawl, monkeypatch):
    proxy = new_paper()
    monkeypatch.setenv("https_proxy", as_proxy(proxy, paper, "me:s3cret"))
    assert "HTTP 407" in crawl(paper.url.replace("http:", "https:"), fails=True).error
    assert proxy.asked("") == [paper.url.removeprefix("http://")]


def test_a_host_name_with_a_sharp_s(paper, new_paper, crawl, monkeypatch):
    proxy = new_paper()
    monkeypatch.setenv("http_proxy", as_proxy(proxy, paper))
    paper.url = "http://straße.test"
    paper.robots("")
    paper.publish(2)
    assert crawl(paper.url).stored == 2
    assert {urlsplit(asked.path).netloc for asked in proxy.log} == {"xn--strae-oqa.test"}


def test_an_answer_with_140_headers(paper, crawl):
    [path] = paper.publish()
    paper.pages[path] = paper.Answer(paper.pages[path], headers={f"X-Header-{n}": n for n in range(140)})
    assert crawl(paper.url).stored == 1
