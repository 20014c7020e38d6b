"""Extracting a site's stored pages again, offline."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from tqdm import tqdm

from rubrika.crawler.extract import FURTHER_PAGE, NOT_ARTICLES
from rubrika.crawler.page_rules import PageRules
from rubrika.crawler.profile import stored_profile
from rubrika.crawler.reading import read_page
from rubrika.errors import RubrikaError
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.preparation import Prepared, Refused, prepare
from rubrika.storage.articles.writing import exclude_articles
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.queue.bodies import StoredPage, mark_extracted, queued_urls, stored_pages
from rubrika.storage.topics.current import review_keywords
from rubrika.workers import mapper

_EXCLUDED = "excluded by the profile"
# A further page that was stored as an article has text which its first page lacks.
_JUNK = {_EXCLUDED, *NOT_ARTICLES} - {FURTHER_PAGE}


@dataclass
class Reextracted:
    source: str
    pages: int = 0
    added: int = 0
    revised: int = 0
    """In their text, labels or dates."""
    unchanged: int = 0
    excluded: int = 0
    """Stored articles that leave exports: the profile now excludes them, or they are listings or stubs."""
    rejected: Counter[str] = field(default_factory=Counter)
    """By reason. Unless it is excluded, what such a page gave earlier stays as it is."""


class _Batch(NamedTuple):
    pages: list[StoredPage]
    excluded: list[int]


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
            for found, reasons in map_(read, _batches(store, profile.name, profile.exclude)):
                _store(store, found, reasons, result)
                progress.update(len(reasons))
        with store.write() as connection:
            review_keywords(connection, profile.name)
    if not (result.added or result.revised or result.unchanged or result.excluded):
        raise RubrikaError(
            f"none of the {result.pages:,} stored pages of {result.source} gives an article "
            f"({result.rejected.most_common(1)[0][0]}), so nothing was changed; correct the profile"
        )
    return result


def _batches(store: Store, source: str, exclude: str | None) -> Iterator[_Batch]:
    after = 0
    while True:
        with store.read() as connection:
            pages = stored_pages(connection, source, after)
            urls = queued_urls(connection, [page.id for page in pages]) if exclude else {}
        if not pages:
            return
        excluded = [id_ for id_, url in urls.items() if exclude and re.search(exclude, url)]
        yield _Batch([page for page in pages if page.id not in excluded], excluded)
        after = pages[-1].id


def _read(
    rules: PageRules, source: str, batch: _Batch
) -> tuple[list[Prepared | Refused], dict[int, str | None]]:
    """The articles, and for each page why it was rejected, if it was."""
    results = {page.id: read_page(page, rules, source) for page in batch.pages}
    found = prepare(article for result in results.values() for article in result.articles)
    return found, {id_: result.rejected for id_, result in results.items()} | dict.fromkeys(
        batch.excluded, _EXCLUDED
    )


def _store(
    store: Store, found: list[Prepared | Refused], reasons: dict[int, str | None], result: Reextracted
) -> None:
    with store.write() as connection:
        junk = [id_ for id_, reason in reasons.items() if reason in _JUNK]
        result.excluded += exclude_articles(connection, junk)
        ingested = ingest(connection, found, revise=True, screen=True, reextracted=True)
        not_stored = {article.page_id: reason for article, reason in (*ingested.held, *ingested.refused)}
        mark_extracted(connection, {id_: reason or not_stored.get(id_) for id_, reason in reasons.items()})
    result.pages += len(reasons)
    result.added += ingested.added
    result.revised += ingested.revised + ingested.updated
    result.unchanged += ingested.unchanged + len(ingested.blocked)
    result.excluded += ingested.taken_back.total()
    result.rejected += ingested.rejected + Counter(filter(None, reasons.values()))
