"""The filters that export, search and the API share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import ColumnElement

from rubrika.errors import UsageError
from rubrika.storage.articles.record import ORIGINS, storable
from rubrika.storage.tables.articles import articles


@dataclass(frozen=True, kw_only=True)
class Selection:
    """An empty or absent filter lets everything through. Both dates are included."""

    topics: Sequence[str] = ()
    sources: Sequence[str] = ()
    languages: Sequence[str] = ()
    since: date | None = None
    until: date | None = None
    origins: Sequence[str] = ()
    """Of the label: `user`, `editor` or `model`."""
    min_score: float | None = None
    scheme: str | None = None
    """A scheme's name or file. Its topics take the place of each source's own."""

    def __post_init__(self) -> None:
        """Names are matched as they are stored, and a lone string is one name."""
        for field in ("topics", "sources", "languages", "origins"):
            given = getattr(self, field) or ()
            names = map(storable, [given] if isinstance(given, str) else given)
            object.__setattr__(self, field, tuple(dict.fromkeys(names)))
        object.__setattr__(self, "scheme", storable(os.fspath(self.scheme)) if self.scheme else None)
        for field in ("since", "until"):
            object.__setattr__(self, field, _day(getattr(self, field), field))
        if unknown := set(self.origins) - set(ORIGINS):
            raise UsageError(f"a label's origin is user, editor or model, not {min(unknown)!r}")
        if self.since and self.until and self.since > self.until:
            raise UsageError(f"--since {self.since} is after --until {self.until}; swap them")

    def article_conditions(self) -> list[ColumnElement[bool]]:
        """The filters that do not depend on labels."""
        conditions: list[ColumnElement[bool]] = []
        if self.sources:
            conditions.append(articles.c.source.in_(self.sources))
        if self.languages:
            conditions.append(articles.c.language.in_(self.languages))
        if self.since:
            conditions.append(articles.c.published_on >= self.since)
        if self.until:
            conditions.append(articles.c.published_on <= self.until)
        return conditions


def _day(given: date | str | None, name: str) -> date | None:
    if isinstance(given, str):
        try:
            return date.fromisoformat(given)
        except ValueError:
            raise UsageError(f"{name} takes a day of the form 2025-03-31, not {given!r}") from None
    return given.date() if isinstance(given, datetime) else given
