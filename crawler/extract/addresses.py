"""A page's own address and its links, and what an address says about its page."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Literal
from urllib.parse import quote, unquote, urldefrag, urljoin, urlsplit

from rubrika.crawler.extract.page import Page, host
from rubrika.text.languages import CODES, rules
from rubrika.text.phrases import phrases

AddressKind = Literal["useless", "index", "category", "date", "tag", "author"]

PAGE_IN_QUERY = re.compile(
    r"(?<=[?&])(?:page|pg|pagina|seite|strana|stranka|str|pageno|paged)=(\d\d?)(?:&|$|(?=#))", re.I
)
_TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|msclkid|mc_[ce]id)(=|$)", re.I)
_SCRIPT = re.compile(r"\.(?:php|aspx?|jsp|cfm)$")
# One ASCII character, or a run of the bytes of others.
_ESCAPE = re.compile("%([0-7][0-9a-fA-F])|(?:%[89a-fA-F][0-9a-fA-F])+")
# Most addresses are so plain that they need none of urllib's work, which is slow.
_PLAIN_PATH = r"(?=/)(?:/[\w%-][\w%.-]*+)*+/?"
_ORIGIN = re.compile(r"https?://[^/?#]+")
_PLAIN_LINK = re.compile(rf"(https?://[a-z\d.:-]+)?({_PLAIN_PATH})(?:#.*)?", re.A)
_TO_ATTACHMENTS = ":is(.wp-block-image, .gallery-icon) a, a[rel~=attachment]"

_USELESS_PATH = re.compile(
    r"/(?:wp-(?:admin|json|content|includes)/|wp-\w+\.php|xmlrpc\.php|ecrire/|cdn-cgi/|attachment/[^/]+/?$)|\.src\.html$"
    r"|./(?:feed(?:/\w+)?|trackback|embed|comment-page-\d+)/?$|^/(?:feed|rss|search)(?:/|$)"
)
_USELESS_QUERY = re.compile(
    r"(?:^|&)(?:(?:replytocom|attachment_id|redirect_to|like_comment|cpage|feed|recherche|add-to-cart)="
    r"|share=[a-z]|action=(?:login|register|lostpassword|edit)"
    r"|page=(?:login|contact|backend|recherche|spip_pass|forum|identifiants|ical)\b)|^(?:s|search)=[^&]*$"
)
# WordPress without pretty permalinks, and SPIP. The pages of a listing add `paged` or `debut_…`.
_LISTING_QUERY = re.compile(
    r"(?:(?P<category>cat=\d+|category/[^&]+|category_name=[^&]+|rubrique\d+|page=rubrique&id_rubrique=\d+)"
    r"|(?P<tag>tag[=/][^&]+|mot\d+|page=mot&id_mot=\d+)|(?P<author>author(?:_name)?=[^&]+|auteur\d+)"
    r"|(?P<date>m=(?:19|20)\d\d(?:\d\d){0,2})|(?P<index>paged=\d+|debut_\w+=\d+|page=(?:plan|sommaire)))"
    r"(?:&(?:paged|debut_\w+|lang)=[^&]*)*"
)
_LABEL_QUERY = re.compile(r"\?(?:cat|tag|rubrique|mot|page=)")
_PAGE_OF_A_LISTING = re.compile(r"/(?:page/?\d{1,5}/?|index[-_]?\d{1,3}\.html?)$")
_DATE_ARCHIVE = re.compile(
    r"(?:/(?:archives?|date|blog|posts))?/(?:19|20)\d\d/(?:0[1-9]|1[0-2])(?:/[0-3]\d)?/?"
    r"|(?:/date)?/(?:19|20)\d\d/"
)
_NOT_ARTICLES_SITEMAP = re.compile(
    r"wp-sitemap-(?:taxonomies|users|posts-(?:page|attachment))-"
    r"|(?:^|/)(?:post_tag|category|author|attachment|post_format)-sitemap\d*\.xml"
    r"|(?:^|/)sitemap[-_](?:tags?|authors?|categories)(?:[-_]?\d+)?\.xml"
)
_MOST_WORDS_IN_A_NAME = 4

# After slashes the day ends its folder: in /2018/11/1-vote/ the 1 belongs to the headline.
_DAY = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?:(/)|(-)|)(?P<month>\d\d?)(?(2)/|(?(3)-))(?P<day>\d\d?)"
    r"(?(2)(?=[/?#]|$)|(?!\d))"
)
_DATE_FOLDERS = re.compile(r"/((?:19|20)\d\d)/(0[1-9]|1[0-2])/(?:([0-3]\d)/(?=[^?#]))?")
_NO_DATES = (date(1970, 1, 1), date(1969, 12, 31))
"""Templates print the Unix epoch for a date that they lack."""


def own_address(page: Page) -> str:
    """The canonical address if it is on the same site, else the one fetched."""
    if (named := page.head_links.get("canonical", page.url)) == page.url:
        return page.url
    canonical = resolved(page.url, named)
    if not canonical or not host(page.url):  # a saved file has no address of its own
        return canonical or page.url
    return canonical if host(canonical) == host(page.url) and not _is_wider(canonical, page.url) else page.url


def _is_wider(canonical: str, url: str) -> bool:
    """Some templates name the front page, the section or the bare script as canonical on every article."""
    named, fetched = urlsplit(canonical), urlsplit(f"//host{path_of(url)}")
    path = named.path.rstrip("/")
    if named.query or not f"{fetched.path}/".startswith(f"{path}/"):
        return False
    last, rest = path.rpartition("/")[2], fetched.path[len(path) :].strip("/")
    if rest not in ("", "amp", "print"):
        return not re.search(r"\d{5}", last)
    # A page number picks a part of /story, and a whole story of /index.php.
    query = PAGE_IN_QUERY.sub("", f"?{fetched.query}") if last and not _SCRIPT.search(last) else fetched.query
    return bool(re.search(r"=\d|id=", query)) and not re.search(r"[\d-]", last)


def path_of(url: str) -> str:
    """The path and the query without tracking parameters, and escaped in one way (RFC 3986, 6.2.2).

    They are the same on a mirror, so they serve as the page's id.
    """
    if (plain := _PLAIN_LINK.fullmatch(url)) and "%" not in plain[2]:
        return plain[2]
    parts = urlsplit(url)
    query = "&".join(pair for pair in parts.query.split("&") if pair and not _TRACKING.match(pair))
    path = (parts.path or "/") + (f"?{query}" if query else "")
    return quote(_ESCAPE.sub(_normal_escape, path), "%/?:@!$&'()*+,;=[]|", errors="replace")


def _normal_escape(escape: re.Match[str]) -> str:
    if escape[1] and ((character := chr(int(escape[1], 16))).isalnum() or character in "-._~"):
        return character
    return escape[0].upper()


def id_in(url: str, pattern: str) -> str | None:
    match = re.search(pattern, url)
    return next(filter(None, match.groups()), None) if match else None


def links(page: Page, css: str) -> list[str]:
    """Where the selected links lead, on any host, each once. WordPress's pages for pictures are left out."""
    selected = page.tree.select(css)
    if page.is_wordpress and (pictures := set(page.tree.select(_TO_ATTACHMENTS))):
        selected = [link for link in selected if link not in pictures]
    hrefs = dict.fromkeys(link.attr("href") for link in selected)
    return list(dict.fromkeys(filter(None, (resolved(page.base_url, href) for href in hrefs))))


def resolved(base: str, href: str | None) -> str | None:
    """None for what is no web address, and for a place on the page itself."""
    href = (href or "").strip()
    if not href or href.startswith("#"):
        return None
    if (plain := _PLAIN_LINK.fullmatch(href)) and (origin := _ORIGIN.match(plain[1] or base)):
        return origin[0] + plain[2]
    try:
        url = urldefrag(urljoin(base, href)).url
        return url if urlsplit(url).scheme in ("http", "https") else None
    except ValueError:
        return None


@lru_cache(4096)
def address_kind(url: str) -> AddressKind | None:
    """What the conventions of site software say that a page is. None if it may be an article.

    A `useless` page has neither an article nor links to new ones. The other kinds are listings.
    """
    path, _, query = path_of(url).partition("?")
    path = unquote(path).lower().removesuffix("index.html")
    if _USELESS_PATH.search(path) or _USELESS_QUERY.search(query) or _service_page().fullmatch(path):
        return "useless"
    first_page = _PAGE_OF_A_LISTING.sub("/", path)
    kinds: tuple[AddressKind, ...] = ("category", "tag", "author", "date", "index")
    if found := _LISTING_QUERY.fullmatch(query) or _named_listing(first_page, query):
        return next(kind for kind in kinds if found.groupdict().get(kind))
    if _DATE_ARCHIVE.fullmatch(first_page) and not query:
        return "date"
    # /a-long-headline/page/2 goes on with an article.
    return "index" if first_page != path and not _is_headline(first_page) else None


def _named_listing(path: str, query: str) -> re.Match[str] | None:
    """Such as /tag/bicycles/, and not /category/a-headline-of-many-words or /archives/123."""
    found = _listing_path().fullmatch(path)
    if not found or (query and not re.fullmatch(r"page=\d+", query)):
        return None
    return None if found["name"] and (found["index"] or _is_headline(found["name"])) else found


def _is_headline(slug: str) -> bool:
    return len(re.findall("[-_+]", slug)) >= _MOST_WORDS_IN_A_NAME or re.search(r"\d{5}", slug) is not None


@cache
def _listing_path() -> re.Pattern[str]:
    folders = _folders("category", "tag", "author", "index")
    return re.compile(rf"(?:/[^/]+)?/(?:{folders})(?:\.html?|/(?P<name>[^/]+))?/?")


@cache
def _service_page() -> re.Pattern[str]:
    return re.compile(rf"(?:/\w\w|/user)?/(?:{phrases('service_page', *CODES).pattern})(?:\.html?|\.php)?/?")


def listing_of(url: str) -> str:
    """The first page of the listing of which this is a page."""
    return _PAGE_OF_A_LISTING.sub("/", PAGE_IN_QUERY.sub("", url).rstrip("?&"))


def label_kind(url: str) -> str | None:
    """`category` or `tag` for the address of one. A link that labels an article may have any name."""
    path, _, query = unquote(path_of(url)).lower().partition("?")
    found = _LISTING_QUERY.fullmatch(query) or _label_path().fullmatch(path)
    return next((kind for kind in ("category", "tag") if found and found[kind]), None)


def may_name_label(href: str) -> bool:
    """A quick test, which passes all that `label_kind` would accept."""
    return not _label_folders().isdisjoint(href.lower().split("/")) or (
        "?" in href and _LABEL_QUERY.search(href) is not None
    )


@cache
def _label_path() -> re.Pattern[str]:
    return re.compile(rf"(?:/[^/]+){{0,2}}?/(?:{_folders('category', 'tag')})(?:/[^/]+){{1,3}}/?")


@cache
def _label_folders() -> frozenset[str]:
    tables = [rules(code).get("pages", {}) for code in CODES]
    names = [
        name for table in tables for key in ("category_folder", "tag_folder") for name in table.get(key, ())
    ]
    return frozenset([*names, *(quote(name).lower() for name in names)])


def _folders(*kinds: str) -> str:
    """A pattern with a group for each kind, which matches the name of its folder in any language."""
    return "|".join(f"(?P<{kind}>{phrases(f'{kind}_folder', *CODES).pattern})" for kind in kinds)


def lists_no_articles(sitemap_url: str) -> bool:
    """Whether a sitemap's name says that it holds tags, authors or the like."""
    return _NOT_ARTICLES_SITEMAP.search(urlsplit(sitemap_url).path) is not None or bool(
        re.match("sitemap=(?:taxonomies|users|posts&sitemap-subtype=page)", urlsplit(sitemap_url).query)
    )


def day_in_address(url: str, pattern: str | None = None) -> date | None:
    """`pattern` is a profile's, with the groups `year`, `month` and `day`."""
    return next(_days(url, pattern), None)


def _days(url: str, pattern: str | None) -> Iterator[date]:
    for match in re.finditer(pattern or _DAY, url):
        # Without separators only eight digits are a date.
        if pattern or match[2] or match[3] or len(match[0]) == 8:
            with suppress(ValueError, TypeError, OverflowError):
                if is_credible(day := date(int(match["year"]), int(match["month"]), int(match["day"]))):
                    yield day


def days_in_address(url: str) -> tuple[date, date] | None:
    """The first and last day on which the page can have been published, if its folders name a month or day.

    No other date in it is trusted: it may be that of an event, and 2009-10 may be a season.
    """
    if not (found := _DATE_FOLDERS.search(urlsplit(url).path)):
        return None
    year, month, day = (int(part or 0) for part in found.groups())
    last = calendar.monthrange(year, month)[1]
    first, last = (day, day) if 0 < day <= last else (1, last)
    return (
        (date(year, month, first), date(year, month, last)) if is_credible(date(year, month, first)) else None
    )


def is_credible(day: date) -> bool:
    """As a day of publication."""
    return day not in _NO_DATES and day.year > 1800 and day <= date.today() + timedelta(2)
