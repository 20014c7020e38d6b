"""Topics for articles that are not in the store."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, takewhile
from typing import Any

import msgspec

from rubrika.api.labels.prediction_input import MAX_LINE_BYTES, TextLine, in_batches, read_input
from rubrika.api.labels.prediction_input import BadLine as BadLine
from rubrika.classify.model import Model
from rubrika.errors import RubrikaError
from rubrika.storage.articles.record import MAX_ARTICLE_CHARACTERS
from rubrika.storage.database import Location, open_store
from rubrika.storage.topics.model_store import find_model, read_payload
from rubrika.workers import mapper


@dataclass(slots=True)
class ScoredTopic:
    topic: str
    score: float


@dataclass(slots=True)
class Prediction:
    id: Any
    """The article's own, else its line number or place in the input; a plain text file's name."""
    topics: list[ScoredTopic]
    """The chosen topics, best first."""


class _Article(msgspec.Struct):
    text: str | None
    title: str | None = None
    id: Any = None
    language: str | None = None


_decode = msgspec.json.Decoder(_Article).decode


def predict(
    articles: str | os.PathLike[str] | Iterable[str | Mapping[str, Any]],
    *,
    model: str,
    lines: bool = False,
    on_bad_line: Callable[[BadLine], None] | None = None,
    db: Location = None,
) -> Iterator[Prediction]:
    """Predict lazily for a file that `import` reads ("-" is standard input), or for texts or dicts.

    A plain text file is one article or, with `lines`, one on each line.
    A bad line raises, unless `on_bad_line` takes it.
    """
    return chain.from_iterable(
        predict_in_batches(articles, model=model, lines=lines, on_bad_line=on_bad_line, db=db)
    )


def predict_in_batches(
    articles: str | os.PathLike[str] | Iterable[str | Mapping[str, Any]],
    *,
    model: str,
    lines: bool = False,
    on_bad_line: Callable[[BadLine], None] | None = None,
    db: Location = None,
) -> Iterator[list[Prediction]]:
    with open_store(db) as store, store.read() as connection:
        classifier = Model.from_bytes(read_payload(connection, find_model(connection, model).name))
    if isinstance(articles, str | os.PathLike):
        batches = read_input(articles, lines)
    else:
        batches = in_batches({"text": each} if isinstance(each, str) else each for each in articles)
    return _predict_all(classifier, batches, on_bad_line or _refuse)


def _refuse(bad: BadLine) -> None:
    raise RubrikaError(f"line {bad.line}: {bad.reason}")


def _predict_all(
    model: Model, batches: Iterable[list[Any]], on_bad_line: Callable[[BadLine], None]
) -> Iterator[list[Prediction]]:
    def numbered() -> Iterator[tuple[int, list[Any]]]:
        first = 1
        for batch in batches:
            yield first, batch
            first += len(batch)

    waiting = numbered()
    with mapper(None) as map_batches:
        # An empty batch is a pause in the input: everything read so far is answered before reading on.
        for start in waiting:
            burst = takewhile(lambda batch: batch[1], chain([start], waiting))
            for predictions, bad_lines in map_batches(partial(_predict, model), burst):
                for bad in bad_lines:
                    on_bad_line(bad)
                yield predictions


def _predict(model: Model, batch: tuple[int, list[Any]]) -> tuple[list[Prediction], list[BadLine]]:
    ids, texts, bad_lines = [], [], []
    for number, line in enumerate(batch[1], batch[0]):
        if isinstance(line, BadLine):
            bad_lines.append(line)
            continue
        try:
            article = _parse(line)
        except (ValueError, RecursionError) as error:
            if not isinstance(line, bytes) or line.strip():
                bad_lines.append(BadLine(number, _reason(error)))
            continue
        ids.append(number if article.id is None else article.id)
        declared = (article.language or "").replace("_", "-").partition("-")[0].lower()
        if model.language and len(declared) == 2 and declared != model.language:
            texts.append("")
        else:
            texts.append(f"{article.title}\n{article.text or ''}" if article.title else article.text or "")
    labels = model.predict(texts) if texts else []
    return [
        Prediction(id_, [ScoredTopic(topic, score) for topic, score in scored])
        for id_, scored in zip(ids, labels, strict=True)
    ], bad_lines


def _parse(line: bytes | Mapping[str, Any]) -> _Article:
    if not isinstance(line, bytes):
        article = msgspec.convert(line, _Article)
    elif len(line) > MAX_LINE_BYTES:
        raise ValueError(f"longer than {MAX_LINE_BYTES >> 20} MB; put one article on a line")
    elif isinstance(line, TextLine):
        if not line.strip():
            raise ValueError("empty")
        article = _Article(line.decode())
    else:
        try:
            article = _decode(line)
        except msgspec.DecodeError:
            # Slower, but it takes what Python and pandas write: NaN, and half of a surrogate pair.
            fields = json.loads(line.decode("utf-8-sig"), parse_constant=lambda _: None)
            article = _decode(json.dumps(fields, ensure_ascii=False).encode(errors="replace"))
    if len(article.text or "") > MAX_ARTICLE_CHARACTERS:
        raise ValueError(f"text longer than {MAX_ARTICLE_CHARACTERS:,} characters")
    return article


def _reason(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "not UTF-8"
    if isinstance(error, msgspec.ValidationError):
        return f'{error}; a line is like {{"id": 1, "text": "…"}}'
    if isinstance(error, json.JSONDecodeError):
        return f"not JSON ({error.msg}, at character {error.pos + 1}); put one whole object on each line"
    return "nested too deeply" if isinstance(error, RecursionError) else str(error)
