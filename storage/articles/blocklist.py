"""What the user has removed and must not come back, kept as hashes."""

from collections.abc import Collection, Iterable, Mapping
from urllib.parse import unquote

from sqlalchemy import ColumnElement, Connection, delete, select
from xxhash import xxh3_64_intdigest

from rubrika.storage.articles.record import Article
from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.tables.history import removals

_TRACKING = ("utm_", "fbclid=", "gclid=", "msclkid=", "mc_cid=", "mc_eid=")


def address_of(url: str) -> str:
    """One spelling for an address: without scheme, `www.`, fragment, tracking, escapes or a closing slash."""
    rest, _, query = url.strip().partition("#")[0].partition("?")
    host, _, path = rest.split("://", 1)[-1].partition("/")
    kept = "&".join(pair for pair in query.split("&") if pair and not pair.startswith(_TRACKING))
    return unquote(f"{host.lower().removeprefix('www.')}/{path.rstrip('/')}?{kept}")


def block(connection: Connection, removed: Iterable[tuple[Article, Collection[str]]]) -> None:
    """Each article comes with the addresses that were its alone."""
    rows: dict[tuple[int, str], tuple[int | None, bool]] = {}
    for article, urls in removed:
        address = _address_digest(article.url) if article.url else None
        rows[_id_digest(article), article.source] = address, True
        for digest in (_text_digest(article), *map(_address_digest, urls)):
            rows[digest, article.source] = address, False
    known = select(*removals.c["digest", "source"]).where(
        among(connection, removals.c.digest, (d for d, _ in rows))
    )
    new = rows.keys() - set(map(tuple, connection.execute(known)))
    insert_rows(connection, removals, removals.c.keys(), ((*key, *rows[key]) for key in new))


def find_blocked(connection: Connection, new: Mapping[int, Article], from_pages: bool) -> set[int]:
    """A file's article is known by its id. A page's also by its address or its text, under any source."""
    if not new or connection.scalar(select(removals.c.digest).limit(1)) is None:
        return set()
    digests = {n: [_id_digest(article)] for n, article in new.items()}
    if from_pages:
        for n, article in new.items():
            digests[n] += [_text_digest(article), _address_digest(article.url or "")]
    wanted = among(connection, removals.c.digest, (digest for own in digests.values() for digest in own))
    blocked = set(connection.scalars(select(removals.c.digest).where(wanted)))
    return {n for n, own in digests.items() if not blocked.isdisjoint(own)}


def is_blocked(connection: Connection, url: str) -> bool:
    return connection.scalar(select(removals.c.digest).where(_at(url)).limit(1)) is not None


def unblock(connection: Connection, source: str | None, url: str | None) -> tuple[int, set[str]]:
    """Returns the number of articles, and their sources."""
    chosen = [*([removals.c.source == source] if source else []), *([_at(url)] if url else [])]
    rows = connection.execute(select(*removals.c["source", "of_id"]).where(*chosen)).all()
    connection.execute(delete(removals).where(*chosen))
    return sum(row.of_id for row in rows) or min(1, len(rows)), {row.source for row in rows}


def forget_ids(connection: Connection, source: str) -> None:
    """A source that is imported anew may use them for other articles. Its removed addresses stay blocked."""
    connection.execute(delete(removals).where(removals.c.source == source, removals.c.of_id))


def _at(url: str) -> ColumnElement[bool]:
    digest = _address_digest(url)
    its_article = select(removals.c.address).where(removals.c.digest == digest).correlate(None)
    return (
        (removals.c.digest == digest) | (removals.c.address == digest) | removals.c.address.in_(its_article)
    )


def _id_digest(article: Article) -> int:
    return _digest("id", article.source, article.external_id)


def _text_digest(article: Article) -> int:
    return _digest("text", article.title or "", article.text)


def _address_digest(url: str) -> int:
    return _digest("address", address_of(url))


def _digest(*parts: str) -> int:
    return xxh3_64_intdigest("\0".join(parts).encode(errors="replace")) >> 1
