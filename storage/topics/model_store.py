"""Keeping trained models. A label in the store always comes from the model that now has its name."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from rubrika.errors import RubrikaError
from rubrika.storage.articles.record import storable
from rubrika.storage.tables.articles import article_topics
from rubrika.storage.tables.models import labellings, models


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    name: str
    source: str
    language: str | None
    method: str
    trained_at: datetime
    articles: int
    topics: int
    through_revision: int
    checked_revision: int
    quality: dict[str, Any]
    """Cross-validated: `micro_f1`, `macro_f1` and more."""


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


def read_topic_map(connection: Connection, name: str | None) -> dict[str, str]:
    """An editor's keyword means the topic `topic_map.get(keyword, keyword)`, and none where that is empty."""
    return connection.scalar(select(models.c.topic_map).where(models.c.name == name)) or {}


def save_model(
    connection: Connection,
    model: StoredModel,
    *,
    plan: dict[str, Any],
    topic_map: dict[str, str],
    payload: bytes,
) -> None:
    """Add the model, in place of any of that name and of its labels."""
    delete_model(connection, model.name)
    connection.execute(insert(models).values(**vars(model), plan=plan, topic_map=topic_map, payload=payload))


def delete_model(connection: Connection, name: str) -> None:
    # Only what a model has labelled is deleted, so no name can reach an editor's labels.
    if connection.execute(delete(labellings).where(labellings.c.model == name)).rowcount:
        connection.execute(delete(article_topics).where(article_topics.c.origin == name))
    connection.execute(delete(models).where(models.c.name == name))


def mark_checked(connection: Connection, name: str, revision: int) -> None:
    connection.execute(update(models).where(models.c.name == name).values(checked_revision=revision))
