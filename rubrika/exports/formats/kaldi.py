"""A Kaldi data folder's `text` for each split, and a list of the training words."""

import re
from collections.abc import Iterator
from pathlib import Path

from rubrika.exports.formats import text
from rubrika.exports.formats.base import Document, Format
from rubrika.exports.manifest import Corpus
from rubrika.exports.names import on_disk

_UTTERANCE_ID = re.compile(r"^\S+ ", re.MULTILINE)


def encode(document: Document) -> bytes:
    # Kaldi wants the ids in the order of `LC_ALL=C sort`, hence the zeros.
    lines = enumerate(document.text.splitlines(), 1)
    return "".join(f"{document.article.id:010}-{n:06} {line}\n" for n, line in lines).encode()


def sentences(path: Path) -> Iterator[str]:
    return (_UTTERANCE_ID.sub("", lines) for lines in text.sentences(path))


def write_word_lists(root: Path, corpora: list[Corpus]) -> list[str]:
    """Not Kaldi's `words.txt`: `prepare_lang.sh` makes that symbol table from a lexicon of these words."""
    names = [f"{corpus.folder}/wordlist" for corpus in corpora]
    for corpus, name in zip(corpora, names, strict=True):
        words: set[str] = set()
        for file in corpus.splits["train"].files:
            for lines in sentences(on_disk(root, file)):
                words.update(lines.split())
        on_disk(root, name).write_bytes("".join(f"{word}\n" for word in sorted(words)).encode())
    return names


FORMAT = Format(
    name="{}/text", preset="spoken", encode=encode, sentences=sentences, companions=write_word_lists
)
