"""Which articles an export takes, and under which topics."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from rubrika.errors import RubrikaError
from rubrika.exports.options import ExportOptions
from rubrika.exports.splits import group_hash
from rubrika.exports.topics import Placement, Topics
from rubrika.storage.articles.exportable import count_kinds, list_dated_copies, list_exportable
from rubrika.storage.articles.labelled import (
    GROUP,
    ID,
    WORDS,
    Labelled,
    Listing,
    read_labelled,
)
from rubrika.storage.topics.shelves import Shelf, list_shelves

_KINDS = {"press_release": "press release", "paid": "paid content", "excluded": "excluded by the profile"}

Rank = tuple[float, int]


class Choice:
    def __init__(self, connection: Connection, options: ExportOptions) -> None:
        self._connection = connection
        self.left_out: Counter[str] = Counter()
        self.labels_left_out: Counter[str] = Counter()
        self.shelves: dict[Shelf, int] = {}
        for shelf, kind, size in count_kinds(connection, options.filters):
            if kind == "article":
                self.shelves[shelf] = size
            else:
                self.left_out[_KINDS.get(kind, kind)] += size
        self._check_filters(options)
        self.topics = Topics(connection, list(self.shelves), options)
        self.listing = list_exportable(connection, options.filters)
        if options.filters.since or options.filters.until:
            self._drop_copies_of_other_days(list_dated_copies(connection, options.filters))
        self._keep_one_of_each_group()
        self._caps: dict[tuple[str | None, str], WordCap] = {}

    def batches(self, *, details: bool = False) -> Iterator[list[Labelled]]:
        return read_labelled(self._connection, self.listing, details=details)

    def place(self, article: Labelled) -> Placement:
        """Call it once for each article: it counts what the filters drop."""
        origin, scores = self.topics.place(article, self.labels_left_out)
        if self._caps:
            held = {t: s for t, s in scores.items() if self._caps[article.language, t].holds(article, s)}
            self.labels_left_out["--max-words"] += len(scores) - len(held)
            scores = held
        return Placement(origin if scores else None, scores)

    def leave_out(self, unwanted: NDArray[np.bool_], reason: str) -> None:
        """Takes rows out of the listing, and counts them."""
        if count := int(unwanted.sum()):
            self.listing = self.listing[~unwanted]
            self.left_out[reason] += count

    def _check_filters(self, options: ExportOptions) -> None:
        stored = list_shelves(self._connection)
        for what, asked, known in (
            ("source", options.filters.sources, {shelf.source for shelf in stored}),
            ("language", options.filters.languages, {shelf.language for shelf in stored if shelf.language}),
        ):
            if unknown := [name for name in asked if name not in known]:
                names = ", ".join(sorted(known)) or "none"
                raise RubrikaError(f"the store has no {what} {unknown[0]!r}; it has {names}")
        if not self.shelves:
            raise RubrikaError(
                "no article that can be exported passes the filters; `rubrika stats` shows what is stored"
            )
        if outside := sum(stored.values()) - sum(self.shelves.values()) - self.left_out.total():
            self.left_out["another source, language or date"] = outside

    def _drop_copies_of_other_days(self, members: Listing) -> None:
        """A duplicate group belongs to the day of its first stored member, so that only one day has it."""
        groups, firsts = np.unique(members[:, GROUP], return_index=True)
        elsewhere = groups[~np.isin(members[firsts, ID], self.listing[:, ID])]
        self.leave_out(np.isin(self.listing[:, GROUP], elsewhere), "duplicate")

    def _keep_one_of_each_group(self) -> None:
        """The copy whose topics have most authority, and among equals the first."""
        groups = self.listing[:, GROUP]
        copies = self.listing[np.isin(groups, groups[groups != self.listing[:, ID]])]
        if len(copies) < 2:
            return
        authority = [
            self.topics.precedence(article)
            for batch in read_labelled(self._connection, copies)
            for article in batch
        ]
        copies = copies[np.lexsort((copies[:, ID], np.array(authority), copies[:, GROUP]))]
        spare = copies[1:][copies[1:, GROUP] == copies[:-1, GROUP]]
        self.leave_out(np.isin(self.listing[:, ID], spare[:, ID]), "duplicate")

    def cap_topics(self, exported_words: Iterable[tuple[int, int]], max_words: int) -> None:
        """`exported_words` are pairs of an id and a count, which replace the stored counts."""
        counted = np.fromiter(exported_words, (np.int64, 2))
        self.listing[:, WORDS] = 0
        self.listing[self.listing[:, ID].searchsorted(counted[:, 0]), WORDS] = counted[:, 1]
        self._caps = defaultdict(lambda: WordCap(max_words))
        for batch in self.batches():
            for article in batch:
                for topic, score in self.topics.place(article).scores.items():
                    self._caps[article.language, topic].offer(article, score)


class WordCap:
    """The best-scored articles that fit in a number of words. Equals draw lots, so all years get in."""

    def __init__(self, max_words: int) -> None:
        self._max_words = self._room = max_words
        self._floor: Rank = (-np.inf, 0)
        self._held: list[tuple[Rank, int, int]] = []

    def offer(self, article: Labelled, score: float) -> None:
        if self.holds(article, score):
            heappush(self._held, ((score, group_hash(article)), article.words, article.id))
            self._room -= article.words
            while self._room < 0:
                self._floor, words, _ = heappop(self._held)
                self._room += words

    def holds(self, article: Labelled, score: float) -> bool:
        return article.words <= self._max_words and (score, group_hash(article)) > self._floor

    def scores(self) -> dict[int, float]:
        """Of the articles held, by id."""
        return {id_: score for (score, _), _, id_ in self._held}
