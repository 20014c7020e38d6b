"""An article a line: all that is stored of it, beside its clean text."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from rubrika.exports.compression import read_lines
from rubrika.exports.formats.base import Document, Format
from rubrika.storage.articles.record import EDITOR, USER


def encode(document: Document) -> bytes:
    """The fields down to `user_labels` are those that `import` reads back."""
    article = document.article
    by_model = article.labels.get(document.model or "", {})
    record = {
        "id": article.external_id,
        "source": article.source,
        "url": article.url,
        "language": article.language,
        "section": article.section,
        "published_on": article.published_on,
        "published_at": article.published_at,
        "title": article.title,
        "text": article.text,
        "labels": list(article.labels.get(EDITOR, ())),
        "label_kind": "keywords" if article.has_keywords else "section",
        "user_labels": list(article.labels.get(USER, ())),
        "clean_text": "\n\n".join(document.paragraphs),
        "topics": document.topics,
        "topic_origin": document.origin,
        "model": document.model,
        "model_labels": [{"topic": topic, "score": round(score, 4)} for topic, score in by_model.items()],
        "likeness": document.likeness,
    }
    return msgspec.json.encode(record) + b"\n"


def sentences(path: Path) -> Iterator[str]:
    decoder = msgspec.json.Decoder()
    for lines in read_lines(path):
        yield "\n".join(record["clean_text"] for record in decoder.decode_lines(lines))


FORMAT = Format(name="{}.jsonl", preset="raw", encode=encode, sentences=sentences)
