"""Extracting a site's stored pages again, offline."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection, select, update
from tqdm import tqdm

from rubrika.crawler.page_rules import PageRules
from rubrika.crawler.profile import stored_profile
from rubrika.crawler.reading import read_page
from rubrika.errors import RubrikaError
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.bulk import among
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.queue.bodies import StoredPage, keep_apart, mark_extracted, stored_pages
from rubrika.storage.tables.articles import articles
from rubrika.workers import mapper


@dataclass
class Reextracted:
    source: str
    pages: int = 0
    added: int = 0
    revised: int = 0
    unchanged: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    """By reason. What such a page gave earlier stays in the store."""


def reextract(
    site: str | os.PathLike[str], *, cluster: str | None = None, db: Location = None
) -> Reextracted:
    """Read the pages of a site, a profile or a crawled source with the profile as it is now.

    An article that comes out differently keeps its old version, and the next `label` labels it again.
    """
    with open_store(db) as store:
        with store.read() as connection:
            profile = stored_profile(connection, os.fspath(site))
            if not stored_pages(connection, profile.name, limit=1):
                raise RubrikaError(f"the store has no pages of {profile.name}; crawl it first")
        result = Reextracted(profile.name)
        with (
            mapper(cluster, "processes") as map_,
            tqdm(desc="reextract", unit=" pages", disable=None, leave=False) as progress,
        ):
            read = partial(_read, profile.article, profile.name)
            for found, reasons in map_(read, _batches(store, profile.name)):
                with store.write() as connection:
                    _store(connection, found, reasons, result)
                progress.update(len(reasons))
    if not (result.added or result.revised or result.unchanged):
        raise RubrikaError(
            f"none of the {result.pages:,} stored pages of {result.source} gives an article "
            f"({result.rejected.most_common(1)[0][0]}), so nothing was changed; correct the profile"
        )
    return result


def _batches(store: Store, source: str) -> Iterator[list[StoredPage]]:
    after = 0
    while True:
        with store.read() as connection:
            batch = stored_pages(connection, source, after)
        if not batch:
            return
        yield batch
        after = batch[-1].id


def _read(
    rules: PageRules, source: str, batch: list[StoredPage]
) -> tuple[list[Article], dict[int, str | None]]:
    results = {page.id: read_page(page, rules, source) for page in batch}
    found = [article for result in results.values() for article in result.articles]
    return found, {id_: result.rejected for id_, result in results.items()}


def _store(
    connection: Connection, found: list[Article], reasons: dict[int, str | None], result: Reextracted
) -> None:
    found = keep_apart(connection, found)
    _follow_new_ids(connection, result.source, found)
    ingested = ingest(connection, found, revise=True)
    mark_extracted(connection, reasons)
    result.pages += len(reasons)
    result.added += ingested.added
    result.revised += ingested.revised
    result.unchanged += ingested.unchanged
    result.rejected += ingested.rejected + Counter(filter(None, reasons.values()))


def _follow_new_ids(connection: Connection, source: str, found: list[Article]) -> None:
    """Where the profile now names a page's article otherwise, it is renamed and not stored a second time."""
    page_of = {article.external_id: article.page_id for article in found}
    named = among(connection, articles.c.external_id, list(page_of))
    known = set(connection.scalars(select(articles.c.external_id).where(articles.c.source == source, named)))
    new = {page_id: name for name, page_id in reversed(page_of.items()) if name not in known}
    if not new:
        return
    earlier = select(*articles.c["id", "page_id", "external_id"]).where(
        among(connection, articles.c.page_id, list(new))
    )
    for id_, page_id, old_name in connection.execute(earlier.order_by(articles.c.id)).all():
        if old_name not in page_of and page_id in new:
            connection.execute(
                update(articles).where(articles.c.id == id_).values(external_id=new.pop(page_id))
            )
