"""Giving back the texts that the first release let a stub overwrite. It runs once, with the migration."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Connection, exists, select

from rubrika.storage.articles.edits import compare
from rubrika.storage.articles.preparation import prepare_stored
from rubrika.storage.articles.record import Article
from rubrika.storage.articles.stub_finder import STUB
from rubrika.storage.articles.stubs import FEWEST_ADDRESSES, Sighting
from rubrika.storage.articles.versions import read_versions
from rubrika.storage.articles.writing import revise_articles
from rubrika.storage.queue.bodies import fetch_again
from rubrika.storage.tables.articles import article_versions, articles
from rubrika.storage.tables.crawl import pages, runs
from rubrika.text.detection import detect_language

_AT_ONCE = 1000
_MOST_COMPARED = 24


class _Step(NamedTuple):
    article: Article
    crawled: bool
    """Else `reextract` made it, and a text that it cut short was meant to be."""


def restore_overwritten(connection: Connection) -> int:
    """Returns the number of articles. Their pages are asked for again, since their labels were not kept."""
    edited = connection.scalars(select(article_versions.c.article_id).distinct()).all()
    replacements: dict[int, dict[int, Sighting]] = defaultdict(dict)
    suspects = []
    for id_ in sorted(edited):
        steps = _history(connection, id_)
        changes = [(new.article, compare(old.article, new.article)) for old, new in pairwise(steps)]
        if any(change.worse or change.replacement for _, change in changes):
            suspects.append(id_)
        for sighting in (
            Sighting(new, id_, change.replacement) for new, change in changes if change.replacement
        ):
            for key in sighting.keys:
                if len(replacements[key]) < _MOST_COMPARED:
                    replacements[key][id_] = sighting
    count = 0
    for start in range(0, len(suspects), _AT_ONCE):
        if restored := dict(_best_versions(connection, suspects[start : start + _AT_ONCE], replacements)):
            revise_articles(connection, prepare_stored(restored), "stub")
            fetch_again(connection, filter(None, (article.page_id for article in restored.values())), STUB)
            count += len(restored)
    return count


def _best_versions(
    connection: Connection, ids: list[int], replacements: dict[int, dict[int, Sighting]]
) -> Iterator[tuple[int, Article]]:
    """The articles that today's rules would have left with an earlier text."""
    for id_ in ids:
        first, *later = _history(connection, id_)
        best = first.article
        for article, crawled in later:
            change = compare(best, article)
            addresses = set()
            if change.replacement:
                own = Sighting(article, id_, change.replacement)
                addresses = {
                    n for key in own.keys for n, other in replacements[key].items() if own.resembles(other)
                }
            if not (change.worse and crawled) and len(addresses) < FEWEST_ADDRESSES:
                best = article
        if best.text != later[-1].article.text:
            yield id_, replace(best, language=_language(connection, best))


def _history(connection: Connection, article_id: int) -> list[_Step]:
    """Versions had no details of their own. What the stub took away, the page's row may still have."""
    versions = read_versions(connection, article_id)
    current = versions[-1][1]
    query = select(*pages.c["section", "earliest", "published_at"]).where(pages.c.id == current.page_id)
    section, day, at = connection.execute(query).first() or (None, None, None)
    steps = []
    for version, article in versions:
        if article is not current:
            kind = "article" if current.kind == "paywalled" else current.kind
            article = replace(article, kind=kind, section=current.section or section)
            if at and not current.published_on:
                # Where a page told only its day, the queue has that day's last microsecond.
                article = replace(article, published_on=day, published_at=None if at.microsecond else at)
        steps.append(
            _Step(article, not current.page_id or _in_a_run(connection, current.source, version.stored_at))
        )
    return steps


def _in_a_run(connection: Connection, source: str, at: datetime) -> bool:
    running = exists().where(runs.c.source == source, runs.c.started_at <= at, runs.c.updated_at >= at)
    return bool(connection.scalar(select(running)))


def _language(connection: Connection, article: Article) -> str | None:
    """The stored one may be the stub's."""
    detected = detect_language(article.text)
    used = exists().where(articles.c.source == article.source, articles.c.language == detected)
    in_use = select(articles.c.id).where(
        articles.c.source == article.source, articles.c.language == article.language
    )
    only_stubs = in_use.where(articles.c.id.not_in(select(article_versions.c.article_id))).limit(1)
    if detected and (connection.scalar(select(used)) or connection.scalar(only_stubs) is None):
        return detected
    return article.language
