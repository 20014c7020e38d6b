"""The one way in for articles, crawled or imported."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from rubrika.storage.articles.counters import last_id, last_revision
from rubrika.storage.articles.preparation import Prepared, Refused, prepare
from rubrika.storage.articles.record import USER, Article
from rubrika.storage.bulk import among, insert_rows, prefer_indexes
from rubrika.storage.database import Store
from rubrika.storage.duplicates import groups as duplicates
from rubrika.storage.search import index as search_index
from rubrika.storage.tables.articles import article_topics, article_versions, articles
from rubrika.storage.topics.editor import write_editor_topics

__all__ = ["Ingested", "ingest", "ingest_batches", "prepare"]

_FIELDS = (
    *("source", "external_id", "language", "section", "published_on", "published_at"),
    *("kind", "page_id", "url", "title", "text"),
)


@dataclass
class Ingested:
    added: int = 0
    duplicates: int = 0
    """How many of those added are copies."""
    revised: int = 0
    unchanged: int = 0
    conflicts: list[Article] = field(default_factory=list)
    """Not stored: the id is taken by another text."""
    refused: list[tuple[Article, str]] = field(default_factory=list)

    @property
    def rejected(self) -> Counter[str]:
        return Counter(reason for _, reason in self.refused)


class _Known(NamedTuple):
    id: int
    digest: int
    details_digest: int


def ingest(
    connection: Connection, batch: Sequence[Article | Prepared | Refused], *, revise: bool = False
) -> Ingested:
    """Store up to some ten thousand articles inside a `Store.write` transaction.

    A known id with another text is a conflict or, with `revise`, an edit that keeps the old version.
    With `revise`, other keywords, dates or the like are an edit too.
    """
    result = Ingested()
    prepared = prepare(batch)
    result.refused = [(item.given, item.reason) for item in prepared if isinstance(item, Refused)]
    ready = [item for item in prepared if isinstance(item, Prepared)]
    prefer_indexes(connection)
    known = _known(connection, (item.article for item in ready))
    highest = last_id(connection)
    new: dict[int, Prepared] = {}
    edits: dict[int, Prepared] = {}
    for item in ready:
        key = (item.article.source, item.article.external_id)
        old = known.get(key)
        if old is None:
            id_ = highest + len(new) + 1
            new[id_] = item
        elif old.digest == item.digest and (old.details_digest == item.details_digest or not revise):
            result.unchanged += 1
            continue
        elif revise:
            id_ = old.id
            edits[id_] = item
        else:
            result.conflicts.append(item.given)
            continue
        known[key] = _Known(id_, item.digest, item.details_digest)
    if new:
        result.added, result.duplicates = len(new), _add(connection, new)
    if edits:
        _revise(connection, edits)
        result.revised = len(edits)
    return result


def ingest_batches(store: Store, batches: Iterable[Sequence[Article]]) -> Iterator[Ingested]:
    """Store each batch in a transaction of its own, while the next ones are read and prepared."""

    def write(batch: list[Prepared | Refused]) -> Ingested:
        with store.write() as connection:
            return ingest(connection, batch)

    writing: Future[Ingested] | None = None
    with ThreadPoolExecutor(1) as writer:
        for batch in map(prepare, batches):
            written = writing and writing.result()
            writing = writer.submit(write, batch)
            if written:
                yield written
        if writing:
            yield writing.result()


def _known(connection: Connection, batch: Iterable[Article]) -> dict[tuple[str, str], _Known]:
    wanted: dict[str, list[str]] = {}
    for article in batch:
        wanted.setdefault(article.source, []).append(article.external_id)
    query = select(*articles.c["external_id", "id", "digest", "details_digest"])
    return {
        (source, external_id): _Known(*rest)
        for source, ids in wanted.items()
        for external_id, *rest in connection.execute(
            query.where(articles.c.source == source, among(connection, articles.c.external_id, ids))
        )
    }


def _row(item: Prepared, revision: int) -> dict[str, Any]:
    return {name: getattr(item.article, name) for name in _FIELDS} | {
        "words": item.words,
        "digest": item.digest,
        "details_digest": item.details_digest,
        "revision": revision,
        "stored_at": datetime.now(UTC),
    }


def _add(connection: Connection, new: dict[int, Prepared]) -> int:
    """Returns the number of copies."""
    # First, because the database's part of it leaves Python free to prepare the next batch.
    _index(connection, new)
    originals = duplicates.find_originals(
        connection,
        {n: duplicates.Arrival(i.article.title, i.article.text, i.fingerprint) for n, i in new.items()},
    )
    rows = [
        {"id": id_, "duplicate_of": originals.get(id_), **_row(item, revision)}
        for revision, (id_, item) in enumerate(new.items(), last_revision(connection) + 1)
    ]
    insert_rows(connection, articles, list(rows[0]), (tuple(row.values()) for row in rows))
    write_editor_topics(connection, {id_: item.article for id_, item in new.items()})
    return len(originals)


def _revise(connection: Connection, edits: dict[int, Prepared]) -> None:
    digests = select(articles.c.id, articles.c.digest).where(among(connection, articles.c.id, edits))
    reworded = [id_ for id_, digest in connection.execute(digests) if digest != edits[id_].digest]
    old = select(*articles.c["id", "revision", "stored_at", "title", "text"])
    old = old.where(among(connection, articles.c.id, reworded))
    connection.execute(insert(article_versions).from_select(list(article_versions.c)[:5], old))
    regrouped = duplicates.forget(connection, reworded)
    search_index.remove(connection, edits)
    # A model's labels were for the old text, and the next `label` gives new ones.
    theirs = among(connection, article_topics.c.article_id, edits)
    connection.execute(delete(article_topics).where(theirs, article_topics.c.origin != USER))
    for revision, (id_, item) in enumerate(edits.items(), last_revision(connection) + 1):
        connection.execute(update(articles).where(articles.c.id == id_), _row(item, revision))
    duplicates.regroup(connection, regrouped)
    write_editor_topics(connection, {id_: item.article for id_, item in edits.items()})
    _index(connection, edits)


def _index(connection: Connection, stored: dict[int, Prepared]) -> None:
    languages = (item.article.language for item in stored.values())
    search_index.add(connection, {id_: item.terms for id_, item in stored.items()}, languages)
