"""Writes a trigram model in the ARPA format, which KenLM, SRILM and Kaldi read."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rubrika.ngrams.kneser_ney import Floats, TrigramModel

_ROWS = 1 << 16
_NEVER = 1e-99


def write_arpa(model: TrigramModel, words: Sequence[str], path: Path) -> None:
    """The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(_lines(model, np.array(words, dtype=object)))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _lines(model: TrigramModel, words: np.ndarray) -> Iterator[str]:
    size, bigrams, trigrams = model.vocabulary, model.bigrams.keys, model.trigrams.keys
    yield f"\\data\\\nngram 1={size}\nngram 2={len(bigrams)}\nngram 3={len(trigrams)}\n"
    orders = (
        ([np.arange(size)], model.unigrams, model.bigrams.backoff),
        (np.divmod(bigrams, size), model.bigrams.probability, model.trigrams.backoff),
        ([*np.divmod(bigrams[trigrams // size], size), trigrams % size], model.trigrams.probability, None),
    )
    for columns, probability, backoff in orders:
        yield f"\n\\{len(columns)}-grams:\n"
        row = "%.6f\t" + " ".join(["%s"] * len(columns)) + ("\n" if backoff is None else "\t%.6f\n")
        for start in range(0, len(probability), _ROWS):
            rows = slice(start, start + _ROWS)
            fields = [_logs(probability[rows]), *(words[column[rows]].tolist() for column in columns)]
            if backoff is not None:
                fields.append(_logs(backoff[rows]))
            yield "".join(map(row.__mod__, zip(*fields, strict=True)))
    yield "\n\\end\\\n"


def _logs(probabilities: Floats) -> list[float]:
    return np.log10(probabilities.clip(_NEVER, 1)).tolist()
