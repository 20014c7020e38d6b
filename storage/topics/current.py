"""Keeping the stored topics in step with the rule, in the transaction that changes what they depend on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, case, delete, func, insert, literal, select

from rubrika.errors import UsageError
from rubrika.storage.articles.record import EDITOR, USER
from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.tables.models import borrowings, labellings, models
from rubrika.storage.tables.topics import assigned_topics, keyword_counts, keyword_totals, label_choices
from rubrika.storage.topics import keywords
from rubrika.storage.topics.given import OWN, GivenLabels, given_in_batches, group_members, of_origin
from rubrika.storage.topics.model_choice import ModelChoice
from rubrika.storage.topics.planning import beside_ids, unindexed
from rubrika.storage.topics.rules import BELOW_EDITOR, BELOW_USER, NO_TOPIC, Rules
from rubrika.storage.topics.shelves import Shelf, article_ids, find_shelves, source_names

_COLUMNS = ("article_id", "scheme", "topic", "origin", "score", "rank", "hidden")
EVERY_FLAG = range(8)
"""All values of `hidden`. A query that lists them can use the index on topics."""


@dataclass(frozen=True)
class Label:
    topic: str
    origin: str
    """`user`, `editor` or a model's name."""
    score: float | None
    rank: int


def read_topics(
    connection: Connection, ids: Collection[int], scheme: str | None = None
) -> dict[int, list[Label]]:
    """The current topics of those articles that have any, by rank."""
    row = assigned_topics.c
    query = select(*row["article_id", "topic", "origin", "score", "rank"]).order_by(row.rank)
    query = query.where(
        among(connection, row.article_id, ids),
        beside_ids(row.scheme) == (scheme or OWN),
        unindexed(row.hidden) == 0,
    )
    found: dict[int, list[Label]] = {}
    for id_, *label in connection.execute(query):
        found.setdefault(id_, []).append(Label(*label))
    return found


def topics_state(connection: Connection) -> list[list[str]]:
    """A few rows that change whenever topics change without an article getting a new revision."""
    queries: Iterable[Any] = (
        select(*models.c["name", "trained_at"]),
        select(labellings),
        select(*borrowings.c["source", "language", "model", "previous"]),
        select(label_choices),
        select(keyword_totals),
    )
    return [sorted(" ".join(map(str, row)) for row in connection.execute(query)) for query in queries]


def store_topics(
    connection: Connection, batch: Sequence[GivenLabels], rules: Rules | None = None, *, new: bool = False
) -> None:
    """Apply the rule to articles, in every scheme. `new` ones have no stored topics to replace."""
    if not new:
        ids = [article.id for article in batch]
        connection.execute(
            delete(assigned_topics).where(among(connection, assigned_topics.c.article_id, ids))
        )
    rules = rules or Rules(connection)
    rules.prepare_for(_label_names(batch))
    schemes = {language: [OWN, *rules.models.schemes(language)] for language in {a.language for a in batch}}
    rows = [
        (article.id, scheme, *assigned)
        for article in batch
        for scheme in (
            {*schemes[article.language], *article.corrections}
            if article.corrections
            else schemes[article.language]
        )
        for assigned in rules.assign(article, scheme)
    ]
    insert_rows(connection, assigned_topics, _COLUMNS, rows)


def _label_names(batch: Iterable[GivenLabels]) -> dict[Shelf, set[str]]:
    names: dict[Shelf, set[str]] = defaultdict(set)
    for article in batch:
        names[article.shelf].update(article.keywords, *article.labels.values())
    return names


def store_model_topics(
    connection: Connection, shelf: Shelf, model: str, labels: Mapping[int, list[str]]
) -> None:
    """A quicker `update_topics`, for articles that a model has just labelled.

    Where it is the model in force and its labels are topics as they stand, the database copies them.
    """
    rules, names = Rules(connection), set[str]().union(*labels.values())
    rules.prepare_for({shelf: names})
    chains = {
        scheme: rules.labellers(shelf, scheme) for scheme in (OWN, *rules.models.schemes(shelf.language))
    }
    places = {scheme: chain for scheme, chain in chains.items() if any(each.model == model for each in chain)}
    if not places:
        return
    firsts = [labellers[0] for labellers in places.values()]
    plain = rules.plain_labels(firsts[0], names) if all(each.model == model for each in firsts) else set()
    copied = {id_ for id_, topics in labels.items() if topics and plain.issuperset(topics)}
    for scheme in places:
        _copy_model_labels(connection, scheme, model, copied)
    update_topics(connection, labels.keys() - copied)


def _copy_model_labels(connection: Connection, scheme: str, model: str, ids: Collection[int]) -> None:
    row, label = assigned_topics.c, article_topics.c
    theirs = among(connection, row.article_id, ids), beside_ids(row.scheme) == scheme
    connection.execute(delete(assigned_topics).where(*theirs, row.origin.not_in([USER, EDITOR])))
    flag = case({USER: BELOW_USER, EDITOR: BELOW_EDITOR}, value=row.origin, else_=0)
    outranked = select(func.coalesce(func.sum(flag), 0)).where(
        row.article_id == label.article_id,
        beside_ids(row.scheme) == scheme,
        row.rank == 1,
        row.hidden < NO_TOPIC,
    )
    rows = select(
        label.article_id,
        literal(scheme),
        *label["topic", "origin", "score", "rank"],
        outranked.scalar_subquery(),
    )
    rows = rows.where(among(connection, label.article_id, ids), of_origin(model))
    connection.execute(insert(assigned_topics).from_select(_COLUMNS, rows))


def update_topics(connection: Connection, ids: Iterable[int]) -> None:
    """After articles' labels or groups have changed. Copies that share a correction with them follow."""
    for batch in given_in_batches(connection, sorted(set(ids))):
        store_topics(connection, batch)
        update_corrected_copies(connection, batch)


def update_corrected_copies(connection: Connection, batch: Sequence[GivenLabels]) -> None:
    """An article that joins a group brings its correction to the others."""
    if groups := {article.group_id for article in batch if article.corrections}:
        others = set(group_members(connection, groups)) - {article.id for article in batch}
        for copies in given_in_batches(connection, sorted(others)):
            store_topics(connection, copies)


def review_keywords(connection: Connection, *sources: str) -> None:
    """Decide again which of the sources' keywords are topics. Storing one article alone never does."""
    for shelf, names in keywords.review(connection, sources).items() if sources else ():
        update_keywords(connection, shelf, names)


def update_keywords(connection: Connection, shelf: Shelf, names: Collection[str]) -> None:
    """Update the articles that have those labels from the shelf's publisher or from one of its models."""
    if not names:
        return
    row = assigned_topics.c
    named = select(row.article_id).where(
        row.scheme == OWN, row.hidden.in_(EVERY_FLAG), among(connection, row.topic, names)
    )
    on_shelf = select(articles.c.id).where(articles.c.id == row.article_id, shelf.condition).scalar_subquery()
    taught = select(models.c.name).where(models.c.source == shelf.source, models.c.language == shelf.language)
    affected = ((row.origin == EDITOR) & on_shelf.is_not(None)) | row.origin.in_(taught)
    update_topics(connection, connection.scalars(named.where(affected)).all())


@contextmanager
def changing_rules(connection: Connection, shelves: Iterable[Shelf]) -> Iterator[None]:
    """Around a change of models or settings; `shelves` are those whose own models or settings it changes.

    Afterwards it updates every shelf whose labels are used otherwise, or where other models' labels count.
    """
    before = Rules(connection)
    uses = {shelf: before.use(shelf) for shelf in shelves}
    yield
    after = Rules(connection)
    recounted = {shelf for shelf, use in uses.items() if after.use(shelf) != use}
    for shelf in recounted:
        keywords.recount(connection, shelf, after.use(shelf))
    for shelf in sorted(
        {*recounted, *before.models.labelled_shelves, *after.models.labelled_shelves}, key=str
    ):
        taught = any(each.trained_on in recounted for each in after.models.labellers(shelf))
        if (
            shelf in recounted
            or taught
            or _precedence(before.models, shelf) != _precedence(after.models, shelf)
        ):
            update_topics(connection, article_ids(connection, shelf))


def _precedence(choice: ModelChoice, shelf: Shelf) -> dict[str, object]:
    """How far the last labeller has come does not matter, since no other follows it."""
    return {
        scheme: (labellers[:-1], labellers[-1].model)
        for scheme in (OWN, *choice.schemes(shelf.language))
        if (labellers := choice.labellers(shelf, scheme))
    }


def write_choice(connection: Connection, source: str, choice: str) -> None:
    """Choose which of a source's labels serve as topics."""
    if choice not in keywords.CHOICES:
        raise UsageError(f"a source's topics come from {', '.join(keywords.CHOICES)}, not {choice!r}")
    with changing_rules(connection, find_shelves(connection, source)):
        connection.execute(delete(label_choices).where(label_choices.c.source == source))
        if choice != keywords.BOTH:
            connection.execute(insert(label_choices).values(source=source, choice=choice))


def rebuild_topics(connection: Connection) -> None:
    """Derive the keyword counts and every article's topics anew, as after a migration."""
    for table in (assigned_topics, keyword_counts, keyword_totals):
        connection.execute(delete(table))
    rules = Rules(connection)
    for shelf in find_shelves(connection) if source_names(connection) else ():
        keywords.recount(connection, shelf, rules.use(shelf))
    for batch in given_in_batches(connection, sorted(connection.scalars(select(articles.c.id)))):
        store_topics(connection, batch, rules, new=True)
