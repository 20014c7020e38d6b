"""Takes back posts that were stored from the API, once their pages turn out to be closed."""

from collections.abc import Iterable

import msgspec
from sqlalchemy import Connection

from rubrika.crawler.items import PageItem
from rubrika.crawler.wordpress.posts import STORED_TYPE, Post
from rubrika.crawler.wordpress.sampling import CLOSED, difference
from rubrika.storage.articles.writing import exclude_articles
from rubrika.storage.queue import bodies

CLOSED_ON_PAGE = "stored from the API, and reserved or paywalled on its page"


def take_back_closed_posts(connection: Connection, items: Iterable[PageItem]) -> None:
    """Their articles leave the exports, and their items are rejected. Call it before the items are stored."""
    revisits = {
        item.page.id: item
        for item in items
        if item.revisit and not (item.body and item.body.content_type == STORED_TYPE)
    }
    closed = []
    for id_, stored in bodies.of_type(connection, revisits, STORED_TYPE).items():
        item = revisits[id_]
        if difference(msgspec.json.decode(stored.body, type=Post), item) in CLOSED:
            closed.append(id_)
            item.take_back(CLOSED_ON_PAGE)
    if closed:
        exclude_articles(connection, closed)
        # Or `reextract` would bring the articles back.
        bodies.drop_bodies(connection, closed)
