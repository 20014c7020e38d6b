"""Undoing mistakes: removing articles, and going back to an earlier version of one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from rubrika.api.rows import Rows
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage import purge
from rubrika.storage.articles import removal
from rubrika.storage.articles.excerpts import quoting_pages
from rubrika.storage.articles.record import storable
from rubrika.storage.articles.removal import RemovedArticle
from rubrika.storage.articles.versions import Version, read_versions, revert_article
from rubrika.storage.database import Location, open_store
from rubrika.storage.exports import exports_holding
from rubrika.storage.queue.bodies import drop_bodies

__all__ = ["Removed", "Version", "readmit", "remove", "revert", "versions"]

_LISTED = 20


@dataclass(frozen=True)
class Removed:
    articles: int
    sources: Counter[str]
    listed: list[RemovedArticle]
    """The first twenty."""
    copies: list[int]
    """Other articles with the same text, which stay."""
    models: list[str]
    """Those that may have learnt from the articles. They hold words of them until they are trained again."""
    exports: list[str]
    """Those that hold the articles until they are written again."""


def remove(
    ids: int | Sequence[int] = (),
    *,
    source: str | None = None,
    url: str | Sequence[str] | None = None,
    dry_run: bool = False,
    db: Location = None,
) -> Removed:
    """Erase articles by id or address, with their versions and pages, and keep them from being stored again.

    `source` alone erases a whole source, which can then be imported or crawled anew. Beside ids or addresses
    it limits them to that source. With `dry_run` nothing changes. With no arguments, an erasure that was
    interrupted is finished.
    """
    named = [ids] if isinstance(ids, int) else list(ids)
    urls = [storable(each) for each in ([url] if isinstance(url, str) else url or ())]
    source = source and storable(source)
    whole = source if not (named or urls) else None
    with open_store(db) as store:
        with store.read() as connection:
            if not (named or urls or source is not None or purge.purge_is_due(connection)):
                raise UsageError("name what to remove: article ids, --url or --source")
            chosen = removal.select_articles(connection, named, urls, source)
            result = Removed(
                articles=len(chosen),
                sources=removal.count_by_source(connection, chosen),
                listed=removal.describe(connection, chosen[:_LISTED]),
                copies=removal.remaining_copies(connection, chosen),
                models=removal.models_holding(connection, chosen),
                exports=[path for path in exports_holding(connection, chosen) if Path(path).exists()],
            )
            if dry_run:
                return result
            batches = (
                found
                for name in result.sources
                if not whole
                for found in quoting_pages(connection, name, chosen)
            )
            quoting = [
                id_ for found in tqdm(batches, "stored pages", disable=None, leave=False) for id_ in found
            ]
        if chosen or whole:
            with store.write() as connection:
                if whole:
                    removal.remove_source(
                        connection, whole, removal.select_articles(connection, (), (), whole)
                    )
                else:
                    removal.remove_articles(connection, chosen, urls)
                    drop_bodies(connection, quoting)
                purge.request_purge(connection)
        purge.purge(store)
    return result


def readmit(*, source: str | None = None, url: str | None = None, db: Location = None) -> int:
    """Let the removed article at an address, or all of a source's, be crawled and imported again.

    Returns how many there were.
    """
    if not (source or url):
        raise UsageError("name what to readmit: --url or --source")
    with open_store(db) as store, store.write() as connection:
        if count := removal.readmit(connection, source and storable(source), url and storable(url)):
            return count
    raise RubrikaError(f"no article was removed from {url or source}")


def versions(article_id: int, *, db: Location = None) -> Rows[Version]:
    """An article's texts, the oldest first."""
    with open_store(db) as store, store.read() as connection:
        return Rows((version for version, _ in read_versions(connection, article_id)), Version)


def revert(article_id: int, version: int | None = None, *, db: Location = None) -> Version:
    """Go back to a version, by default the one before the current. Returns the new current version.

    No crawl brings back the text that this replaces; a further edit by the publisher is taken as usual.
    """
    with open_store(db) as store, store.write() as connection:
        return revert_article(connection, article_id, version)
