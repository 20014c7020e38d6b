"""The pages of the two invented sites, and a loopback server for them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice

from rubrika.demo_sites.invention import Newsroom, Story


@contextmanager
def serve_archive() -> Iterator[str]:
    """Serve both sites, and yield their address."""
    pages: dict[str, bytes] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = pages.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", "text/xml" if self.path.endswith(".xml") else "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """The crawl reports its own requests."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        base = f"http://127.0.0.1:{server.server_port}"
        pages |= _czech_site(base) | _arabic_site()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield base
        finally:
            server.shutdown()


def _czech_site(base: str) -> dict[str, bytes]:
    newsroom = Newsroom("cs")
    pages = {}
    for number, topic in enumerate(islice(cycle(newsroom.topics), 300), 1):
        story = newsroom.write(topic)
        published = datetime(2024, 7, 1, 8, 30) + timedelta(hours=29 * number)
        tag = f'<a rel="tag" href="/tema">{escape(topic)}</a>' if number % 5 else ""
        pages[f"/clanek/{number}"] = (
            f'<html lang="cs"><meta charset="utf-8"><title>Zpravodaj</title><nav><a href="/">Domů</a></nav>'
            f"<article><h1>{escape(story.headline)}</h1><time>{published:%d.%m.%Y, %H:%M}</time>"
            f"{_paragraphs(story)}<footer>{tag}</footer></article></html>"
        )
    urls = "".join(f"<url><loc>{base}{path}</loc></url>" for path in pages)
    pages["/sitemap.xml"] = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'
    pages["/"] = '<html lang="cs"><meta charset="utf-8"><title>Zpravodaj</title></html>'
    pages["/robots.txt"] = f"User-agent: *\nDisallow: /tema\nSitemap: {base}/sitemap.xml\n"
    return {path: page.encode() for path, page in pages.items()}


def _arabic_site() -> dict[str, bytes]:
    newsroom = Newsroom("ar")
    menu = "".join(f'<li><a href="{topic}.html">{own["menu"]}</a>' for topic, own in newsroom.topics.items())
    pages = {}
    for day in (date(2025, 3, number) for number in range(1, 13)):
        for topic in newsroom.topics:
            stories = "".join(
                f'<h3>{escape(story.headline)}</h3>{_paragraphs(story)}<p><a href="#top">أعلى</a></p>'
                for story in map(newsroom.write, [topic] * 5)
            )
            page = f'<html dir="rtl"><body><ul>{menu}</ul><div>{stories}</div></body></html>'
            pages[f"/archive/{day}/{topic}.html"] = page.encode("windows-1256")
    return pages


def _paragraphs(story: Story) -> str:
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in story.paragraphs)
