"""Pages whose articles have no section, and the sections that a crawl finds for them afterwards."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, exists, select, update

from rubrika.storage.bulk import among
from rubrika.storage.queue.bodies import StoredPage
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.tables.crawl import page_bodies, pages


class NewArticle(NamedTuple):
    id: int
    has_section: bool
    """False also where a feed has named one of its tags in place of a section."""
    day: date | None
    page_id: int


def articles_after(connection: Connection, source: str, after: int) -> list[NewArticle]:
    """The source's crawled articles with a higher id, in order."""
    is_no_tag = exists().where(article_topics.c.article_id == articles.c.id, article_topics.c.section_only)
    is_its_own = articles.c.section.is_distinct_from(pages.c.section)
    has_section = articles.c.section.is_not(None) & (is_its_own | is_no_tag)
    query = (
        select(articles.c.id, has_section, articles.c.published_on, pages.c.id)
        .join(pages, pages.c.id == articles.c.page_id)
        # As an expression, the source cannot draw the planner away from reading a range of ids.
        .where(articles.c.source + "" == source, articles.c.id > after)
        .order_by(articles.c.id)
    )
    return [NewArticle(*row) for row in connection.execute(query)]


def pages_by_id(connection: Connection, ids: Sequence[int]) -> list[StoredPage]:
    query = select(page_bodies, pages.c.keywords).join(pages).where(among(connection, pages.c.id, ids))
    return [
        StoredPage(id_, url, headers, packed, keywords=tuple(keywords or ()))
        for id_, url, headers, packed, keywords in connection.execute(query)
    ]


def set_listed_labels(connection: Connection, labels: Mapping[int, Sequence[str]]) -> None:
    """Keep the section and the keywords for each page id, so that its page is read with them from now on."""
    rows = [
        {"page": id_, "section": names[0], "keywords": list(names[1:]) or None}
        for id_, names in labels.items()
    ]
    if rows:
        connection.execute(update(pages).where(pages.c.id == bindparam("page")), rows)
