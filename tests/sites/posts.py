"""Posts to fill a site with, and a count of how many came back right."""

import random
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from html import escape
from urllib.parse import unquote, urlsplit

from rubrika.text.folding import fold

SITE_NAMES = {"cs": "Noviny od řeky", "ar": "جريدة الميناء"}
TIMEZONES = {"cs": "Europe/Prague", "ar": "Africa/Tunis"}

_WORDS = {
    "cs": "město rada most řeka škola rozpočet oprava občané starosta podle řekl bude nový starý příští rok "
    "který také ještě protože stavba cena hlasování náměstí ulice knihovna děti peníze úřad se na že pro",
    "ar": "قال الوزير المدينة مجلس مشروع جديد الطريق المدرسة اليوم السنة القادمة في من على التي أن بعد "
    "الميناء السكان الحكومة العمل اجتماع قرار الميزانية الماء الجسر البلدية خلال هذا كان",
}
_CATEGORIES = {"cs": ["doprava", "kultura", "životní prostředí"], "ar": ["اقتصاد", "رياضة", "شؤون محلية"]}
_TAGS = {"cs": ["kolo", "mládež", "Staré Město", "voda"], "ar": ["تونس", "النقل البحري", "شباب", "مياه"]}


@dataclass
class Post:
    title: str
    paragraphs: list[str]
    published: datetime
    """In the site's time zone."""
    categories: list[str]
    tags: list[str]
    pages: int = 1
    comments: tuple[str, ...] = ()
    caption: str = ""
    """Of a picture above the text."""
    password: str = ""
    url: str = ""
    id: int = 0
    """Like `url`, it is set by the site."""

    @property
    def text(self):
        return "\n".join(self.paragraphs)

    @property
    def html(self):
        return "\n\n".join(f"<p>{escape(paragraph, quote=False)}</p>" for paragraph in self.paragraphs)


def invented_posts(language, count, seed=0):
    rng, words = random.Random(seed), _WORDS[language].split()

    def phrase(least, most):
        return " ".join(rng.choices(words, k=rng.randint(least, most))).capitalize()

    def paragraph():
        return " ".join(phrase(8, 16) + "." for _ in range(rng.randint(2, 4)))

    return [
        Post(
            title=phrase(2, 8),
            paragraphs=[paragraph() for _ in range(4 if n % 6 == 1 else rng.randint(1, 5))],
            published=datetime(2021, 1, 3, 23, 30) + timedelta(days=9 * n, hours=n % 2),
            categories=sorted(rng.sample(_CATEGORIES[language], 1 + (n % 5 == 4))),
            tags=rng.sample(_TAGS[language], n % 3),
            pages=2 + n // 6 % 2 if n % 6 == 1 else 1,
            comments=tuple(paragraph() for _ in range(6 * (n % 6 == 2))),
            caption=paragraph() if n % 6 == 3 else "",
        )
        for n in range(count)
    ]


@dataclass
class Stored:
    url: str
    title: str
    text: str
    published_on: str
    section: str
    kind: str
    topics: list[str]


def stored_articles(path):
    """From the public tables of a SQLite store."""
    with closing(sqlite3.connect(path)) as store:
        topics = "SELECT topic FROM article_topics WHERE article_id = ? AND origin = 'editor'"
        rows = store.execute("SELECT id, url, title, text, published_on, section, kind FROM articles")
        return [Stored(*row, [topic for (topic,) in store.execute(topics, [id_])]) for id_, *row in rows]


def mistakes(posts, articles):
    """What is wrong with the stored articles, each as (kind, address, detail).

    A post behind a password must be missing or marked as paywalled.
    """
    waiting = {_key(post.url): post for post in posts}
    for article in articles:
        post = waiting.pop(_key(article.url), None)
        if not post or post.password:
            if not (post and article.kind == "paywalled"):
                yield "not an article", article.url, article.title
            continue
        tags = set(map(_words, article.topics)) - set(map(_words, post.categories[:1]))
        for kind, found, wanted in (
            ("title", _words(article.title), _words(post.title)),
            ("text", _words(article.text), _words(post.text)),
            ("day", article.published_on, post.published.date().isoformat()),
            ("category", _words(article.section) in map(_words, post.categories), True),
            ("tags", tags, set(map(_words, post.categories[1:] + post.tags))),
            ("kind", article.kind, "article"),
        ):
            if found != wanted:
                yield kind, article.url, _difference(kind, found, wanted)
    yield from (("missing", post.url, post.title) for post in waiting.values() if not post.password)


def _key(url):
    parts = urlsplit(url)
    return unquote(parts.path).removesuffix("index.html"), parts.query


def _words(text):
    """Site software curls quotation marks, turns 2x3 into 2×3, and merges tags that differ in an accent."""
    return tuple(fold((text or "").replace("×", "x")).split())


def _difference(kind, found, wanted):
    if kind != "text":
        return f"{found} for {wanted}"
    lost, added = Counter(wanted) - Counter(found), Counter(found) - Counter(wanted)
    return f"lost {lost.total()}: {' '.join(lost)[:80]}; added {added.total()}: {' '.join(added)[:80]}"
