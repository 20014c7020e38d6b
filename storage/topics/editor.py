"""The publisher's section and keywords, as articles are stored, edited and removed. Both are always kept."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, delete, insert, select

from rubrika.storage.articles.record import EDITOR, Article
from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.tables.articles import article_topics, sources
from rubrika.storage.tables.models import borrowings, labellings
from rubrika.storage.tables.topics import assigned_topics, keyword_counts, keyword_totals, label_choices
from rubrika.storage.topics import keywords
from rubrika.storage.topics.corrections import pass_on_corrections
from rubrika.storage.topics.current import (
    review_keywords,
    store_topics,
    update_corrected_copies,
    update_keywords,
)
from rubrika.storage.topics.given import GivenLabels, given_in_batches, group_members, of_origin, read_given
from rubrika.storage.topics.rules import Rules
from rubrika.storage.topics.shelves import Shelf

_COLUMNS = ("article_id", "topic", "origin", "score", "rank", "section_only")


def write_editor_topics(connection: Connection, stored: Mapping[int, Article]) -> None:
    """After the rows of new or edited articles are written."""
    _add_sources(connection, {article.source for article in stored.values()})
    batch = read_given(connection, stored)
    rows = []
    for article in batch:
        article.keywords = list(stored[article.id].keywords)
        rows += [
            (article.id, name, EDITOR, 1.0, rank, False) for rank, name in enumerate(article.keywords, 1)
        ]
        if article.section and article.section not in article.keywords:
            rows.append((article.id, article.section, EDITOR, 1.0, len(article.keywords) + 1, True))
    insert_rows(connection, article_topics, _COLUMNS, rows)
    rules = Rules(connection)
    review_keywords(
        connection, *(shelf.source for shelf, size in _count(connection, rules, batch, 1).items() if size > 1)
    )
    store_topics(connection, batch, rules)
    update_corrected_copies(connection, batch)


def forget_editor_topics(connection: Connection, ids: Collection[int]) -> list[int]:
    """Before articles' rows change. Returns the copies that share a correction with them.

    Pass those to `update_topics` afterwards, since a corrected article may have left their group.
    """
    _, corrected = _forget(connection, ids)
    return sorted(set(group_members(connection, corrected)).difference(ids)) if corrected else []


def remove_labels(connection: Connection, ids: Collection[int]) -> None:
    """Before articles are deleted. A correction passes to a copy that stays."""
    shelves, _ = _forget(connection, ids)
    pass_on_corrections(connection, ids)
    for table in (article_topics, assigned_topics):
        connection.execute(delete(table).where(among(connection, table.c.article_id, ids)))
    for shelf in shelves:
        update_keywords(connection, shelf, keywords.drop_unused(connection, shelf))
        if len(ids) > 1:
            review_keywords(connection, shelf.source)


def remove_source_labels(connection: Connection, source: str) -> None:
    """After all of a source's articles are deleted, so that it can be imported as new. Its models stay."""
    for table in (keyword_counts, keyword_totals, label_choices, borrowings, labellings):
        connection.execute(delete(table).where(table.c.source == source))


def _forget(connection: Connection, ids: Collection[int]) -> tuple[set[Shelf], set[int]]:
    """Delete the publisher's labels. Returns the articles' shelves, and their groups that are corrected."""
    shelves: set[Shelf] = set()
    corrected: set[int] = set()
    for batch in given_in_batches(connection, sorted(ids)):
        shelves.update(_count(connection, Rules(connection), batch, -1))
        corrected.update(article.group_id for article in batch if article.corrections)
    theirs = among(connection, article_topics.c.article_id, ids)
    connection.execute(delete(article_topics).where(theirs, of_origin(EDITOR)))
    return shelves, corrected


def _add_sources(connection: Connection, names: set[str]) -> None:
    known = connection.scalars(select(sources.c.name).where(among(connection, sources.c.name, names)))
    if new := sorted(names.difference(known)):
        connection.execute(insert(sources), [{"name": name} for name in new])


def _count(connection: Connection, rules: Rules, batch: Iterable[GivenLabels], sign: int) -> dict[Shelf, int]:
    """Add articles to the keyword counts, or take them out. Returns how many each shelf had."""
    by_shelf = defaultdict(list)
    for article in batch:
        by_shelf[article.shelf].append(article)
    changes = {shelf: keywords.Tally().add(rules.use(shelf), own) for shelf, own in by_shelf.items()}
    keywords.change_counts(connection, changes, sign)
    return {shelf: len(own) for shelf, own in by_shelf.items()}
