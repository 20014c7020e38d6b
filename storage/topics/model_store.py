"""Keeping trained models. A replaced model's labels stay until its successor has labelled the article."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from rubrika.errors import RubrikaError
from rubrika.storage.articles.record import storable
from rubrika.storage.tables.articles import article_topics, articles
from rubrika.storage.tables.models import borrowings, label_mappings, labellings, models
from rubrika.storage.topics.current import changing_rules
from rubrika.storage.topics.given import of_origin
from rubrika.storage.topics.model_choice import ModelChoice
from rubrika.storage.topics.shelves import Shelf


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    name: str
    source: str
    """Empty for a scheme's model, which learns from every source."""
    scheme: str = ""
    language: str | None
    method: str
    trained_at: datetime
    articles: int
    topics: int
    through_revision: int
    checked_revision: int
    quality: dict[str, Any]
    """Cross-validated: `micro_f1`, `macro_f1` and more."""

    @property
    def trained_on(self) -> Shelf:
        return Shelf(self.source, self.language)


_DESCRIPTIONS = select(*(models.c[field.name] for field in fields(StoredModel)))


def list_models(connection: Connection) -> list[StoredModel]:
    """Every model, the latest first."""
    rows = connection.execute(_DESCRIPTIONS.order_by(models.c.trained_at.desc()))
    return [StoredModel(**row._asdict()) for row in rows]


def find_model(connection: Connection, name: str) -> StoredModel:
    stored = {model.name: model for model in list_models(connection)}
    if (name := storable(name)) not in stored:
        advice = f"the store has {', '.join(stored)}" if stored else "make one with `rubrika train`"
        raise RubrikaError(f"there is no model named {name!r}; {advice}")
    return stored[name]


def is_current(connection: Connection, model: StoredModel) -> bool:
    """False once it has been replaced or deleted."""
    return (
        connection.scalar(select(models.c.trained_at).where(models.c.name == model.name)) == model.trained_at
    )


def read_payload(connection: Connection, name: str) -> bytes:
    return connection.execute(select(models.c.payload).where(models.c.name == name)).scalar_one()


def read_plan(connection: Connection, name: str) -> dict[str, Any]:
    return connection.execute(select(models.c.plan).where(models.c.name == name)).scalar_one()


def save_model(
    connection: Connection,
    model: StoredModel,
    *,
    plan: dict[str, Any],
    topic_map: dict[str, str],
    payload: bytes,
) -> None:
    """Add the model, in place of any of that name."""
    values = vars(model) | {"plan": plan, "topic_map": topic_map, "payload": payload}
    old = next((each for each in list_models(connection) if each.name == model.name), None)
    if old and (old.trained_on, old.scheme) != (model.trained_on, model.scheme):
        delete_model(connection, old.name)
        old = None
    with changing_rules(connection, [] if model.scheme else [model.trained_on]):
        if old:
            _restart_labelling(connection, old)
            connection.execute(update(models).where(models.c.name == old.name).values(values))
        else:
            connection.execute(insert(models).values(values))


def _restart_labelling(connection: Connection, model: StoredModel) -> None:
    """Its labels stay where they count. Elsewhere they go, or they would count again under the new model."""
    choice, own = ModelChoice(connection), labellings.c.model == model.name
    for source in connection.scalars(select(labellings.c.source).where(own)).all():
        shelf = Shelf(source, model.language)
        if all(each.model != model.name for each in choice.labellers(shelf, model.scheme)):
            theirs = article_topics.c.article_id.in_(select(articles.c.id).where(articles.c.source == source))
            connection.execute(delete(article_topics).where(theirs, of_origin(model.name)))
            connection.execute(delete(labellings).where(own, labellings.c.source == source))
    connection.execute(update(labellings).where(own).values(through_revision=0))


def delete_model(connection: Connection, name: str) -> None:
    """With its labels."""
    model = find_model(connection, name)
    with changing_rules(connection, [] if model.scheme else [model.trained_on]):
        # Only what a model has labelled is deleted, so no name can reach an editor's labels.
        if connection.execute(delete(labellings).where(labellings.c.model == model.name)).rowcount:
            connection.execute(delete(article_topics).where(article_topics.c.origin == model.name))
        lent = borrowings.c
        connection.execute(update(borrowings).where(lent.previous == model.name).values(previous=None))
        connection.execute(
            update(borrowings)
            .where(lent.model == model.name)
            .values(model=lent.previous, previous=None, reason=f"{model.name} was deleted", basis="")
        )
        connection.execute(delete(label_mappings).where(label_mappings.c.model == model.name))
        connection.execute(delete(models).where(models.c.name == model.name))


@dataclass(frozen=True, kw_only=True)
class LabelMeaning:
    """Which of a scheme's topics a publisher's label stands for."""

    source: str
    language: str | None
    label: str
    topics: list[str]
    """Empty for a label that means no topic, such as a place or a genre."""
    articles: int
    share: float
    """Of its articles, those whose text points to these topics."""
    edited: bool
    """Whether the user said so."""


def save_mapping(connection: Connection, model: str, meanings: list[LabelMeaning]) -> None:
    connection.execute(delete(label_mappings).where(label_mappings.c.model == model))
    connection.execute(insert(label_mappings).values(model=model, labels=list(map(vars, meanings))))


def read_mapping(connection: Connection, scheme: str) -> list[LabelMeaning]:
    """By source, the commonest labels first."""
    stored = connection.scalars(select(label_mappings.c.labels).join(models).where(models.c.scheme == scheme))
    meanings = (LabelMeaning(**meaning) for labels in stored for meaning in labels)
    return sorted(meanings, key=lambda each: (each.source, each.language or "", -each.articles, each.label))


class Borrowing(NamedTuple):
    model: str | None
    reason: str
    basis: str
    """How well each candidate fitted, so that it need not be measured every night."""


def read_borrowing(connection: Connection, shelf: Shelf) -> Borrowing | None:
    query = select(*borrowings.c[Borrowing._fields]).where(shelf.rows_of(borrowings))
    return Borrowing(*row) if (row := connection.execute(query).first()) else None


def write_borrowing(connection: Connection, shelf: Shelf, borrowing: Borrowing) -> None:
    """The labels that count now go on counting until the borrowed model has replaced them."""
    with changing_rules(connection, []):
        counting = (each.model for each in reversed(ModelChoice(connection).labellers(shelf)))
        previous = next((name for name in counting if name != borrowing.model), None)
        connection.execute(delete(borrowings).where(shelf.rows_of(borrowings)))
        connection.execute(insert(borrowings).values(**shelf.key, **borrowing._asdict(), previous=previous))


def mark_checked(connection: Connection, name: str, revision: int) -> None:
    connection.execute(update(models).where(models.c.name == name).values(checked_revision=revision))
