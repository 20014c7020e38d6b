"""Addresses and answers of WordPress's REST API, and where a crawl has got to in it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any, Literal, TypeAlias, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.wordpress.posts import Post

T = TypeVar("T")
Order: TypeAlias = Literal["modified", "date", "id"]
ORDERS: tuple[Order, ...] = ("modified", "date", "id")
"""A change shows in one of these. A scheduled post keeps its old `modified`, and a backdated one gets the
old `date` as its `modified` too."""

PER_PAGE = 100
"""The most that WordPress gives."""
_FIELDS = "id,link,guid,status,date,date_gmt,modified,title,content,excerpt,categories,tags,meta,class_list"
WHOLE_POSTS = {"_embed": "wp:term", "_fields": f"{_FIELDS},yoast_head,_links.wp:term,_embedded"}
_NEWER_THAN = {"modified": "modified_after", "date": "after"}


class Progress(Struct):
    """The spider's bookmark."""

    since: date | None = None
    until: date | None = None
    """The days that the rest is about."""
    newest: dict[Order, Any] = {}
    """In each order, the last value that was read."""
    left: int | None = None
    """How many of the oldest posts are still to be read. Unlike an offset, it holds when posts are added."""
    has_gaps: bool = False
    """It gave fewer posts than it counted."""
    checked: set[str] = set()
    """The traits of the posts that were found to match their pages."""
    shows_leads: bool = False
    mismatch: int | None = None
    """The id of a post that did not match its page. While it does not, the API is not used."""

    def limit_to(self, since: date | None, until: date | None) -> None:
        """Start again for other days, unless they lie within those that were read to the end."""
        is_later = (since or date.min) >= (self.since or date.min)
        is_earlier = (until or date.max) <= (self.until or date.max)
        if (since, until) != (self.since, self.until) and not (is_later and is_earlier and self.left == 0):
            self.since, self.until, self.newest, self.left = since, until, {}, None

    def query(self, order: Order, offset: int, count: int, only_newer: bool = False) -> dict[str, Any]:
        query: dict[str, Any] = {"orderby": order, "order": "desc", "offset": offset, "per_page": count}
        # Both bounds are exclusive, and in the site's own time.
        if self.since and self.since > date.min:
            query["after"] = (datetime.combine(self.since, time()) - timedelta(seconds=1)).isoformat()
        if self.until and self.until < date.max:
            query["before"] = datetime.combine(self.until + timedelta(days=1), time()).isoformat()
        if only_newer and order in _NEWER_THAN and order in self.newest:
            query[_NEWER_THAN[order]] = self.newest[order]
        return query

    def is_newer(self, post: Post, order: Order) -> bool:
        """Versions before 5.7 ignore `modified_after`."""
        value = getattr(post, order)
        return order not in self.newest or (value is not None and value > self.newest[order])


def newest_value(posts: Sequence[Post], order: Order) -> Any:
    """Without times in the future, after which no change would ever show."""
    horizon = (datetime.now() + timedelta(days=1)).isoformat()
    values = filter(None, (getattr(post, order) for post in posts))
    return max((value for value in values if order == "id" or value < horizon), default=None)


def address(root: str, route: str, **query: Any) -> str:
    """The root is `/wp-json/` or, without pretty permalinks, `/index.php?rest_route=/`."""
    parameters = ("&" if "?" in root else "?") + urlencode(query, safe=",:") if query else ""
    return f"{root.rstrip('/')}/wp/v2/{route}{parameters}"


def decode(body: bytes, type: type[T]) -> T:
    """Plugins print warnings and byte-order marks before the JSON."""
    for start in dict.fromkeys(max(0, body.find(opening)) for opening in (b"", b'[{"', b'{"', b"[]")):
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return msgspec.json.decode(body[start:], type=type, strict=False)
    raise FetchError("not an answer of WordPress's API", "gone")
