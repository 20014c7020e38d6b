"""Storing what readers found, and counting what became of each row."""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from rubrika.readers.records import BadRow, Found, Item, Skipped
from rubrika.storage.articles.identity import find_known, key_of
from rubrika.storage.articles.ingest import Ingested, ingest_batches
from rubrika.storage.articles.record import Article
from rubrika.storage.database import Store
from rubrika.storage.topics.corrections import write_correction
from rubrika.storage.topics.given import OWN, read_given

MAX_LISTED = 1_000
_MAX_WARNINGS = 20
_log = logging.getLogger("rubrika.import")


@dataclass
class Imported:
    added: int = 0
    duplicates: int = 0
    """How many of those added are copies of other articles."""
    updated: int = 0
    """Already in the store, and now with the file's labels, dates or address."""
    revised: int = 0
    """Already in the store, and now with the file's text."""
    unchanged: int = 0
    """Already in the store, and as the file has them."""
    with_topics: int = 0
    """How many of the articles read came with topics."""
    sources: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    """`und` where the text does not tell."""
    bad: Counter[str] = field(default_factory=Counter)
    """Rows and files that were not imported, by reason."""
    problems: list[BadRow] = field(default_factory=list)
    """The first thousand of them."""
    undated: int = 0
    """Stored without their date, which is unreadable or no day in the calendar."""
    cleaned: int = 0
    """Read from an export of clean text, which is not a full copy of its articles."""
    skipped: Counter[str] = field(default_factory=Counter)
    """What was never meant as an article, or was removed by the user, by reason."""


class Intake:
    """One import, or one run of a user's spider. With `revise`, a changed text is an edit and no conflict."""

    def __init__(self, revise: bool) -> None:
        self.result = Imported()
        self._revise = revise

    def sort_out(self, batch: list[Item]) -> list[Found]:
        """Count the bad and the skipped, and return the rest."""
        for item in batch:
            if isinstance(item, BadRow):
                self._report(item)
            elif isinstance(item, Skipped):
                self.result.skipped[item.reason] += 1
        return [item for item in batch if isinstance(item, Found)]

    def store(self, store: Store, batches: Iterable[list[Found]]) -> Iterator[int]:
        """Store each batch in a transaction of its own, and yield its size."""
        waiting: deque[list[Found]] = deque()

        def articles_of(batch: list[Found]) -> list[Article]:
            waiting.append(batch)
            return [found.article for found in batch]

        parts = (
            [f for f in batch if f.from_page == from_page] for batch in batches for from_page in (False, True)
        )
        for screen, alike in groupby(filter(None, parts), lambda part: part[0].from_page):
            for ingested in ingest_batches(
                store, map(articles_of, alike), revise=self._revise, screen=screen
            ):
                batch = waiting.popleft()
                _restore_corrections(store, self._count(batch, ingested))
                yield len(batch)

    def _count(self, batch: list[Found], ingested: Ingested) -> list[Found]:
        """Returns those that are in the store now."""
        result = self.result
        for name in ("added", "duplicates", "updated", "revised", "unchanged"):
            setattr(result, name, getattr(result, name) + getattr(ingested, name))
        if taken_back := ingested.taken_back.total():
            result.skipped["stored earlier, and now seen to be a notice"] += taken_back
        refused, held = iter(ingested.refused), iter(ingested.held)
        stored = []
        for found, outcome in zip(batch, ingested.outcomes, strict=True):
            if outcome == "refused":
                self._report(BadRow(found.file, found.line, next(refused)[1]))
            elif outcome == "conflict":
                advice = (
                    f"{found.article.external_id!r} in {found.article.source}; --update-text takes the new "
                    "text, and --source or --id-column keeps the two apart"
                )
                self._report(BadRow(found.file, found.line, "id already stored with another text", advice))
            elif outcome == "held":
                result.skipped[next(held)[1]] += 1
            elif outcome == "blocked":
                result.skipped["removed or reverted by you"] += 1
            else:
                stored.append(found)
                self._count_stored(found)
        return stored

    def _count_stored(self, found: Found) -> None:
        result, article = self.result, found.article
        result.sources[article.source] += 1
        result.languages[article.language or "und"] += 1
        result.with_topics += bool(article.keywords or article.section)
        result.cleaned += found.cleaned
        if found.cleaned and result.cleaned == 1:
            _log.warning("%s is cleaned text and not a full copy; `export --original` makes one", found.file)
        result.undated += bool(found.lost_date)
        if found.lost_date and result.undated <= _MAX_WARNINGS:
            detail = f"{found.lost_date[:40]!r} names no single day"
            _log.warning("%s", BadRow(found.file, found.line, "stored without a date", detail))

    def _report(self, bad: BadRow) -> None:
        self.result.bad[bad.reason] += 1
        if len(self.result.problems) < MAX_LISTED:
            # A file's name or a JSON escape may hold lone surrogates, which cannot be printed.
            file, detail = (
                text.encode(errors="backslashreplace").decode() for text in (bad.file, bad.detail)
            )
            self.result.problems.append(replace(bad, file=file, detail=detail))


def _restore_corrections(store: Store, stored: list[Found]) -> None:
    """An export carries the user's corrections. One that the store already has is newer than the file's."""
    if corrections := {key_of(found.article): found.corrections for found in stored if found.corrections}:
        with store.write() as connection:
            for key, known in find_known(connection, corrections).items():
                if OWN not in read_given(connection, [known.id])[0].corrections:
                    write_correction(connection, known.id, corrections[key])
