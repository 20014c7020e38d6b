"""Adding, changing and deleting articles' rows, together with their labels, index entries and groups."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from rubrika.storage.articles.counters import last_revision, record_deletion
from rubrika.storage.articles.preparation import Prepared, prepare_stored
from rubrika.storage.articles.record import EDITOR, EXCLUDED, USER, Article
from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.duplicates import groups as duplicates
from rubrika.storage.duplicates.copies import kept_words, wordings
from rubrika.storage.search import index as search_index
from rubrika.storage.tables.articles import article_topics, article_versions, articles
from rubrika.storage.topics.current import update_topics
from rubrika.storage.topics.editor import forget_editor_topics, remove_labels, write_editor_topics

Status = Literal["current", "earlier", "reverted", "stub", "held"]
"""Of a version. The user went back from a `reverted` one, a `stub` stood in for the article until it was
found out, and a `held` one was fetched but never stored as the article's text."""

# The revision of an article's one held version, which never had a revision of its own.
_HELD = 0
_DETAILS = ("language", "section", "keywords", "published_on", "published_at", "kind", "url")
_FIELDS = (
    *("source", "external_id", "language", "section", "published_on", "published_at"),
    *("kind", "page_id", "url", "title", "text"),
)


def load_articles(connection: Connection, ids: Collection[int]) -> dict[int, Article]:
    """Stored articles as their publisher gave them, without a model's or a user's labels."""
    if not ids:
        return {}
    labels = article_topics.c
    query = select(labels.article_id, labels.topic).where(
        among(connection, labels.article_id, ids), labels.origin + "" == EDITOR, ~labels.section_only
    )
    keywords: dict[int, list[str]] = {}
    for id_, keyword in connection.execute(query.order_by(labels.article_id, labels.rank)):
        keywords.setdefault(id_, []).append(keyword)
    rows = select(articles.c.id, *articles.c[_FIELDS]).where(among(connection, articles.c.id, ids))
    return {
        id_: Article(**dict(zip(_FIELDS, values, strict=True)), keywords=tuple(keywords.get(id_, ())))
        for id_, *values in connection.execute(rows)
    }


def add_articles(connection: Connection, new: Mapping[int, Prepared]) -> int:
    """Returns the number of copies."""
    # First, because the database's part of it leaves Python free to prepare the next batch.
    _index(connection, new)
    originals = duplicates.find_originals(
        connection,
        {n: duplicates.Arrival(i.article.title, i.article.text, i.fingerprint) for n, i in new.items()},
    )
    now = datetime.now(UTC)
    rows = [
        {"id": id_, "duplicate_of": originals.get(id_), "stored_at": now, **_row(item, revision)}
        for revision, (id_, item) in enumerate(new.items(), last_revision(connection) + 1)
    ]
    insert_rows(connection, articles, list(rows[0]), (tuple(row.values()) for row in rows))
    write_editor_topics(connection, {id_: item.article for id_, item in new.items()})
    return len(originals)


def revise_articles(
    connection: Connection, edits: Mapping[int, Prepared], status: Status = "earlier"
) -> None:
    """Where the title or text changes, the old one is kept as a version with that status."""
    old = load_articles(connection, edits)
    query = select(*articles.c["id", "revision", "stored_at", "digest"])
    before = {row.id: row for row in connection.execute(query.where(among(connection, articles.c.id, edits)))}
    reworded = {id_ for id_, item in edits.items() if item.digest != before[id_].digest}
    forget_held(connection, reworded)
    if versions := [_version(n, old[n], before[n].revision, before[n].stored_at, status) for n in reworded]:
        connection.execute(insert(article_versions), versions)
    moved = {n for n, item in edits.items() if (item.article.kind == EXCLUDED) != (old[n].kind == EXCLUDED)}
    sharing_corrections = forget_editor_topics(connection, edits)
    regrouped = duplicates.forget(connection, reworded | moved)
    search_index.remove(connection, edits)
    # A model's labels stay until the next `label` replaces them, unless they were for quite another text.
    outdated = [id_ for id_, item in edits.items() if not _same_story(old[id_], item.article)]
    theirs = among(connection, article_topics.c.article_id, outdated)
    connection.execute(delete(article_topics).where(theirs, article_topics.c.origin + "" != USER))
    now = datetime.now(UTC)
    rows = [
        {
            "edited": id_,
            "stored_at": now if id_ in reworded else before[id_].stored_at,
            **_row(item, revision),
        }
        for revision, (id_, item) in enumerate(edits.items(), last_revision(connection) + 1)
    ]
    connection.execute(update(articles).where(articles.c.id == bindparam("edited")), rows)
    duplicates.regroup(connection, regrouped)
    write_editor_topics(connection, {id_: item.article for id_, item in edits.items()})
    update_topics(connection, {*regrouped, *sharing_corrections}.difference(edits))
    _index(connection, edits)


def exclude_articles(connection: Connection, page_ids: Collection[int]) -> int:
    """Take the articles of these pages out of exports, topics and duplicate groups, and return their number.

    Their rows stay, so that reading the pages with another profile brings them back as they were.
    """
    query = select(articles.c.id).where(
        among(connection, articles.c.page_id, page_ids), articles.c.kind != EXCLUDED
    )
    stored = load_articles(connection, connection.scalars(query).all())
    if bare := {id_: replace(a, kind=EXCLUDED, section=None, keywords=()) for id_, a in stored.items()}:
        revise_articles(connection, prepare_stored(bare))
    return len(bare)


def delete_articles(connection: Connection, ids: Collection[int]) -> None:
    """With their versions and labels. Their copies are grouped anew."""
    record_deletion(connection)
    remove_labels(connection, ids)
    copies = sorted(set(duplicates.forget(connection, ids)).difference(ids))
    search_index.remove(connection, ids)
    connection.execute(delete(article_versions).where(among(connection, article_versions.c.article_id, ids)))
    connection.execute(delete(articles).where(among(connection, articles.c.id, ids)))
    duplicates.regroup(connection, copies)
    update_topics(connection, copies)


def hold_versions(connection: Connection, held: Mapping[int, Article]) -> None:
    """Keep for each article the last text that was held back, so that the user can still choose it."""
    if held:
        forget_held(connection, held)
        now = datetime.now(UTC)
        connection.execute(
            insert(article_versions), [_version(*each, _HELD, now, "held") for each in held.items()]
        )


def forget_held(connection: Connection, ids: Collection[int]) -> None:
    if ids:
        theirs = among(connection, article_versions.c.article_id, ids)
        connection.execute(delete(article_versions).where(theirs, article_versions.c.revision == _HELD))


def _same_story(old: Article, new: Article) -> bool:
    if old.language != new.language or new.kind == EXCLUDED:
        return False
    if old.text == new.text:
        return True
    kept = kept_words(*wordings([(None, old.text), (None, new.text)]))
    return 2 * int(kept.sum()) > len(kept)


def _version(
    id_: int, article: Article, revision: int, stored_at: datetime, status: Status
) -> dict[str, Any]:
    return {
        "article_id": id_,
        "revision": revision,
        "stored_at": stored_at,
        "title": article.title,
        "text": article.text,
        "details": msgspec.to_builtins({name: getattr(article, name) for name in _DETAILS}),
        "status": status,
    }


def _row(item: Prepared, revision: int) -> dict[str, Any]:
    return {name: getattr(item.article, name) for name in _FIELDS} | {
        "words": item.words,
        "digest": item.digest,
        "details_digest": item.details_digest,
        "revision": revision,
    }


def _index(connection: Connection, stored: Mapping[int, Prepared]) -> None:
    languages = (item.article.language for item in stored.values())
    search_index.add(connection, {id_: item.terms for id_, item in stored.items()}, languages)
