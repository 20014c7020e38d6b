"""Removing articles and sources at the user's request."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from rubrika.errors import RubrikaError
from rubrika.storage.articles import blocklist
from rubrika.storage.articles.record import storable
from rubrika.storage.articles.writing import delete_articles, load_articles
from rubrika.storage.bulk import among
from rubrika.storage.queue.bodies import drop_bodies, queued_urls
from rubrika.storage.tables import metadata
from rubrika.storage.tables.articles import article_versions, articles, sources
from rubrika.storage.tables.crawl import page_bodies, pages
from rubrika.storage.tables.history import removals, stub_candidates
from rubrika.storage.tables.index import duplicate_keys
from rubrika.storage.tables.models import models
from rubrika.storage.topics.editor import remove_source_labels
from rubrika.storage.topics.shelves import find_article

_AT_ONCE = 2000


@dataclass(frozen=True)
class RemovedArticle:
    id: int
    source: str
    published_on: date | None
    title: str | None
    url: str | None


def select_articles(
    connection: Connection, ids: Sequence[int], urls: Sequence[str], source: str | None
) -> list[int]:
    """Those with the ids and those at the addresses, which must be of `source`; or else all of `source`."""
    if source is not None:
        _check_source(connection, source)
        if not (ids or urls):
            return sorted(connection.scalars(select(articles.c.id).where(articles.c.source == source)))
    for id_ in ids:
        if source not in (None, own := find_article(connection, id_).source):
            raise RubrikaError(f"article {id_} is of the source {own}, not {source}; nothing was removed")
    chosen = set(ids)
    for url in urls:
        found = _at_address(connection, url, source)
        if not found and not blocklist.is_blocked(connection, url):
            raise RubrikaError(
                f"no article{f' of {source}' if source else ''} has the address {url}; nothing was removed"
            )
        chosen |= found
    return sorted(chosen)


def describe(connection: Connection, ids: Collection[int]) -> list[RemovedArticle]:
    query = select(*articles.c["id", "source", "published_on", "title", "url"]).order_by(articles.c.id)
    return [
        RemovedArticle(*row) for row in connection.execute(query.where(among(connection, articles.c.id, ids)))
    ]


def count_by_source(connection: Connection, ids: Collection[int]) -> Counter[str]:
    query = select(articles.c.source, func.count()).where(among(connection, articles.c.id, ids))
    return Counter(dict(connection.execute(query.group_by(articles.c.source)).all()))


def remaining_copies(connection: Connection, ids: Collection[int]) -> list[int]:
    """The other articles in their duplicate groups."""
    group = func.coalesce(articles.c.duplicate_of, articles.c.id)
    groups = set(connection.scalars(select(group).where(among(connection, articles.c.id, ids))))
    copies = select(articles.c.id).where(among(connection, articles.c.duplicate_of, groups))
    return sorted(groups.union(connection.scalars(copies)).difference(ids))


def models_holding(connection: Connection, ids: Collection[int]) -> list[str]:
    """The models that were trained while any of the articles was among their sources."""
    first = select(func.min(article_versions.c.stored_at)).where(
        article_versions.c.article_id == articles.c.id
    )
    since = func.min(
        func.coalesce(first.scalar_subquery(), articles.c.stored_at), type_=articles.c.stored_at.type
    )
    shelves = select(articles.c.source, articles.c.language, since).where(
        among(connection, articles.c.id, ids)
    )
    trained = connection.execute(select(*models.c["name", "source", "language", "trained_at"])).all()
    return sorted(
        {
            model.name
            for source, language, stored_at in connection.execute(shelves.group_by("source", "language"))
            for model in trained
            if model.source in (source, "") and model.language == language and model.trained_at >= stored_at
        }
    )


def remove_articles(connection: Connection, ids: Sequence[int], urls: Collection[str]) -> None:
    """Delete the articles and their pages, and keep both from coming back. The user named `urls`."""
    page_ids = set()
    for batch in _batches(ids):
        removed = load_articles(connection, batch)
        own_pages = {article.page_id for article in removed.values() if article.page_id}
        page_ids |= own_pages
        # A page of several articles goes on giving the others.
        staying = ~among(connection, articles.c.id, ids)
        shared = select(articles.c.page_id).where(among(connection, articles.c.page_id, own_pages), staying)
        alone = own_pages.difference(connection.scalars(shared))
        queued = queued_urls(connection, alone)
        named = set(map(blocklist.address_of, urls))
        blocked = []
        for article in removed.values():
            addresses = [url for url in (article.url, queued.get(article.page_id or 0)) if url]
            is_story = article.page_id not in alone if article.page_id else "#" in article.external_id
            blocked.append(
                (article, [u for u in addresses if not is_story or blocklist.address_of(u) in named])
            )
        blocklist.block(connection, blocked)
        closed = update(pages).where(among(connection, pages.c.id, alone))
        connection.execute(closed.values(state="removed", reason=None, articles=0))
    drop_bodies(connection, page_ids)
    _delete(connection, ids)


def remove_source(connection: Connection, source: str, ids: Sequence[int]) -> None:
    """Delete all that the store knows of a source, but for its models and its blocked addresses."""
    _delete(connection, ids)
    remove_source_labels(connection, source)
    blocklist.forget_ids(connection, source)
    own_pages = select(pages.c.id).where(pages.c.source == source)
    connection.execute(delete(page_bodies).where(page_bodies.c.page_id.in_(own_pages)))
    for table in reversed(metadata.sorted_tables):
        if "source" in table.c and table not in (models, removals):
            connection.execute(delete(table).where(table.c.source == source))
    connection.execute(delete(sources).where(sources.c.name == source))


def readmit(connection: Connection, source: str | None, url: str | None) -> int:
    """Let removed articles be crawled and imported again, and return their number."""
    count, names = blocklist.unblock(connection, source, url)
    # A crawl that met a blocked address for the first time has marked its page as done.
    stored = exists().where(articles.c.page_id == pages.c.id)
    skipped = (pages.c.state == "removed") | ((pages.c.articles > 0) & ~stored)
    closed = connection.execute(select(pages.c.id, pages.c.url).where(pages.c.source.in_(names), skipped))
    freed = [id_ for id_, address in closed.all() if not blocklist.is_blocked(connection, address)]
    reopened = update(pages).where(among(connection, pages.c.id, freed))
    connection.execute(reopened.values(state="queued", attempts=0, articles=0, etag=None, last_modified=None))
    return count


def _delete(connection: Connection, ids: Sequence[int]) -> None:
    if ids:
        delete_articles(connection, ids)
    # Neither table has an index by article, and a key may date from a text that the article had before.
    for table in (stub_candidates, duplicate_keys):
        connection.execute(delete(table).where(among(connection, table.c.article_id, ids)))


def _check_source(connection: Connection, source: str) -> None:
    names = sorted(connection.scalars(select(sources.c.name)))
    if (
        source not in names
        and connection.scalar(select(pages.c.id).where(pages.c.source == source).limit(1)) is None
    ):
        raise RubrikaError(f"there is no source named {source!r}; the store has {', '.join(names) or 'none'}")


def _at_address(connection: Connection, url: str, source: str | None) -> set[int]:
    """By their own address, or by that of the page that they came from."""
    wanted = blocklist.address_of(url)
    # Only a part without letters that can be escaped is sure to be spelt alike in the store.
    part = max(filter(str.isascii, storable(wanted).replace("?", "/").split("/")), key=len, default="")
    part = part if part.replace("-", "").replace(".", "").replace("_", "").isalnum() else ""

    def found(column: ColumnElement[str], *joined: ColumnElement[bool]) -> set[int]:
        query = select(articles.c.id, column).where(column.icontains(part, autoescape=True), *joined)
        rows = connection.execute(query.where(articles.c.source == source) if source else query)
        return {id_ for id_, address in rows if blocklist.address_of(address) == wanted}

    return (
        found(articles.c.url)
        | found(pages.c.url, pages.c.id == articles.c.page_id)
        | found(page_bodies.c.url, page_bodies.c.page_id == articles.c.page_id)
    )


def _batches(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + _AT_ONCE] for start in range(0, len(ids), _AT_ONCE))
