"""Which stored article an arriving one is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

from sqlalchemy import Connection, bindparam, select, update

from rubrika.storage.articles.record import Article
from rubrika.storage.bulk import among
from rubrika.storage.tables.articles import articles

Key: TypeAlias = tuple[str, str]
"""A source, and an id in it."""

_FEW_IDS = 50
_ESCAPE = re.compile("%[0-9A-F]{2}")


class Known(NamedTuple):
    id: int
    digest: int
    details_digest: int


def key_of(article: Article) -> Key:
    return article.source, article.external_id


def find_known(connection: Connection, keys: Iterable[Key]) -> dict[Key, Known]:
    return {key: Known(*row) for key, row in _rows(connection, keys, *Known._fields).items()}


def keep_spelling(connection: Connection, found: Mapping[int, Article]) -> dict[int, Article]:
    """Those whose address is stored with other escapes, as the first release left it, under that id."""
    others = {
        n: [
            (a.source, _ESCAPE.sub(lambda m: m[0].lower(), a.external_id)),
            (a.source, unquote(a.external_id)),
        ]
        for n, a in found.items()
        if "%" in a.external_id
    }
    known = find_known(connection, chain(*others.values(), (key_of(found[n]) for n in others)))
    return {
        n: replace(found[n], external_id=key[1])
        for n, keys in others.items()
        for key in keys
        if key in known and key_of(found[n]) not in known
    }


def keep_apart(connection: Connection, found: Mapping[int, Article]) -> dict[int, Article]:
    """Those that need an id of their own, because another page's article, headlined otherwise, has theirs.

    A template that names one canonical address on every page would else let each overwrite the last.
    """
    paged = {n: article for n, article in found.items() if article.page_id}
    own = {n: (article.source, f"{article.external_id}@{article.page_id}") for n, article in paged.items()}
    taken = _rows(connection, [*own.values(), *map(key_of, paged.values())], "page_id", "title")
    renamed = {}
    for n, article in paged.items():
        page_id, title = taken.setdefault(key_of(article), (article.page_id, article.title))
        if own[n] in taken or (page_id not in (None, article.page_id) and title != article.title):
            renamed[n] = replace(article, external_id=own[n][1])
    return renamed


def find_predecessors(
    connection: Connection, found: Mapping[int, Article], known: Mapping[Key, Known], several: bool
) -> dict[int, int]:
    """Where a page used to give an article under another id: that article.

    Only with `several` does a page of several articles count.
    """
    given = Counter(article.page_id for article in found.values() if article.page_id)
    query = select(articles.c.id, articles.c.page_id).where(among(connection, articles.c.page_id, given))
    still_given = {known[key].id for key in map(key_of, found.values()) if key in known}
    rows = connection.execute(query.order_by(articles.c.id)).all() if given else []
    stored = Counter(page_id for _, page_id in rows)
    left: dict[int | None, list[int]] = defaultdict(list)
    for id_, page_id in rows:
        if id_ not in still_given and (several or stored[page_id] == given[page_id] == 1):
            left[page_id].append(id_)
    return {
        n: left[article.page_id].pop(0)
        for n, article in found.items()
        if left.get(article.page_id) and not (several and key_of(article) in known)
    }


def rename(connection: Connection, external_ids: Mapping[int, str]) -> None:
    if rows := [{"renamed": id_, "external_id": name} for id_, name in external_ids.items()]:
        connection.execute(update(articles).where(articles.c.id == bindparam("renamed")), rows)


def _rows(connection: Connection, keys: Iterable[Key], *columns: str) -> dict[Key, tuple[Any, ...]]:
    wanted = defaultdict(list)
    for source, external_id in keys:
        wanted[source].append(external_id)
    query = select(articles.c.external_id, *articles.c[columns]).where(articles.c.source == bindparam("name"))
    # Built once, since a crawl's batch may hold an article or two from each of hundreds of sources.
    few = query.where(articles.c.external_id.in_(bindparam("ids", expanding=True)))
    found = {}
    for source, ids in wanted.items():
        own = few if len(ids) <= _FEW_IDS else query.where(among(connection, articles.c.external_id, ids))
        for external_id, *rest in connection.execute(own, {"name": source, "ids": ids}):
            found[source, external_id] = tuple(rest)
    return found
