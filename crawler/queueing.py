"""New pages for the queue: their order, their depth, and what changes when a known one is found again."""

import re
from collections import deque
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from sqlalchemy import Connection

from rubrika.crawler.extract.addresses import AddressKind, days_in_address
from rubrika.crawler.items import PageItem
from rubrika.crawler.site import Site
from rubrika.storage.queue import pages as queue
from rubrika.storage.queue.pages import RECENT, Page, Role
from rubrika.storage.queue.runs import Run

BACKLOG = 0
"""The rank of a page of unknown age. One with a time has minus its Unix time."""
MINOR_LISTINGS: dict[AddressKind | None, int] = {"date": 1, "tag": 2, "author": 3}
"""The ranks of listings that seldom name an article which the others do not. They come last."""
_ID_RANKS = -(2**60)
_NUMERIC_KEY = re.compile(r"id:(\d{1,15})", re.A)
_LOOKS_LIKE_AN_ARTICLE = re.compile(r"\d{4}|(-[^-/]+){3}")
_TRIES_OF_A_DEAD_LINK = 3
# A listing's time zone need not be the publisher's.
_SLACK = timedelta(days=1)


def rank_at(when: datetime) -> int:
    return -int(when.timestamp())


def rank_of_id(id_: int) -> int:
    return _ID_RANKS - id_


def id_of_rank(rank: int) -> int:
    return _ID_RANKS - rank


def new_page(
    site: Site,
    url: str,
    role: Role,
    rank: int = BACKLOG,
    published: datetime | None = None,
    modified: datetime | None = None,
    **known: Any,
) -> Page:
    """A page for the queue at one of the site's own addresses. `rank` holds if nothing tells its age."""
    key = site.key(url)
    if when := published or modified:
        rank = rank_at(when)
        known |= {"earliest": published and published.date() - _SLACK, "latest": when.date() + _SLACK}
    if not published and role != "day" and (days := days_in_address(url)):
        known |= {"earliest": days[0] - _SLACK, "latest": days[1] + _SLACK}
        if rank == BACKLOG:
            rank = rank_at(datetime.combine(days[0], time.min, UTC))
    if site.profile.ids and (id_ := _NUMERIC_KEY.fullmatch(key)):
        rank = rank_of_id(int(id_[1]))
    return Page(source=site.profile.name, key=key, url=url, role=role, rank=rank, **known)


def links_to_follow(site: Site, urls: list[str], run: Run, parent: Page | None = None) -> list[Page]:
    """They rank before the links of earlier runs, and likely articles before listings."""
    now, pages = rank_at(run.started_at), []
    for url in filter(None, map(site.own, urls)):
        if site.is_front_page(url) or not site.may_be_page(url) or (kind := site.kind(url)) == "useless":
            continue
        if kind in MINOR_LISTINGS:
            rank = MINOR_LISTINGS[kind]
        elif kind:
            rank = now + (1 if kind == "index" else 2)
        else:
            rank = now - bool(_LOOKS_LIKE_AN_ARTICLE.search(site.key(url)))
        pages.append(new_page(site, url, "followed", rank, parent_id=parent and parent.id))
    return pages


def set_link_depths(
    connection: Connection, items: list[PageItem], texts_seen: deque[int], until: date | None
) -> None:
    """Set the depth of the links found, by their page's as it is now and not as it was when claimed."""
    fruitful = set()
    for item in items:
        page = item.page
        # One text at ever new addresses is no reason to go on. An article that is too new is.
        if item.articles and not item.revisit and (text := hash(item.articles[0].text)) not in texts_seen:
            texts_seen.append(text)
            fruitful.add(page.parent_id or 0)
        elif until and page.earliest and page.earliest > until:
            fruitful.add(page.parent_id or 0)
    queue.reset_depths(connection, fruitful)
    depths = queue.depths(connection, [item.page.id for item in items])
    for item in items:
        item.page.depth = depths.get(item.page.id, 0)
        for link in item.links:
            link.depth = item.page.depth + 1


def merge_pages(run_id: int, old: Page, found: Page) -> Page | None:
    """The known page as it is to be saved now, or None if nothing changes."""
    if old.articles:
        return None
    if found.state != "queued":  # it was fetched along with another page
        if old.state == "queued":
            old.state, old.reason = found.state, found.reason
        return old
    if found.capture and not old.capture:
        old.capture, old.attempts = found.capture, 0
        if old.state != "queued":
            old.role, old.url, old.state = found.role, found.url, "queued"
        return old
    if old.state == "queued":
        return _better_known(old, found)
    if _deserves_another_try(old, found, tried_by_this_run=old.run_id == run_id):
        old.state, old.role = "queued", "followed" if found.role == "followed" else old.role
        return _better_known(old, found) or old
    return None


def _deserves_another_try(old: Page, found: Page, tried_by_this_run: bool) -> bool:
    if found.role == "listed" and old.role == "guessed":
        return old.state in ("gone", "rejected", "failed")
    if found.role == "followed" and old.role == "listed" and old.state == "rejected":
        return True  # it was read for an article, and not for its links
    if tried_by_this_run or old.state == "barred":
        return False
    if found.role == "listed":
        return old.state == "gone" and old.attempts < _TRIES_OF_A_DEAD_LINK
    if found.role == "day":
        # The day was not over when its page was read.
        return bool(old.fetched_at and old.latest and old.fetched_at.date() <= old.latest + RECENT)
    if found.role == "followed":
        # What the front page links to, and is no article, may be a section with new ones.
        return found.parent_id is None and old.role == "followed" and old.state != "gone"
    return found.role == "guessed" and old.state in ("gone", "rejected")


def _better_known(old: Page, found: Page) -> Page | None:
    before = (old.role, old.depth, old.latest, old.section, old.keywords)
    if found.role == "listed":
        if old.role in ("guessed", "followed") or (old.role == "captured" and not old.fetched_at):
            old.role, old.url = found.role, found.url
        if old.latest and found.latest and not old.fetched_at:
            old.latest = max(old.latest, found.latest)
    old.depth = min(old.depth, found.depth)
    old.section, old.keywords = old.section or found.section, old.keywords or found.keywords
    return old if (old.role, old.depth, old.latest, old.section, old.keywords) != before else None
