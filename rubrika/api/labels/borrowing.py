"""Choosing the model that labels a source which has none of its own."""

from rubrika.api.labels.trained import Trained
from rubrika.storage.database import Store
from rubrika.storage.topics.model_choice import ModelChoice
from rubrika.storage.topics.model_store import Borrowing, list_models, read_borrowing, write_borrowing
from rubrika.storage.topics.shelves import Shelf


def borrow(store: Store, shelf: Shelf, trained: list[Trained], *, refresh: bool = False) -> Borrowing | None:
    """None for a shelf with a model of its own."""
    with store.read() as connection:
        choice = ModelChoice(connection)
        if choice.own(shelf):
            return None
        candidates = [
            model
            for model in list_models(connection)
            if model.language == shelf.language and choice.own(model.trained_on) == model.name
        ]
        old = read_borrowing(connection, shelf)
    best = max(candidates, key=lambda model: (model.articles, model.name), default=None)
    borrowing = Borrowing(best.name if best else None, "it is the largest model in this language", "")
    if best and borrowing != old:
        with store.write() as connection:
            write_borrowing(connection, shelf, borrowing)
    return borrowing
