"""Against a server written from the README of the Internet Archive's wayback-cdx-server."""

import json
import re
from itertools import pairwise
from urllib.parse import parse_qs, quote_plus, urlsplit

import pytest

import rubrika

FIELDS = ["urlkey", "timestamp", "original", "mimetype", "statuscode"]


class Archive:
    def __init__(self, server, site):
        self.server, self.site, self.captures = server, site, []
        self.max_results = 4
        self.errors = {}
        """The answers to some of the queries, by their number, or functions that damage the right ones."""
        server.otherwise = lambda asked: (self.index if asked.path.startswith("/cdx/") else self.replay)(
            asked
        )

    def capture(self, path, timestamp, page, mimetype="text/html", status="200"):
        url = self.site.url + path
        line = dict(zip(FIELDS, [url.removeprefix("http://"), timestamp, url, mimetype, status], strict=True))
        self.captures.append(line | {"page": page})

    def index(self, asked):
        if (error := self.errors.get(len(self.server.asked("/cdx/")))) and not callable(error):
            return error
        lists = parse_qs(urlsplit(asked.path).query)
        query = {name: values[0] for name, values in lists.items()}
        assert query["matchType"] == "prefix"
        found = []
        for line in sorted(self.captures, key=self.key):
            if (
                line["urlkey"].startswith(query["url"])
                and line["timestamp"] >= query.get("from", "")
                and self.key(line) > query.get("resumeKey", "")
                and all(re.fullmatch(f.split(":")[1], line[f.split(":")[0]]) for f in lists["filter"])
                and not (found and found[-1][query["collapse"]] == line[query["collapse"]])
            ):
                found.append(line)
        shown = found[: min(int(query["limit"]), self.max_results)]
        body = "".join(" ".join(line[name] for name in query["fl"].split(",")) + "\n" for line in shown)
        if len(shown) < len(found) and query["showResumeKey"] == "true":
            body += f"\n{quote_plus(self.key(shown[-1]))}\n"
        return self.server.Answer(error(body) if error else body, headers={"Content-Type": "text/plain"})

    @staticmethod
    def key(line):
        return f"{line['urlkey']} {line['timestamp']}!"

    def replay(self, asked):
        timestamp, url = re.fullmatch(r"/web/(\d{14})id_/(.*)", asked.path).groups()
        copies = [line for line in self.captures if line["original"] == url]
        if not copies:
            return self.server.Answer("", 404)
        nearest = min(copies, key=lambda line: abs(int(line["timestamp"]) - int(timestamp)))
        if nearest["timestamp"] != timestamp:
            return self.server.redirect(f"/web/{nearest['timestamp']}id_/{url}")
        return nearest["page"]

    def publish(self, numbers, year=2005):
        for n in numbers:
            self.capture(f"/news/{n}", f"{year}0601000000", self.site.article(n, f"{year}-05-05"))

    def replays(self):
        return [path for path in self.server.asked("/web/") if "/news/" in path]


@pytest.fixture
def archive(paper, new_paper):
    return Archive(new_paper(), paper)


@pytest.fixture
def crawl_past(crawl, archive):
    return lambda site=None, **options: crawl(
        site or archive.site.url, wayback=True, base_url=archive.server.url, **options
    )


def test_every_article_once_through_the_resumption_key(archive, crawl_past, paper, rows, db):
    archive.publish(range(11))
    archive.capture("/news/3", "20070101000000", "a later copy")
    archive.capture("/news/20", "20050101000000", "moved", status="301")
    archive.capture("/news/21", "20050101000000", "picture", mimetype="image/png")
    assert crawl_past(db=db).stored == 11
    assert f"{paper.url}/news/3" in rows("SELECT url FROM articles", db)
    assert (crawl_past(db=db).stored, len(archive.replays()), paper.log) == (0, 11, [])


def test_a_limit_reads_only_as_much_of_the_index_as_it_needs(archive, crawl_past):
    archive.publish(range(10, 30))
    assert crawl_past(limit=3).stored == 3
    assert len(archive.server.asked("/cdx/")) == 1
    assert crawl_past().stored == 17


def test_the_dates_are_those_of_publication(archive, crawl_past):
    archive.publish([1], year=2003)
    archive.publish([2], year=2008)
    archive.capture("/news/3", "20150101000000", archive.site.article(3, "2005-05-05"))
    assert crawl_past(since="2005-01-01", until="2005-12-31").stored == 1
    assert len(archive.replays()) == 2


@pytest.mark.parametrize("status", [200, 400, 503])
def test_an_index_that_fails_half_way_is_taken_up_there(archive, crawl_past, rows, status):
    archive.publish(range(10, 20))
    archive.errors = dict.fromkeys(range(2, 6), archive.server.Answer("<html>\n\nOffline</html>", status))
    assert "Wayback Machine" in crawl_past(fails=True).error
    archive.errors = {}
    archive.server.log.clear()
    crawl_past()
    assert rows("SELECT count(*) FROM articles") == [10]
    assert "resumeKey" in archive.server.asked("/cdx/")[0]


def test_an_excluded_site_and_one_never_captured_are_errors(archive, crawl_past):
    archive.errors = {1: archive.server.Answer("Blocked Site Error", 403)}
    assert "excluded" in crawl_past(fails=True).error
    assert "no listing names an article" in crawl_past(fails=True).error


def test_the_archived_robots_txt_is_obeyed(archive, crawl_past):
    archive.publish([1, 2])
    rules = "User-agent: *\nDisallow: /news/1\n\nUser-agent: MachineLearning\nDisallow: /"
    archive.capture("/robots.txt", "20200101000000", rules, "text/plain")
    assert "--rights" in crawl_past(fails=True).error
    assert (crawl_past(rights="research").stored, len(archive.replays())) == (1, 1)


def test_the_archive_fills_in_what_the_live_site_has_lost(archive, crawl_past, crawl, paper):
    paper.publish(2)
    paper.listed.append("/news/3")
    archive.publish([1, 2, 3, 4])
    crawl(paper.url)
    assert (crawl_past().stored, len(archive.replays())) == (2, 2)


def test_a_daily_archive_is_walked_by_its_dates(archive, crawl_past, paper):
    archive.capture("/2004-1-2", "20060101000000", paper.links(["/news/1"]))
    archive.capture("/news/1", "20070101000000", paper.article(1, "2004-01-02"))
    dates = '[dates]\npath = "/{year}-{month}-{day}"\nfirst = 2004-01-01\nlast = 2004-01-03\nlinks = "a"'
    assert crawl_past(paper.profile(dates)).stored == 1


REPLAYED = {"Memento-Datetime": "Wed, 01 Jan 2020 00:00:00 GMT"}


@pytest.mark.parametrize("of_their_time", [True, False])
@pytest.mark.parametrize("latest", ["moved", "down", "parked"])
@pytest.mark.parametrize("year", [2006, 2020])
def test_the_robots_txt_of_the_articles_own_time_holds(archive, crawl_past, latest, of_their_time, year):
    archive.publish([1, 2])
    if of_their_time:
        archive.capture("/robots.txt", "20010101000000", "User-agent: *\nDisallow: /news/1", "text/plain")
    answer = {
        "moved": archive.server.Answer("", 301, REPLAYED | {"Location": "https://parking.example/"}),
        "down": archive.server.Answer("", 503, REPLAYED | {"Retry-After": 7200}),
        "parked": "User-agent: *\nDisallow: /",
    }[latest]
    archive.capture("/robots.txt", f"{year}0101000000", answer, "text/plain")
    assert crawl_past().stored == 2 - of_their_time


def test_a_robots_txt_that_forbade_everything_then_is_obeyed_and_named(archive, crawl_past):
    archive.publish([1, 2])
    archive.capture("/robots.txt", "20050101000000", "User-agent: *\nDisallow: /", "text/plain")
    assert "robots.txt forbids all 2" in crawl_past(fails=True).error
    assert not archive.replays()


@pytest.mark.parametrize("query", [1, 2])
def test_an_empty_answer_moves_no_bookmark(archive, crawl_past, rows, query):
    archive.publish(range(10, 14), year=2015)
    archive.publish(range(14, 20))
    archive.errors = {query: archive.server.Answer("")}
    crawl_past(fails=query == 1)
    crawl_past()
    assert rows("SELECT count(*) FROM articles") == [10]


def test_a_part_of_the_site_and_then_the_whole_are_each_complete(archive, crawl_past, paper):
    archive.publish([1, 2], year=2001)
    archive.capture("/sport/1", "20150101000000", paper.article("of sport"))
    assert crawl_past(f"{paper.url}/sport/").stored == 1
    assert crawl_past().stored == 2


def test_the_index_is_asked_under_thirty_times_a_minute(archive, paper, sqlite_db):
    archive.publish([1])
    rubrika.crawl(paper.url, wayback=True, base_url=archive.server.url, delay=0, db=sqlite_db)
    times = [asked.at for asked in archive.server.log if asked.path.startswith("/cdx/")]
    assert min(later - earlier for earlier, later in pairwise(times)) > 2


def test_a_429_pauses_the_archive_for_a_minute(archive, crawl_past, monkeypatch, caplog):
    monkeypatch.setattr("rubrika.crawler.fetch.pace.MAX_WAIT_SECONDS", 30)
    archive.errors = {1: archive.server.Answer("", 429)}
    with caplog.at_level("INFO", "rubrika"):
        assert "asks for a pause" in crawl_past(fails=True).error
    assert "a pause of 60 seconds" in caplog.text and len(archive.server.asked("/cdx/")) == 1


def test_after_a_504_less_is_asked_for(archive, crawl_past):
    archive.publish([1])
    archive.errors = {1: archive.server.Answer("", 504)}
    assert crawl_past().stored == 1
    first, second, *_ = (int(re.search(r"limit=(\d+)", path)[1]) for path in archive.server.asked("/cdx/"))
    assert second < first


def test_a_key_goes_back_as_it_came(archive, crawl_past, paper):
    paths = [f"/news/mla%C4%8Fata-{number}" for number in range(6)]
    for path in paths:
        archive.capture(path, "20050601000000", paper.article(path))
    assert crawl_past().stored == 6
    key = quote_plus(archive.key(archive.captures[3]))
    assert archive.server.asked("/cdx/")[1].endswith(f"resumeKey={key}")


@pytest.mark.parametrize(
    "cut", [lambda body: body[:20], lambda body: body[:110], lambda body: body.partition("\n")[0] + "\n"]
)
@pytest.mark.parametrize("query", [1, 2])
def test_an_answer_that_is_cut_short_is_taken_up_there(archive, crawl_past, cut, query):
    archive.publish(range(10, 20))
    archive.errors = {query: cut}
    assert crawl_past().stored == 10


@pytest.mark.parametrize("collection", ["", "/web"])
def test_pywb_has_its_own_index_and_no_key(archive, crawl, paper, monkeypatch, collection):
    """The answers are in the form that pywb 2.10 gives."""

    def index(asked):
        query = {name: values[0] for name, values in parse_qs(urlsplit(asked.path).query).items()}
        span = query.get("from", ""), query.get("to", "9") + "9"
        found = [line for line in archive.captures if span[0] <= line["timestamp"] <= span[1]]
        rows = [{"timestamp": line["timestamp"], "url": line["original"]} for line in found]
        return "".join(json.dumps(row) + "\n" for row in rows[: int(query["limit"])])

    def route(asked):
        if asked.path.startswith("/web/cdx?"):
            return index(asked)
        return archive.replay(asked) if asked.path.startswith("/web/") else paper.Answer("", 404)

    monkeypatch.setattr("rubrika.crawler.spiders.wayback.PYWB_CAPTURES_A_QUERY", 4)
    archive.server.otherwise = route
    for year in range(2001, 2005):
        archive.publish([year, -year], year)
    assert crawl(paper.url, wayback=True, base_url=archive.server.url + collection).stored == 8
