"""A site's addresses: which belong to it, which are one page, and where each is fetched from."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from w3lib.url import safe_url_string

from rubrika.crawler.extract.addresses import AddressKind, address_kind, id_in, path_of
from rubrika.crawler.hosts import ascii_name, ascii_origin, host_of, origin_of
from rubrika.crawler.profile import Profile
from rubrika.crawler.secrets import expand

WAYBACK = "https://web.archive.org"
MAX_URL_CHARACTERS = 2000

_PLAIN_PATH = re.compile(r"/[\w/.~-]*", re.A)
_CAPTURE = re.compile(r"/(\d{4,14})(?:[a-z]{2}_)?/(https?):/+(.*)", re.I)
_NOT_A_PAGE = re.compile(
    r"\.(jpe?g|png|gif|webp|avif|svg|ico|css|js|json|xml|rss|pdf|docx?|xlsx?|pptx?|zip|gz|mp[34]|webm|woff2?)$",
    re.I,
)


class Site:
    """The queue holds the site's own addresses, so that a mirror or an archive can change between runs."""

    def __init__(
        self,
        profile: Profile,
        base_url: str | None = None,
        wayback: bool = False,
        built_in: bool = False,
        folder: Path | None = None,
    ) -> None:
        self.profile = profile
        self.folder = folder
        """Where the profile lies."""
        self.wayback = wayback
        self.uses_browser = profile.browser and not wayback
        self.origin = ascii_origin(profile.url)
        self._article_pattern = profile.include or profile.article.id_pattern
        self.host = host_of(profile.url)
        self.stand_in = (ascii_origin(base_url) + _rest(base_url) if base_url else WAYBACK * wayback).rstrip(
            "/"
        )
        """The mirror or archive that is contacted in the site's place."""
        self.collection = f"{self.stand_in}/web"
        """Where an archive replays its copies."""
        others = [f"http://{host}" for host in profile.hosts]
        self._hosts = set(map(host_of, [profile.url, *others]))
        typed = [base_url] if base_url else [] if built_in or wayback else [profile.url, *others]
        self.named = {ascii_name(urlsplit(url).hostname or "") for url in typed}
        """The host names that the user gave, which alone may have a private address."""
        # The site's login is not for the archive.
        given = {name: value for name, value in profile.scrapy.items() if name == "PROXY" or not wayback}
        self.secrets: set[str] = set()
        self.scrapy_settings: dict[str, Any] = expand(given, self.secrets)

    def address(self, path: str) -> str:
        """An address from the profile, which may leave out the host."""
        return urljoin(self.origin + _rest(self.profile.url), path)

    def own(self, url: str) -> str | None:
        """The site's own address for one found on it or on its mirror; None if it leads elsewhere."""
        if len(url) > MAX_URL_CHARACTERS:
            return None
        for origin in self.stand_in, self.origin:
            if origin and url.startswith(origin) and _PLAIN_PATH.fullmatch(path := url[len(origin) :]):
                return None if self.wayback and origin == self.stand_in else self.origin + path
        host = host_of(url)
        if self.stand_in and not self.wayback and host == host_of(self.stand_in):
            url = self.origin + _rest(url).removeprefix(_rest(self.stand_in))
        elif host not in self._hosts:
            return None
        try:
            url = safe_url_string(ascii_origin(url) + _rest(url).partition("#")[0])
        except ValueError:
            return None
        return origin_of(url) + path_of(url) if len(url) <= MAX_URL_CHARACTERS else None

    def key(self, url: str) -> str:
        """The identity of one of its own addresses."""
        pattern = self.profile.article.id_pattern
        if pattern and (id_ := id_in(url, pattern)):
            return f"id:{id_.lstrip('0') or 0}"
        if url.startswith(self.origin + "/") or (host := host_of(url)) == self.host:
            return _rest(url)
        return f"//{host}{_rest(url)}"

    def moved(self, url: str, key: str) -> str:
        """A queued address as it is now, should the profile's `url` have changed since."""
        return url if key.startswith("//") or host_of(url) in self._hosts else self.origin + _rest(url)

    def may_be_article(self, url: str) -> bool:
        pattern = self._article_pattern
        return self.may_be_page(url) and not self.is_front_page(url) and bool(re.search(pattern or "", url))

    def may_be_page(self, url: str) -> bool:
        excluded = self.profile.exclude and re.search(self.profile.exclude, url)
        return not excluded and not _NOT_A_PAGE.search(url.partition("?")[0])

    def kind(self, url: str) -> AddressKind | None:
        """What its address says that a page is, such as a tag's listing. None if it may be an article."""
        return None if self._article_pattern and re.search(self._article_pattern, url) else address_kind(url)

    def is_front_page(self, url: str) -> bool:
        return _rest(url) in ("", "/")

    def locate(self, url: str, capture: str | None = None) -> str:
        """Where to fetch one of its own addresses."""
        if self.wayback:
            # `id_` asks for the bytes as captured, without the archive's toolbar and rewritten links.
            return f"{self.collection}/{capture}id_/{url}"
        return self.stand_in + _rest(url) if self.stand_in else url

    def original(self, fetched: str) -> str:
        """The address of the page that an answer from the archive is a copy of; any other as it is."""
        found = self.wayback and _CAPTURE.search(fetched)
        return f"{found[2]}://{found[3]}" if found else fetched

    def capture(self, fetched: str) -> str | None:
        """The timestamp in the address of an archive's copy."""
        found = self.wayback and _CAPTURE.search(fetched)
        return found[1] if found else None

    def may_contact(self, url: str) -> bool:
        if not self.stand_in:
            return host_of(url) in self._hosts
        original = self.original(url)
        return host_of(url) == host_of(self.stand_in) and (
            original == url or host_of(original) in self._hosts
        )


def _rest(url: str) -> str:
    return url[len(origin_of(url)) :]
