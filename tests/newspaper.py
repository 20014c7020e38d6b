"""An invented Czech newspaper on loopback, whose articles can be edited, paywalled and withdrawn.

It needs only the standard library, so that an earlier release can crawl it too.
"""

import random
import threading
import zlib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECTIONS = {
    "sport": "hokej brankář trenér zápas turnaj útočník stadion rozhodčí obránce sezona medaile fanoušci",
    "počasí": "bouřka mráz sněžení teplota vichr mlha oblačnost náledí srážky předpověď vedro kroupy",
    "peníze": "banka úroky inflace akcie rozpočet dluhopis burza hypotéka mzda spoření daně investor",
}
COMMON = "včera město lidé zpráva týden mluvčí uvedl že se na to ve středu podle něj které bude také ale"
MAINTENANCE = (
    "Our servers are being moved to a new home tonight, and we will be back in the morning. Thank you."
)
OFFER = "Zbytek tohoto textu si přečtou naši věrní čtenáři, kteří mají zaplacený celý rok dopředu."


@dataclass
class Story:
    path: str
    title: str
    paragraphs: list
    section: str
    keywords: list = field(default_factory=list)
    published: datetime = field(default_factory=lambda: datetime.now(UTC) - timedelta(hours=2))
    shown: str = "whole"
    """`whole`, `teaser`, `maintenance`, `error` or `gone`."""

    @property
    def text(self):
        return "\n".join(self.paragraphs)


class Newspaper:
    def __init__(self, name, folder, seed=0):
        self.name, self.folder, self.random = name, folder, random.Random(f"{name}{seed}")
        self.stories, self.pages, self.asked = {}, {}, []
        self.outage = None
        """What every article's address shows instead."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.paper, self._server.handle_error = self, lambda *_: None
        self._server.socket.listen(128)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def profile(self, top="", text="div.body p"):
        path = self.folder / f"{self.name}.toml"
        rules = f'text = "{text}"\ntitle = "h1"\nsection = ".section"\nkeywords = ".tag"\nlanguage = "cs"'
        path.write_text(
            f'url = "{self.url}/"\nsitemaps = ["/sitemap.xml"]\n{top}\n[article]\n{rules}\n', "utf-8"
        )
        return path

    def name_of_its_own(self):
        return "".join(self.random.choice("bdklmnprstvz") + self.random.choice("aeiou") for _ in range(5))

    def paragraph(self, section):
        words = self.random.choices(SECTIONS[section].split(), k=9) + self.random.choices(
            COMMON.split(), k=12
        )
        words += [self.name_of_its_own() for _ in range(6)]
        self.random.shuffle(words)
        return f"Včera {' '.join(words)}."

    def publish(self, section=None, keywords=(), paragraphs=6, folder="zpravy"):
        section = section or list(SECTIONS)[len(self.stories) % len(SECTIONS)]
        text = [self.paragraph(section) for _ in range(paragraphs)]
        title = " ".join(text[0].split()[1:20:4]).capitalize()
        story = Story(f"/{folder}/{len(self.stories) + 1}", title, text, section, list(keywords))
        self.stories[story.path] = story
        return story

    def answer(self, path):
        if path == "/sitemap.xml":
            listed = [*(p for p, story in self.stories.items() if story.shown != "gone"), *self.pages]
            return 200, f"<urlset>{''.join(f'<url><loc>{self.url}{p}</loc></url>' for p in listed)}</urlset>"
        if path in self.pages:
            return 200, self.pages[path]
        story = self.stories.get(path)
        shown = (self.outage or story.shown) if story else "gone"
        if shown in ("gone", "error"):
            return 404 if shown == "gone" else 500, "no"
        if shown == "maintenance":
            request = f"Request {self.random.randbytes(8).hex()}"
            return 200, f"<h1>Back soon</h1><div class=body><p>{MAINTENANCE}</p><p>{request}</p></div>"
        paragraphs = story.paragraphs if shown == "whole" else [story.paragraphs[0], OFFER]
        return 200, (
            f"<meta property=article:published_time content='{story.published:%Y-%m-%dT%H:%M:%SZ}'>"
            f"<a class=section>{story.section}</a><h1>{story.title}</h1>"
            f"<div class=body>{''.join(f'<p>{p}</p>' for p in paragraphs)}</div>"
            + "".join(f"<a class=tag>{keyword}</a>" for keyword in story.keywords)
        )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.paper.asked.append(self.path)
        status, text = self.server.paper.answer(self.path)
        body = text.encode()
        tag = f'"{zlib.crc32(body)}"'
        if status == 200 and self.headers.get("If-None-Match") == tag:
            status, body = 304, b""
        self.send_response(status)
        self.send_header(
            "Content-Type", f"text/{'xml' if self.path.endswith('.xml') else 'html'}; charset=utf-8"
        )
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", tag)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
