"""Crawling sites into the store, and looking back at the runs."""

import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal, TypeAlias
from urllib.parse import urlsplit

from rubrika.crawler.findings import Checked as Checked
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.database import Location, open_store
from rubrika.storage.queue import site_state
from rubrika.storage.queue.runs import Run, list_runs

if TYPE_CHECKING:
    from rubrika.crawler.context import CrawlOptions
    from rubrika.crawler.site import Site

Crawled: TypeAlias = Run
SiteName: TypeAlias = str | os.PathLike[str]
Rights: TypeAlias = Literal["research", "licensed"]


def crawl(
    sites: SiteName | Sequence[SiteName],
    *,
    since: date | str | None = None,
    until: date | str | None = None,
    limit: int | None = None,
    delay: float | None = None,
    base_url: str | None = None,
    rights: Rights | None = None,
    contact: str | None = None,
    wayback: bool = False,
    db: Location = None,
) -> list[Crawled]:
    """Crawl built-in sites, profiles or URLs, all at once, and store their new articles.

    A site that fails has `.error` set, and does not stop the others. Wrong arguments or profiles raise.
    """
    from rubrika.crawler.processes import crawl_sites
    from rubrika.crawler.profile import reference

    options = _options(since=since, until=until, limit=limit, delay=delay, rights=rights, contact=contact)
    names = list(dict.fromkeys(map(reference, [sites] if isinstance(sites, str | os.PathLike) else sites)))
    if not names or (base_url and len(names) > 1 and not wayback):
        raise UsageError(
            "--base-url stands in for one site; crawl each by itself" if names else "name a site"
        )
    crawls = []
    for name in names:
        site = _site(name, base_url, wayback)
        crawls.append((site, Run(source=site.profile.name, site=name)))
    with open_store(db, create=True) as store:
        crawl_sites(store, crawls, options)
    return [run for _, run in crawls]


def read_sites(path: str | os.PathLike[str]) -> list[str]:
    """The sites in a file of one a line, for `crawl` and `run`."""
    from rubrika.crawler.profile import read_site_list

    return read_site_list(path)


def check(
    site: SiteName,
    *,
    since: date | str | None = None,
    until: date | str | None = None,
    delay: float | None = None,
    base_url: str | None = None,
    rights: Rights | None = None,
    contact: str | None = None,
    db: Location = None,
) -> Checked:
    """Fetch a few pages, and say what each part of the profile finds. For a URL, draft a profile.

    Nothing is stored. The store is only asked for an earlier statement of rights.
    """
    from rubrika.crawler.processes import crawl_sites
    from rubrika.crawler.profile import reference
    from rubrika.crawler.spiders.check import CheckSpider

    options = _options(since=since, until=until, limit=1, delay=delay, rights=rights, contact=contact)
    name = reference(site)
    target = _site(name, base_url)
    run, checked = Run(source=target.profile.name, site=name), Checked(target.profile.name)
    if not rights:
        with suppress(RubrikaError), open_store(db) as store, store.read() as connection:
            options = replace(options, rights=site_state.statement(connection, run.source))
    with (
        TemporaryDirectory(prefix="rubrika-") as folder,
        open_store(f"{folder}/check.db", create=True) as scratch,
    ):
        crawl_sites(scratch, [(target, run)], options, CheckSpider, checked=checked)
    checked.error = run.error
    return checked


def runs(
    source: str | None = None, *, limit: int | None = None, latest: bool = False, db: Location = None
) -> list[Run]:
    """The crawler's runs, the latest first; with `latest`, only the last of each source."""
    with open_store(db) as store:
        return list_runs(store, source, limit, latest)


def _site(name: SiteName, base_url: str | None, wayback: bool = False) -> "Site":
    from rubrika.crawler.hosts import host_of
    from rubrika.crawler.profile import built_in_names, load_profile
    from rubrika.crawler.settings import load_components
    from rubrika.crawler.site import Site

    if base_url is not None and (not host_of(base_url) or any(urlsplit(base_url)[3:])):
        raise UsageError("--base-url takes an address such as http://127.0.0.1:8000")
    profile, built_in = load_profile(name), name in built_in_names()
    try:
        site = Site(profile, base_url, wayback, built_in, None if built_in else Path(name).parent)
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None
    load_components(site)
    return site


def _options(
    *,
    delay: float | None,
    rights: str | None,
    contact: str | None,
    limit: int | None,
    **days: date | str | None,
) -> "CrawlOptions":
    from rubrika.crawler.context import CrawlOptions
    from rubrika.crawler.reservations import STATEMENTS

    try:
        since, until = (
            date.fromisoformat(str(days[k])[:10]) if days.get(k) else None for k in ("since", "until")
        )
    except ValueError:
        raise UsageError("--since and --until take a day of the form 2025-03-31") from None
    if since and until and since > until:
        raise UsageError(f"--since {since} is after --until {until}")
    if limit is not None and limit < 1:
        raise UsageError("--limit must be 1 or more")
    if delay is not None and not (math.isfinite(delay) and delay >= 0):
        raise UsageError("--delay must be 0 or more seconds")
    if rights not in (None, *STATEMENTS):
        raise UsageError(f"--rights takes {' or '.join(STATEMENTS)}")
    contact = contact or os.environ.get("RUBRIKA_CONTACT")
    if contact and not re.fullmatch(r"[ -~]{1,200}", contact):
        raise UsageError("--contact takes an e-mail address or a URL, in ASCII")
    delay = CrawlOptions.delay if delay is None else delay
    return CrawlOptions(since=since, until=until, limit=limit, delay=delay, rights=rights, contact=contact)
