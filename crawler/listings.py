"""Reading sitemaps and feeds."""

import re
import zlib
from collections.abc import Iterator
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from io import BytesIO
from typing import Any, NamedTuple

from lxml import etree

from rubrika.crawler.fetch.errors import FetchError

# sitemaps.org allows 50 MiB and 50,000 addresses; some sites go past both.
MAX_LISTING_BYTES = 64 << 20
MAX_ENTRIES = 200_000

_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>/]")
_BARE_AMPERSAND = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.S
)


class Entry(NamedTuple):
    url: str
    published: datetime | None = None
    modified: datetime | None = None
    is_sitemap: bool = False


def read_listing(body: bytes) -> list[Entry]:
    """The entries of a sitemap (XML or text, gzipped or not), a sitemap index, or an RSS or Atom feed."""
    if body.startswith(b"\x1f\x8b"):
        body = _gunzip(body)
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if body.startswith(b"http"):
        entries: Iterator[Entry] = (Entry(line.decode(errors="replace").strip()) for line in BytesIO(body))
    elif _ROOT.search(body, 0, 10_000):
        entries = _xml_entries(body)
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


def _xml_entries(body: bytes) -> Iterator[Entry]:
    # Templates often leave `?a=1&b=2` unescaped, and a recovering parser would drop the `&b`.
    body = _BARE_AMPERSAND.sub(lambda found: b"&amp;" if found[0] == b"&" else found[0], body)
    elements = etree.iterparse(BytesIO(body), tag=_ENTRIES, recover=True, resolve_entities=False)
    try:
        for _, element in elements:
            if len(element):  # the <url> of a feed's image has no children
                yield _entry(element)
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
    except etree.XMLSyntaxError:
        raise FetchError("damaged XML") from None


def _entry(element: Any) -> Entry:
    fields: dict[str, str] = {}
    for child in element.iterchildren(etree.Element):
        name = child.tag.rpartition("}")[2]
        if name == "news":
            fields["published"] = child.findtext("{*}publication_date") or ""
        elif child.get("rel", "alternate") == "alternate" and child.get("isPermaLink") != "false":
            fields.setdefault(name, (child.get("href") or child.text or "").strip())
    guid = fields.get("guid", "")
    return Entry(
        fields.get("loc") or fields.get("link") or (guid if guid.startswith("http") else ""),
        _instant(fields.get("published") or fields.get("pubDate") or fields.get("date")),
        _instant(fields.get("lastmod") or fields.get("updated")),
        element.tag.endswith("sitemap"),
    )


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
