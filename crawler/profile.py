"""A site's profile: where its articles are listed, and how its pages are read."""

import os
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from string import Formatter
from typing import Annotated, Any
from urllib.parse import urljoin, urlsplit

import turbohtml
from msgspec import Meta, Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from rubrika.crawler.hosts import host_of
from rubrika.crawler.page_rules import PageRules
from rubrika.errors import UsageError
from rubrika.storage.queue.runs import last_site
from rubrika.storage.queue.site_state import bookmark
from rubrika.text.decoding import decode
from rubrika.text.toml_files import read_toml

BUILT_IN = Path(__file__).parent / "sites"
EVERY_LINK = "a[href]"
SITE_KEYWORDS = "site keywords"
"""The bookmark with the keywords that the front page has had."""

_Count = Annotated[int, Meta(ge=1, le=10**15)]
_Number = Annotated[int, Meta(ge=0, le=10**15)]
_FIXED_SETTINGS = re.compile(
    r"USER_AGENT|SCHEDULER|DOWNLOADER|ITEM_PROCESSOR|JOBDIR|(?:DOWNLOAD_HANDLERS|ROBOTSTXT|TWISTED).*|.*_BASE"
    r"|PLAYWRIGHT_(?!LAUNCH_OPTIONS).*"
)
_HOST_NAME = re.compile(r"(?:[\w-]+\.)+[\w-]+(?::\d+)?(?:/\S*)?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class Listing(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A page of links to articles, newest first; with `{page}` in its path or `next`, a series of them."""

    path: str
    links: str = EVERY_LINK
    next: str | None = None
    first: _Number = 1
    step: _Count = 1
    section: str | None = None

    def __post_init__(self) -> None:
        _check_template(self.path, page=1)
        _check_selector("links", self.links)
        _check_selector("next", self.next)


class Ids(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Articles that answer at a number which rises with time."""

    path: str
    first: _Number = 1
    last: _Number | None = None
    gap: _Count = 200
    """So many unused ids in a row end the walk."""

    def __post_init__(self) -> None:
        _check_template(self.path, id=1)
        if self.path.format(id=1) == self.path.format(id=2):
            raise ValueError("`path` needs {id} in it")
        if self.last is not None and self.last < self.first:
            raise ValueError("`last` is below `first`")


class Dates(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An archive with a page for each day, which holds the articles or, with `links`, lists them."""

    path: str
    first: date
    last: date | None = None
    links: str | None = None
    section: str | None = None
    month_names: Annotated[tuple[str, ...], Meta(min_length=12, max_length=12)] = _MONTHS

    def __post_init__(self) -> None:
        _check_template(self.path, year=2000, month=1, day=1, month_name="")
        _check_selector("links", self.links)
        if self.path_on(date(2000, 1, 1)) == self.path_on(date(2001, 2, 2)):
            raise ValueError("`path` needs {year}, {month} and {day} in it")
        if self.last and self.last < self.first:
            raise ValueError("`last` is before `first`")

    def path_on(self, day: date) -> str:
        return self._filled(self.path, day)

    def issue_on(self, day: date) -> str:
        """How the paths of all the day's pages begin."""
        head, _, tail = self.path.rpartition("}")
        return self._filled(f"{head}}}{tail.partition('/')[0]}/", day) if "/" in tail else "/"

    def _filled(self, template: str, day: date) -> str:
        name = self.month_names[day.month - 1]
        return template.format(year=day.year, month=day.month, day=day.day, month_name=name)


class Profile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """With `url` alone, a site is crawled as one without a profile."""

    url: str
    name: str = ""
    hosts: tuple[str, ...] = ()
    sitemaps: tuple[str, ...] | None = None
    """By default, those that robots.txt names."""
    feeds: tuple[str, ...] = ()
    listings: tuple[Listing, ...] = ()
    ids: Ids | None = None
    dates: Dates | None = None
    include: str | None = None
    exclude: str | None = None
    """Patterns that an article's address must, and must not, contain."""
    wordpress_api: bool = True
    """Whether a site that is explored is read through its WordPress API, if it has one."""
    article: PageRules = PageRules()
    browser: bool = False
    """Whether its pages need JavaScript."""
    scrapy: dict[str, Any] = {}
    """Scrapy's settings. `${NAME}` in a value stands for an environment variable."""

    def __post_init__(self) -> None:
        if not host_of(self.url):
            raise ValueError("`url` must be a web address such as https://news.example")
        if wrong := [host for host in self.hosts if "/" in host or not host_of(f"http://{host}")]:
            raise ValueError(f"`hosts` takes names such as archive.news.example, not {wrong[0]!r}")
        own = {host_of(self.url), *(host_of(f"http://{host}") for host in self.hosts)}
        paths = {
            "feeds": self.feeds,
            "sitemaps": self.sitemaps or (),
            "listings": [x.path for x in self.listings],
        }
        paths |= {key: [table.path] for key, table in (("ids", self.ids), ("dates", self.dates)) if table}
        for key, listed in paths.items():
            if wrong := [path for path in listed if host_of(urljoin(self.url, path)) not in own]:
                raise ValueError(
                    f"`{key}` has {wrong[0]!r}, which is off the site; name its host under `hosts`"
                )
        for key in "include", "exclude":
            try:
                re.compile(getattr(self, key) or "")
            except re.error as error:
                raise ValueError(f"`{key}` is wrong: {error}") from None
        for name in self.scrapy:
            if not name.isupper():
                raise ValueError(f"`scrapy` takes Scrapy's settings, which are in capitals, not {name!r}")
            if _FIXED_SETTINGS.fullmatch(name):
                raise ValueError(f"`scrapy` cannot change {name}, which polite and safe crawling rests on")
        if self.ids and not re.search(self.article.id_pattern or "$^", self.ids.path.format(id=12345)):
            raise ValueError("`ids` needs an `article.id_pattern` that finds the id in `ids.path`")

    @property
    def explores(self) -> bool:
        """Whether it leaves finding the articles to the crawler."""
        return not (self.sitemaps or self.feeds or self.listings or self.ids or self.dates)


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_profile(site: str | os.PathLike[str]) -> Profile:
    """`site` is a built-in name, a profile's path, or the URL of a site without a profile."""
    site = os.fspath(site)
    if "://" in site:
        if not (host := host_of(site)):
            raise UsageError("a site's URL starts with http:// or https://, and has no user name or password")
        return Profile(url=site if urlsplit(site).path else f"{site}/", name=host)
    path = BUILT_IN / f"{site}.toml" if site in built_in_names() else Path(site).expanduser()
    if not path.is_file():
        raise UsageError(
            f"there is no site or profile {site!r}; give one of {', '.join(built_in_names())}, "
            "a profile's path, or a URL that starts with https://"
        )
    profile = read_toml(path, Profile)
    return replace(profile, name=profile.name.strip() or path.stem)


def read_site_list(path: str | os.PathLike[str]) -> list[str]:
    """The sites in a file of one a line, with `#` for comments. A profile's path is relative to the file."""
    path = Path(path).expanduser()
    try:
        lines = decode(path.read_bytes()).split("\n")
    except OSError as error:
        raise UsageError(f"the list of sites {path} cannot be read: {error.strerror}") from None
    sites = []
    for number, line in enumerate(lines, 1):
        # A spreadsheet may add quotes and empty cells.
        if name := re.sub(r"(?:^|\s)#.*", "", line).strip().strip(',;"').strip():
            try:
                sites.append(_listed_site(name, path.parent))
            except UsageError as error:
                raise UsageError(f"{path}, line {number}: {error}") from None
    if not sites:
        raise UsageError(f"{path} names no site; it takes a URL, a built-in name or a profile's path a line")
    return sites


def _listed_site(name: str, folder: Path) -> str:
    if "://" not in name and name not in built_in_names():
        beside = folder / Path(name).expanduser()
        is_host = _HOST_NAME.fullmatch(name) and not name.lower().endswith(".toml") and not beside.is_file()
        name = f"https://{name}" if is_host else str(beside)
    elif "://" in name and len(name.split()) > 1:
        raise UsageError("a line takes one site, and a URL has no spaces")
    load_profile(name)
    return reference(name)


def reference(site: str | os.PathLike[str]) -> str:
    """The same site, from any folder."""
    site = os.fspath(site)
    return site if "://" in site or site in built_in_names() else str(Path(site).expanduser().resolve())


def stored_profile(connection: Connection, site: str) -> Profile:
    """Like `load_profile`, with what crawls have learnt. A source's name gives its last crawl's profile."""
    profile = load_profile(site if Path(site).is_file() else last_site(connection, site) or site)
    return with_site_keywords(profile, bookmark(connection, profile.name, SITE_KEYWORDS) or ())


def with_site_keywords(profile: Profile, lists: Sequence[str]) -> Profile:
    rules = replace(profile.article, site_keywords=(*profile.article.site_keywords, *lists))
    return replace(profile, article=rules)


def _check_template(path: str, **sample: object) -> None:
    try:
        if not {name for _, name, _, _ in Formatter().parse(path)} <= {None, *sample}:
            raise ValueError
        path.format(**sample)
    except (ValueError, LookupError):
        raise ValueError(f"`path` may hold only {', '.join(f'{{{name}}}' for name in sample)}") from None


def _check_selector(key: str, css: str | None) -> None:
    try:
        turbohtml.parse("").select("a" if css is None else css)
    except ValueError as error:
        raise ValueError(f"`{key}` is wrong: {error}") from None
