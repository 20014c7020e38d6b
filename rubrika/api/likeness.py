"""`export --like`: the articles most like a sample of the user's text.

An article's likeness is its mean log ratio between a model of the sample and one of the articles at large:
the cross-entropy difference of Moore and Lewis (2010), with unigrams of stems. The sample's model is smoothed
with the general one, so a word that the sample lacks costs the same however rare it is, and is counted as 0.
"""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from rubrika.errors import RubrikaError
from rubrika.exports.choice import Choice, WordCap
from rubrika.exports.options import ExportOptions
from rubrika.exports.writing import Liked
from rubrika.storage.articles.exportable import list_shelf
from rubrika.storage.articles.labelled import ID, WORDS, read_labelled, read_texts, spread
from rubrika.text.decoding import decode
from rubrika.text.detection import detect_language
from rubrika.text.stems import stems
from rubrika.text.words import Lexicon, scan, split_words

MAX_SAMPLE_BYTES = 200_000_000
TOPIC = "like"
_BACKGROUND_ARTICLES = 10_000
_SAMPLE_WEIGHT = 0.5
# Imagined words of no likeness in every article, which keep a lucky short one from the top.
_PRIOR_WORDS = 50


def read_sample(path: Path, option: str = "--like") -> str:
    """A user's plain text file in any encoding, as NFC. `option` names it in messages."""
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_SAMPLE_BYTES + 1)
    except OSError as error:
        raise RubrikaError(
            f"cannot read {path}: {error.strerror}; {option} takes a plain text file"
        ) from error
    if len(data) > MAX_SAMPLE_BYTES:
        raise RubrikaError(
            f"{path} is over {MAX_SAMPLE_BYTES // 10**6} MB; a part of it will do for {option}"
        )
    text = unicodedata.normalize("NFC", decode(data))
    if "\0" in text or not any(map(str.isalpha, text)):
        raise RubrikaError(f"{path} is not plain text with words in it; save the sample as a .txt file")
    return text


class Sample:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_sample(path)
        self.identity = {"name": path.name, "sha256": hashlib.sha256(self._text.encode()).hexdigest()}

    def pick(self, connection: Connection, choice: Choice, options: ExportOptions) -> Liked:
        """The likest articles in the sample's language, up to `max_words` or else a tenth of their words."""
        language = self._language({shelf.language for shelf in choice.shelves})
        in_language = [
            list_shelf(connection, shelf)[:, ID] for shelf in choice.shelves if shelf.language == language
        ]
        listing = choice.listing[np.isin(choice.listing[:, ID], np.concatenate(in_language))]
        own = _count_stems([[self._text]], language)
        general = _count_stems(read_texts(connection, spread(listing, _BACKGROUND_ARTICLES)), language)
        if not own.keys() & general.keys():
            raise RubrikaError(
                f"{self._path} has no word in common with the articles; is it in their language?"
            )
        scale = _SAMPLE_WEIGHT * general.total() / own.total()
        gains = {
            stem: np.log1p(scale * n / (general[stem] + 1) / (1 - _SAMPLE_WEIGHT)) for stem, n in own.items()
        }

        cap = WordCap(
            options.max_words or max(int(listing[:, WORDS].sum()) // 10, int(listing[:, WORDS].max()))
        )
        lexicon, gain_of = Lexicon(), np.zeros(0)
        for batch in read_labelled(connection, listing, text=True):
            tokens, new = lexicon.number(
                scan([f"{article.title or ''}\n{article.text}" for article in batch])
            )
            gain_of = np.r_[gain_of, [gains.get(stem, 0.0) for stem in stems(new, language)]]
            sums = np.diff(np.r_[0, gain_of[tokens.ids].cumsum()][tokens.starts])
            for article, score in zip(batch, sums / (np.diff(tokens.starts) + _PRIOR_WORDS), strict=True):
                cap.offer(article, round(float(score), 6))
        if not (scores := cap.scores()):
            raise RubrikaError(f"no article fits in --max-words {options.max_words}; raise it")
        return Liked(TOPIC, scores)

    def _language(self, stored: set[str | None]) -> str | None:
        if len(stored) == 1:
            return next(iter(stored))
        if (detected := detect_language(self._text)) and detected in stored:
            return detected
        raise RubrikaError(
            f"cannot tell which of the store's languages {self._path} is in; name it with --lang"
        )


def _count_stems(batches: Iterable[Sequence[str]], language: str | None) -> Counter[str]:
    words: Counter[str] = Counter()
    for texts in batches:
        tokens, distinct = split_words(texts)
        words.update(dict(zip(distinct, np.bincount(tokens.ids).tolist(), strict=True)))
    counts: Counter[str] = Counter()
    for stem, n in zip(stems(list(words), language), words.values(), strict=True):
        counts[stem] += n
    return counts
