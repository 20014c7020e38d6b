"""Listing and deleting trained models."""

from rubrika.storage.database import Location, open_store
from rubrika.storage.topics import model_store
from rubrika.storage.topics.model_store import StoredModel as StoredModel


def models(*, db: Location = None) -> list[StoredModel]:
    """Every model, the latest first."""
    with open_store(db) as store, store.read() as connection:
        return model_store.list_models(connection)


def delete_model(name: str, *, db: Location = None) -> None:
    """Delete a model and its labels. Its source goes back to the model before it, if there is one."""
    with open_store(db) as store, store.write() as connection:
        model_store.delete_model(connection, model_store.find_model(connection, name).name)
