"""Writes the chosen articles as a whole export."""

from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from sqlalchemy import Connection

from rubrika.errors import RubrikaError
from rubrika.exports import card, ledger
from rubrika.exports.cleaned import CleanArticles
from rubrika.exports.formats import FORMATS
from rubrika.exports.formats.base import Document
from rubrika.exports.formats.jsonl import public_id
from rubrika.exports.increments import History, Predecessor
from rubrika.exports.manifest import Changes, Corpus, Manifest, MixResult, describe_files, write_manifest
from rubrika.exports.options import ExportOptions
from rubrika.exports.provenance import describe_sources, fingerprint, topic_settings
from rubrika.exports.rendering import Rendered, without_sentences
from rubrika.exports.splits import Keys, contains, distinct_keys, shared_keys
from rubrika.exports.spool import Spool, Stash
from rubrika.storage.articles.labelled import ID, Labelled, read_labelled
from rubrika.storage.topics.shelves import Shelf
from rubrika.text.cleaning import redact_stored
from rubrika.text.personal_data import redact_name
from rubrika.workers import Mapper

if TYPE_CHECKING:
    from rubrika.exports.exclusion import TestSets
    from rubrika.exports.mix import Mix

DROPPED = "dropped.jsonl"


@dataclass(frozen=True)
class Liked:
    """The articles most like a sample, which make a topic of their own."""

    topic: str
    scores: dict[int, float]


class Writer:
    """Writes one export into the new folder `root`."""

    def __init__(
        self,
        root: Path,
        connection: Connection,
        options: ExportOptions,
        map_batches: Mapper,
        test_sets: "TestSets | None" = None,
        predecessor: Predecessor | None = None,
    ) -> None:
        self._root, self._connection, self._options = root, connection, options
        self._articles = CleanArticles(connection, options, map_batches, test_sets)
        self.choice = self._articles.choice
        self._ids = array("q")
        self._sources = {Shelf(s.name, s.language): s for s in describe_sources(connection, self.choice)}
        root.mkdir()
        self._spool = Spool(root, options)
        self._history = History(root)
        self._changes: Changes | None = None
        if predecessor:
            self._history = predecessor.write_history(root)
            self._changes = self._history.leave_out(connection, self._articles)
        if options.max_words:
            self._articles.cap_topics(options.max_words)

    def write(self, liked: Liked | None, mix: "Mix | None", earlier: list[Corpus]) -> Manifest:
        """The topics of `earlier` keep their folders."""
        root, mixed = self._root, None
        articles = self._with_fresh_train(partial(self._place, liked) if liked else None)
        with (
            TemporaryDirectory(prefix=".", dir=root) as scratch,
            Path(scratch, "stash").open("w+b") as stash,
            ledger.create(root / ledger.NAME) as self._ledger,
        ):
            if mix:
                mixed = self._add_mix(articles, mix, Stash(stash))
            else:
                self._add_splits(articles, Stash(stash), Path(scratch))
        corpora, names = self._spool.finish(earlier)
        # A night without news gives an empty increment.
        if not (corpora or self._options.after):
            reasons = ", ".join(f"{n:,} {reason}" for reason, n in self._articles.left_out.most_common())
            raise RubrikaError(f"nothing is left to export ({reasons}); --original keeps every article")
        names += [ledger.NAME, *self._history.names()]
        if self._options.write_dropped:
            self._write_dropped(root / DROPPED)
            names.append(DROPPED)
        manifest = self._manifest(corpora, mixed)
        if FORMATS[self._options.format].records:
            card.write_card(root, manifest)
            names.append(card.NAME)
        manifest.files = describe_files(root, names)
        write_manifest(root, manifest)
        return manifest

    def held_ids(self) -> Iterator[int]:
        """Of the articles whose text the export holds."""
        return chain(self._ids, self._articles.dropped)

    def _with_fresh_train(self, place: "partial[Document] | None") -> Iterator[Rendered]:
        """The clean articles. Those for training lose the sentences that earlier exports held out."""
        held_out = distinct_keys(self._history.sentence_keys("held-out"))
        for batch in self._articles.batches(place, for_splits=True):
            for article in batch:
                if article.split != "train" or not len(held_out):
                    yield article
                elif kept := self._without(article, held_out, "held out before"):
                    yield kept

    def _add_splits(self, articles: Iterator[Rendered], held_out: Stash, scratch: Path) -> None:
        """Train stays whole. Dev and test wait for all of it, and then lose the sentences that it has."""
        with (scratch / "train").open("wb") as train_keys, (scratch / "held-out").open("wb") as other_keys:
            for article in articles:
                if article.split == "train" or self._options.original:
                    train_keys.write(article.sentence_keys)
                    self._add(article)
                else:
                    other_keys.write(article.sentence_keys)
                    held_out.append(article)
        shared = shared_keys(
            [scratch / "held-out"], [scratch / "train", *self._history.sentence_keys("train")]
        )
        for number in range(len(held_out)):
            if kept := self._without(held_out[number], shared, "also in train"):
                self._add(kept)

    def _add_mix(self, articles: Iterator[Rendered], mix: "Mix", stash: Stash) -> MixResult:
        """A mix draws on train alone, so any plain export's dev and test can evaluate it."""
        left_out = self._articles.left_out
        for article in articles:
            if article.split != "train":
                left_out["held out for dev or test"] += 1
            elif not mix.offer(article, stash):
                left_out["in no share of the mix"] += 1
        mixed, drawn = mix.draw(stash, self._options.format)
        for article in drawn:
            self._add(article)
        left_out["not drawn for the mix"] += len(stash) - len(self._ids)
        return mixed

    def _without(self, article: Rendered, sentences: Keys, reason: str) -> Rendered | None:
        unwanted = contains(sentences, np.frombuffer(article.sentence_keys, np.uint64))
        if not unwanted.any():
            return article
        if kept := without_sentences(article, unwanted.tolist(), self._options.format):
            self._articles.cleaned[f"sentence {reason}"] += int(unwanted.sum())
        else:
            self._articles.drop(article.id, f"every sentence {reason}")
        return kept

    def _add(self, article: Rendered) -> None:
        self._spool.add(article)
        if article.ledger_line:
            self._ledger.write(article.ledger_line)
            self._ids.append(article.id)
        source = self._sources[Shelf(article.source, article.language)]
        source.articles += 1
        source.words += article.words
        if day := article.day:
            source.first_day, source.last_day = (
                min(source.first_day or day, day),
                max(source.last_day or day, day),
            )

    def _place(self, liked: Liked, article: Labelled) -> Document:
        document = self._articles.place(article)
        if not self._options.filters.topics:
            document.topics, document.origin = [], None
        if article.id in liked.scores:
            document.topics = list(dict.fromkeys([*document.topics, liked.topic]))
            document.likeness = round(liked.scores[article.id], 4)
            document.origin = document.origin or "likeness"
        return document

    def _write_dropped(self, path: Path) -> None:
        """Their text as stored, since that shows why, but without personal data."""
        reasons, listing = self._articles.dropped, self.choice.listing
        listing = listing[np.isin(listing[:, ID], np.fromiter(reasons, np.int64))]
        with path.open("wb") as file:
            for batch in read_labelled(self._connection, listing, text=True):
                records = [
                    {
                        "reason": reasons[article.id],
                        "source": article.source,
                        "id": public_id(article.external_id),
                        "title": article.title and redact_stored(article.title, article.language),
                        "text": redact_stored(article.text, article.language),
                    }
                    for article in batch
                ]
                file.write(msgspec.json.Encoder().encode_lines(records))

    def _manifest(self, corpora: list[Corpus], mixed: MixResult | None) -> Manifest:
        general = [corpus for corpus in corpora if corpus.topic is None]
        origins = Counter[str]()
        for corpus in general:
            origins.update(corpus.origins)
        return Manifest(
            generator="rubrika",
            fingerprint=fingerprint(self._connection, self._options),
            options=self._options.as_json(),
            sources=list(self._sources.values()),
            articles=sum(corpus.articles for corpus in general),
            words=sum(corpus.words for corpus in general),
            origins=dict(origins),
            left_out=_sorted(self._articles.left_out),
            labels_left_out=_sorted(self.choice.labels_left_out),
            cleaned=_sorted(self._articles.cleaned),
            rare_keywords=sum(map(len, self.choice.topics.rare.values())),
            common_keywords=[redact_name(keyword, None) for keyword in self.choice.topics.too_common],
            topic_settings=topic_settings(self._connection),
            mix=mixed,
            changes=self._changes,
            corpora=corpora,
            files={},
        )


def _sorted(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted((+counts).items()))
