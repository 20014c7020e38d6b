import gzip
import io
import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from warcio import StatusAndHeaders, WARCWriter

import rubrika
from rubrika.api.warc import Skipped, read_html, read_warc
from rubrika.crawler.extract import MAX_PAGE_BYTES
from rubrika.storage.articles.record import Article

TEXT = "The council said on Wednesday that the old bridge over the river would carry buses again from Monday."


def page(n):
    return f"<title>Story {n}</title><h1>Story {n}</h1><p>{TEXT} It is story {n}.</p>".encode()


def record(n, body=None, headers=(), status="200 OK", host="www.paper.example", kind="response", **warc):
    out = io.BytesIO()
    writer = WARCWriter(out, gzip=False)
    http = StatusAndHeaders(status, [("Content-Type", "text/html"), *headers], protocol="HTTP/1.1")
    payload = io.BytesIO(page(n) if body is None else body)
    writer.write_record(
        writer.create_warc_record(
            f"https://{host}/{n}",
            kind,
            payload,
            len(payload.getvalue()),
            http_headers=http,
            warc_headers_dict=warc,
        )
    )
    return out.getvalue()


def read(data, **options):
    """Titles, and the reasons for what was skipped."""
    items = read_warc(io.BytesIO(data), **options)
    return [
        item.title if isinstance(item, Article) else "damaged" if item.damaged else item.reason
        for item in items
    ]


@pytest.mark.parametrize(
    "join",
    [
        b"".join,
        lambda parts: gzip.compress(b"".join(parts)),
        lambda parts: b"".join(map(gzip.compress, parts)),
    ],
)
def test_responses_become_articles_and_the_rest_is_counted(join):
    packed = gzip.compress(page(2))
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed)
    records = [
        record(0, kind="request"),
        record(1),
        record(2, chunked, [("Transfer-Encoding", "chunked"), ("Content-Encoding", "gzip")]),
        record(3, headers=[("Content-Encoding", "gzip")]),
        record(4, status="404 Not Found"),
        record(5, headers=[("TDM-Reservation", "1")]),
        record(6, **{"WARC-Truncated": "length"}),
        record(7, gzip.compress(b" " * (MAX_PAGE_BYTES + 9)), [("Content-Encoding", "gzip")]),
    ]
    assert read(join(records)) == [
        *("Story 1", "Story 2", "Story 3", "HTTP status 404", "text and data mining is reserved"),
        *("cut short by the archive", "larger than 16 MB"),
    ]


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes(255 - byte for byte in data[middle : middle + 9]) + data[middle + 9 :]


@pytest.mark.parametrize(
    ("pack", "broken"),
    [
        (bytes, b"rubbish\r\nand more\r\n"),
        (bytes, record(2).replace(b"Content-Length: ", b"Content-Length: x")),
        (bytes, record(2).replace(b"<h1>", b"<h1>too long")),
        (bytes, record(2).replace(b"200 OK", b"??? OK")),
        (bytes, record(2, b"\x1f\x8b\x08 and no gzip at all", [("Content-Encoding", "gzip")])),
        (gzip.compress, flipped(gzip.compress(record(2)))),
        (gzip.compress, b"rubbish"),
    ],
    ids=range(7),
)
def test_a_damaged_record_costs_only_itself(pack, broken):
    assert read(pack(record(1)) + broken + pack(record(3))) == ["Story 1", "damaged", "Story 3"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_download_that_broke_off(pack):
    assert read(pack(record(1)) + pack(record(2))[:-60]) == ["Story 1", "damaged"]


@given(st.booleans(), st.integers(0, 900), st.binary(max_size=30), st.integers(0, 50))
def test_no_damage_raises_or_loses_an_earlier_record(packed, place, junk, cut):
    first, *rest = (gzip.compress(record(n), mtime=0) if packed else record(n) for n in range(1, 6))
    data = b"".join(rest)
    assert read(first + data[:place] + junk + data[place + cut :])[0] == "Story 1"


def test_sources_and_ids():
    data = record(1) + record(1, host="other.example")
    assert [(a.source, a.external_id) for a in read_warc(io.BytesIO(data))] == [
        ("paper.example", "/1"),
        ("other.example", "/1"),
    ]
    assert [(a.source, a.external_id) for a in read_warc(io.BytesIO(data), source="all")] == [
        ("all", "paper.example/1"),
        ("all", "other.example/1"),
    ]


def test_a_site_with_a_built_in_profile_is_read_by_it():
    body = "<div class=box-article><h1>Most</h1><div id=articlebody><p>Most se otevře.</div></div>".encode()
    (article,) = read_warc(io.BytesIO(record("zpravy/7", body, host="www.ceskenoviny.cz")))
    assert (article.source, article.external_id, article.text) == ("ceskenoviny", "7", "Most se otevře.")


def test_memory_is_flat(tmp_path):
    picture = record(1, random.Random(0).randbytes(200_000), status="404 Not Found")
    (tmp_path / "big.warc.gz").write_bytes(gzip.compress(picture) * 200)
    tracemalloc.start()
    count = sum(1 for _ in read_warc(tmp_path / "big.warc.gz"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 200
    assert peak < 5_000_000


def test_a_saved_page():
    canonical = b'<link rel="canonical" href="https://paper.example/1">'
    article = read_html(canonical + page(1), "2019-03-05/a b.html", source="saved")
    assert (article.external_id, article.url) == ("2019-03-05/a b.html", "https://paper.example/1")
    assert (article.published_on.isoformat(), article.section) == ("2019-03-05", None)
    assert read_html(page(1), "a.html", source="saved").url is None
    assert read_html(b"<p>Hello", "a.html", source="saved") == Skipped("a.html", "no text")


def test_importing_twice_adds_nothing(db, tmp_path):
    path = tmp_path / "news.warc.gz"
    path.write_bytes(gzip.compress(record(1)) + flipped(gzip.compress(record(2))) + gzip.compress(record(3)))
    first, second = rubrika.import_files(path, db=db), rubrika.import_files(path, db=db)
    assert (first.added, first.bad.total(), second.added, second.unchanged) == (2, 1, 0, 2)
