"""A page's own address and id, and its links."""

import re
from urllib.parse import urldefrag, urljoin, urlsplit

from rubrika.crawler.extract.page import Page, host

_TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|msclkid|mc_[ce]id)(=|$)", re.I)


def own_address(page: Page) -> str:
    """The canonical address if it is on the same site, else the one fetched."""
    link = page.tree.select_one("link[rel~=canonical i][href]")
    canonical = link and resolved(page.url, link.attr("href"))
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
    return bool(re.search(r"=\d|id=", fetched.query)) and not re.search(r"[\d-]", last)


def path_of(url: str) -> str:
    """The path and the query without tracking parameters, which are the same on a mirror."""
    parts = urlsplit(url)
    query = "&".join(pair for pair in parts.query.split("&") if pair and not _TRACKING.match(pair))
    return (parts.path or "/") + (f"?{query}" if query else "")


def id_in(url: str, pattern: str) -> str | None:
    match = re.search(pattern, url)
    return next(filter(None, match.groups()), None) if match else None


def links(page: Page, css: str) -> list[str]:
    """Where the selected links lead, on any host, each once."""
    base = page.tree.base_url(page.url)
    hrefs = dict.fromkeys(link.attr("href") for link in page.tree.select(css))
    return list(dict.fromkeys(filter(None, (resolved(base, href) for href in hrefs))))


def resolved(base: str, href: str | None) -> str | None:
    """None for what is no web address, and for a place on the page itself."""
    href = (href or "").strip()
    if not href or href.startswith("#"):
        return None
    try:
        url = urldefrag(urljoin(base, href)).url
        return url if urlsplit(url).scheme in ("http", "https") else None
    except ValueError:
        return None
