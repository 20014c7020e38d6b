"""Stores posts under their pages' rows of the queue, so that a post and its page are one article."""

import asyncio
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from datetime import UTC
from typing import NamedTuple, TypeAlias

import msgspec
from sqlalchemy import Connection

from rubrika.crawler.extract.extraction import TDM_RESERVED
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.items import PageItem
from rubrika.crawler.queueing import new_page
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.wordpress import sampling
from rubrika.crawler.wordpress.api import Progress
from rubrika.crawler.wordpress.closed_posts import CLOSED_ON_PAGE
from rubrika.crawler.wordpress.posts import PROTECTED, STORED_TYPE, Post
from rubrika.errors import RubrikaError
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue import site_state
from rubrika.storage.queue.bodies import StoredPage
from rubrika.storage.queue.pages import Page

_Stamps: TypeAlias = dict[str, list[str]]
"""By a post's id, the key of its page and the time of its last change."""

_IDS_A_BOOKMARK = 1000
_FIRST_SAMPLES = 8
_SAMPLES_FOR_TRAITS = 4
_POSTS_A_SAMPLE = 700
_UNREADABLE = "the posts' pages cannot be read"
_REFUSALS = ("HTTP 401", "HTTP 402", "HTTP 403")


class Mismatch(Exception):
    """A post differs from its page, so the API is not to be trusted."""

    def __init__(self, post_id: int, reason: str) -> None:
        super().__init__(reason)
        self.post_id, self.reason = post_id, reason


class _Arrival(NamedTuple):
    post: Post
    page: Page
    """As it would be queued."""
    earlier_key: str
    """What its page's key may have been before a change of address."""
    was_seen: bool

    @property
    def stamp(self) -> list[str]:
        return [self.page.key, self.post.modified or ""]


class PostStore:
    def __init__(self, spider: ArticleSpider, progress: Progress) -> None:
        self.progress = progress
        self._spider, self._crawl, self._site = spider, spider.crawl, spider.crawl.site
        self._source, self._rules = spider.crawl.run.source, self._site.profile.article
        self._posts_until_sample = 0
        self._samples_for_traits = _SAMPLES_FOR_TRAITS

    async def store(self, posts: list[Post]) -> None:
        """Those that are new or changed. A post for which the API will not do is queued as a page."""
        store = self._crawl.store
        stamps = await store.read(self._read_stamps, posts)
        arrivals = [
            each for each in self._arrivals(posts, stamps) if each.stamp != stamps.get(str(each.post.id))
        ]
        if not arrivals:
            return
        keys = [key for each in arrivals for key in (each.page.key, each.earlier_key)]
        rows = await store.read(queue.known, self._source, keys)
        whole = await asyncio.to_thread(lambda: list(filter(self._is_whole, arrivals)))
        whole = await self._sampled([each for each in whole if await self._is_open(each.page.url)], rows)
        moved = [(row, each.page) for each in arrivals if (row := await self._moved_row(each, rows))]
        rows = await store.write(self._queue, arrivals, moved)
        taken = whole + [each for each in arrivals if each.post.content.protected]
        items = await asyncio.to_thread(lambda: list(self._items(taken, rows)))
        for item in items:
            self._spider.writer.add(self._crawl, item)
        await self._spider.writer.flush()
        unfinished = {item.page.key for item in items if item.page.state in ("queued", "failed")}
        await store.write(self._write_stamps, [each for each in arrivals if each.page.key not in unfinished])

    async def compare_again(self, posts: list[Post]) -> None:
        """Raises as long as the posts and their pages differ, or cannot be compared."""
        for arrival in filter(self._is_whole, self._arrivals(posts, {})):
            if not await self._matches(arrival):
                raise FetchError(_UNREADABLE)

    def _arrivals(self, posts: list[Post], stamps: _Stamps) -> Iterator[_Arrival]:
        site = self._site
        for post in posts:
            if (url := site.own(post.link)) and site.may_be_article(url) and post.status == "publish":
                published = post.published(None)
                page = new_page(site, url, "listed", published=published and published.replace(tzinfo=UTC))
                page.earliest = page.latest = published and published.date()
                stamp = stamps.get(str(post.id))
                earlier_key = stamp[0] if stamp else site.key(site.own(post.guid.rendered or "") or url)
                yield _Arrival(post, page, earlier_key, was_seen=bool(stamp))

    def _is_whole(self, arrival: _Arrival) -> bool:
        try:
            return not sampling.needs_page(arrival.post, self._rules.language)
        except RubrikaError:  # markup nested too deeply, for which its page will be rejected
            return False

    async def _is_open(self, url: str) -> bool:
        """What robots.txt or a reservation bars is left to the middlewares, which count it."""
        terms = self._spider.terms
        return (await terms.terms(url)).robots.allows(url) and not await terms.reservation(url)

    async def _sampled(self, arrivals: list[_Arrival], rows: dict[str, Page]) -> list[_Arrival]:
        """Those that may be stored, once some have matched their pages. Each run compares one at least."""
        wanted = [each for each in arrivals if self._crawl.scope.wants(each.page)]
        if not wanted:
            return arrivals
        # A post on several pages would cost a request for each.
        wanted = [
            each for each in wanted if "<!--nextpage" not in (each.post.content.rendered or "")
        ] or wanted
        checked = self.progress.checked
        least = int(self._posts_until_sample <= 0) if checked else _FIRST_SAMPLES
        chosen = sampling.choose_samples(
            [each.post for each in wanted], checked, least, least + self._samples_for_traits
        )
        self._samples_for_traits -= max(0, len(chosen) - least)
        self._posts_until_sample += _POSTS_A_SAMPLE * bool(least) - len(wanted)
        # An earlier crawl of the pages may have met a reservation or a paywall.
        reserved = [
            each
            for each in wanted
            if (row := rows.get(each.page.key)) and row.reason in (TDM_RESERVED, CLOSED_ON_PAGE)
        ]
        samples = reserved[:1] + [wanted[number] for number in chosen]
        unread = [each.post.id for each in samples if not await self._matches(each)]
        if samples and len(unread) == len(samples):
            raise FetchError(_UNREADABLE)
        return [each for each in arrivals if each.post.id not in unread]

    async def _matches(self, arrival: _Arrival) -> bool:
        """False if its page could not be fetched."""
        post, item = arrival.post, await self._spider.visit(copy(arrival.page))
        if not (item.body or item.reason in (TDM_RESERVED, *_REFUSALS)):
            return False
        if reason := await asyncio.to_thread(sampling.difference, post, item):
            raise Mismatch(post.id, reason)
        self.progress.shows_leads |= sampling.shows_lead(post, item)
        self.progress.checked |= sampling.traits(post)
        return True

    async def _moved_row(self, arrival: _Arrival, rows: dict[str, Page]) -> Page | None:
        """The row of a post whose address has changed."""
        row = rows.get(arrival.earlier_key)
        if not row or arrival.page.key in rows:
            return None
        if not arrival.was_seen:
            # Copies of a post may share its guid, so the old address has to lead to the new.
            item = await self._spider.visit(new_page(self._site, row.url, "listed"))
            if not item.body or self._site.own(item.body.url) != arrival.page.url:
                return None
        return rows.pop(arrival.earlier_key)

    def _queue(
        self, connection: Connection, arrivals: list[_Arrival], moved: list[tuple[Page, Page]]
    ) -> dict[str, Page]:
        changed = {each.page.key for each in arrivals if each.was_seen and not each.post.content.protected}

        def requeue_if_changed(old: Page, _: Page) -> Page | None:
            old.state = "queued"
            return old if old.key in changed else None

        for row, page in moved:
            queue.move(connection, row.id, page.key, page.url)
        queue.enqueue(connection, [each.page for each in arrivals], requeue_if_changed)
        return queue.known(connection, self._source, [each.page.key for each in arrivals])

    def _items(self, arrivals: list[_Arrival], rows: dict[str, Page]) -> Iterator[PageItem]:
        # Several posts can have one address, at which the newest is shown.
        for post, page, *_ in {each.page.key: each for each in reversed(arrivals)}.values():
            if (row := rows[page.key]).state in ("claimed", "removed"):
                continue
            if post.content.protected:
                row.state, row.reason = ("done", None) if row.articles else ("rejected", PROTECTED)
                yield PageItem.of(row, outcome="skipped", reason=PROTECTED)
                continue
            post.opens_with_excerpt = self.progress.shows_leads
            article = replace(post.article(self._source, self._rules), page_id=row.id)
            body = StoredPage.of(row.id, row.url, {"content-type": STORED_TYPE}, msgspec.json.encode(post))
            row.rank, item = page.rank, self._spider.with_articles(PageItem.of(row, body=body), [article])
            row.published_at = None  # or its page would be fetched to look for edits, which the API reports
            yield item

    def _read_stamps(self, connection: Connection, posts: list[Post]) -> _Stamps:
        stamps: _Stamps = {}
        for name in set(map(_bookmark, posts)):
            stamps |= site_state.bookmark(connection, self._source, name) or {}
        return stamps

    def _write_stamps(self, connection: Connection, arrivals: list[_Arrival]) -> None:
        for name in {_bookmark(each.post) for each in arrivals}:
            stamps = site_state.bookmark(connection, self._source, name) or {}
            stamps |= {str(each.post.id): each.stamp for each in arrivals if _bookmark(each.post) == name}
            site_state.set_bookmark(connection, self._source, name, stamps)


def _bookmark(post: Post) -> str:
    return f"wordpress posts {post.id // _IDS_A_BOOKMARK}"
