"""An article's versions, and going back to one."""

from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
from sqlalchemy import Connection, select

from rubrika.errors import RubrikaError
from rubrika.storage.articles.preparation import prepare_stored
from rubrika.storage.articles.record import Article
from rubrika.storage.articles.writing import Status, load_articles, revise_articles
from rubrika.storage.tables.articles import article_versions, articles
from rubrika.storage.topics.shelves import find_article


@dataclass(frozen=True)
class Version:
    number: int
    """From 1, the oldest first."""
    status: str
    """`current`, `earlier`, `reverted`, `stub` or `held`."""
    stored_at: datetime
    words: int
    title: str | None
    text: str


def read_versions(connection: Connection, article_id: int) -> list[tuple[Version, Article]]:
    """Each version, with the article as it would be after going back to it."""
    find_article(connection, article_id)
    current = load_articles(connection, [article_id])[article_id]
    stored_at = connection.scalar(select(articles.c.stored_at).where(articles.c.id == article_id))
    query = select(article_versions).where(article_versions.c.article_id == article_id)
    found = []
    for row in connection.execute(query.order_by(article_versions.c.revision)):
        fields = msgspec.to_builtins(replace(current, title=row.title, text=row.text)) | (row.details or {})
        found.append((row.status, row.stored_at, msgspec.convert(fields, Article)))
    found.append(("current", stored_at, current))
    found.sort(key=lambda each: each[0] == "held")
    return [
        (Version(number, status, at, len(article.text.split()), article.title, article.text), article)
        for number, (status, at, article) in enumerate(found, 1)
    ]


def revert_article(connection: Connection, article_id: int, number: int | None = None) -> Version:
    """Make a version the current one, by default the last earlier one, and return it as it is now."""
    versions = read_versions(connection, article_id)
    current = next(version for version, _ in versions if version.status == "current")
    if number is None:
        wording = (current.title, current.text)
        earlier = [v.number for v, _ in versions if v.status == "earlier" and (v.title, v.text) != wording]
        if not earlier:
            raise RubrikaError(
                f"article {article_id} has no earlier version; see `rubrika versions {article_id}`"
            )
        number = earlier[-1]
    if not 1 <= number <= len(versions):
        raise RubrikaError(
            f"article {article_id} has no version {number}; see `rubrika versions {article_id}`"
        )
    chosen, article = versions[number - 1]
    if chosen != current:
        # Taking a held text is no verdict on the stored one, which the site may give again.
        status: Status = "earlier" if chosen.status == "held" else "reverted"
        revise_articles(connection, prepare_stored({article_id: article}), status)
    return next(
        version for version, _ in read_versions(connection, article_id) if version.status == "current"
    )
