"""The chosen articles as a stream of clean text, from which exports and language models are made."""

from collections import Counter
from collections.abc import Callable, Iterator

from sqlalchemy import Connection
from tqdm import tqdm

from rubrika.exports.choice import Choice
from rubrika.exports.formats.base import Document
from rubrika.exports.options import Options
from rubrika.exports.rendering import Rendered, RenderedBatch, Renderer
from rubrika.storage.articles.exportable import list_shelf
from rubrika.storage.articles.labelled import WORDS, Labelled, read_texts, spread
from rubrika.storage.topics.labels import Shelf
from rubrika.text.lines import line_keys
from rubrika.workers import Mapper

_BOILERPLATE_SAMPLE = 10_000
_BOILERPLATE_REPEATS = 5


class CleanArticles:
    """Making one lists the articles and reads no text; `batches` does the work."""

    def __init__(self, connection: Connection, options: Options, map_batches: Mapper) -> None:
        self._connection, self._options, self._map = connection, options, map_batches
        self.choice = Choice(connection, options)
        self.left_out = self.choice.left_out
        """Articles by reason. Like `cleaned`, it is complete once the batches have been read."""
        self.cleaned = Counter[str]()
        """Lines and parts of lines, by reason."""
        self._boilerplate: dict[Shelf, frozenset[int]] = {}

    @property
    def stored_words(self) -> int:
        return int(self.choice.listing[:, WORDS].sum(dtype="int64"))

    def batches(self, place: Callable[[Labelled], Document] | None = None) -> Iterator[list[Rendered]]:
        """In order of id, encoded in the options' format. `place` replaces the method of that name."""
        for batch in self._render("export", self._options.format, place or self.place):
            self.left_out += batch.left_out
            self.cleaned += batch.cleaned
            yield batch.articles

    def place(self, article: Labelled) -> Document:
        """The article with the topics that it goes under."""
        origin, scores = self.choice.place(article)
        model = self.choice.topics.models.get(article.shelf)
        return Document(article, list(scores), origin, model.name if model else None)

    def cap_topics(self, max_words: int) -> None:
        """The cap is on words as exported, and only cleaning every article tells how many those are."""
        batches = self._render("count", "text", lambda article: Document(article, [], None, None))
        words = ((article.id, article.words) for batch in batches for article in batch.articles)
        self.choice.cap_topics(words, max_words)

    def _render(
        self, task: str, format: str, place: Callable[[Labelled], Document]
    ) -> Iterator[RenderedBatch]:
        if not self._boilerplate:
            self._boilerplate = {shelf: self._repeated_lines(shelf) for shelf in self.choice.shelves}
        render = Renderer(format, self._options.preset, self._options.merge_letters, self._boilerplate)
        batches = (list(map(place, batch)) for batch in self.choice.batches(text=True))
        total = len(self.choice.listing)
        with tqdm(total=total, desc=task, unit=" articles", disable=None, leave=False) as progress:
            for batch in self._map(render, batches):
                progress.update(len(batch.articles) + batch.left_out.total())
                yield batch

    def _repeated_lines(self, shelf: Shelf) -> frozenset[int]:
        """Counted in a sample of the whole source, so memory is flat and no filter changes the answer."""
        sample = spread(list_shelf(self._connection, shelf, copies=False), _BOILERPLATE_SAMPLE)
        counts: Counter[int] = Counter()
        for texts in read_texts(self._connection, sample):
            for text in texts:
                counts.update(line_keys(text))
        return frozenset(key for key, n in counts.items() if n >= _BOILERPLATE_REPEATS)
