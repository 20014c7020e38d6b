"""From stored articles to a format's bytes: the part of an export that workers do."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from rubrika.exports.choice import split_of
from rubrika.exports.formats import FORMATS
from rubrika.exports.formats.base import Document
from rubrika.storage.topics.labels import Shelf
from rubrika.text.cleaning import clean
from rubrika.text.presets import PRESETS, merge_letters


class Rendered(NamedTuple):
    id: int
    language: str | None
    split: str
    topics: list[str]
    origin: str | None
    sentences: int
    words: int
    data: bytes


class RenderedBatch(NamedTuple):
    articles: list[Rendered]
    left_out: Counter[str]
    cleaned: Counter[str]


@dataclass(frozen=True)
class Renderer:
    format: str
    preset: str
    merge_letters: bool
    repeated: dict[Shelf, frozenset[int]]

    def __call__(self, documents: list[Document]) -> RenderedBatch:
        batch = RenderedBatch([], Counter(), Counter())
        for document in documents:
            article = document.article
            paragraphs = clean(
                article.title, article.text, article.language, self.repeated[article.shelf], batch.cleaned
            )
            document.paragraphs = tuple(filter(None, (self._form(p, article.language) for p in paragraphs)))
            if data := FORMATS[self.format].encode(document):
                text = document.text
                sentences = text.count("\n") + bool(text)
                size = (sentences, text.count(" ") + sentences)
                batch.articles.append(
                    Rendered(
                        article.id,
                        article.language,
                        split_of(article),
                        document.topics,
                        document.origin,
                        *size,
                        data,
                    )
                )
            else:
                batch.left_out["no topic" if document.paragraphs else "no clean text"] += 1
        return batch

    def _form(self, sentences: list[str], language: str | None) -> str:
        form = PRESETS[self.preset]
        lines = "\n".join(filter(None, [form(sentence, language) for sentence in sentences]))
        return merge_letters(lines, language) if self.merge_letters else lines
