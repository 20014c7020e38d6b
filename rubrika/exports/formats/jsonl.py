"""An article a line: its text to train on, or with `--original` all that is stored of it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from rubrika.exports.compression import read_lines
from rubrika.exports.formats.base import Document, Format
from rubrika.storage.articles.record import EDITOR
from rubrika.storage.topics.given import OWN
from rubrika.text.cleaning import redact_stored
from rubrika.text.lines import spaced
from rubrika.text.personal_data import redact_address, redact_name

FEATURES: dict[str, Any] = {
    **dict.fromkeys(("id", "source", "url", "language", "section"), "string"),
    "published_on": "date32",
    "published_at": "timestamp[us, tz=UTC]",
    **dict.fromkeys(("title", "text"), "string"),
    "labels": ["string"],
    "label_kind": "string",
    "user_labels": ["string"],
    "cleaned": "bool",
    "topics": ["string"],
    **dict.fromkeys(("topic_origin", "model"), "string"),
    "model_labels": [{"topic": "string", "score": "float64"}],
    "likeness": "float64",
    "share": "string",
}
"""The fields' types, as a dataset card names them. So a field that is always null has one too."""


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
        "text": document.spaced_text,
        "labels": article.keywords or list(article.labels.get(EDITOR, ())),
        "label_kind": "keywords" if article.has_keywords else "section",
        "user_labels": correction.topics if (correction := article.corrections.get(OWN)) else [],
        "cleaned": not document.original,
        "topics": document.topics,
        "topic_origin": document.origin,
        "model": document.model,
        "model_labels": [{"topic": topic, "score": round(score, 4)} for topic, score in by_model.items()],
        "likeness": document.likeness,
        "share": document.share,
    }
    if not document.original:
        _redact_fields(record, article.language)
    return msgspec.json.encode(record) + b"\n"


def public_id(external_id: str) -> str:
    """The id itself, or a hash of one that holds personal data."""
    if redact_address(external_id) == external_id:
        return external_id
    return f"id-{xxh3_64_hexdigest(external_id.encode())}"


def _redact_fields(record: dict[str, Any], language: str | None) -> None:
    """All but `text` and `topics`, which come without personal data."""
    record["id"] = public_id(record["id"])
    record["url"] = record["url"] and redact_address(record["url"])
    record["title"] = record["title"] and redact_stored(spaced(record["title"]), language)
    record["section"] = record["section"] and redact_name(record["section"], language)
    for field in ("labels", "user_labels"):
        record[field] = [redact_name(label, language) for label in record[field]]
    for label in record["model_labels"]:
        label["topic"] = redact_name(label["topic"], language)


def records(path: Path) -> Iterator[dict[str, Any]]:
    decoder = msgspec.json.Decoder()
    for lines in read_lines(path):
        yield from decoder.decode_lines(lines)


def texts(records: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Runs of the records' texts. Release 0.1.0 had the clean one in a field of its own."""
    each = (record.get("clean_text", record["text"]) for record in records)
    while run := list(islice(each, 1000)):
        yield "\n".join(run)


FORMAT = Format(
    name="{}.jsonl", preset="raw", encode=encode, sentences=lambda path: texts(records(path)), records=records
)
