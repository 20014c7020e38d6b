"""Building an n-gram language model from the store, and measuring what an export does for one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection

from rubrika.api.exporting import note_export, read_test_sets
from rubrika.api.likeness import read_sample
from rubrika.errors import RubrikaError, UsageError
from rubrika.exports.cleaned import CleanArticles
from rubrika.exports.options import ExportOptions, check_choice
from rubrika.exports.provenance import fingerprint
from rubrika.ngrams.arpa import check_destination, word_list_path, write_arpa, write_word_list
from rubrika.ngrams.building import Builder, ModelPart, Score
from rubrika.ngrams.counts import RESERVED
from rubrika.ngrams.limits import WAY_ON, Job
from rubrika.ngrams.perplexity import Perplexities as Perplexities
from rubrika.ngrams.perplexity import measure
from rubrika.ngrams.training_text import TrainingText
from rubrika.ngrams.transcripts import transcript_sentences
from rubrika.storage.articles.selection import Selection
from rubrika.storage.database import Location, open_store
from rubrika.storage.topics.shelves import list_shelves
from rubrika.text.detection import detect_language
from rubrika.workers import mapper

if TYPE_CHECKING:
    from rubrika.exports.exclusion import TestSets

ORDERS = range(2, 6)
_FEWEST_NGRAMS = 20


@dataclass(frozen=True, kw_only=True)
class LanguageModel:
    """What `lm` wrote."""

    path: Path
    word_list: Path
    language: str | None
    preset: str
    articles: int
    words: int
    left_out: dict[str, int]
    """Articles by reason."""
    vocabulary: int
    """The words of the word list."""
    words_cut: int
    """Distinct words that `vocabulary` or `max_ngrams` left no room for."""
    new_words: int
    """Distinct words of the sample that no article has."""
    ngrams: list[int]
    """By order, unigrams first."""
    parts: list[ModelPart]
    held_out_tokens: int
    """What the weights were fitted on. With none, they are those that suit news at large."""
    test: Score | None


class _Read(NamedTuple):
    text: TrainingText
    left_out: dict[str, int]


# The latest training text with its general model, by store, state of the store and options.
_kept: dict[tuple[str, str, int], _Read] = {}


def lm(
    path: str | os.PathLike[str],
    *,
    language: str | None = None,
    preset: str = "tokens",
    order: int = 3,
    topics: Sequence[str] = (),
    like: str | os.PathLike[str] | None = None,
    test: str | os.PathLike[str] | None = None,
    vocabulary: int | None = None,
    max_ngrams: int | None = None,
    scheme: str | os.PathLike[str] | None = None,
    sources: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
    origins: Sequence[str] = (),
    min_score: float | None = None,
    model: str | None = None,
    exclude: Sequence[str | os.PathLike[str]] = (),
    keep_low_quality: bool = False,
    merge_letters: bool = False,
    keep: bool = True,
    db: Location = None,
) -> LanguageModel:
    """Write one ARPA file and its word list: the general model, or that adapted to `topics` or `like`.

    With `keep`, the training text and the general model stay in memory, and serve the next call that has
    the same store, filters, topics, preset and order.
    """
    _check_settings(preset, order, vocabulary, max_ngrams)
    files = {option: Path(name) for option, name in (("--like", like), ("--test", test)) if name is not None}
    texts = {option: read_sample(name, option) for option, name in files.items()}
    path = Path(path).expanduser()
    check_destination(path, files.values())
    test_sets = read_test_sets(exclude)
    with open_store(db) as store, _explained(path):
        with store.read() as connection:
            language = language or _find_language(connection, Selection(sources=sources), texts)
            options = ExportOptions(
                filters=Selection(
                    topics=topics,
                    sources=sources,
                    languages=[language] if language else [],
                    since=since,
                    until=until,
                    origins=origins,
                    min_score=min_score,
                    scheme=os.fspath(scheme) if scheme else None,
                ),
                # Tokenising each distinct word later is far faster than tokenising every sentence.
                preset="raw" if preset == "tokens" and not merge_letters else preset,
                merge_letters=merge_letters,
                model=model,
                keep_low_quality=keep_low_quality,
                exclude=test_sets.identities() if test_sets else (),
            )
            key = (str(store), fingerprint(connection, options), order)
            read = _kept.get(key)
            _kept.clear()
            job = Job(
                order, bool(topics or like or vocabulary or max_ngrams), texts.get("--like", "").count(" ")
            )
            if read:
                job.check(int(read.text.words.sum()), general_is_held=True)
            else:
                read = _read(connection, options, test_sets, job)
        if keep:
            _kept[key] = read
        text, left_out = read
        lines = {
            option: transcript_sentences(own, text.language, options.preset, merge=merge_letters)
            for option, own in texts.items()
        }
        builder = Builder(text, list(dict.fromkeys(options.filters.topics)), lines.get("--like"))
        built = builder.build(vocabulary, max_ngrams)
        score = builder.score(built, lines["--test"], vocabulary, max_ngrams) if test else None
        words = builder.words_of(built)
        write_arpa(built.model, words, path)
        write_word_list(built.model, words, word_list_path(path))
        note_export(store, path, text.ids)
    return LanguageModel(
        path=path,
        word_list=word_list_path(path),
        language=text.language,
        preset=preset,
        articles=len(text),
        words=builder.parts[0].words,
        left_out=dict(left_out),
        vocabulary=len(words) - len(RESERVED),
        words_cut=len(built.kept) - len(words),
        new_words=builder.new_words,
        ngrams=[len(level.keys) for level in built.model.trie],
        parts=builder.parts,
        held_out_tokens=builder.held_out_tokens,
        test=score,
    )


def _check_settings(preset: str, order: int, vocabulary: int | None, max_ngrams: int | None) -> None:
    check_choice("preset", preset, ("tokens", "spoken"))
    if order not in ORDERS:
        raise UsageError(f"--order is from {ORDERS[0]} to {ORDERS[-1]}, not {order}")
    if vocabulary is not None and vocabulary < 1:
        raise UsageError(f"--vocabulary must be a number above 0, not {vocabulary}")
    if max_ngrams is not None and max_ngrams < _FEWEST_NGRAMS:
        raise UsageError(f"--max-ngrams must be at least {_FEWEST_NGRAMS}, not {max_ngrams}")
    if vocabulary and max_ngrams and max_ngrams <= vocabulary + len(RESERVED):
        raise UsageError("--max-ngrams counts the words too, so it must be well above --vocabulary")


def _find_language(connection: Connection, filters: Selection, texts: dict[str, str]) -> str | None:
    """The only language of the chosen sources, or else that of the user's text."""
    shelves = list_shelves(connection)
    stored = {shelf.language for shelf in shelves if shelf.source in (filters.sources or [shelf.source])}
    if len(stored) <= 1:
        return next(iter(stored), None)
    if texts and (detected := detect_language(next(iter(texts.values())))) and detected in stored:
        return detected
    names = ", ".join(sorted(filter(None, stored)))
    raise UsageError(f"a model is of one language, and the store has several; choose with --lang: {names}")


def _read(connection: Connection, options: ExportOptions, test_sets: "TestSets | None", job: Job) -> _Read:
    with mapper(None, "processes") as map_batches:
        articles = CleanArticles(connection, options, map_batches, test_sets)
        job.check(articles.stored_words)
        language = next(iter(options.filters.languages), None)
        text = TrainingText(articles.batches(), language, job.order, raw=options.preset == "raw")
    if not len(text.tokens):
        reasons = ", ".join(f"{n:,} {reason}" for reason, n in articles.left_out.most_common())
        raise RubrikaError(f"no text is left to train on ({reasons})")
    if lacking := [topic for topic in options.filters.topics if topic not in text.topics]:
        raise RubrikaError(f"no article that passes the filters has the topic {lacking[0]!r}")
    return _Read(text, dict(articles.left_out))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        _kept.clear()
        raise RubrikaError(f"memory ran out; {WAY_ON}") from None
    except OSError as error:
        raise RubrikaError(f"cannot write {path}: {error.strerror or error}") from error


def perplexity(
    directory: str | os.PathLike[str],
    *,
    topics: Sequence[str] = (),
    arpa: str | os.PathLike[str] | None = None,
) -> Perplexities:
    """For each topic of an export, the test perplexity of the general trigram model and the adapted one."""
    return measure(
        Path(directory).expanduser(), Selection(topics=topics).topics, Path(arpa) if arpa else None
    )
