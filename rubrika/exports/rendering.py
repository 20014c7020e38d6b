"""From stored articles to a format's bytes: the part of an export that workers do."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from rubrika.exports import ledger
from rubrika.exports.formats import FORMATS
from rubrika.exports.formats.base import Document
from rubrika.exports.options import ExportOptions
from rubrika.exports.splits import sentence_keys, split_of
from rubrika.storage.topics.shelves import Shelf
from rubrika.text.cleaning import clean_article
from rubrika.text.personal_data import REASONS, has_placeholder, redact_name
from rubrika.text.presets import PRESETS, merge_letters
from rubrika.text.quality import why_unfit

if TYPE_CHECKING:
    from rubrika.exports.exclusion import WordHashes


class Rendered(Struct):
    id: int
    source: str
    language: str | None
    day: date | None
    split: str
    topics: list[str]
    origin: str | None
    sentences: int
    words: int
    data: bytes
    """Whole lines in the export's format."""
    ledger_line: bytes = b""
    text_key: int = 0
    """A hash of its clean text without the headline."""
    sentence_keys: bytes = b""
    document: Document | None = None
    """Kept where it may have to be rendered again."""


@dataclass
class RenderedBatch:
    articles: list[Rendered] = field(default_factory=list)
    dropped: dict[int, str] = field(default_factory=dict)
    """The reason, by the article's id."""
    cleaned: Counter[str] = field(default_factory=Counter)
    words: "WordHashes | None" = None
    """Of `articles`, when there are test sets to compare them with."""


def render(document: Document, format: str) -> Rendered:
    article, text = document.article, document.text
    sentences = text.count("\n") + bool(text)
    return Rendered(
        article.id,
        article.source,
        article.language,
        article.published_on,
        split_of(article),
        document.topics,
        document.origin,
        sentences,
        len(text.split()) if document.original else text.count(" ") + sentences,
        FORMATS[format].encode(document),
    )


def without_sentences(article: Rendered, unwanted: Iterable[bool], format: str) -> Rendered | None:
    """`unwanted` has a flag for each sentence. None if no sentence is left."""
    assert article.document
    flags = iter(unwanted)
    paragraphs = (
        "\n".join([sentence for sentence in paragraph.split("\n") if not next(flags)])
        for paragraph in article.document.paragraphs
    )
    document = replace(article.document, paragraphs=tuple(filter(None, paragraphs)))
    if not document.paragraphs:
        return None
    return replace(render(document, format), ledger_line=article.ledger_line, document=document)


@dataclass(frozen=True)
class Renderer:
    options: ExportOptions
    boilerplate: dict[Shelf, frozenset[int]]
    """The keys of the lines that each source repeats."""
    for_splits: bool
    """Whether the caller writes an export, and so needs ledger lines, sentence keys and documents."""

    def __call__(self, documents: list[Document]) -> RenderedBatch:
        options, batch, texts = self.options, RenderedBatch(), []
        cleaned = Counter[str]()
        for document in documents:
            article, stored, document.stored = document.article, document.stored.decode(), b""
            if options.original:
                document.original, document.paragraphs = True, (stored,)
                text, text_key = f"{article.title or ''}\n{stored}", 0
            else:
                cleaned.clear()
                clean = clean_article(
                    article.title, stored, article.language, self.boilerplate[article.shelf], cleaned
                )
                if reason := None if options.keep_low_quality else why_unfit(stored, clean, article.language):
                    batch.dropped[article.id] = reason
                    continue
                document.paragraphs = tuple(self._formed(clean.paragraphs, article.language, cleaned))
                document.topics = list(
                    dict.fromkeys(redact_name(t, article.language) for t in document.topics)
                )
                body = clean.prose or " ".join(clean.headline)
                text_key = xxh3_64_intdigest(body.encode("utf-16-le"))
                text = " ".join(map(" ".join, clean.paragraphs)) if options.exclude else ""
                for reason, count in cleaned.items():
                    batch.cleaned[reason] += count
            rendered = render(document, options.format)
            if not (document.paragraphs and rendered.data):
                batch.dropped[article.id] = "no topic" if document.paragraphs else "no clean text"
                continue
            rendered.text_key = text_key
            if self.for_splits:
                digest = article.digest
                if not cleaned.keys().isdisjoint(REASONS.values()):
                    digest = ledger.redacted_digest(article.title, stored, article.language)
                rendered.ledger_line = ledger.line(
                    article.source, article.external_id, digest, text_key, rendered.words
                )
                rendered.sentence_keys = b"" if options.original else sentence_keys(document.text)
                if rendered.split != "train" or options.after or options.mix:
                    rendered.document = document
            batch.articles.append(rendered)
            texts.append(text)
        if options.exclude:
            from rubrika.exports.exclusion import hash_words

            batch.words = hash_words(texts)
        return batch

    def _formed(
        self, paragraphs: list[list[str]], language: str | None, cleaned: Counter[str]
    ) -> Iterator[str]:
        """Each paragraph in the preset's form, a sentence a line."""
        preset, form = self.options.preset, PRESETS[self.options.preset]
        for sentences in paragraphs:
            if preset != "raw":
                # Nobody says a placeholder aloud.
                formed = [
                    form(s, language) for s in sentences if not (preset == "spoken" and has_placeholder(s))
                ]
                kept = list(filter(None, formed))
                if len(kept) < len(sentences):
                    cleaned[f"no {preset} form"] += len(sentences) - len(kept)
                sentences = kept
            if lines := "\n".join(sentences):
                yield merge_letters(lines, language) if self.options.merge_letters else lines
