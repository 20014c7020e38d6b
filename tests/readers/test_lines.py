import bz2
import gzip
import json
import lzma
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rubrika.readers.expansion import zstd

ROW = {
    "id": 5,
    "title": "Žně",
    "text": "Zemědělci sklízejí ječmen.",
    "labels": ["venkov", "věda, technika"],
    "url": "https://example.org/5",
    "published": "2020-05-05T23:30:00+02:00",
}


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def dated(*values):
    return jsonl({"text": f"Zpráva {n}", "date": value} for n, value in enumerate(values))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.b.jsonl", jsonl([ROW]).encode()),
        ("a.b.JSONL", f"\r\n{json.dumps(ROW)}\r\n\r\n".encode("utf-8-sig")),
        ("a.b.jsonl", jsonl([ROW]).encode("utf-16")),
        ("a.b.jsonl.gz", gzip.compress(jsonl([ROW]).encode(), mtime=0)),
        ("a.b.jsonl.bz2", bz2.compress(jsonl([ROW]).encode())),
        ("a.b.ndjson.xz", lzma.compress(jsonl([ROW]).encode())),
        ("a.b.json.zst", zstd.compress(jsonl([ROW]).encode())),
        ("a.b.json", json.dumps([ROW], indent=2).encode()),
        ("a.b.json", json.dumps(ROW, indent=2).encode()),
        ("a.b.json", json.dumps({"articles": [ROW]}).encode()),
        ("a.b.txt", jsonl([ROW]).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_json_in_every_form(reading, name, content):
    [article] = reading(name, content).articles
    assert (article.source, article.external_id, article.title) == ("a.b", "5", "Žně")
    assert (article.text, article.url, article.keywords) == (ROW["text"], ROW["url"], tuple(ROW["labels"]))
    assert article.published_on == date(2020, 5, 5)
    assert article.published_at == datetime(2020, 5, 5, 21, 30, tzinfo=UTC)


def test_bad_lines(reading):
    lines = [b'{"id": 1}', b'{"text": "a', b"[1]", b'{"text": {"a": 1}}', b'{"text": "\xff"}', b"[" * 100_000]
    result = reading("a.jsonl", b"\n".join([*lines, jsonl([ROW]).encode()]))
    assert result.field("text") == [ROW["text"]]
    assert sorted(result.places) == [
        *[(1, "no text"), (2, "not JSON"), (3, "not a JSON object"), (4, "text is not text")],
        *[(5, "bytes of another encoding"), (6, "not JSON")],
    ]


def test_text_under_another_name_is_one_message(reading):
    content = jsonl({"wording": "Prší."} for _ in range(500))
    [bad] = reading("a.jsonl", content).bad
    assert "--text-column" in str(bad) and "'wording'" in str(bad)
    assert len(reading("a.jsonl", columns={"text": "wording"}).articles) == 500


def test_a_file_cut_short_gives_what_it_has(reading):
    packed = gzip.compress(jsonl({"text": f"Zpráva {n**9} " * 40} for n in range(9000)).encode(), 1)
    result = reading("a.jsonl.gz", packed[:-500], language="cs")
    assert len(result.articles) > 8000
    assert result.places == [(None, "damaged, or not what its name says")]


def test_a_source_column_does_not_rename_the_source(reading):
    assert reading("a.jsonl", jsonl([ROW | {"source": "Reuters"}])).field("source") == ["a"]


def test_a_row_without_an_id_gets_one_from_its_text(reading):
    ids = reading("a.jsonl", jsonl([{"text": "Prší."}, {"text": "Sněží."}])).field("external_id")
    assert len(set(ids)) == 2
    assert reading("b.csv", "text\nSněží. \nPrší.\n").field("external_id") == ids[::-1]


def test_fasttext(reading):
    result = reading("a.train", "__label__a __label__b Prší.\n\nSněží. __label__c\n__label__d\nMrzne.\n")
    assert [(a.text, a.keywords) for a in result.articles] == [
        ("Prší.", ("a", "b")),
        ("Sněží.", ("c",)),
        ("Mrzne.", ()),
    ]
    assert result.places == [(4, "no text")]


@pytest.mark.parametrize(
    "value",
    [
        *[
            "2021-03-13",
            "13.3.2021",
            "13. 3. 2021 8:05",
            "13/03/2021",
            "3/13/21",
            "13. března 2021",
            "١٣/٠٣/٢٠٢١",
        ],
        *[
            "13 آذار 2021",
            "March 13, 2021",
            "Sat, 13 Mar 2021 10:00:00 +0100",
            "2021-03-13T185600",
            "2021/03/13",
        ],
        *[44268, "44268.5", 20210313, 1615636800, 1615636800000],
    ],
)
def test_dates(reading, value):
    assert reading("a.jsonl", dated(value)).field("published_on") == [date(2021, 3, 13)]


@pytest.mark.parametrize(("telling", "month"), [("25/12/2015", 8), ("12/25/2015", 9)])
def test_the_whole_column_settles_the_day_order(reading, telling, month):
    days = reading("a.jsonl", dated(*["09/08/2015"] * 2500, telling), language="cs").field("published_on")
    assert {day.month for day in days[:-1]} == {month}


@pytest.mark.parametrize("others", [["01/02/2015"], ["25/12/2015", "12/25/2015"]])
def test_an_ambiguous_column_names_the_option(reading, others):
    result = reading("a.jsonl", dated("09/08/2015", *others))
    assert not result.articles
    assert "line 1" in str(result.bad[0]) and "--day-order" in str(result.bad[0])
    assert reading("a.jsonl", day_order="mdy").articles[0].published_on == date(2015, 9, 8)


def test_a_day_that_is_not_in_the_calendar_costs_only_the_date(reading):
    assert (
        reading("a.jsonl", dated("2022-02-29", "2020-17-05", "2019", None, "N/A")).field("published_on")
        == [None] * 5
    )


def test_a_time_needs_a_zone(reading):
    content = dated("2021-07-01 00:30", "2021-06-30T22:30:00Z")
    instant = datetime(2021, 6, 30, 22, 30, tzinfo=UTC)
    assert reading("a.jsonl", content).field("published_at") == [None, instant]
    in_prague = reading("a.jsonl", time_zone=ZoneInfo("Europe/Prague")).articles
    assert [(a.published_on, a.published_at) for a in in_prague] == [(date(2021, 7, 1), instant)] * 2


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text("0123456789-/.:TZ+ ['\\,;"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("name"), inner),
    max_leaves=4,
)
FIELDS = [
    "id",
    "title",
    "labels",
    "category",
    "section",
    "published_on",
    "date",
    "url",
    "language",
    "source",
    "user_labels",
]
fuzz = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


@fuzz
@given(
    st.dictionaries(st.sampled_from(FIELDS), VALUES) | st.fixed_dictionaries(dict.fromkeys(FIELDS, VALUES))
)
def test_any_row_gives_an_article_or_a_bad_row_and_no_more(reading, values):
    result = reading("a.jsonl", f'{json.dumps({"text": "a", **values})}\n{{"text": "last"}}', day_order="dmy")
    assert len(result.articles) + len(result.bad) == 2
    assert result.articles[-1].text == "last"


@fuzz
@given(st.text('a1 ,;"\n\r\t\0'))
def test_any_rows_of_a_table_have_a_line(reading, body):
    result = reading("a.csv", f"id,text\n1,first\n{body}", encoding="utf-8", language="cs")
    assert result.articles[0].text == "first"
    assert all(bad.line > 2 for bad in result.bad)
