"""Writes a model in the ARPA format, which KenLM, SRILM, Kaldi and PocketSphinx read."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rubrika.errors import RubrikaError, UsageError
from rubrika.ngrams.counts import END, Floats
from rubrika.ngrams.model import Model
from rubrika.text.kernels import kernel
from rubrika.workers import in_threads

_ROWS = 1 << 16
_OTHER_FORMATS = {".bin", ".binary", ".bz2", ".dmp", ".fst", ".xz", ".zip", ".zst"}
_NEVER = 1e-99
_NUMBER_BYTES = len("-99.000000\t")
_TAB, _SPACE, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t \n-.0"


def write_arpa(model: Model, words: Sequence[str], path: Path) -> None:
    """Compressed if the name ends in `.gz`. The file appears whole or not at all."""
    # A gzip file may be a series of members, so every thread compresses its own rows.
    pack = partial(gzip.compress, compresslevel=1, mtime=0) if _is_gzip(path) else lambda data: data
    _write_whole(path, in_threads(lambda section: pack(section()), _sections(model, words)))


def write_word_list(model: Model, words: Sequence[str], path: Path) -> None:
    """A word a line, the commonest first, without the reserved ones."""
    ranking = (-model.frequencies).argsort(kind="stable")
    _write_whole(path, ["".join(f"{words[word]}\n" for word in ranking[ranking > END].tolist()).encode()])


def word_list_path(path: Path) -> Path:
    """`news.vocab` for `news.arpa` or `news.arpa.gz`."""
    plain = path.with_suffix("") if _is_gzip(path) else path
    return plain.with_name(f"{plain.name.removesuffix('.arpa')}.vocab")


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Before any work is done: a model may replace an earlier model, and nothing else."""
    if path.suffix.lower() in _OTHER_FORMATS:
        raise UsageError(f"{path} would be an ARPA text file; end its name in .arpa, or in .arpa.gz for gzip")
    if path.exists() and not _is_model(path):
        raise RubrikaError(f"{path} is there already and is no ARPA file; name another")
    if word_list_path(path).resolve() in [name.expanduser().resolve() for name in inputs]:
        raise RubrikaError(f"the word list would replace {word_list_path(path)}; name the model otherwise")


def _is_model(path: Path) -> bool:
    """An empty file, as `mktemp` leaves, passes too."""
    if not path.is_file():
        return False
    with suppress(OSError, EOFError, zlib.error), (gzip.open if _is_gzip(path) else open)(path, "rb") as file:
        return b"\\data\\" in (start := file.read(4096)) or not start
    return False


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _sections(model: Model, words: Sequence[str]) -> Iterator[Any]:
    """Functions that give the file's bytes, in order."""
    letters = np.frombuffer("\n".join([*words, ""]).encode(), np.uint8)
    starts = np.r_[0, np.flatnonzero(letters == _NEWLINE) + 1]

    def rows(n: int, probabilities: Floats, part: slice) -> Any:
        level = model.trie[n]
        columns, contexts = [level.words[part]], level.contexts[part]
        for below in reversed(model.trie[:n]):
            columns.append(below.words[contexts])
            contexts = below.contexts[contexts]
        ngrams = np.stack(columns[::-1], axis=1)
        backoffs = model.terms[n + 1].backoff[part] if n + 1 < len(model.trie) else np.ones(len(ngrams))
        spans = starts[ngrams], starts[ngrams + 1]
        out = np.empty((spans[1].sum() - spans[0].sum()) + 2 * _NUMBER_BYTES * len(ngrams), np.uint8)
        return out[: _format(_logs(probabilities[part]), _logs(backoffs), *spans, letters, out)].data

    sizes = "".join(f"ngram {n}={len(level.keys)}\n" for n, level in enumerate(model.trie, 1))
    yield f"\\data\\\n{sizes}".encode
    for n, probabilities in enumerate(model.ngram_probabilities()):
        yield f"\n\\{n + 1}-grams:\n".encode
        for start in range(0, len(probabilities), _ROWS):
            yield partial(rows, n, probabilities, slice(start, start + _ROWS))
    yield "\n\\end\\\n".encode


def _logs(probabilities: Floats) -> Any:
    """Minus the decimal logarithm, in millionths."""
    return np.rint(-1e6 * np.log10(probabilities.clip(_NEVER, 1))).astype(np.uint32)


@kernel
def _format(probabilities: Any, backoffs: Any, starts: Any, ends: Any, letters: Any, out: Any) -> int:
    """Rows of `probability<TAB>words<TAB>backoff`. The format lets a backoff weight of 1 go unsaid."""
    at = 0
    for row in range(len(probabilities)):
        at = _format_log(probabilities[row], out, at)
        for column in range(starts.shape[1]):
            out[at] = _SPACE if column else _TAB
            at += 1
            for letter in range(np.uint64(starts[row, column]), np.uint64(ends[row, column] - 1)):
                out[np.uint64(at)] = letters[letter]
                at += 1
        if backoffs[row]:
            out[at] = _TAB
            at = _format_log(backoffs[row], out, at + 1)
        out[at] = _NEWLINE
        at += 1
    return at


@kernel
def _format_log(millionths: Any, out: Any, at: int) -> int:
    end, rest, ten = at + (10 if millionths >= 10_000_000 else 9), np.uint32(millionths), np.uint32(10)
    out[at] = _MINUS
    for place in range(end - 1, at, -1):
        if place == end - 7:
            out[place] = _POINT
        else:
            out[place] = _ZERO + rest % ten
            rest //= ten
    return end
