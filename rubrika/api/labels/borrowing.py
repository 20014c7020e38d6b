"""Choosing the model that labels a source which has none of its own."""

import json
from typing import NamedTuple

from sqlalchemy import Connection

from rubrika.api.labels.trained import DEFAULT_SCHEME, Trained
from rubrika.storage.articles.record import EDITOR
from rubrika.storage.database import Store
from rubrika.storage.topics.examples import count_labelled
from rubrika.storage.topics.model_choice import ModelChoice
from rubrika.storage.topics.model_store import (
    Borrowing,
    StoredModel,
    list_models,
    read_borrowing,
    read_payload,
    write_borrowing,
)
from rubrika.storage.topics.shelves import Shelf, count_articles, read_texts, sample_ids

_SAMPLE = 300
# What a model of its own needs. A stray tagged article must not take the scheme from a source.
_ENOUGH_LABELS = 10
# Another lender means other topics, so the present one stays unless it is clearly worse.
_CLEARLY_BETTER = 0.05


class _Fit(NamedTuple):
    model: StoredModel
    fit: float


def borrow(store: Store, shelf: Shelf, trained: list[Trained], *, refresh: bool = False) -> Borrowing | None:
    """The other sources' model that fits its text best, else the built-in scheme. None if it has its own.

    The scheme's model is trained if there is none and, with `refresh`, if it is out of date.
    """
    with store.read() as connection:
        choice = ModelChoice(connection)
        if choice.own(shelf):
            return None
        old = read_borrowing(connection, shelf)
        candidates = [
            model
            for model in list_models(connection)
            if model.language == shelf.language and choice.own(model.trained_on) == model.name
        ]
        fits, basis = _fits(connection, shelf, candidates, old.basis if old else "")
        has_labels = count_labelled(connection, shelf, EDITOR, most=_ENOUGH_LABELS) == _ENOUGH_LABELS
    model, reason = _best(fits, old.model if old else None)
    if model is None and has_labels and not (old and old.model):
        reason += "; it has labels of its own, so run `rubrika train`"
    elif model is None:
        model, outcome = _default_scheme(store, shelf, trained, refresh)
        reason += ", which leaves the built-in scheme" if model else f"; for the built-in scheme, {outcome}"
    borrowing = Borrowing(model, reason, basis)
    if borrowing != old:
        with store.write() as connection:
            write_borrowing(connection, shelf, borrowing)
    return borrowing


def _fits(
    connection: Connection, shelf: Shelf, candidates: list[StoredModel], basis: str
) -> tuple[list[_Fit], str]:
    """`basis` keeps each fit until the model is retrained or the source has doubled."""
    if not candidates:
        return [], ""
    size = count_articles(connection, shelf, most=1 << 14).bit_length()
    known: dict[str, float] = json.loads(basis or "{}")
    keys = {f"{model.name} {model.trained_at.isoformat()} {size}": model for model in candidates}
    if new := [key for key in keys if key not in known]:
        from rubrika.classify.model import Model

        texts = list(read_texts(connection, sample_ids(connection, shelf, _SAMPLE)))
        for key in new:
            known[key] = round(Model.from_bytes(read_payload(connection, keys[key].name)).fit_to(texts), 2)
    return [_Fit(model, known[key]) for key, model in keys.items()], json.dumps(
        {key: known[key] for key in keys}
    )


def _best(fits: list[_Fit], present: str | None) -> tuple[str | None, str]:
    """A model's name, and the reason for it."""
    if not fits:
        return None, "no other source has a model in its language"
    from rubrika.classify.model import GOOD_FIT

    top = max(fits, key=lambda each: (each.fit, each.model.name))
    if top.fit < GOOD_FIT:
        return (
            None,
            f"no other source's model fits its text ({top.model.name} has {top.fit:.2f}, under {GOOD_FIT})",
        )
    equals = [each for each in fits if each.fit >= max(GOOD_FIT, top.fit - _CLEARLY_BETTER)]
    best = max(equals, key=lambda each: (each.model.name == present, each.model.articles, each.model.name))
    among = f" best of {len(fits)} models" if len(fits) > 1 else ""
    return best.model.name, f"that fits its text{among} ({best.fit:.2f}, where {GOOD_FIT} is needed)"


def _default_scheme(
    store: Store, shelf: Shelf, trained: list[Trained], refresh: bool
) -> tuple[str | None, str]:
    def in_force() -> str | None:
        with store.read() as connection:
            return ModelChoice(connection).in_force(shelf, DEFAULT_SCHEME)

    outcome = ""
    with store.read() as connection:
        if not in_force() and count_articles(connection, shelf, most=_ENOUGH_LABELS) < _ENOUGH_LABELS:
            return None, "it has too few articles"
    if refresh or not in_force():
        from rubrika.api.labels.schemes import refresh_default_scheme

        outcome = refresh_default_scheme(store, shelf.language, trained)
    return in_force(), outcome.rstrip(".")
