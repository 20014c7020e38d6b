import csv
import io
from datetime import date, datetime
from zipfile import ZipFile

import openpyxl
import pyarrow
import pytest
import xlwt
from pyarrow import parquet

HEADER = ["id", "title", "text", "labels", "published"]
CZECH = [
    [
        "7",
        "Žně začaly",
        'Zemědělci sklízejí ječmen; říkají: "Úroda bude slušná, ale pozdní."',
        "venkov;počasí",
        "2021-03-13",
    ],
    [
        "8",
        "Šťastný závěr",
        "Hokejisté vyhráli v prodloužení.\nDalší zápas hrají v neděli.",
        "sport",
        "2021-04-05",
    ],
]
ARABIC = [
    ["1", "معرض الكتاب", "افتتح وزير الثقافة معرض الكتاب بمشاركة دور النشر", "ثقافة", "2021-03-13"],
    ["2", "فوز المنتخب", "فاز المنتخب الوطني على ضيفه بهدفين في العاصمة", "رياضة", "2021-04-05"],
]


def table(rows, delimiter=",", end="\r\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=end).writerows(rows)
    return out.getvalue()


def test_a_clean_table(reading):
    first, second = reading("news.csv", table([HEADER, *CZECH]), language="cs").articles
    assert (first.source, first.external_id, first.title, first.text) == ("news", *CZECH[0][:3])
    assert (first.keywords, first.published_on, first.published_at) == (
        ("venkov", "počasí"),
        date(2021, 3, 13),
        None,
    )
    assert second.text == CZECH[1][2]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    ("rows", "header", "encoding"),
    [
        (CZECH, ["ID", "Titulek", "Text článku", "Klíčová slova", "Datum"], "windows-1250"),
        (CZECH, ["Id ", "NADPIS", "obsah", "Stitky", "Datum vydání"], "utf-16"),
        (CZECH, ["Article_ID", "Headline", "BODY", "Tags", "pubDate"], "utf-8-sig"),
        (ARABIC, ["المعرف", "العنوان", "النص", "الكلمات المفتاحية", "التاريخ"], "windows-1256"),
    ],
)
def test_a_spreadsheets_export_gives_what_a_clean_file_does(reading, rows, header, encoding, delimiter):
    clean = reading("news.csv", table([HEADER, *rows])).articles
    dotted = [[*row[:4], day] for row, day in zip(rows, ["13.3.2021", "5. 4. 2021"], strict=True)]
    saved = table(
        [["Export", "", "", "", ""], [], header, dotted[0], [""] * 5, dotted[1], [""] * 5], delimiter
    )
    messy = reading("news.csv", f"sep={delimiter}\r\n{saved}".encode(encoding))
    assert (messy.articles, messy.bad) == (clean, [])


@pytest.mark.parametrize("rows", [CZECH, ARABIC])
def test_a_letter_cut_in_half_does_not_garble_the_other_rows(reading, rows):
    sound = table([HEADER, *rows]).encode()
    refused = reading("news.csv", sound + b"9,Cut,Dlouh" + "ý".encode()[:1] + b",,\n")
    line = sound.count(b"\n") + 1
    assert (refused.articles, refused.places) == ([], [(None, "UTF-8 mixed with other bytes")])
    assert f"line {line}; --encoding utf-8" in str(refused.bad[0])
    told = reading("news.csv", encoding="utf-8")
    assert told.places == [(line, "bytes of another encoding")]
    assert told.articles == reading("news.csv", sound).articles


def test_excels_unicode_text_is_a_table(reading):
    assert reading("news.txt", table([HEADER, *CZECH], "\t").encode("utf-16")).field("external_id") == [
        "7",
        "8",
    ]


def test_one_column_keeps_its_commas(reading):
    assert reading("a.csv", "text\r\nPrší, ale málo\r\nSněží\r\n").field("text") == [
        "Prší, ale málo",
        "Sněží",
    ]


def test_options_name_other_columns(reading):
    content = "Kód;Znění;Hesla;Text\n5;Prší.;a/b;jiný\n"
    columns = {"text": "znění", "id": "Kód", "labels": "Hesla"}
    [article] = reading("a.csv", content, columns=columns, separator="/").articles
    assert (article.external_id, article.text, article.keywords) == ("5", "Prší.", ("a", "b"))


def test_an_empty_name_leaves_a_column_out(reading):
    result = reading("a.csv", ",id,date,text\n0,1,soon,Prší.\n1,1,,Sněží.\n", columns={"id": "", "date": ""})
    assert (len(set(result.field("external_id"))), result.bad) == (2, [])


@pytest.mark.parametrize(
    ("content", "columns", "words"),
    [
        ("id,znění\n1,Prší\n", {}, ["--text-column", "'znění'"]),
        ("body,content\na,b\n", {}, ["--text-column", "'body', 'content'"]),
        ("text,text\na,b\n", {}, ["two columns named 'text'"]),
        ("id,text\n1,a\n", {"date": "kdy"}, ["--date-column", "'kdy'", "'id', 'text'"]),
    ],
)
def test_an_unclear_header_names_the_cause_and_the_option(reading, content, columns, words):
    result = reading("a.csv", content, columns=columns)
    assert not result.articles
    assert all(word in str(result.bad[0]) for word in words)


@pytest.mark.parametrize(
    ("column", "cell", "keywords"),
    [
        ("tags", "a, b c", ("a", "b c")),
        ("tags", "a, b; c", ("a, b", "c")),
        ("tags", "a|b", ("a", "b")),
        ("tags", "أ، ب", ("أ", "ب")),
        ("tags", "['a, b', \"it's\"]", ("a, b", "it's")),
        ("tags", "['a' 'b']", ("a", "b")),
        ("tags", '["\\u010d"]', ("č",)),
        ("tags", '{a,"b c"}', ("a", "b c")),
        ("tags", "[]", ()),
        ("tags", "NULL", ()),
        ("category", "Věda, technika", ("Věda, technika",)),
    ],
)
def test_labels_in_a_cell(reading, column, cell, keywords):
    assert reading("a.csv", table([["text", column], ["Prší.", cell]])).field("keywords") == [keywords]


def test_a_category_beside_tags_is_the_section(reading):
    [article] = reading("a.csv", "text,category,tags,tags\nPrší.,Domov,déšť,jaro\n").articles
    assert (article.section, article.keywords) == ("Domov", ("déšť", "jaro"))


def test_bad_rows_are_named_by_their_line_and_cost_no_other_row(reading):
    content = (
        'id,text,date\n1,"two\nlines",\n2,,\n3,one, two,2021-01-01\n4,text,yesterday\n'
        '5,"never closed,\n6,fine,\n7,"quoted",\nid,text,date\n8.0,last\n'
    )
    result = reading("a.csv", content)
    assert result.field("external_id") == ["1", "4", "6", "7", "8"]
    assert result.places == [
        (4, "no text"),
        (5, "too many cells"),
        (7, "unbalanced quotes"),
    ]


def test_a_tsv_without_quoting_may_open_a_text_with_a_quotation(reading):
    content = 'id\ttext\n1\t"Prší," řekl.\n2\t"Bez konce\n3\tSněží.\n'
    assert reading("a.tsv", content).field("text") == ['"Prší," řekl.', '"Bez konce', "Sněží."]


def test_a_long_cell(reading):
    assert reading("a.csv", "id,text\n1," + "slovo " * 100_000).field("text") == ["slovo " * 100_000]


def typed(row):
    return [float(row[0]), *row[1:4], datetime.fromisoformat(row[4])]


def test_workbook(reading, tmp_path):
    clean = reading("news.csv", table([HEADER, *CZECH])).articles
    book = openpyxl.Workbook()
    book.active.append(["Poznámky k exportu"])
    for title, row in zip(["březen", "duben", "koš"], [*CZECH, ARABIC[0]], strict=True):
        sheet = book.create_sheet(title)
        for cells in (["Zprávy"], [], [None, *HEADER], [None, *typed(row)]):
            sheet.append(cells)
    book["koš"].sheet_state = "hidden"
    book["duben"].append([None, 9, "Bez textu"])
    book.save(tmp_path / "news.xlsx")

    result = reading("news.xlsx")
    assert result.articles == clean
    assert [str(bad) for bad in result.bad] == [f"{tmp_path}/news.xlsx, sheet duben, line 5: no text"]
    assert result.skipped == ["sheet without a text column"]
    assert reading("news.xlsx", sheet="koš").field("external_id") == ["1"]
    assert "'březen'" in str(reading("news.xlsx", sheet="únor").bad[0])


def test_a_workbook_with_a_damaged_part(reading, tmp_path):
    openpyxl.Workbook().save(tmp_path / "whole.xlsx")
    with ZipFile(tmp_path / "whole.xlsx") as whole, ZipFile(tmp_path / "a.xlsx", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name).replace(b"sheetId", b"sheetIx"))
    assert reading("a.xlsx").places == [(None, "not a readable workbook")]


def test_old_workbook(reading, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("List1")
    for y, row in enumerate([HEADER, *map(typed, CZECH)]):
        for x, value in enumerate(row):
            sheet.write(y, x, value, xlwt.easyxf(num_format_str="d.m.yyyy" if x == 4 else "general"))
    book.save(str(tmp_path / "news.xls"))
    assert reading("news.xls").articles == reading("news.csv", table([HEADER, *CZECH])).articles


def test_parquet(reading, tmp_path):
    rows = [[int(r[0]), r[1], r[2], r[3].split(";"), date.fromisoformat(r[4])] for r in CZECH]
    records = [dict(zip(HEADER, row, strict=True)) for row in rows] + [{"id": 9}]
    parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "news.parquet")
    result = reading("news.parquet")
    assert result.articles == reading("news.csv", table([HEADER, *CZECH])).articles
    assert result.places == [(3, "no text")]


@pytest.mark.parametrize(
    "name", ["a.xlsx", "a.xls", "a.parquet", "a.zip", "a.tar", "a.csv.gz", "a.csv.xz", "a.csv.zst", "a.pdf"]
)
def test_a_file_that_is_not_what_it_says_is_one_problem(reading, name):
    result = reading(name, "id,text\n1,Prší.\n")
    assert ([bad.line for bad in result.bad], result.articles) == ([None], [])


@pytest.mark.parametrize(
    ("dates", "days"),
    [
        (["03.04.2021", "03.25.2021"], [date(2021, 3, 4), date(2021, 3, 25)]),
        (["03.04.2021", "04.04.2021"], [date(2021, 4, 3), date(2021, 4, 4)]),
        (["1.2.55", "1.2.21"], [date(1955, 2, 1), date(2021, 2, 1)]),
        (["neuvedeno", "13.3.2021"], [None, date(2021, 3, 13)]),
    ],
)
def test_a_column_of_dates_has_one_order_and_costs_no_article(reading, dates, days):
    result = reading("a.csv", table([["text", "date"], *(["Prší.", day] for day in dates)]))
    assert (result.field("published_on"), result.bad) == (days, [])


def test_dotted_dates_in_both_orders_ask_for_one(reading):
    result = reading("a.csv", "text;datum\na;03.04.2021\nb;03.25.2021\nc;25.03.2021\n")
    assert "--day-order" in str(result.bad[0])


def test_the_lead_opens_the_text_once(reading):
    content = (
        "titulek;perex;text\nMost;Most se otevře.;Stál rok.\nŽně;Žně začaly…;Žně začaly dřív.\nA;;Prší.\n"
    )
    assert reading("a.csv", content).field("text") == [
        "Most se otevře.\nStál rok.",
        "Žně začaly dřív.",
        "Prší.",
    ]


def test_an_encoding_that_could_be_either_is_asked_for(reading):
    content = "text\nLetos přijelo více lidí než loni a zůstali déle.\n".encode("iso8859-2")
    assert "--encoding" in str(reading("a.csv", content).bad[0])
    assert "než" in reading("a.csv", encoding="iso8859-2").field("text")[0]


def test_a_merged_cell_belongs_to_all_its_rows(reading, tmp_path):
    texts = ["Gól.", "Branka.", "Remíza.", "Prší."]
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    sheet = old.add_sheet("a")
    for y, (section, text) in enumerate(
        zip(["rubrika", "sport", None, None, None], ["text", *texts], strict=True)
    ):
        new.active.append([section, text])
        sheet.write(y, 1, text)
    new.active.merge_cells("A2:A4")
    sheet.write(0, 0, "rubrika")
    sheet.write_merge(1, 3, 0, 0, "sport")
    new.save(tmp_path / "a.xlsx")
    old.save(tmp_path / "a.xls")
    for name in ("a.xlsx", "a.xls"):
        assert reading(name).field("section") == ["sport", "sport", "sport", None]


LABELLED = [
    ("Sport", "Das Spiel endete spät; keiner traf, trotz 'Chancen' genug."),
    ("Wetter", '"Morgen regnet es", sagt der Dienst, im ganzen Land.'),
    ("Sport", "Die Läuferin gewann das Rennen zum dritten Mal."),
]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize(
    "dialect",
    [
        {"delimiter": "\t", "quoting": csv.QUOTE_NONE, "quotechar": None},
        {"delimiter": ";", "quotechar": "'"},
        {"delimiter": ";", "quotechar": "'", "quoting": csv.QUOTE_ALL},
        {"delimiter": ";"},
    ],
)
def test_labels_and_texts_without_a_header(reading, name, dialect):
    csv.writer(content := io.StringIO(), **dialect).writerows(LABELLED)
    result = reading(name, content.getvalue())
    assert [(a.keywords, a.text) for a in result.articles] == [((label,), text) for label, text in LABELLED]


def test_unclear_columns_without_a_header_are_named_by_number(reading):
    content = table(
        [[f"a{n}", "Wien", label, "2021-03-13", text] for n, (label, text) in enumerate(LABELLED)]
    )
    assert "--text-column 5 --labels-column" in str(reading("a.csv", content).bad[0])
    first, *_ = articles = reading("a.csv", columns={"text": "5", "labels": "3"}).articles
    assert (first.external_id, first.keywords, first.published_on) == ("a0", ("Sport",), date(2021, 3, 13))
    assert [article.text for article in articles] == [text for _, text in LABELLED]


@pytest.mark.parametrize("opening", ["1.\t", "Otázka:\t", "\t", "Ano, "])
def test_an_article_with_tabs_or_commas_is_no_table(reading, opening):
    assert len(reading("a.txt", f"{opening}ráno pršelo v celém kraji.\n" * 3).articles) == 1


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (
            '<!-- wp:paragraph --><p>Banka J&amp;T&nbsp;roste, <a href="/a">píše</a> list.</p><p>Nic.</p>',
            "Banka J&T roste, píše list.\nNic.",
        ),
        ("Most <b>stojí</b>.\n\nŘeka teče.", "Most stojí.\nŘeka teče."),
        ("Banka J&amp;T &#8211; roste.", "Banka J&T – roste."),
        *[
            (plain, plain)
            for plain in ("Platí a < b a c > d.", "Značka <p> dělí text.", "Viz ?a=1&copy=2, R&D;")
        ],
    ],
)
def test_html_in_a_cell_becomes_text(reading, cell, text):
    [article] = reading(
        "a.csv", table([["title", "text", "tags"], ["J&amp;T", cell, "M&amp;A, banky"]])
    ).articles
    assert (article.title, article.text.replace("\xa0", " "), article.keywords) == (
        "J&T",
        text,
        ("M&A", "banky"),
    )


def test_categories_and_tags_are_all_kept(reading):
    [article] = reading("a.csv", 'text,Categories,Tags\nPrší.,"kraj, počasí","déšť, léto"\n').articles
    assert (article.section, article.keywords) == ("kraj", ("počasí", "déšť", "léto"))
