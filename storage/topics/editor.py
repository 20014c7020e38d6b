"""The publisher's own labels: a source's keywords where it has any, else its sections."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select, update

from rubrika.storage.articles.record import EDITOR, Article
from rubrika.storage.bulk import insert_rows
from rubrika.storage.tables.articles import article_topics, articles, sources


def write_editor_topics(connection: Connection, stored: Mapping[int, Article]) -> None:
    with_keywords = {article.source for article in stored.values() if article.keywords}
    has_keywords = {
        source: _has_keywords(connection, source, source in with_keywords)
        for source in {article.source for article in stored.values()}
    }
    rows = (
        (id_, topic, EDITOR, 1.0, rank)
        for id_, article in stored.items()
        for rank, topic in enumerate(
            article.keywords if has_keywords[article.source] else [article.section], 1
        )
        if topic
    )
    insert_rows(connection, article_topics, article_topics.c.keys()[:5], rows)


def _has_keywords(connection: Connection, source: str, arriving: bool) -> bool:
    had = connection.scalar(select(sources.c.has_keywords).where(sources.c.name == source))
    if had is None:
        connection.execute(insert(sources).values(name=source, has_keywords=arriving))
    elif arriving and not had:
        connection.execute(update(sources).where(sources.c.name == source).values(has_keywords=True))
        # Its editor topics so far only repeat `articles.section`.
        of_source = article_topics.c.article_id.in_(select(articles.c.id).where(articles.c.source == source))
        connection.execute(delete(article_topics).where(article_topics.c.origin == EDITOR, of_source))
    return bool(had) or arriving
