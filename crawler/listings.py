"""Reading sitemaps and feeds."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from html import escape, unescape
from io import BytesIO, StringIO
from typing import Any, NamedTuple

from w3lib.encoding import html_body_declared_encoding, html_to_unicode

from rubrika.crawler.fetch.errors import FetchError

# sitemaps.org allows 50 MiB and 50,000 addresses; some sites go past both.
MAX_LISTING_BYTES = 64 << 20
MAX_ENTRIES = 200_000
MAX_FEED_BYTES = 16 << 20
# feedparser compares each category of an entry with all those before it.
MAX_CATEGORIES = 1000

# A server's warnings and a style sheet may stand before the root element.
_OPENING = 50_000
_ROOT = re.compile(r"<(?:\w+:)?(?:(?P<sitemap>urlset|sitemapindex)|rss|feed|RDF)[\s>/]", re.I)
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
_SITEMAP_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(/)?(\w{1,40}:)?(url|sitemap|image|loc|lastmod|publication_date)(?:\s[^<>]*)?(?<!/)>"
    r"([^<]*)",
    re.S,
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_UNESCAPED = re.compile(rf"{_CDATA.pattern}|(?!{_REFERENCE.pattern})&|<(?![/!?]|[^\W\d][^<>]*>)", re.S)
_ESCAPED = {"&": "&amp;", "<": "&lt;"}


class Entry(NamedTuple):
    url: str
    published: datetime | None = None
    modified: datetime | None = None
    is_sitemap: bool = False
    categories: tuple[str, ...] = ()


def read_listing(body: bytes, url: str | None = None, content_type: str | None = None) -> list[Entry]:
    """The entries of a sitemap (XML or text, gzipped or not), a sitemap index, or an RSS or Atom feed.

    `url` is where it was fetched, against which a feed's relative links are resolved.
    """
    if body.startswith(b"\x1f\x8b"):
        body = _gunzip(body)
    text = _decoded(body, content_type).lstrip()
    if text.startswith("http"):
        entries: Iterator[Entry] = (Entry(line.strip()) for line in StringIO(text, None))
    elif root := _ROOT.search(text, 0, _OPENING):
        xml = _CONTROL.sub("", text[root.start() :])
        entries = _sitemap_entries(xml) if root["sitemap"] else _feed_entries(xml, url)
    else:
        raise FetchError("not a sitemap or a feed", "gone")
    found = []
    for entry in entries:
        if entry.url:
            found.append(entry)
        if len(found) > MAX_ENTRIES:
            raise FetchError(f"lists more than {MAX_ENTRIES:,} addresses")
    return found


def _gunzip(body: bytes) -> bytes:
    try:
        body = zlib.decompressobj(31).decompress(body, MAX_LISTING_BYTES + 1)
    except zlib.error:
        raise FetchError("damaged gzip") from None
    if len(body) > MAX_LISTING_BYTES:
        raise FetchError(f"larger than {MAX_LISTING_BYTES >> 20} MB")
    return body


def _decoded(body: bytes, content_type: str | None) -> str:
    """A bad byte costs one character, where an XML parser would stop or take another encoding for all."""
    if b"\0" in body[:2]:
        charset = "utf-16-be" if body[0] == 0 else "utf-16-le"
    else:
        # A declaration that can be read as ASCII is wrong if it says UTF-16.
        charset = (html_body_declared_encoding(body) or "").replace("utf-16", "utf-8")
    return html_to_unicode(f"text/xml; charset={charset}" if charset else content_type, body)[1]


def _sitemap_entries(xml: str) -> Iterator[Entry]:
    """Tag by tag, since after one mistake libxml2 drops entries, and the `&amp;` of later addresses."""
    xml = _CDATA.sub(lambda found: escape(found[1]), xml)
    kind, own_prefix, in_image = None, None, False
    fields: dict[str, str] = {}
    for closing, prefix, name, text in map(re.Match.groups, _SITEMAP_TAG.finditer(xml)):
        if name in ("url", "sitemap") and (not kind or prefix == own_prefix):
            if kind:
                published, modified = map(_instant, (fields.get("publication_date"), fields.get("lastmod")))
                yield Entry(fields.get("loc", ""), published, modified, kind == "sitemap")
            kind, own_prefix, in_image, fields = None if closing else name, prefix, False, {}
        elif name == "image":
            in_image = not closing
        elif text and not closing and not in_image and (prefix == own_prefix or name != "loc"):
            fields.setdefault(name, _REFERENCE.sub(lambda found: unescape(found[0]), text).strip())


def _feed_entries(text: str, url: str | None) -> Iterator[Entry]:
    import feedparser

    if len(text) > MAX_FEED_BYTES:
        raise FetchError(f"a feed larger than {MAX_FEED_BYTES >> 20} MB")
    # Templates leave `?a=1&b=2` and `a < b` unescaped.
    xml = _UNESCAPED.sub(lambda found: _ESCAPED.get(found[0], found[0]), text).encode(errors="replace")
    if any(part.count(b"<category") > MAX_CATEGORIES for part in re.split(rb"<item|<entry", xml)):
        raise FetchError(f"an entry with more than {MAX_CATEGORIES:,} categories")
    headers = {"content-type": "application/xml; charset=utf-8", "content-location": url or ""}
    try:
        feed = feedparser.parse(
            BytesIO(xml), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
        )
    except Exception:  # what it raises on a broken feed is not documented
        raise FetchError("damaged XML") from None
    for entry in feed.entries:
        # Unlike the entry itself, a plain dict does not answer for `updated` with `published`.
        fields = dict(entry)
        names = (unescape(tag.get("label") or tag.get("term") or "") for tag in fields.get("tags", ()))
        categories = tuple(dict.fromkeys(filter(None, (" ".join(name.split()) for name in names))))
        published, modified = _feed_time(fields, "published"), _feed_time(fields, "updated")
        if not published and not feed.get("version", "").startswith("atom"):
            published, modified = modified, None  # RSS's `dc:date`, which feedparser calls `updated`
        yield Entry(_link(fields), published, modified, categories=categories)


def _link(entry: dict[str, Any]) -> str:
    """An entry without a link is found by its id, if that is a web address."""
    if entry.get("guidislink") and not entry.get("id", "").startswith(("http://", "https://")):
        return ""
    return entry.get("link", "").strip()


def _feed_time(entry: dict[str, Any], name: str) -> datetime | None:
    """In its own zone where possible, since feedparser gives UTC, which may be another day."""
    parsed = entry.get(f"{name}_parsed")
    with suppress(ValueError):
        return _instant(entry.get(name)) or (parsed and _instant(datetime(*parsed[:6]).isoformat()))
    return None


def _instant(text: str | None) -> datetime | None:
    """W3C's or RFC 822's form. A value that no news site can mean is no date."""
    if not text:
        return None
    for parse in datetime.fromisoformat, parsedate_to_datetime:
        try:
            parsed = parse(text.strip())
        except (ValueError, OverflowError):
            continue
        if 1970 < parsed.year <= date.today().year + 1:
            return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    return None
