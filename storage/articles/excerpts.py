"""Finding the stored pages that quote an article's beginning, as listings and boxes of related stories do."""

from collections.abc import Collection, Iterable, Iterator
from email.message import Message

import numpy as np
import turbohtml
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from rubrika.storage.bulk import among
from rubrika.storage.duplicates.fingerprints import shingles
from rubrika.storage.queue.bodies import StoredPage, stored_pages
from rubrika.storage.tables.articles import article_versions, articles
from rubrika.text.folded_words import FoldedWords

_OPENING_CHARACTERS = 400
_PASSAGE_WORDS = 12


def quoting_pages(connection: Connection, source: str, ids: Collection[int]) -> Iterator[list[int]]:
    """Reads all the source's pages, and gives the ids of those that quote the articles, a batch at a time.

    A passage that is part of the page's own article does not count.
    """
    texts = (
        select(articles.c.text).where(among(connection, articles.c.id, ids)),
        select(article_versions.c.text).where(among(connection, article_versions.c.article_id, ids)),
    )
    openings = np.unique(
        _passages(text[:_OPENING_CHARACTERS] for each in texts for text in connection.scalars(each))
    )
    after = 0
    while len(openings) and (batch := stored_pages(connection, source, after)):
        found = []
        for page in batch:
            passages = _passages(_texts(page))
            quoted = passages[openings.take(openings.searchsorted(passages), mode="clip") == passages]
            own = select(articles.c.text).where(articles.c.page_id == page.id)
            if len(quoted) and not np.isin(quoted, _passages(connection.scalars(own))).all():
                found.append(page.id)
        yield found
        after = batch[-1].id


def _texts(page: StoredPage) -> Iterator[str]:
    header = Message()
    header["content-type"] = page.content_type or ""
    for body in (page.body, *(body for _, body in page.further)):
        yield turbohtml.parse(body, encoding=header.get_content_charset(), detect_encoding=True).text


def _passages(texts: Iterable[str]) -> NDArray[np.uint64]:
    """A hash of each run of some dozen words."""
    words = (FoldedWords([text]).hashes for text in texts)
    runs = [shingles(own, _PASSAGE_WORDS) for own in words if len(own) >= _PASSAGE_WORDS]
    return np.concatenate([np.empty(0, np.uint64), *runs])
