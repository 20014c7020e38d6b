"""The spider for WordPress's REST API, which gives a hundred whole posts a request.

Whatever it leaves, and everything if the API fails, is found and fetched by the spiders after it.
"""

import logging
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from w3lib.url import add_or_replace_parameter

from rubrika.crawler.fetch.download import download, header
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.listings import read_listing
from rubrika.crawler.page_rules import SELECTED_FIELDS
from rubrika.crawler.reservations import page_reservation, reservation_headers
from rubrika.crawler.spiders.articles import ArticleSpider
from rubrika.crawler.spiders.base import DiscoverySpider
from rubrika.crawler.spiders.links import FrontPageSpider
from rubrika.crawler.wordpress import api
from rubrika.crawler.wordpress.api import ORDERS, PER_PAGE, Order, Progress
from rubrika.crawler.wordpress.posts import STORED_TYPE, Post, Term
from rubrika.crawler.wordpress.sampling import CLOSED
from rubrika.crawler.wordpress.storing import Mismatch, PostStore
from rubrika.storage.queue.bodies import requeue_type

log = logging.getLogger("rubrika.crawl")

_FIRST_CHANGES = 10
_PER_PAGE_AFTER_FAILURE = 20
"""For a server that runs out of time or memory on a hundred."""
_BUILT_IN_TYPES = ("post", "page", "attachment", "nav_menu_item")


class WordPressSpider(DiscoverySpider):
    """Reads what has changed since the last run, and then goes on through the older posts."""

    def __init__(self, parent: ArticleSpider, front_page: FrontPageSpider) -> None:
        super().__init__(parent, "wordpress")
        self._front_page = front_page
        self._root = ""
        self._progress = Progress()
        self._posts = PostStore(parent, self._progress)
        self._per_page = PER_PAGE
        self._terms: dict[int, Term] = {}
        self._previous_ids: list[int] = []
        self._newest: Any = None
        """In the order that is being read for changes, the value that becomes the bookmark at its end."""
        self._has_read_all = False

    async def start(self) -> AsyncIterator[Request]:
        rules, scope = self.profile.article, self.crawl.scope
        self._root = self.site.own(self._front_page.api_root or "") or ""
        # Selectors say what the user wants of a page, and the API has no pages.
        selects = rules.remove or rules.split_at or any(getattr(rules, key) != () for key in SELECTED_FIELDS)
        if selects or not (self._root and self.profile.wordpress_api):
            return
        self._progress = self._posts.progress = msgspec.convert(await self.bookmark() or {}, Progress)
        self._progress.limit_to(scope.since, scope.until)
        if self._progress.mismatch:
            yield self._request("mismatch", {"include": self._progress.mismatch})
        else:
            yield self._first_request()

    async def parse(self, response: Response, **arguments: Any) -> Request | None:
        """Hands the posts to the method for the stage that asked for them, and returns its next request."""
        stages = {
            "mismatch": self._after_mismatch,
            "changes": self._after_changes,
            "backlog": self._after_backlog,
        }
        try:
            await self._check_reservation(response)
            posts, total = api.decode(response.body, list[Post]), _total(response)
            self.read += 1
            request = await stages[response.meta["stage"]](posts, total, response.meta["query"])
        except Mismatch as mismatch:
            if mismatch.reason in CLOSED and not self._progress.mismatch:
                # If this post is closed, others that the API gave may be too.
                await self.store.write(requeue_type, self.source, STORED_TYPE)
            self._progress.mismatch = mismatch.post_id
            await self._save()
            return self._give_up(mismatch.reason)
        except FetchError as error:
            return self._give_up(error.reason)
        return None if self.crawl.finished else request

    def listing_failed(self, request: Request, error: FetchError) -> Request | None:
        query = request.meta["query"]
        may_be_too_much = error.status >= 500 or error.reason.startswith(("took too long", "larger than"))
        if may_be_too_much and query.get("per_page", 0) > _PER_PAGE_AFTER_FAILURE:
            self._per_page = _PER_PAGE_AFTER_FAILURE
            return self._request(request.meta["stage"], query | {"per_page": self._per_page})
        return self._give_up(error.reason)

    async def lists_every_article(self) -> bool:
        """Whether following links can find nothing more. The feed shows if the API keeps posts back."""
        if not self._has_read_all or self._progress.has_gaps or not self._front_page.feeds.urls:
            return False
        feed = self._front_page.feeds.urls[0]
        try:
            types = api.decode((await self._get(api.address(self._root, "types"))).body, dict[str, Any])
            if any(name not in _BUILT_IN_TYPES and not name.startswith("wp_") for name in types):
                return False
            total = _total(await self._get(api.address(self._root, "posts", per_page=1, _fields="id")))
            full_pages, rest = divmod(total, await self._feed_length(feed) or 1)
            beyond = add_or_replace_parameter(feed, "paged", str(full_pages + 1))
            return await self._feed_length(beyond, may_be_missing=True) <= rest
        except FetchError:
            return False

    def _first_request(self) -> Request:
        return self._changes(ORDERS[0]) if self._progress.newest else self._backlog(0)

    def _changes(self, order: Order, offset: int = 0) -> Request:
        count = self._per_page if offset else _FIRST_CHANGES
        return self._request("changes", self._progress.query(order, offset, count, only_newer=True))

    def _backlog(self, offset: int) -> Request:
        return self._request("backlog", self._progress.query("id", offset, self._per_page))

    def _request(self, stage: str, query: dict[str, Any]) -> Request:
        url = api.address(self._root, "posts", **query, **api.WHOLE_POSTS)
        return self.request(url, self.parse, meta={"stage": stage, "query": query})

    async def _after_mismatch(self, posts: list[Post], total: int, query: dict[str, Any]) -> Request:
        await self._name_terms(posts[:1])
        await self._posts.compare_again(posts[:1])
        self._progress.mismatch, self._progress.checked = None, set()
        await self._save()
        return self._first_request()

    async def _after_changes(self, posts: list[Post], total: int, query: dict[str, Any]) -> Request | None:
        progress, order = self._progress, query["orderby"]
        changed = [post for post in posts if progress.is_newer(post, order)]
        if not await self._store(changed, is_further_page=bool(query["offset"])):
            return None
        if not query["offset"]:
            self._newest = api.newest_value(changed, order)
        if 0 < len(changed) == len(posts) and (offset := query["offset"] + len(posts)) < total:
            return self._changes(order, offset)
        if self._newest:
            progress.newest[order] = self._newest
            await self._save()
        if order != ORDERS[-1]:
            return self._changes(ORDERS[ORDERS.index(order) + 1])
        self._has_read_all, self._previous_ids = not progress.left, []
        return self._backlog(max(0, total - progress.left)) if progress.left else None

    async def _after_backlog(self, posts: list[Post], total: int, query: dict[str, Any]) -> Request | None:
        progress, offset = self._progress, query["offset"]
        if offset and total - offset < (progress.left or 0):  # posts were deleted, and the rest moved up
            return self._backlog(max(0, total - (progress.left or 0)))
        if not await self._store(posts, is_further_page=bool(offset)):
            return None
        if not progress.newest:
            progress.newest = {order: value for order in ORDERS if (value := api.newest_value(posts, order))}
        # Plugins hide posts after WordPress has counted them.
        progress.has_gaps |= len(posts) < min(query["per_page"], total - offset)
        offset += len(posts) or query["per_page"]
        progress.left = max(0, total - offset)
        await self._save()
        self._has_read_all = not progress.left
        return self._backlog(offset) if progress.left else None

    async def _store(self, posts: list[Post], is_further_page: bool) -> bool:
        """False if the run's limit came first."""
        ids = [post.id for post in posts]
        if is_further_page and ids == self._previous_ids:
            raise FetchError("it gives the same posts on every page")
        self._previous_ids = ids
        self.entries += len(posts)
        self.named += sum(bool(self.site.own(post.link)) for post in posts)
        await self._name_terms(posts)
        await self._posts.store(posts)
        return not self.crawl.finished

    async def _name_terms(self, posts: list[Post]) -> None:
        """Asks for the categories and tags that the API did not embed."""
        self._terms |= {term.id: term for post in posts for term in post.terms}
        for route in "categories", "tags":
            ids = sorted({id_ for post in posts for id_ in post.unnamed_terms[route]} - self._terms.keys())
            for start in range(0, len(ids), self._per_page):
                query = {"include": ",".join(map(str, ids[start : start + self._per_page]))}
                url = api.address(
                    self._root, route, **query, per_page=self._per_page, _fields="id,name,taxonomy"
                )
                self._terms |= {term.id: term for term in api.decode((await self._get(url)).body, list[Term])}
        for post in posts:
            post.name_terms(self._terms)

    async def _check_reservation(self, response: Response) -> None:
        headers = reservation_headers(response.headers.to_tuple_list())
        in_headers = not self.crawl.has_rights and page_reservation(headers, {})
        if in_headers or await self.parent.terms.reservation(response.meta["listing"]):
            raise FetchError("it reserves text and data mining")

    async def _feed_length(self, url: str, may_be_missing: bool = False) -> int:
        try:
            return len(read_listing((await self._get(url)).body))
        except FetchError as error:
            if may_be_missing and error.status == 404:
                return 0
            raise

    async def _get(self, url: str) -> Response:
        return await download(self.crawler, self.request(url, NO_CALLBACK, errback=None))

    async def _save(self) -> None:
        await self.enqueue([], msgspec.to_builtins(self._progress))

    def _give_up(self, reason: str) -> Request | None:
        """It is no failure of the run, since the pages are still there."""
        if not self.crawl.stopped:
            log.info("%s: reading pages instead of the WordPress API (%s)", self.source, reason)
        return None


def _total(response: Response) -> int:
    total = header(response, "X-WP-Total")
    if not total.isdecimal() or len(total) > 9:
        raise FetchError("it does not say how many posts there are")
    return int(total)
