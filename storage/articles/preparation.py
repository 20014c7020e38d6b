"""All that can be worked out about an article without the store, and so outside the write lock."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from rubrika.storage.articles.record import (
    MAX_ARTICLE_CHARACTERS,
    MAX_ID_BYTES,
    MAX_NAME_BYTES,
    MAX_TITLE_CHARACTERS,
    Article,
    storable,
)
from rubrika.storage.duplicates.fingerprints import Fingerprint, fingerprints
from rubrika.storage.search.entries import entries
from rubrika.text.folded_words import FoldedWords, in_pieces


class Prepared(NamedTuple):
    given: Article
    article: Article
    """As it is stored."""
    digest: int
    details_digest: int
    words: int
    fingerprint: Fingerprint
    terms: bytes


class Refused(NamedTuple):
    given: Article
    reason: str


def prepare(batch: Iterable[Article | Prepared | Refused]) -> list[Prepared | Refused]:
    """In the order given. What is prepared already stays as it is."""
    done: dict[int, Prepared | Refused] = {}
    by_language: dict[str | None, list[tuple[int, Article, Article]]] = {}
    for n, given in enumerate(batch):
        if not isinstance(given, Article):
            done[n] = given
        elif isinstance(checked := _checked(given), Refused):
            done[n] = checked
        else:
            by_language.setdefault(checked.language, []).append((n, given, checked))
    for waiting in by_language.values():
        for piece in in_pieces(waiting, lambda each: each[2].text):
            places, originals, cleaned = zip(*piece, strict=True)
            done.update(zip(places, _prepared(originals, cleaned), strict=True))
    return [done[n] for n in range(len(done))]


def prepare_stored(articles: Mapping[int, Article]) -> dict[int, Prepared]:
    """For articles that were accepted before."""
    prepared = zip(articles, prepare(articles.values()), strict=True)
    return {id_: item for id_, item in prepared if isinstance(item, Prepared)}


def _prepared(given: Sequence[Article], batch: Sequence[Article]) -> Iterator[Prepared]:
    words = FoldedWords([text for article in batch for text in (article.title or "", article.text)])
    texts = [article.text.encode("utf-16-le") for article in batch]
    for original, article, text, length, fingerprint, terms in zip(
        given, batch, texts, _count_words(texts), fingerprints(words), entries(batch, words), strict=True
    ):
        at = article.published_at and int(article.published_at.timestamp())
        details = (article.language, article.section, article.keywords, article.kind, article.url)
        digest = text_digest(article.title, text)
        details_digest = _digest(ascii((*details, str(article.published_on), at)).encode())
        yield Prepared(original, article, digest, details_digest, length, fingerprint, terms)


def _checked(given: Article) -> Article | Refused:
    if len(given.text) > MAX_ARTICLE_CHARACTERS:
        return Refused(given, f"text longer than {MAX_ARTICLE_CHARACTERS:,} characters")
    article = _cleaned(given)
    return Refused(given, reason) if (reason := _flaw(article)) else article


def _line(text: str | None) -> str | None:
    return (" ".join(storable(text).split()) or None) if text else None


def _name(text: str | None) -> str | None:
    """A label is cut to size, since one page's runaway keyword should not cost the article."""
    line = _line(text)
    return line and line.encode()[:MAX_NAME_BYTES].decode(errors="ignore")


def _cleaned(article: Article) -> Article:
    return replace(
        article,
        source=storable(article.source),
        external_id=storable(article.external_id),
        text="\n".join(filter(None, map(str.strip, storable(article.text).splitlines()))),
        title=_line(article.title),
        url=_line(article.url),
        language=_line(article.language),
        section=_name(article.section),
        keywords=tuple(dict.fromkeys(filter(None, map(_name, article.keywords)))),
    )


def _flaw(article: Article) -> str | None:
    if not article.text:
        return "no text"
    if len(article.title or "") > MAX_TITLE_CHARACTERS:
        return f"title longer than {MAX_TITLE_CHARACTERS:,} characters"
    if len(article.external_id.encode()) > MAX_ID_BYTES:
        return f"id longer than {MAX_ID_BYTES:,} bytes"
    if max(len(article.source.encode()), len((article.language or "").encode())) > MAX_NAME_BYTES:
        return f"source or language longer than {MAX_NAME_BYTES} bytes"
    return None


def _count_words(texts: Sequence[bytes]) -> list[int]:
    """Runs between blanks in texts of UTF-16, without making a string of each."""
    codes = np.frombuffer(b" \0".join([b"", *texts]), "<u2")
    blank = (codes <= ord(" ")) | (codes == ord("\N{NO-BREAK SPACE}"))
    bounds = np.cumsum([0, *(len(text) // 2 + 1 for text in texts)])
    return np.diff(np.flatnonzero(blank[:-1] > blank[1:]).searchsorted(bounds)).tolist()


def text_digest(title: str | None, text: str | bytes) -> int:
    """The column `articles.digest`. A text in bytes is UTF-16-LE."""
    encoded = text.encode("utf-16-le") if isinstance(text, str) else text
    return _digest(encoded, xxh3_64_intdigest((title or "").encode()))


def _digest(content: bytes, seed: int = 0) -> int:
    return xxh3_64_intdigest(content, seed) >> 1
