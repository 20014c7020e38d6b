"""Which model labels a source, and whose labels count until it has."""

from collections import defaultdict
from pathlib import PurePath
from typing import NamedTuple

from sqlalchemy import Connection, select

from rubrika.errors import RubrikaError
from rubrika.storage.tables.models import borrowings, labellings, models
from rubrika.storage.topics.given import OWN
from rubrika.storage.topics.shelves import Shelf


class Labeller(NamedTuple):
    """A model that has labelled some of a shelf."""

    model: str
    trained_on: Shelf | None
    """None for a scheme's model."""
    through_revision: int
    complete: bool


class ModelChoice:
    """A snapshot of the models and their progress."""

    def __init__(self, connection: Connection) -> None:
        query = select(*models.c["name", "source", "scheme", "language"]).order_by(models.c.trained_at)
        self._models = {row.name: row for row in connection.execute(query)}
        self._latest = {(row.source, row.scheme, row.language): row.name for row in self._models.values()}
        self._borrowed: dict[Shelf, tuple[str | None, str | None]] = {}
        self._progress: dict[Shelf, dict[str, Labeller]] = defaultdict(dict)
        if not self._models:
            return
        for row in connection.execute(select(*borrowings.c["source", "language", "model", "previous"])):
            self._borrowed[Shelf(row.source, row.language or None)] = row.model, row.previous
        progress = select(*labellings.c["model", "source", "through_revision", "complete"])
        for name, source, through, complete in connection.execute(progress).all():
            model = self._models[name]
            trained_on = None if model.scheme else Shelf(model.source, model.language)
            self._progress[Shelf(source, model.language)][name] = Labeller(
                name, trained_on, through, complete
            )

    @property
    def labelled_shelves(self) -> list[Shelf]:
        return list(self._progress)

    def schemes(self, language: str | None) -> list[str]:
        """Those with a model for the language."""
        return sorted({scheme for _, scheme, own in self._latest if scheme and own == language})

    def own(self, shelf: Shelf) -> str | None:
        """The latest model that was trained on the shelf."""
        return self._latest.get((shelf.source, OWN, shelf.language))

    def in_force(self, shelf: Shelf, scheme: str = OWN) -> str | None:
        """The scheme's latest model in the language. Without a scheme: its own, else the one it borrows."""
        if scheme:
            return self._latest.get(("", scheme, shelf.language))
        return self.own(shelf) or self._borrowed.get(shelf, (None, None))[0]

    def labeller(self, shelf: Shelf, model: str) -> Labeller | None:
        return self._progress.get(shelf, {}).get(model)

    def labellers(self, shelf: Shelf, scheme: str = OWN) -> list[Labeller]:
        """Whose labels count: the model in force, then earlier ones for the articles it has not reached."""
        progress = self._progress.get(shelf, {})
        first = self.in_force(shelf, scheme)
        latest_first = [name for name in reversed(self._models) if name in progress] if progress else []
        if scheme:
            names = [name for name in latest_first if self._models[name].scheme == scheme]
        else:
            own = [name for name in latest_first if progress[name].trained_on == shelf]
            names = [*own, *filter(None, self._borrowed.get(shelf, ()))]
            if first is None and shelf not in self._borrowed:
                names += [name for name in latest_first if progress[name].trained_on]
        found = []
        for name in dict.fromkeys(filter(None, (first, *names))):
            if name in progress:
                found.append(progress[name])
                if progress[name].complete:
                    break
        return found


def model_for(connection: Connection, source: str, language: str | None, scheme: str = OWN) -> str | None:
    """The name of the model in force."""
    return ModelChoice(connection).in_force(Shelf(source, language), scheme)


def find_scheme(connection: Connection, given: str | None) -> str:
    """The name of a trained scheme, from that name or from its file's. None gives `OWN`."""
    if not given:
        return OWN
    names = sorted(set(connection.scalars(select(models.c.scheme).where(models.c.scheme != OWN))))
    if given in names:
        return given
    file = PurePath(given)
    plans = select(models.c.scheme, models.c.plan["file"].as_string()).where(models.c.scheme != OWN)
    trained_from = [row for row in connection.execute(plans.order_by(models.c.trained_at.desc())) if row[1]]
    for alike in (
        lambda path: path.parts[-len(file.parts) :] == file.parts,
        lambda path: path.name == file.name,
    ):
        if name := next((name for name, path in trained_from if alike(PurePath(path))), None):
            return str(name)
    others = f" (it has {', '.join(names)})" if names else ""
    raise RubrikaError(
        f"the store has no model for the scheme {given!r}{others}; "
        f"run `rubrika train --scheme {given}`, then `rubrika label`"
    )
