import gzip
import io
import json
import lzma
import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from warcio import StatusAndHeaders, WARCWriter

import rubrika
from rubrika.api.warc import Skipped, read_html, read_warc
from rubrika.crawler.extract import MAX_PAGE_BYTES
from rubrika.readers import Options
from rubrika.storage.articles.record import Article
from rubrika.workers import mapper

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
    items = read_warc(io.BytesIO(data), Options(**options))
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
    assert [(a.source, a.external_id) for a in read_warc(io.BytesIO(data), Options(source="all"))] == [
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


WHOLE = b"<!DOCTYPE html><html><body><div>" + page(1) + b"<p>And more.</p></div></body></html>"
CUT = WHOLE[: WHOLE.index(b" more")]


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (CUT, [("Content-Length", str(len(WHOLE)))]),
        (page(1), [("Content-Length", "99999")]),
        (CUT, [("Content-Encoding", "gzip"), ("Content-Length", "90")]),
        (WHOLE[: WHOLE.index(b"<p>And")], [("Transfer-Encoding", "chunked")]),
        (gzip.compress(WHOLE)[:-22], [("Content-Encoding", "gzip")]),
        (b"<html>" + page(1).rjust(2**16 - 6), [("Content-Length", str(2**16))]),
    ],
    ids=range(6),
)
def test_a_page_that_was_cut_without_notice_is_left_out(body, headers):
    assert read(record(1, body, headers)) == ["cut short by the archive"]


@pytest.mark.parametrize("coding", ["gzip", "br", "deflate", "zstd", "identity"])
@pytest.mark.parametrize(
    "body", [WHOLE, b"Notice: undefined index\n" + WHOLE, b"<html>" + page(1)], ids=range(3)
)
def test_a_decoded_body_that_keeps_its_headers_is_read(coding, body):
    headers = [("Content-Encoding", coding), ("Transfer-Encoding", "chunked"), ("Content-Length", "120")]
    picture = record(2, b"\x89PNG" + bytes(range(256)), [*headers, ("Content-Type", "image/png")])
    assert read(record(1, body, headers) + picture) == ["Story 1", "not HTML"]


CZECH = "Radnice ve středu oznámila, že po starém mostě přes řeku budou od pondělí znovu jezdit autobusy."


def czech(n, head=""):
    notice = f"<div class='cookies'><p>{TEXT}</p></div>"
    story = f"<article><h1>Most {n}</h1><p>{CZECH}</p><p>{n}. {CZECH}</p></article>"
    return f"<html lang=en><meta charset=utf-8><title>Most {n}</title>{head}{notice}{story}</html>".encode()


def test_only_some_hosts_and_languages_are_kept(sqlite_db, tmp_path):
    hosts = ["www.paper.example", "sport.paper.example", "notpaper.example"]
    data = b"".join(record(n, czech(n), host=host) for n, host in enumerate(hosts)) + record(5)
    (tmp_path / "a.warc").write_bytes(data)
    (tmp_path / "b.csv").write_text(f"text,url\n{TEXT},https://paper.example/1\n")
    result = rubrika.import_files(
        tmp_path, only_languages="CS,sk", only_hosts=["Paper.example"], db=sqlite_db
    )
    assert result.sources == {"paper.example": 1, "sport.paper.example": 1}
    assert result.skipped == {"on another host": 1, "in another language": 2}
    with pytest.raises(rubrika.RubrikaError, match="--only-lang"):
        rubrika.import_files(tmp_path, only_languages="czech", db=sqlite_db)


def test_a_page_in_another_language_is_not_parsed(monkeypatch):
    monkeypatch.delattr("rubrika.api.warc.extract_page")
    body = f"<html lang=en><p>{TEXT}</p><p>{TEXT}</p></html>".encode()
    assert read(record(1, body), only_languages=frozenset({"cs"})) == ["in another language"]


def test_rights_are_stated_once_and_reach_the_manifest(db, tmp_path):
    robots = b"User-agent: *\nContent-Signal: /2 ai-train=no"
    path = tmp_path / "a.warc"
    path.write_bytes(record("robots.txt", robots) + record(1, czech(1)) + record(2))
    assert rubrika.import_files(path, db=db).skipped["text and data mining is reserved"] == 1
    assert rubrika.import_files(path, rights="research", db=db).added == 1

    reserved = [("TDM-Reservation", "1")]
    path.write_bytes(record(3, headers=reserved) + record(4, headers=reserved, host="other.example"))
    assert rubrika.import_files(path, db=db).sources == {"paper.example": 1}
    rubrika.export(tmp_path / "out", db=db)
    source, *_ = json.loads((tmp_path / "out" / "manifest.json").read_text())["sources"]
    assert source["rights"] == "research" and "header" in source["reservation"]


@pytest.mark.parametrize(
    "join",
    [
        b"".join,
        lambda parts: gzip.compress(b"".join(parts)),
        lambda parts: b"".join(map(gzip.compress, parts)),
    ],
)
def test_workers_give_what_one_process_gives(join, monkeypatch):
    noise = random.Random(0)
    parts = [record(n, page(n) + b"<!--%b-->" % noise.randbytes(999).hex().encode()) for n in range(40)]
    parts[30] = parts[30].replace(b"200 OK", b"??? OK")
    alone = list(read_warc(io.BytesIO(join(parts))))
    monkeypatch.setattr("rubrika.crawler.warc_records.SEGMENT_BYTES", 5000)
    monkeypatch.setattr("rubrika.api.warc.SEGMENT_BYTES", 5000)
    with mapper(None, "processes", 2) as map_:
        assert list(read_warc(io.BytesIO(join(parts)), map_=map_)) == alone
    assert (len(alone), alone[30].place) == (40, "record 31")


def test_a_file_that_expands_too_far_is_refused(sqlite_db, tmp_path):
    head = b"WARC/1.0\r\nWARC-Type: request\r\nContent-Length: 9999999999\r\n\r\n"
    (tmp_path / "a.warc.gz").write_bytes(gzip.compress(head) + gzip.compress(bytes(1 << 20)) * 200)
    assert list(rubrika.import_files(tmp_path / "a.warc.gz", db=sqlite_db).bad) == [
        "expands more than 200 times"
    ]


def test_what_precedes_the_cut_in_another_compression_is_kept(sqlite_db, tmp_path):
    padding = record(0, random.Random(0).randbytes(300_000), status="404 Not Found")
    (tmp_path / "a.warc.xz").write_bytes(lzma.compress(record(1) + padding, preset=0)[:-999])
    result = rubrika.import_files(tmp_path / "a.warc.xz", db=sqlite_db)
    assert (result.added, result.bad.total()) == (1, 1)


def test_a_dask_cluster_gives_what_one_process_gives(sqlite_db, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("rubrika.crawler.warc_records.SEGMENT_BYTES", 1000)
    path = tmp_path / "a.warc.gz"
    path.write_bytes(b"".join(gzip.compress(record(n, host=f"site{n}.example")) for n in range(20)))
    local = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**local) as cluster:
        assert rubrika.import_files(path, cluster=cluster.scheduler_address, db=sqlite_db).added == 20
    assert rubrika.import_files(path, db=sqlite_db).unchanged == 20


@pytest.mark.parametrize("order", [(1, 2, 3), (3, 1, 2), (1, 2), (1, 3)])
def test_an_articles_pages_are_joined_wherever_they_lie(order):
    def part(n):
        links = "".join(f"<a href='/bridge{f'?page={m}' * (m > 1)}'>{m}</a> " for m in (1, 2, 3) if m != n)
        body = (
            f"<title>The bridge</title><article><h1>The bridge</h1><p>Part {n}. {TEXT}</p>{links}</article>"
        )
        return record("bridge" + f"?page={n}" * (n > 1), body.encode())

    data = record(7).join(map(part, order))
    *others, article = read_warc(io.BytesIO(data))
    whole = 3 if len(order) == 3 else 2 if 2 in order else 1
    assert article.text == "\n".join(f"Part {n}. {TEXT}" for n in range(1, whole + 1))
    assert sum(isinstance(each, Skipped) for each in others) == len(order) - 1
