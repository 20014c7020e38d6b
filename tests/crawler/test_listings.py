import gzip
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.listings import MAX_LISTING_BYTES, Entry, read_listing

NOON = datetime(2020, 5, 5, 12, tzinfo=UTC)
A = "https://news.example/a"

NEWS_SITEMAP = f"""<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:n="urn:news" xmlns:i="urn:image">
<url><i:image><i:loc>{A}.jpg</i:loc></i:image><loc>
  {A}
</loc><!-- note --><n:news><n:publication_date>2020-05-05T14:00+02:00</n:publication_date></n:news></url>
</urlset>"""

FEEDS = {
    "news sitemap": NEWS_SITEMAP,
    "byte-order mark and blank lines": "\ufeff\n\n" + NEWS_SITEMAP,
    "cut off": NEWS_SITEMAP.removesuffix("</urlset>"),
    "rss": f"""<rss><channel><image><url>{A}.png</url></image><item><link><![CDATA[{A}]]></link>
        <pubDate>Tue, 05 May 2020 12:00:00 GMT</pubDate></item></channel></rss>""",
    "rss with a guid": f"""<rss><channel><item><title>Fish&nbsp;& chips</title><guid>{A}</guid>
        <pubDate>5 May 2020 14:00 +0200</pubDate></item></channel></rss>""",
    "atom": f"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="enclosure" href="{A}.mp3"/>
        <link href="{A}"/><published>2020-05-05T12:00:00Z</published></entry></feed>""",
    "rdf": f"""<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
        xmlns:dc="http://purl.org/dc/elements/1.1/"><item><link>{A}</link>
        <dc:date>2020-05-05T12:00:00Z</dc:date></item></r:RDF>""",
}


@pytest.mark.parametrize("form", FEEDS)
def test_every_form_gives_the_address_and_its_time(form):
    body = FEEDS[form].encode()
    assert read_listing(body) == read_listing(gzip.compress(body)) == [Entry(A, NOON)]


def test_an_index_and_a_text_sitemap():
    index = (
        f"<sitemapindex><sitemap><loc>{A}</loc><lastmod>2020-05-05T12:00Z</lastmod></sitemap></sitemapindex>"
    )
    assert read_listing(index.encode()) == [Entry(A, None, NOON, is_sitemap=True)]
    assert read_listing(f"{A}\r\n\r\n{A}2\r\n".encode()) == [Entry(A), Entry(A + "2")]


@pytest.mark.parametrize("written", ["?a=1&amp;b=2", "?a=1&b=2", "<![CDATA[?a=1&b=2]]>"])
def test_an_ampersand_survives(written):
    assert read_listing(f"<urlset><url><loc>{A}{written}</loc></url></urlset>".encode()) == [
        Entry(f"{A}?a=1&b=2")
    ]


@pytest.mark.parametrize("lastmod", ["0000-00-00", "1970-01-01", "9999-12-31", "yesterday"])
def test_a_senseless_date_is_none(lastmod):
    body = f"<urlset><url><loc>{A}</loc><lastmod>{lastmod}</lastmod></url></urlset>"
    assert read_listing(body.encode()) == [Entry(A)]


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    declared = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert (
        "hidden"
        not in read_listing(f"{declared}<urlset><url><loc>{A}&x;</loc></url></urlset>".encode())[0].url
    )


def test_a_gzip_bomb_and_a_web_page_are_refused():
    with pytest.raises(FetchError, match="larger than"):
        read_listing(gzip.compress(b" " * (MAX_LISTING_BYTES + 1), 1))
    with pytest.raises(FetchError, match="not a sitemap"):
        read_listing(b"<html><body>Not found</body></html>")


@given(st.sampled_from(list(FEEDS.values())), st.integers(0, 400), st.integers(0, 20), st.binary(max_size=8))
def test_a_damaged_listing_gives_entries_or_a_reason(listing, at, cut, noise):
    body = listing.encode()
    with suppress(FetchError):
        assert all(entry.url for entry in read_listing(body[:at] + noise + body[at + cut :]))


URLS = [A + "1", A + "-žába?x=1&y=2", A + "3"]
RSS = '<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0"><channel>{}</channel></rss>'.format(
    "".join(f"<item><title>TITLE</title><link>{url}</link><category>Zprávy</category></item>" for url in URLS)
)
SITEMAP = '<?xml version="1.0" encoding="UTF-8"?>\n<urlset xmlns:n="urn:news">{}</urlset>'.format(
    "".join(f"<url><n:news><n:title>TITLE</n:title></n:news><loc>{url}</loc></url>" for url in URLS)
)
WARNING = "<br />\n<b>Warning</b>: Undefined index in <b>/www/feed.php</b> on line <b>3</b><br />\n"
DAMAGE = {
    "a PHP warning": lambda xml: (WARNING + xml).encode(),
    "a hundred of them": lambda xml: (100 * WARNING + xml).encode(),
    "a bare <": lambda xml: xml.replace("TITLE", "1 < 2, a <b, <3").encode(),
    "an unclosed tag": lambda xml: xml.replace("TITLE", "one<br>two").encode(),
    "a bad byte": lambda xml: xml.encode().replace(b"TITLE", b"caf\xe9"),
    "control characters": lambda xml: xml.replace("TITLE", "a\x0b\x00b&#2;").encode(),
    "HTML's entities": lambda xml: xml.replace("Zprávy", "Zpr&aacute;vy").encode(),
    "UTF-16": lambda xml: xml.replace("UTF-8", "UTF-16").encode("utf-16"),
    "UTF-16 without a mark": lambda xml: xml.replace("UTF-8", "UTF-16").encode("utf-16-be"),
    "UTF-8 that says UTF-16": lambda xml: xml.replace("UTF-8", "UTF-16").encode(),
    "windows-1250": lambda xml: xml.replace("UTF-8", "windows-1250").encode("cp1250"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_loses_no_entry_and_changes_no_address(damage):
    assert read_listing(DAMAGE[damage](RSS)) == [Entry(url, categories=("Zprávy",)) for url in URLS]
    assert read_listing(DAMAGE[damage](SITEMAP)) == [Entry(url) for url in URLS]


def test_unclosed_html_in_a_feed_loses_no_entry():
    body = RSS.replace("<title>", "<description><p>One<br>two</description><title>").encode()
    assert [entry.url for entry in read_listing(body)] == URLS


def test_the_charset_may_come_from_the_server():
    body = RSS.partition("\n")[2].encode("cp1250")
    assert [entry.url for entry in read_listing(body, None, "text/xml; charset=windows-1250")] == URLS


def test_atom_links_are_resolved_and_lead_to_the_page():
    body = b"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/news/">
        <entry xml:base="2020/"><link type="application/pdf" href="a.pdf"/><link href="a.html"/>
          <category term="sport" label="Sport"/><category term="hockey"/>
          <updated>2020-05-05T12:00:00Z</updated></entry>
        <entry><id>tag:news.example,2020:1</id></entry></feed>"""
    assert read_listing(body, "https://news.example/feeds/all") == [
        Entry("https://news.example/news/2020/a.html", None, NOON, categories=("Sport", "hockey"))
    ]


def test_an_entry_with_endless_categories_is_refused():
    with pytest.raises(FetchError, match="categories"):
        read_listing(RSS.replace("<title>", "<category>a</category>" * 1001 + "<title>").encode())
