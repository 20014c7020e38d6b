"""A fetched page into articles, the same during a crawl and afterwards."""

from dataclasses import replace

import msgspec

from rubrika.crawler.extract import Extracted, extract_page
from rubrika.crawler.page_rules import PageRules
from rubrika.crawler.wordpress.posts import STORED_TYPE, Post
from rubrika.storage.queue.bodies import StoredPage


def read_page(
    page: StoredPage,
    rules: PageRules,
    source: str,
    follow: str | None = None,
    has_rights: bool = True,
    body: bytes | None = None,
) -> Extracted:
    """Pass `body` where it is at hand, to save unpacking it."""
    if page.content_type == STORED_TYPE:
        article = msgspec.json.decode(page.body, type=Post).article(source, rules)
        return Extracted(articles=[replace(article, page_id=page.id)])
    found = extract_page(
        page.body if body is None else body,
        page.url,
        page.content_type,
        page.headers,
        rules,
        source,
        follow=follow,
        section=page.section,
        keywords=page.keywords,
        further=page.further,
        has_rights=has_rights,
    )
    found.articles = [
        replace(article, page_id=page.id, published_on=article.published_on or page.day)
        for article in found.articles
    ]
    return found
