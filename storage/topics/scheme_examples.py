"""Reading the articles that a scheme's model learns from: all of a language's, labelled or not."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Select, select
from xxhash import xxh3_64_intdigest

from rubrika.storage.articles.record import EDITOR
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.topics import corrections
from rubrika.storage.topics.given import OWN, given_in_batches
from rubrika.storage.topics.shelves import Shelf, article_ids


class SchemeExample(NamedTuple):
    id: int
    source: str
    labels: list[str]
    """The publisher's keywords and section, or the user's correction of those."""
    corrected: list[str]
    """The scheme's topics that the user gave it."""


def read_scheme_examples(
    connection: Connection, shelves: Sequence[Shelf], scheme: str, limit: int
) -> tuple[list[SchemeExample], dict[str, int]]:
    """One article of each group of copies, and the number of articles that each source has.

    Above `limit`, every source gets an equal share of a sample that holds all the corrected articles.
    """
    listed = {shelf.source: article_ids(connection, shelf) for shelf in shelves}
    corrected = set(connection.scalars(_corrected(shelves, scheme)))
    chosen: set[int] = set()
    for n, ids in enumerate(sorted(listed.values(), key=len)):
        share = (limit - len(chosen)) // (len(listed) - n)
        chosen.update(ids if len(ids) <= share else sorted(ids, key=_lot)[:share])
    by_group: dict[int, SchemeExample] = {}
    for batch in given_in_batches(connection, sorted(chosen | corrected)):
        for article in sorted(batch, key=lambda article: article.id):
            own, common = article.corrections.get(OWN), article.corrections.get(scheme)
            labels = own.topics if own else list(article.labels.get(EDITOR, ()))
            first = by_group.get(article.group_id)
            if first is None or (labels and not first.labels):
                by_group[article.group_id] = SchemeExample(
                    article.id, article.source, labels, common.topics if common else []
                )
    return sorted(by_group.values()), {source: len(ids) for source, ids in listed.items()}


def last_correction(connection: Connection, shelves: Sequence[Shelf], scheme: str) -> tuple[int, int]:
    """The revision of the latest correction for the scheme in the shelves' language, and their number."""
    revisions = connection.scalars(
        _corrected(shelves, scheme).with_only_columns(corrections.c.revision)
    ).all()
    return max(revisions, default=0), len(revisions)


def _corrected(shelves: Sequence[Shelf], scheme: str) -> Select[int]:
    language = select(articles.c.language).where(articles.c.id == corrections.c.article_id).scalar_subquery()
    return select(corrections.c.article_id).where(
        corrections.c.scheme == scheme, language == shelves[0].language
    )


def _lot(article_id: int) -> int:
    return xxh3_64_intdigest(article_id.to_bytes(8))
