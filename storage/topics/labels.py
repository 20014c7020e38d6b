"""What a model has still to label, and storing its labels."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from sqlalchemy import Connection, delete, insert, select

from rubrika.storage.bulk import among, insert_rows, integers, prefer_indexes
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.tables.models import labellings
from rubrika.storage.topics.current import store_model_topics
from rubrika.storage.topics.given import of_origin
from rubrika.storage.topics.shelves import Shelf, count_newer, headed_text

Scored: TypeAlias = Sequence[tuple[str, float]]


class Batch(NamedTuple):
    ids: Sequence[int]
    revisions: Sequence[int]
    texts: Sequence[bytes | str]


def labelled_through(connection: Connection, model: str, source: str) -> int:
    query = select(labellings.c.through_revision)
    return connection.scalar(query.where(labellings.c.model == model, labellings.c.source == source)) or 0


def count_unlabelled(connection: Connection, model: str, source: str, language: str | None) -> int:
    return count_newer(connection, Shelf(source, language), labelled_through(connection, model, source))


def read_batch(connection: Connection, shelf: Shelf, after: int, limit: int) -> Batch | None:
    """The next articles in order of revision."""
    query = select(articles.c.id, articles.c.revision, headed_text(connection))
    query = query.where(shelf.condition, articles.c.revision > after).order_by(articles.c.revision)
    rows = connection.execute(query.limit(limit)).all()
    return Batch(*zip(*rows, strict=True)) if rows else None


def write_labels(
    connection: Connection, model: str, shelf: Shelf, batch: Batch, labels: Sequence[Scored]
) -> int:
    """Store a batch's labels and move the mark past it. Returns how many, from its start, were done already.

    Another process may be doing the same work, and may be ahead.
    """
    progress = (labellings.c.model == model) & (labellings.c.source == shelf.source)
    marked = connection.execute(select(*labellings.c["through_revision", "complete"]).where(progress)).first()
    through, complete = marked or (0, False)
    prefer_indexes(connection)
    done = sum(revision <= through for revision in batch.revisions)
    new = dict(zip(batch.ids[done:], labels[done:], strict=True))
    # An article may have been removed since the batch was read.
    if not (
        ids := integers(connection, [articles.c.id], among(connection, articles.c.id, new))[:, 0].tolist()
    ):
        return done
    if marked:
        theirs = among(connection, article_topics.c.article_id, ids)
        connection.execute(delete(article_topics).where(theirs, of_origin(model)))
        connection.execute(delete(labellings).where(progress))
    rows = [
        (id_, topic, model, score, rank) for id_ in ids for rank, (topic, score) in enumerate(new[id_], 1)
    ]
    insert_rows(connection, article_topics, ("article_id", "topic", "origin", "score", "rank"), rows)
    through = batch.revisions[-1]
    complete = complete or not count_newer(connection, shelf, through, 1)
    connection.execute(
        insert(labellings).values(
            model=model, source=shelf.source, through_revision=through, complete=complete
        )
    )
    store_model_topics(connection, shelf, model, {id_: [topic for topic, _ in new[id_]] for id_ in ids})
    return done
