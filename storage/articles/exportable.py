"""The queries behind an export: what can be exported, on what terms, and whether the store has changed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, LargeBinary, cast, func, select

from rubrika.storage.articles.labelled import Listing, list_articles
from rubrika.storage.articles.selection import Selection
from rubrika.storage.bulk import among
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.crawl import rights
from rubrika.storage.tables.models import models
from rubrika.storage.tables.topics import label_choices
from rubrika.storage.topics.current import topics_state
from rubrika.storage.topics.shelves import Shelf

_IS_ARTICLE = articles.c.kind == "article"


class Identity(NamedTuple):
    id: int
    source: str
    external_id: str
    digest: int
    """Of its title and text."""
    group: int
    """The id of its duplicate group's first article."""


def count_kinds(connection: Connection, selection: Selection) -> list[tuple[Shelf, str, int]]:
    """How many of the selected articles each source has in each language, by kind."""
    query = select(*articles.c["source", "language", "kind"], func.count())
    rows = connection.execute(
        query.where(*selection.article_conditions()).group_by("source", "language", "kind")
    )
    return [(Shelf(row[0], row[1]), row[2], row[3]) for row in rows]


def list_exportable(connection: Connection, selection: Selection) -> Listing:
    """The selected articles, without press releases, paid content and paywalled stubs."""
    return list_articles(connection, *selection.article_conditions(), _IS_ARTICLE)


def list_shelf(connection: Connection, shelf: Shelf, *, copies: bool = True) -> Listing:
    """A source's articles in one language."""
    return list_articles(
        connection, shelf.condition, *([] if copies else [articles.c.duplicate_of.is_(None)])
    )


def list_dated_copies(connection: Connection, selection: Selection) -> Listing:
    """The exportable, dated members of duplicate groups in the selected sources and languages, of any day."""
    anytime = Selection(sources=selection.sources, languages=selection.languages).article_conditions()
    conditions = (*anytime, _IS_ARTICLE, articles.c.published_on.is_not(None))
    copies = articles.alias()
    is_copy = copies.c.duplicate_of.is_not(None)
    members = select(copies.c.id).where(is_copy).union(select(copies.c.duplicate_of).where(is_copy))
    return list_articles(connection, articles.c.id.in_(members), *conditions)


def read_rights(connection: Connection) -> dict[str, tuple[str | None, str | None]]:
    """By source: the user's statement of rights, and the site's reservation."""
    rows = connection.execute(select(*rights.c["source", "statement", "reservation"]))
    return {source: (statement, reservation) for source, statement, reservation in rows}


def read_topic_settings(connection: Connection) -> list[Any]:
    """What the user has said about topics: which labels to use, how to group them, and a scheme's topics."""
    plans = connection.execute(select(*models.c["source", "scheme", "plan"]).order_by(models.c.trained_at))
    keys = ("topic_map", "clusters", "topics", "mapping")
    latest = {(source, scheme): [plan.get(key) for key in keys] for source, scheme, plan in plans}
    grouped = sorted((owner, given) for owner, given in latest.items() if any(given))
    return [grouped, sorted(map(tuple, connection.execute(select(label_choices))))]


def store_state(connection: Connection) -> list[Any]:
    """A few rows that change whenever an export would, since any change to an article raises its revision."""
    latest = select(*articles.c["revision", "source", "external_id", "digest"])
    rows = connection.execute(latest.order_by(articles.c.revision.desc()).limit(100))
    return [list(map(tuple, rows)), topics_state(connection), sorted(read_rights(connection).items())]


def identify(connection: Connection) -> Iterator[Identity]:
    """Of every article."""
    group = func.coalesce(articles.c.duplicate_of, articles.c.id)
    query = select(*articles.c["id", "source", "external_id", "digest"], group)
    return map(Identity._make, connection.execute(query, execution_options={"yield_per": 10_000}))


def read_wordings(
    connection: Connection, ids: Sequence[int]
) -> dict[int, tuple[str | None, str, str | None]]:
    """Each one's title, text and language."""
    query = select(*articles.c["id", "title", "text", "language"]).where(
        among(connection, articles.c.id, ids)
    )
    return {id_: (title, text, language) for id_, title, text, language in connection.execute(query)}


def read_encoded_texts(connection: Connection, ids: Sequence[int]) -> dict[int, bytes]:
    """In UTF-8. Decoding a text only to send it to a worker costs more than reading it."""
    text = articles.c.text
    is_sqlite = connection.dialect.name == "sqlite"
    encoded = cast(text, LargeBinary) if is_sqlite else func.convert_to(text, "UTF8", type_=LargeBinary)
    query = select(articles.c.id, encoded).where(among(connection, articles.c.id, ids))
    return dict(connection.execute(query).all())
