"""Writes the chosen articles as a whole export."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from rubrika.errors import RubrikaError
from rubrika.exports.cleaned import CleanArticles
from rubrika.exports.formats.base import Document
from rubrika.exports.manifest import Corpus, File, Manifest, write_manifest
from rubrika.exports.options import Options
from rubrika.exports.provenance import describe_sources, fingerprint
from rubrika.exports.spool import Spool
from rubrika.storage.articles.labelled import Labelled
from rubrika.workers import Mapper


@dataclass(frozen=True)
class Liked:
    """The articles most like a sample, which make a topic of their own."""

    topic: str
    scores: dict[int, float]


class Writer:
    def __init__(self, connection: Connection, options: Options, map_batches: Mapper) -> None:
        self._connection, self._options = connection, options
        self._articles = CleanArticles(connection, options, map_batches)
        self.choice = self._articles.choice
        if options.max_words:
            self._articles.cap_topics(options.max_words)

    def write(self, root: Path, liked: Liked | None) -> Manifest:
        root.mkdir()
        spool = Spool(root, self._options)
        for batch in self._articles.batches(partial(self._place, liked) if liked else None):
            for article in batch:
                spool.add(article)
        left_out, cleaned = self._articles.left_out, self._articles.cleaned
        corpora, files = spool.finish()
        if not corpora:
            reasons = ", ".join(f"{n:,} {reason}" for reason, n in left_out.most_common())
            raise RubrikaError(f"nothing is left to export ({reasons}); --format jsonl keeps every article")
        manifest = self._manifest(corpora, files, left_out, cleaned)
        write_manifest(root, manifest)
        return manifest

    def _place(self, liked: Liked, article: Labelled) -> Document:
        document = self._articles.place(article)
        if not self._options.filters.topics:
            document.topics, document.origin = [], None
        if article.id in liked.scores:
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
