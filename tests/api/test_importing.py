import gzip
import json
from datetime import UTC, date, datetime

import pytest
from sqlalchemy import select

import rubrika
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store
from rubrika.storage.tables.articles import article_topics, articles, sources

TEXTS = [
    "Vláda ve středu schválila návrh rozpočtu na příští rok, který počítá s vyšším schodkem, než se čekalo.",
    "Zemědělci na jižní Moravě začali sklízet ječmen a podle svazu bude letošní úroda spíše průměrná.",
    "Město otevřelo nové divadlo, které stavělo šest let a které nakonec přišlo na více než miliardu korun.",
]


def save(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def contents(db):
    """Everything about the articles but the store's own numbers."""
    key = articles.c["source", "external_id"]
    rest = articles.c["url", "title", "text", "language", "section", "published_on", "published_at"]
    topics = select(*key, *article_topics.c["origin", "rank", "topic"]).join(article_topics)
    with open_store(db) as store, store.read() as connection:
        return [set(connection.execute(query)) for query in (select(*key, *rest), topics, select(sources))]


def test_importing_twice_adds_nothing(db, tmp_path):
    path = save(
        tmp_path / "news.jsonl", {"id": 1, "text": TEXTS[0], "labels": ["b", "a"]}, {"text": TEXTS[1]}
    )
    first = rubrika.import_files(path, db=db)
    stored = contents(db)
    second = rubrika.import_files([str(path)], db=db)
    assert (first.added, first.with_topics, first.sources, first.languages) == (2, 1, {"news": 2}, {"cs": 2})
    assert (second.added, second.unchanged, second.bad, contents(db)) == (0, 2, {}, stored)
    assert stored[1] == {("news", "1", "editor", 1, "b"), ("news", "1", "editor", 2, "a")}


def test_an_id_with_another_text_is_reported_and_the_rest_is_stored(db, cli, tmp_path):
    save(tmp_path / "a.jsonl", {"id": 1, "text": TEXTS[0]})
    save(tmp_path / "b.jsonl", {"id": 2, "text": TEXTS[1]}, {"id": 1, "text": TEXTS[2]}, {"id": 3})
    done = cli("--db", db, "import", "a.jsonl", "b.jsonl", "--source", "news", "--json", status=1)
    assert "b.jsonl, line 2: id already stored with another text: '1'" in done.stderr
    assert "b.jsonl, line 3: no text" in done.stderr
    assert json.loads(done.stdout)["added"] == 2
    assert {row.text for row in contents(db)[0]} == set(TEXTS[:2])


def test_the_commands_options_reach_the_reader(sqlite_db, cli, tmp_path):
    (tmp_path / "a.csv").write_bytes(f"Znění;Kdy;Hesla\n{TEXTS[0]};01/02/2021 10:00;a/b\n".encode("cp852"))
    options = "--text-column Znění --date-column Kdy --labels-column Hesla --separator / --day-order dmy"
    options += " --time-zone Europe/Prague --encoding cp852 --lang SK"
    assert "Imported 1 new article." in cli("--db", sqlite_db, "import", "a.csv", *options.split()).stdout
    [row], topics, _ = contents(sqlite_db)
    assert (row.text, row.language, row.published_at) == (TEXTS[0], "sk", datetime(2021, 2, 1, 9, tzinfo=UTC))
    assert {row.topic for row in topics} == {"a", "b"}


def test_nothing_to_import_fails_and_makes_no_store(cli, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    assert "found no articles" in cli("import", "empty.jsonl", status=1).stderr
    with pytest.raises(RubrikaError, match="no file or folder"):
        rubrika.import_files(tmp_path / "missing.csv", db=tmp_path / "rubrika.db")
    assert not (tmp_path / "rubrika.db").exists()


@pytest.mark.parametrize(
    "option",
    [
        {"language": "czech!"},
        {"encoding": "hex"},
        {"time_zone": "Brno"},
        {"columns": {"x": "y"}},
        {"source": " "},
    ],
)
def test_wrong_options(sqlite_db, tmp_path, option):
    with pytest.raises(UsageError):
        rubrika.import_files(save(tmp_path / "a.jsonl", {"text": "a"}), db=sqlite_db, **option)


def test_files_of_one_article_each_share_their_folders_name(sqlite_db, tmp_path):
    (tmp_path / "news").mkdir()
    for n, text in enumerate(TEXTS):
        (tmp_path / f"news/{n}.txt").write_text(text, encoding="utf-8")
    assert rubrika.import_files(tmp_path.glob("news/*"), db=sqlite_db).sources == {"news": 3}
    assert rubrika.import_files(tmp_path / "news", db=sqlite_db).unchanged == 3


def test_saved_pages_give_their_article_under_their_folders_topic(sqlite_db, tmp_path):
    (tmp_path / "pages/domov").mkdir(parents=True)
    body = "".join(f"<p>{text}</p>" for text in TEXTS)
    page = f"<html><meta charset=windows-1250><nav>Úvod</nav><article><h1>Přehled</h1>{body}</article>"
    (tmp_path / "pages/domov/1.html.gz").write_bytes(gzip.compress(page.encode("windows-1250")))
    rubrika.import_files(tmp_path / "pages", db=sqlite_db)
    [row] = contents(sqlite_db)[0]
    assert (row.external_id, row.title, row.text, row.section) == (
        "domov/1.html",
        "Přehled",
        "\n".join(TEXTS),
        "domov",
    )


def test_a_warc_file_is_read_past_a_damaged_record(sqlite_db, tmp_path):
    def record(n):
        paragraphs = "".join(f"<p>{text}</p>" for text in TEXTS)
        page = f"<article><h1>Přehled {n}</h1>{paragraphs}</article>"
        body = f"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n{page}".encode()
        head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: https://news.example/story-{n}\r\n"
        return gzip.compress(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body + b"\r\n\r\n")

    (tmp_path / "a.warc.gz").write_bytes(record(1) + record(2)[:20] + bytes(200) + record(3))
    result = rubrika.import_files(tmp_path / "a.warc.gz", db=sqlite_db)
    assert (result.sources, result.bad.total()) == ({"news.example": 2}, 1)


@pytest.mark.parametrize(
    "form",
    [{"format": "jsonl"}, {"format": "parquet"}, {"format": "jsonl", "compress": "zstd", "shard_mb": 0.0001}],
)
def test_an_export_comes_back_without_loss(db, tmp_path, form):
    late = {"published_on": date(2020, 5, 6), "published_at": datetime(2020, 5, 5, 22, 30, tzinfo=UTC)}
    originals = [
        Article(
            source="a",
            external_id="1",
            text=TEXTS[0],
            title="=1+1",
            language="cs",
            keywords=("x; y", "z"),
            **late,
        ),
        Article(
            source="a",
            external_id="2.0",
            text=f"Praha (ČTK) - {TEXTS[1]}",
            language="cs",
            section="z",
            keywords=("z",),
        ),
        Article(source="b", external_id="1", text=TEXTS[2], url="https://example.org/1", section="NA"),
    ]
    with open_store(tmp_path / "first.db", create=True) as first:
        with first.write() as connection:
            ingest(connection, originals)
        rubrika.correct(2, ["venkov", "počasí"], db=first)
        rubrika.export(tmp_path / "out", original=True, db=first, **form)
        result = rubrika.import_files(tmp_path / "out", db=db)
        assert (result.added, result.unchanged, result.bad) == (3, 0, {})
        assert contents(db) == contents(first)


def test_the_corpora_as_they_are_distributed(sqlite_db, shared_data):
    paths = [shared_data / name for name in ("raw/ctdc", "raw/khaleej-2004", "corpora/ant.test.jsonl.gz")]
    result = rubrika.import_files(paths, db=sqlite_db)
    assert (result.sources, result.bad) == ({"ctdc": 40, "khaleej-2004": 80, "ant.test": 1935}, {})
    rows, topics, _ = contents(sqlite_db)
    assert {row.topic for row in topics if row.source == "khaleej-2004"} == {"Economy", "Sports"}
    assert {row.topic for row in topics if row.external_id == "00001"} == {"zak", "pol", "pod"}
    assert {row.published_on for row in rows if row.external_id == "002531ee"} == {date(2016, 6, 7)}


def test_a_corrected_file_updates_labels_and_dates_and_on_request_the_text(db, tmp_path, cli):
    rows = [{"id": n, "text": f"Na řece číslo {n} stojí nový most.", "labels": ["stavby"]} for n in (1, 2)]
    rubrika.import_files(save(tmp_path / "a.jsonl", *rows), db=db)
    rows[0] |= {"labels": ["doprava"], "date": "2021-03-13"}
    rows[1] |= {"text": "Na řece číslo 2 stojí starý most."}
    done = cli("import", save(tmp_path / "a.jsonl", *rows), "--db", db, status=1)
    assert "details updated:  1" in done.stdout and "--update-text" in done.stderr
    [first] = rubrika.articles(ids=1, db=db)
    assert ([label.topic for label in first.topics], str(first.published_on)) == (["doprava"], "2021-03-13")

    result = rubrika.import_files(tmp_path / "a.jsonl", update_text=True, db=db)
    assert (result.unchanged, result.revised) == (1, 1)
    assert rubrika.articles(ids=2, db=db)[0].text == rows[1]["text"]
