"""Fetched pages, kept so that a better extractor needs no new crawl."""

import json
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Self

from msgspec import Struct
from sqlalchemy import Connection, bindparam, case, delete, exists, func, select, update

from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.crawl import page_bodies, pages

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Lists the further pages that are packed after the first. No HTTP header can have this name.
_FURTHER = ":further"
_TYPE = page_bodies.c.headers["content-type"].as_string()


class StoredPage(Struct, frozen=True):
    id: int
    url: str
    headers: dict[str, str]
    """Those that bear on extraction, with names in lower case."""
    packed: bytes
    section: str | None = None
    day: date | None = None
    """The section and the day under which the site's archive has it."""
    keywords: tuple[str, ...] = ()
    """The further categories of its entry in a feed."""

    @classmethod
    def of(
        cls,
        id: int,
        url: str,
        headers: Mapping[str, str],
        body: bytes,
        *,
        further: Sequence[tuple[str, bytes]] = (),
        section: str | None = None,
        day: date | None = None,
        keywords: Sequence[str] = (),
    ) -> Self:
        """Pack a page, with the address and body of each further page of its article."""
        kept = dict(headers)
        if further:
            kept[_FURTHER] = json.dumps([(address, len(content)) for address, content in further])
        packed = zstd.compress(b"".join([body, *(content for _, content in further)]), 1)
        return cls(id, url, kept, packed, section, day, tuple(keywords))

    @property
    def content_type(self) -> str | None:
        return self.headers.get("content-type")

    @property
    def body(self) -> bytes:
        return self._parts()[0][1]

    @property
    def further(self) -> list[tuple[str, bytes]]:
        return self._parts()[1:] if _FURTHER in self.headers else []

    def _parts(self) -> list[tuple[str, bytes]]:
        content = zstd.decompress(self.packed)
        parts, end = [], len(content)
        for address, length in reversed(json.loads(self.headers.get(_FURTHER, "[]"))):
            parts.append((address, content[end - length : end]))
            end -= length
        return [(self.url, content[:end]), *reversed(parts)]


def keep_pages(connection: Connection, fetched: Sequence[StoredPage]) -> None:
    if fetched:
        connection.execute(delete(page_bodies).where(page_bodies.c.page_id.in_([p.id for p in fetched])))
        rows = ((page.id, page.url, page.headers, page.packed) for page in fetched)
        insert_rows(connection, page_bodies, page_bodies.c.keys(), rows)


def stored_pages(connection: Connection, source: str, after: int = 0, limit: int = 200) -> list[StoredPage]:
    """The next pages of a source by id, rejected ones included."""
    day = case((pages.c.role == "day", pages.c.latest))
    query = (
        select(page_bodies, pages.c.section, day, pages.c.keywords)
        .join(pages)
        # As an expression, the source cannot draw the planner away from reading in the order of ids.
        .where(pages.c.source + "" == source, page_bodies.c.page_id > after)
        .order_by(page_bodies.c.page_id)
    )
    rows = connection.execute(query.limit(limit))
    return [
        StoredPage(id_, url, headers, packed, section, day, tuple(keywords or ()))
        for id_, url, headers, packed, section, day, keywords in rows
    ]


def of_type(connection: Connection, page_ids: Collection[int], content_type: str) -> dict[int, StoredPage]:
    if not page_ids:
        return {}
    query = select(page_bodies).where(
        among(connection, page_bodies.c.page_id, page_ids), content_type == _TYPE
    )
    return {row.page_id: StoredPage(*row) for row in connection.execute(query)}


def requeue_type(connection: Connection, source: str, content_type: str) -> None:
    """Queue again the source's finished pages that were stored with this type."""
    has_type = exists().where(page_bodies.c.page_id == pages.c.id, content_type == _TYPE)
    finished = update(pages).where(pages.c.source == source, pages.c.state == "done", has_type)
    connection.execute(finished.values(state="queued"))


def queued_urls(connection: Connection, page_ids: Iterable[int]) -> dict[int, str]:
    """The site's own addresses, where a stored page has the one that a mirror or a redirect led to."""
    query = select(pages.c.id, pages.c.url).where(among(connection, pages.c.id, page_ids))
    return dict(connection.execute(query).all())


def mark_extracted(connection: Connection, reasons: Mapping[int, str | None]) -> None:
    """Record, for each page id, why it was rejected, or None if it gave articles."""
    if recovered := [{"page": id_} for id_, reason in reasons.items() if reason is None]:
        page = update(pages).where(pages.c.id == bindparam("page"), pages.c.articles == 0)
        connection.execute(page.values(state="done", reason=None, articles=1), recovered)
    if rejected := [{"page": id_, "reason": reason} for id_, reason in reasons.items() if reason]:
        page = update(pages).where(pages.c.id == bindparam("page"), pages.c.articles == 0)
        connection.execute(page, rejected)


def drop_bodies(connection: Connection, page_ids: Iterable[int]) -> None:
    connection.execute(delete(page_bodies).where(among(connection, page_bodies.c.page_id, page_ids)))


def fetch_again(connection: Connection, page_ids: Iterable[int], reason: str) -> None:
    """These pages were stubs. Drop them, and count them as failed, so that the next run asks for them."""
    ids = list(page_ids)
    drop_bodies(connection, ids)
    given = select(func.count()).where(articles.c.page_id == pages.c.id).scalar_subquery()
    connection.execute(
        update(pages)
        .where(among(connection, pages.c.id, ids), pages.c.state != "removed")
        .values(state="failed", reason=reason, attempts=0, articles=given, etag=None, last_modified=None)
    )
