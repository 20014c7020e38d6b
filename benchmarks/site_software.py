"""Real site software with real articles, crawled without a profile: python -m benchmarks.site_software.

Software that is not installed is left out.
"""

import argparse
import random
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.inputs import records
from benchmarks.measure import report, rubrika
from tests.sites import generators, wordpress
from tests.sites.posts import Post, mistakes, stored_articles

LANGUAGES = ("cs", "ar")
CZECH_CATEGORIES = (
    "doprava",
    "zastupitelstvo",
    "životní prostředí",
    "školství",
    "volby",
    "bydlení",
    "kultura",
)
ARABIC_CATEGORIES = {
    "localNews": "وطنية",
    "internationalNews": "عالمية",
    "sport": "رياضة",
    "society": "مجتمع",
    "economy": "اقتصاد",
    "culture": "ثقافة",
}
ARABIC_TAGS = ("تونس", "سوسة", "الحكومة", "ليبيا", "وزارة الداخلية")
GENERATORS = {
    "Pelican, notmyidea": ("pelican", generators.pelican),
    "Pelican, simple": ("pelican", partial(generators.pelican, theme="simple")),
    "Hugo, categories as folders": ("hugo", partial(generators.hugo, in_folders=True)),
    "Hugo, categories as a taxonomy": ("hugo", generators.hugo),
    "Hexo, Landscape": ("hexo", generators.hexo),
    "Hexo, NexT": ("hexo", partial(generators.hexo, theme="next")),
    "Jekyll, Minima": ("jekyll", generators.jekyll),
}
PERMALINKS = ("/%year%/%monthnum%/%postname%/", "/%postname%/", "")
FIELDS = ("title", "text", "day", "category", "tags")

Crawled = tuple[str, bool, Counter[str]]
"""The software, whether the site had a sitemap, and the counts."""


def real_posts(language: str, count: int) -> list[Post]:
    """Some get further pages, comments or a captioned picture, where the software has those."""
    rng = random.Random(0)
    articles = list(records({"cs": "pirati.test", "ar": "ant.test"}[language]))
    rng.shuffle(articles)
    posts: dict[str, Post] = {}
    for article in articles:
        title, text, labels = " ".join(article.get("title", "").split()), article["text"], article["labels"]
        if language == "cs":
            categories = [label for label in labels if label in CZECH_CATEGORIES]
            tags = [label for label in labels if label not in CZECH_CATEGORIES][:4]
        else:
            categories = [ARABIC_CATEGORIES[label] for label in labels if label in ARABIC_CATEGORIES]
            tags = [tag for tag in ARABIC_TAGS if tag in text]
        if not (title and categories and (day := article.get("published"))) or len(text) < 100:
            continue
        published = datetime.strptime(day[:10], "%d/%m/%Y" if "/" in day else "%Y-%m-%d")
        paragraphs, n = [line for line in text.split("\n") if line.strip()], len(posts)
        others = [other["text"][:300] for other in rng.sample(articles, 6)]
        posts[title] = Post(
            *(title, paragraphs, published.replace(hour=rng.choice([0, 9, 15, 23])), categories[:1], tags),
            pages=min(2, len(paragraphs)) if n % 20 == 1 else 1,
            comments=tuple(others[1:]) if n % 8 == 2 else (),
            caption=others[0].replace("<", "") if n % 10 == 3 else "",
        )
    return list(posts.values())[:count]


def crawl(url: str, posts: list[Post], show: bool) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        rubrika("crawl", url, "--delay", 0, "--db", db := Path(folder) / "site.db")
        articles = stored_articles(db)
    found = list(mistakes(posts, articles))
    for mistake in found[:5] if show else ():
        print(*mistake, sep=" | ")
    wrong = {url for kind, url, _ in found if kind != "not an article"}
    return Counter(kind for kind, *_ in found) + Counter(
        posts=len(posts), stored=len(articles), wrong=len(wrong)
    )


def on_wordpress(language: str, count: int, show: bool) -> Iterator[Crawled]:
    with wordpress.WordPress(language) as site:
        site.publish(real_posts(language, count))
        for (theme, permalinks), sitemap in product(
            zip(wordpress.THEMES, PERMALINKS, strict=True), (True, False)
        ):
            site.configure(theme, permalinks, sitemap, api=False)
            site.take_requests()
            counts = crawl(site.url, site.posts, show)
            yield f"WordPress, {theme}", sitemap, counts + Counter(requests=len(site.take_requests()))


def on_generator(name: str, language: str, count: int, show: bool) -> Iterator[Crawled]:
    with tempfile.TemporaryDirectory() as folder, generators.static_site(Path(folder), language) as site:
        GENERATORS[name][1](site, posts := real_posts(language, count))
        sitemap = site.folder / "public" / "sitemap.xml"
        for has_sitemap in (True, False) if sitemap.exists() else (False,):
            site.requests.clear()
            counts = crawl(site.url, posts, show)
            yield name, has_sitemap, counts + Counter(requests=len(site.requests))
            sitemap.unlink(missing_ok=True)


def row(name: str, sitemap: bool, counts: Counter[str]) -> list[str]:
    def right(wrong: int) -> str:
        return f"{100 - 100 * wrong / counts['posts']:.1f}"

    return [
        *(name, "yes" if sitemap else "no"),
        *(right(counts[field] + counts["missing"]) for field in FIELDS),
        right(counts["wrong"]),
        f"{100 * counts['not an article'] / max(1, counts['stored']):.1f}",
        f"{counts['requests'] / counts['posts']:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a part of the software's name")
    parser.add_argument("--posts", type=int, default=200)
    parser.add_argument("--mistakes", action="store_true", help="print a few of each crawl")
    options = parser.parse_args()
    sites = {"WordPress": on_wordpress} if wordpress.is_installed() else {}
    sites |= {
        name: partial(on_generator, name)
        for name, (program, _) in GENERATORS.items()
        if shutil.which(program)
    }
    totals: dict[tuple[str, bool], Counter[str]] = {}
    for site, language in product((s for name, s in sites.items() if options.only in name), LANGUAGES):
        for name, sitemap, counts in site(language, options.posts, options.mistakes):
            totals[name, sitemap] = totals.get((name, sitemap), Counter()) + counts
    report(
        f"{options.posts} Czech and {options.posts} Arabic articles without a profile, % right",
        ["software", "sitemap", *FIELDS, "all five", "% not articles", "requests an article"],
        (row(*key, counts) for key, counts in totals.items()),
    )


if __name__ == "__main__":
    main()
