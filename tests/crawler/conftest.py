"""An invented newspaper on loopback, which a test fills and then asks what it was asked."""

import random
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise

import pytest
from sqlalchemy import text

import rubrika
from rubrika.storage.database import open_store

WORDS = (
    "the council of harbour said that a new bridge will open in spring and residents were told to expect "
    "delays on river road while workers repair it with money from last year because the mayor has agreed"
)

ARTICLE_RULES = """
[article]
language = "en"
title = "h1"
text = "div.body p"
published = "time::attr(datetime)"
"""


@dataclass
class Answer:
    body: object = ""
    """Text, bytes, or an iterator of chunks, which is sent without a length."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    path: str
    at: float
    headers: object


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        paper = self.server.paper
        asked = Asked(self.path, time.time(), self.headers)
        paper.log.append(asked)
        answer = paper.pages.get(self.path.partition("?utm_")[0], paper.otherwise)
        answer = answer(asked) if callable(answer) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        whole = isinstance(body, bytes)
        length = {"Content-Length": len(body)} if whole else {"Connection": "close"}
        self.send_response(answer.status)
        for name, value in ({"Content-Type": "text/html; charset=utf-8"} | length | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if whole else body:
            self.wfile.write(chunk)

    def do_POST(self):
        self.headers["Form"] = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.do_GET()

    do_CONNECT = do_GET

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A crawler may hang up."""


class Paper:
    Answer = Answer

    def __init__(self, folder, tls=None):
        self.folder, self.pages, self.log, self.listed = folder, {}, [], []
        self.otherwise = Answer("not found", 404)
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.paper = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"
        self.pages["/"] = "<html><title>The Harbour Post</title></html>"
        self.pages["/sitemap.xml"] = lambda _: self.sitemap(self.listed)
        self.robots("User-agent: *\nAllow: /")
        self._numbers = count(1)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def robots(self, rules):
        self.pages["/robots.txt"] = f"{rules}\nSitemap: {self.url}/sitemap.xml\n"

    @staticmethod
    def prose(seed, paragraphs=4):
        rng = random.Random(str(seed))
        return [" ".join(rng.choices(WORDS.split(), k=45)).capitalize() + "." for _ in range(paragraphs)]

    def article(self, name, published="2020-05-05T10:00:00+00:00", head="", extra="", seed=None):
        body = "".join(f"<p>{paragraph}</p>" for paragraph in self.prose(seed or name))
        return (
            f"<html lang=en><head><title>Story {name}</title>{head}"
            f"<meta property='article:published_time' content='{published}'></head><body>"
            f"<article><h1>Story {name}</h1><time datetime='{published}'></time>"
            f"<div class=body>{body}</div></article><nav>{extra}</nav></body></html>"
        )

    def publish(self, how_many=1, listed=True, **article):
        paths = []
        for _ in range(how_many):
            number = next(self._numbers)
            paths.append(f"/news/{number}")
            self.pages[paths[-1]] = self.article(number, **article)
        self.listed += paths * listed
        return paths

    def sitemap(self, entries, tag="url"):
        """An entry is an address, or one with its `lastmod`."""
        rows = ""
        for entry in entries:
            link, modified = (entry, None) if isinstance(entry, str) else entry
            lastmod = f"<lastmod>{modified}</lastmod>" if modified else ""
            rows += f"<{tag}><loc>{escape(link if ':' in link else self.url + link)}</loc>{lastmod}</{tag}>"
        root = "urlset" if tag == "url" else "sitemapindex"
        return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{rows}</{root}>'

    @staticmethod
    def links(paths):
        return "".join(f"<li><a href='{path}'>More about {path}</a></li>" for path in paths)

    @staticmethod
    def redirect(location):
        return Answer("", 302, {"Location": location})

    def profile(self, top="", article="", name="post"):
        path = self.folder / f"{name}.toml"
        path.write_text(f'url = "{self.url}"\n{top}\n{ARTICLE_RULES}{article}', encoding="utf-8")
        return path

    def asked(self, prefix="/news/"):
        return [asked.path for asked in self.log if asked.path.startswith(prefix)]

    def gaps(self):
        times = sorted(asked.at for asked in self.log)
        return [later - earlier for earlier, later in pairwise(times)]


@pytest.fixture
def new_paper(tmp_path):
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(Paper(tmp_path, **options))


@pytest.fixture
def paper(new_paper):
    return new_paper()


@pytest.fixture
def crawl(sqlite_db, monkeypatch):
    """Crawls one site without delays, and returns its run, which must have succeeded unless `fails`."""
    monkeypatch.setattr("rubrika.crawler.middlewares.retry.BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr("rubrika.crawler.middlewares.throttle.INDEX_DELAY_SECONDS", 0.01)

    def run(site, fails=False, **options):
        [crawled] = rubrika.crawl(site, **{"delay": 0, "db": sqlite_db} | options)
        assert bool(crawled.error) == fails, crawled
        return crawled

    return run


@pytest.fixture
def rows(sqlite_db):
    """The rows of a query; of one column, its values."""

    def query(sql, db=sqlite_db):
        with open_store(db) as store, store.read() as connection:
            return [row[0] if len(row) == 1 else tuple(row) for row in connection.execute(text(sql))]

    return query
