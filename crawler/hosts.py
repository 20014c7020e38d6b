"""When two addresses are on one host, and which network addresses are public."""

import re
from functools import lru_cache
from ipaddress import IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from yarl import URL

_ORIGIN = re.compile(r"https?://[^/?#]*", re.I)
_NAT64 = ip_network("64:ff9b::/96")


def host_of(url: str) -> str | None:
    """The host without `www.`, with its port unless that is the scheme's own; None for no web address."""
    return _host_of(origin_of(url))


def origin_of(url: str) -> str:
    """The scheme, host and port as they are written; empty for no web address."""
    found = _ORIGIN.match(url)
    return found[0] if found else ""


@lru_cache(1024)
def _host_of(origin: str) -> str | None:
    try:
        parts = urlsplit(origin)
        name, port = parts.hostname, parts.port
        # Parsers disagree on which host an address with a user name or a backslash names.
        if not name or re.search(r"[@\\\x00-\x20]", origin):
            return None
        name = ascii_name(name).removeprefix("www.")
    except ValueError:
        return None
    return name if port in (None, 80 if parts.scheme == "http" else 443) else f"{name}:{port}"


def ascii_name(name: str) -> str:
    """By IDNA 2008, as in browsers. Python's own codec would turn `straße` into another name, `strasse`."""
    return (name if name.isascii() else URL.build(host=name).raw_host or "").rstrip(".")


def ascii_origin(url: str) -> str:
    origin = origin_of(url)
    return origin if origin.isascii() else str(URL(origin))


def is_public(address: str) -> bool:
    parsed = ip_address(address.partition("%")[0])
    if isinstance(parsed, IPv6Address):
        translated = ip_address(int(parsed) & 0xFFFF_FFFF) if parsed in _NAT64 else None
        parsed = parsed.ipv4_mapped or parsed.sixtofour or translated or parsed
    return parsed.is_global and not parsed.is_multicast
