"""Marking copies as they arrive, at a cost for each article that does not grow with the store."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select, update

from rubrika.storage.articles.record import EXCLUDED
from rubrika.storage.bulk import among, insert_rows, integers
from rubrika.storage.duplicates.copies import Wording, shared_words, wordings
from rubrika.storage.duplicates.fingerprints import FEWEST_WORDS, Fingerprint, fingerprints, likeness
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.index import duplicate_keys, sketches
from rubrika.text.folded_words import FoldedWords

_LEAST_LIKENESS = 0.45
_MOST_COMPARISONS = 4
_REGROUPED_AT_ONCE = 1000


class Arrival(NamedTuple):
    title: str | None
    text: str
    fingerprint: Fingerprint


def find_originals(connection: Connection, arrivals: Mapping[int, Arrival]) -> dict[int, int]:
    """Remember the articles, and give each copy's id that of the first article in its group."""
    suspects = _register(connection, {id_: arrival.fingerprint for id_, arrival in arrivals.items()})
    stored = {other for others in suspects.values() for other in others} - arrivals.keys()
    query = select(*articles.c["id", "title", "text", "duplicate_of"])
    rows = connection.execute(query.where(among(connection, articles.c.id, stored))).all() if stored else []
    texts = {id_: (title, text) for id_, title, text, _ in rows}
    texts |= {id_: (title, text) for id_, (title, text, _) in arrivals.items()}
    originals = {id_: original for id_, *_, original in rows if original}
    worded = wordings(texts[each] for id_, others in suspects.items() for each in (id_, *others))
    for id_, others in suspects.items():
        if closest := _closest(next(worded), {other: next(worded) for other in others}):
            originals[id_] = originals.get(closest, closest)
    return {id_: original for id_, original in originals.items() if id_ in arrivals}


def forget(connection: Connection, ids: Collection[int]) -> list[int]:
    """Before texts change: take those articles and their copies out, and return them all for `regroup`."""
    copies = connection.scalars(select(articles.c.id).where(among(connection, articles.c.duplicate_of, ids)))
    affected = sorted({*ids, *copies})
    if len(affected) > _REGROUPED_AT_ONCE:
        # Keys have no index by article, but one pass over all is quicker than computing so many again.
        connection.execute(
            delete(duplicate_keys).where(among(connection, duplicate_keys.c.article_id, affected))
        )
    else:
        for arrivals in _stored(connection, affected):
            keys = {key for arrival in arrivals.values() for key in arrival.fingerprint.keys}
            theirs = among(connection, duplicate_keys.c.article_id, arrivals)
            connection.execute(
                delete(duplicate_keys).where(among(connection, duplicate_keys.c.key, keys), theirs)
            )
    if affected:
        connection.execute(delete(sketches).where(among(connection, sketches.c.article_id, affected)))
    return affected


def regroup(connection: Connection, ids: list[int]) -> None:
    """Let stored articles that `forget` took out arrive again."""
    if not ids:
        return
    marked = among(connection, articles.c.id, ids), articles.c.duplicate_of.is_not(None)
    connection.execute(update(articles).where(*marked).values(duplicate_of=None))
    mark = update(articles).where(articles.c.id == bindparam("copy"))
    for arrivals in _stored(connection, ids):
        if originals := find_originals(connection, arrivals):
            connection.execute(mark, [{"copy": id_, "duplicate_of": of} for id_, of in originals.items()])


def _closest(wording: Wording, others: Mapping[int, Wording]) -> int | None:
    """A text may hold two others. It is a copy of the one that gave it most; the opening counts double."""
    best, most = None, 0
    for id_, theirs in others.items():
        shared = shared_words(wording, theirs)
        if shared > 0.75 * len(wording.words):
            return id_
        shared *= 1 + (wording.words[:FEWEST_WORDS] == theirs.words[:FEWEST_WORDS])
        if shared > most:
            best, most = id_, shared
    return best


def _stored(connection: Connection, ids: list[int]) -> Iterable[dict[int, Arrival]]:
    query = (
        select(*articles.c["id", "title", "text"]).where(articles.c.kind != EXCLUDED).order_by(articles.c.id)
    )
    for start in range(0, len(ids), _REGROUPED_AT_ONCE):
        wanted = among(connection, articles.c.id, ids[start : start + _REGROUPED_AT_ONCE])
        if rows := connection.execute(query.where(wanted)).all():
            words = FoldedWords([part or "" for _, *parts in rows for part in parts])
            found = zip(rows, fingerprints(words), strict=True)
            yield {id_: Arrival(title, text, fingerprint) for (id_, title, text), fingerprint in found}


def _register(connection: Connection, arriving: Mapping[int, Fingerprint]) -> dict[int, list[int]]:
    """Remember the articles, and find for each the earlier ones that are worth comparing."""
    meetings = _claim_keys(connection, arriving)
    own = {id_: fingerprint.sketch for id_, fingerprint in arriving.items()}
    earlier = set(chain.from_iterable(meetings.values())) - own.keys()
    stored = select(sketches).where(among(connection, sketches.c.article_id, earlier))
    known = dict(connection.execute(stored).all()) | own
    suspects = {}
    for id_, met in meetings.items():
        alike = {
            other: share
            for other in set(met) - {id_}
            if other in known and (share := likeness(own[id_], known[other])) >= _LEAST_LIKENESS
        }
        if alike:
            # Sketches cannot tell a template's articles apart, so the same words or figures come first.
            order = sorted(alike, key=lambda n: (n == met[0], n in met[:2], alike[n], n), reverse=True)
            suspects[id_] = order[:_MOST_COMPARISONS]
    insert_rows(connection, sketches, ["article_id", "sketch"], own.items())
    return suspects


def _claim_keys(connection: Connection, arriving: Mapping[int, Fingerprint]) -> dict[int, list[int]]:
    """Give the articles their free keys. For each that found one taken: the owners of all its keys."""
    counts = [len(own.keys) for own in arriving.values()]
    wanted = np.fromiter(chain.from_iterable(own.keys for own in arriving.values()), np.int64)
    ids, bounds = np.fromiter(arriving, np.int64), np.cumsum([0, *counts])
    claimants = ids.repeat(counts)
    keys, firsts, numbers = np.unique(wanted, return_index=True, return_inverse=True)
    owners, free = claimants[firsts], np.ones(len(keys), bool)
    stored = integers(connection, duplicate_keys.c, among(connection, duplicate_keys.c.key, keys.tolist()))
    taken = keys.searchsorted(stored[:, 0])
    owners[taken], free[taken] = stored[:, 1], False
    new = zip(keys[free].tolist(), owners[free].tolist(), strict=True)
    insert_rows(connection, duplicate_keys, ["key", "article_id"], new)
    met = owners[numbers]
    meeting = np.flatnonzero(np.logical_or.reduceat(met != claimants, bounds[:-1]))
    return {int(ids[n]): met[bounds[n] : bounds[n + 1]].tolist() for n in meeting.tolist()}
