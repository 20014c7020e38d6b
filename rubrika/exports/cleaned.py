"""The chosen articles as a stream of clean text, from which exports and language models are made."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import Connection
from tqdm import tqdm

from rubrika.exports.choice import Choice
from rubrika.exports.formats.base import Document
from rubrika.exports.options import ExportOptions
from rubrika.exports.rendering import Rendered, RenderedBatch, Renderer
from rubrika.exports.splits import Keys, contains
from rubrika.storage.articles.exportable import list_shelf, read_encoded_texts
from rubrika.storage.articles.labelled import WORDS, Labelled, read_texts, spread
from rubrika.storage.topics.shelves import Shelf
from rubrika.text.lines import line_keys
from rubrika.workers import Mapper

if TYPE_CHECKING:
    from rubrika.exports.exclusion import TestSets

_BOILERPLATE_SAMPLE = 10_000
_BOILERPLATE_REPEATS = 5
_RECENT_KEYS = 20_000

Place = Callable[[Labelled], Document]


class CleanArticles:
    """Making one lists the articles and reads no text; `batches` does the work."""

    def __init__(
        self,
        connection: Connection,
        options: ExportOptions,
        map_batches: Mapper,
        test_sets: "TestSets | None" = None,
    ) -> None:
        self._connection, self._options, self._map = connection, options, map_batches
        self._test_sets = test_sets
        self.choice = Choice(connection, options)
        self.left_out = self.choice.left_out
        """Articles by reason. Like `cleaned`, it is complete once the batches have been read."""
        self.cleaned = Counter[str]()
        """Lines and parts of lines, by reason."""
        self.dropped: dict[int, str] = {}
        """With `write_dropped`, the reason for each article that was left out after its text was read."""
        self.earlier_texts: Keys = np.zeros(0, np.uint64)
        """The sorted `text_key`s of earlier exports, whose texts are not given again."""
        self._boilerplate: dict[Shelf, frozenset[int]] = {}

    @property
    def stored_words(self) -> int:
        return int(self.choice.listing[:, WORDS].sum(dtype="int64"))

    def batches(self, place: Place | None = None, *, for_splits: bool = False) -> Iterator[list[Rendered]]:
        """In order of id, encoded in the options' format. `place` replaces the method of that name."""
        for batch in self._render("export", self._options, place or self.place, for_splits):
            self.cleaned += batch.cleaned
            for id_, reason in batch.dropped.items():
                self.drop(id_, reason)
            yield batch.articles

    def drop(self, id_: int, reason: str) -> None:
        self.left_out[reason] += 1
        if self._options.write_dropped:
            self.dropped[id_] = reason

    def place(self, article: Labelled) -> Document:
        """The article with the topics that it goes under."""
        origin, scores = self.choice.place(article)
        model = self.choice.topics.models.get(article.shelf)
        return Document(article, list(scores), origin, model.name if model else None)

    def cap_topics(self, max_words: int) -> None:
        """The cap is on words as exported, and only cleaning every article tells how many those are."""
        options = replace(self._options, format="jsonl" if self._options.original else "text")
        batches = self._render("count", options, lambda article: Document(article, [], None, None), False)
        words = ((article.id, article.words) for batch in batches for article in batch.articles)
        self.choice.cap_topics(words, max_words)

    def _render(
        self, task: str, options: ExportOptions, place: Place, for_splits: bool
    ) -> Iterator[RenderedBatch]:
        if not (self._boilerplate or options.original):
            self._boilerplate = {shelf: self._repeated_lines(shelf) for shelf in self.choice.shelves}
        batches = map(partial(self._documents, place), self.choice.batches(details=True))
        seen, total = _SeenKeys(self.earlier_texts), len(self.choice.listing)
        with tqdm(total=total, desc=task, unit=" articles", disable=None, leave=False) as progress:
            for batch in self._map(Renderer(options, self._boilerplate, for_splits), batches):
                progress.update(len(batch.articles) + len(batch.dropped))
                if self._test_sets and batch.words:
                    files = self._test_sets.overlapping(batch.words)
                    _take_out(batch, [file and f"overlaps {file}" for file in files])
                if not (options.original or options.keep_low_quality):
                    again = seen.add([article.text_key for article in batch.articles])
                    _take_out(batch, ["same text after cleaning" if is_old else None for is_old in again])
                yield batch

    def _documents(self, place: Place, batch: list[Labelled]) -> list[Document]:
        documents = list(map(place, batch))
        texts = read_encoded_texts(self._connection, [article.id for article in batch])
        for document in documents:
            document.stored = texts[document.article.id]
        return documents

    def _repeated_lines(self, shelf: Shelf) -> frozenset[int]:
        """Counted in a sample of the whole source, so memory is flat and no filter changes the answer."""
        sample = spread(list_shelf(self._connection, shelf, copies=False), _BOILERPLATE_SAMPLE)
        counts: Counter[int] = Counter()
        for texts in read_texts(self._connection, sample):
            for text in texts:
                counts.update(line_keys(text))
        return frozenset(key for key, n in counts.items() if n >= _BOILERPLATE_REPEATS)


def _take_out(batch: RenderedBatch, reasons: list[str | None]) -> None:
    """Drops the articles that have a reason."""
    pairs = list(zip(batch.articles, reasons, strict=True))
    batch.dropped |= {article.id: reason for article, reason in pairs if reason}
    batch.articles = [article for article, reason in pairs if not reason]


class _SeenKeys:
    """A set of 64-bit keys in eight bytes each, where Python's takes seventy."""

    def __init__(self, sorted_keys: Keys) -> None:
        self._sorted, self._recent = sorted_keys, set[int]()

    def add(self, keys: list[int]) -> list[bool]:
        """Whether each had been seen."""
        seen = contains(self._sorted, np.array(keys, np.uint64)).tolist()
        for n, key in enumerate(keys):
            seen[n] = seen[n] or key in self._recent
            self._recent.add(key)
        if len(self._recent) > _RECENT_KEYS:
            recent = np.sort(np.fromiter(self._recent, np.uint64))
            self._sorted = np.insert(self._sorted, self._sorted.searchsorted(recent), recent)
            self._recent.clear()
        return seen
