"""Invented pages, and shorthands for extracting them."""

import json

from rubrika.crawler.extract import extract_page
from rubrika.crawler.page_rules import PageRules

URL = "https://www.paper.example/2f/bridge-reopens"
TITLE = "The old bridge reopens after two years"
PARAGRAPHS = [
    f"On the {nth} day the council said that the old bridge over the river would carry buses again, "
    f"and that the work had cost rather less than anyone in the town had expected."
    for nth in ("first", "second", "third", "fourth", "fifth", "sixth")
]
TEXT = "\n".join(PARAGRAPHS)
CZECH = (
    "Zastupitelé města ve středu rozhodli, že starý most přes řeku se po dvou letech znovu otevře autobusům."
)
ARABIC = (
    "قرر مجلس المدينة يوم الأربعاء إعادة فتح الجسر القديم أمام الحافلات بعد عامين من أعمال الإصلاح والصيانة."
)
OTHER = "A reader or a teaser has this to say about quite another matter, and says it at some length here."


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def page(body=None, head="", after="", lang="en", byline=""):
    return (
        f'<html lang="{lang}"><head><title>{TITLE} | The Paper</title>{head}</head><body>'
        '<header><h1><a href="/">The Paper</a></h1><nav><a href="/sport/">Sport</a></nav></header>'
        f"<main><div><h1>{TITLE}</h1>{byline}{paragraphs(PARAGRAPHS) if body is None else body}</div>"
        f"{after}</main><footer>© 2019 The Paper</footer></body></html>"
    )


def linked_data(**properties):
    return f'<script type="application/ld+json">{json.dumps({"@type": "NewsArticle"} | properties)}</script>'


def meta(name, content):
    return f'<meta property="{name}" content="{content}">'


def extracted(html, url=URL, content_type="text/html; charset=utf-8", headers=None, rules=None, **options):
    body = html.encode() if isinstance(html, str) else html
    return extract_page(body, url, content_type, headers or {}, rules or PageRules(), "paper", **options)


def article(html, **options):
    found = extracted(html, **options)
    assert found.rejected is None
    return found.articles[0]
