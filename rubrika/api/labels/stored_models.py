"""Listing and deleting trained models, and which of them labels each source."""

from dataclasses import dataclass

from rubrika.storage.database import Location, open_store
from rubrika.storage.topics import model_store
from rubrika.storage.topics.labels import count_unlabelled
from rubrika.storage.topics.model_choice import ModelChoice
from rubrika.storage.topics.model_store import StoredModel as StoredModel
from rubrika.storage.topics.shelves import find_shelves, source_names


@dataclass(frozen=True)
class SourceModel:
    source: str
    language: str | None
    model: str | None
    """None where nothing labels it."""
    borrowed: bool
    reason: str | None
    """For a source without a model of its own: why it has this one, or none."""
    unlabelled: int
    """Articles that the model has yet to label."""
    schemes: dict[str, str]
    """The model of each scheme that labels it too."""


def source_models(*, db: Location = None) -> list[SourceModel]:
    """What labels each source, in each of its languages."""
    found = []
    with open_store(db) as store, store.read() as connection:
        choice = ModelChoice(connection)
        for shelf in find_shelves(connection) if source_names(connection) else ():
            model, own = choice.in_force(shelf), choice.own(shelf)
            borrowing = None if own else model_store.read_borrowing(connection, shelf)
            found.append(
                SourceModel(
                    *shelf,
                    model,
                    borrowed=model != own,
                    reason=borrowing.reason if borrowing else None,
                    unlabelled=count_unlabelled(connection, model, *shelf) if model else 0,
                    schemes={
                        name: str(choice.in_force(shelf, name)) for name in choice.schemes(shelf.language)
                    },
                )
            )
    return found


def models(*, db: Location = None) -> list[StoredModel]:
    """Every model, the latest first."""
    with open_store(db) as store, store.read() as connection:
        return model_store.list_models(connection)


def delete_model(name: str, *, db: Location = None) -> None:
    """Delete a model and its labels. Its source goes back to the model before it, if there is one."""
    with open_store(db) as store, store.write() as connection:
        model_store.delete_model(connection, name)
