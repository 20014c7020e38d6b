"""Writes the chosen articles as a whole export."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection
from tqdm import tqdm

from rubrika.errors import RubrikaError
from rubrika.exports.choice import Choice
from rubrika.exports.formats.base import Document
from rubrika.exports.manifest import Corpus, File, Manifest, write_manifest
from rubrika.exports.options import Options
from rubrika.exports.provenance import describe_sources, fingerprint
from rubrika.exports.rendering import RenderedBatch, Renderer
from rubrika.exports.repeats import repeated_lines
from rubrika.exports.spool import Spool
from rubrika.storage.articles.labelled import Labelled


@dataclass(frozen=True)
class Liked:
    """The articles most like a sample, which make a topic of their own."""

    topic: str
    scores: dict[int, float]


class Writer:
    def __init__(
        self,
        connection: Connection,
        options: Options,
        map_batches: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]],
    ) -> None:
        self._connection, self._options, self._map = connection, options, map_batches
        self.choice = Choice(connection, options)
        self._repeated = {shelf: repeated_lines(connection, shelf) for shelf in self.choice.shelves}
        if options.max_words:
            # The cap is on words as exported, and only cleaning every article tells how many those are.
            batches = self._render("count", "text", lambda article: Document(article, [], None, None))
            words = ((article.id, article.words) for batch in batches for article in batch.articles)
            self.choice.cap_topics(words, options.max_words)

    def write(self, root: Path, liked: Liked | None) -> Manifest:
        root.mkdir()
        spool = Spool(root, self._options)
        left_out, cleaned = Counter(self.choice.left_out), Counter[str]()
        for batch in self._render("export", self._options.format, lambda a: self._document(a, liked)):
            for article in batch.articles:
                spool.add(article)
            left_out += batch.left_out
            cleaned += batch.cleaned
        corpora, files = spool.finish()
        if not corpora:
            reasons = ", ".join(f"{n:,} {reason}" for reason, n in left_out.most_common())
            raise RubrikaError(f"nothing is left to export ({reasons}); --format jsonl keeps every article")
        manifest = self._manifest(corpora, files, left_out, cleaned)
        write_manifest(root, manifest)
        return manifest

    def _render(
        self, task: str, format: str, prepare: Callable[[Labelled], Document]
    ) -> Iterator[RenderedBatch]:
        render = Renderer(format, self._options.preset, self._options.merge_letters, self._repeated)
        batches = (list(map(prepare, batch)) for batch in self.choice.batches(text=True))
        total = len(self.choice.listing)
        with tqdm(total=total, desc=task, unit=" articles", disable=None, leave=False) as progress:
            for batch in self._map(render, batches):
                progress.update(len(batch.articles) + batch.left_out.total())
                yield batch

    def _document(self, article: Labelled, liked: Liked | None) -> Document:
        model = self.choice.topics.models.get(article.shelf)
        document = Document(article, [], None, model.name if model else None)
        if not liked or self._options.filters.topics:
            document.origin, scores = self.choice.place(article)
            document.topics += scores
        if liked and article.id in liked.scores:
            document.topics = list(dict.fromkeys([*document.topics, liked.topic]))
            document.likeness = round(liked.scores[article.id], 4)
            document.origin = document.origin or "likeness"
        return document

    def _manifest(
        self, corpora: list[Corpus], files: dict[str, File], left_out: Counter[str], cleaned: Counter[str]
    ) -> Manifest:
        general = [corpus for corpus in corpora if corpus.topic is None]
        origins = Counter[str]()
        for corpus in general:
            origins.update(corpus.origins)
        return Manifest(
            generator="rubrika",
            fingerprint=fingerprint(self._connection, self._options),
            options=self._options.as_json(),
            sources=describe_sources(self._connection, self.choice),
            articles=sum(corpus.articles for corpus in general),
            words=sum(corpus.words for corpus in general),
            origins=dict(origins),
            left_out=dict(sorted(left_out.items())),
            labels_left_out=dict(sorted((+self.choice.labels_left_out).items())),
            cleaned=dict(sorted(cleaned.items())),
            rare_keywords=sum(map(len, self.choice.topics.rare.values())),
            common_keywords=self.choice.topics.too_common,
            corpora=corpora,
            files=files,
        )
