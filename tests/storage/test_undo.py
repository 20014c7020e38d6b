"""`remove`, `readmit`, `versions` and `revert`."""

import json
from pathlib import Path

import pytest

import rubrika
from rubrika.storage import purge
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store
from rubrika.storage.exports import record_export
from rubrika.storage.queue.bodies import stored_pages
from tests.newspaper import Newspaper

SECRET = "xylofonista"


@pytest.fixture
def paper(tmp_path):
    with Newspaper("noviny", tmp_path) as served:
        yield served


@pytest.fixture
def night(paper, store):
    return lambda: rubrika.crawl(paper.profile(), delay=0, db=store)[0]


@pytest.fixture
def on_disk(request, store):
    """Whether any of the store's files has the word's stem."""

    def has(word):
        if store.path:
            files = store.path.parent.glob(f"{store.path.name}*")
        else:
            with store.read() as connection:
                connection.exec_driver_sql("CHECKPOINT")
                folder = connection.exec_driver_sql("SELECT pg_relation_filepath('articles')").scalar()
            files = (request.getfixturevalue("postgresql").folder / "data" / Path(folder).parent).iterdir()
        return any(word[1:-2].encode() in file.read_bytes() for file in files if file.is_file())

    return has


def ids(store):
    return dict(rubrika.sql("SELECT external_id, id FROM articles", db=store))


def bodies(store):
    with store.read() as connection:
        return [page.body.decode() for page in stored_pages(connection, "noviny")]


def test_nothing_of_a_removed_text_stays_or_comes_back(store, paper, night, on_disk):
    story, *_ = (paper.publish() for _ in range(4))
    story.title += f" {SECRET}"
    story.paragraphs[0] += f" {SECRET}"
    paper.pages["/zpravy/101"] = f"<ul><li>{story.paragraphs[0]}</ul>"
    paper.pages["/zpravy/102"] = "<ul><li>Pište nám.</ul>"
    night()
    story.paragraphs.append(paper.paragraph("sport"))
    assert night().revised == 1
    if not store.path:
        with store.write() as connection:
            connection.exec_driver_sql("ANALYZE")
    assert on_disk(SECRET)

    removed = rubrika.remove(url=f"{paper.url.replace('http', 'https')}{story.path}/?utm_source=x", db=store)
    assert [article.title for article in removed.listed] == [story.title]
    assert not on_disk(SECRET)
    assert (len(bodies(store)), SECRET in "".join(bodies(store))) == (4, False)

    paper.asked.clear()
    night()
    rubrika.reextract("noviny", db=store)
    assert story.path not in [*ids(store), *paper.asked]
    assert rubrika.remove(url=paper.url + story.path, db=store).articles == 0

    assert rubrika.readmit(url=paper.url + story.path, db=store) == 1
    assert night().stored == 1


def test_a_removed_address_or_text_is_blocked_under_any_source(store, add, prose):
    article = {"external_id": "a", "text": prose(40), "url": "http://www.a.test/%C4%8Daj"}
    add(article, prose(40))
    rubrika.remove(url="a.test/čaj", db=store)
    assert add(article).outcomes == ["blocked"]
    elsewhere = article | {"text": prose(40)}, article | {"external_id": "b", "url": "http://a.test/moved"}
    assert add(*elsewhere, source="warc", screen=True).outcomes == ["blocked", "blocked"]


def test_one_story_of_a_page_takes_the_page_but_not_the_others(store, paper, night, add, prose):
    paper.publish()
    night()
    stories = [
        {"external_id": f"/day#{n}", "text": prose(40), "url": "http://a.test/day", "page_id": 1}
        for n in range(3)
    ]
    add(*stories, source="noviny")
    rubrika.remove(ids(store)["/day#1"], db=store)
    assert bodies(store) == []
    again = add(
        *stories, stories[0] | {"external_id": "/day#3", "text": prose(9)}, source="noviny", screen=True
    )
    assert again.outcomes == ["unchanged", "blocked", "unchanged", "added"]


def test_groups_stay_right_and_no_number_is_used_again(store, add, prose):
    text = prose(60)
    add(text, text, f"{text} konec", prose(60))
    assert rubrika.remove([1, 4], db=store).copies == [2, 3]
    add(text)
    rows = rubrika.sql("SELECT id, duplicate_of, revision > 4 FROM articles ORDER BY id", db=store)
    assert rows == [(2, None, False), (3, 2, False), (5, 2, True)]


def test_a_source_goes_whole_and_can_come_again(store, paper, night, add, on_disk):
    story = paper.publish(keywords=[SECRET])
    story.paragraphs[1] += f" {SECRET}"
    night()
    assert rubrika.remove(source="noviny", db=store).sources == {"noviny": 1}
    assert not on_disk(SECRET)
    assert (rubrika.stats(db=store).articles, rubrika.runs(db=store)) == (0, [])
    assert night().stored == 1


def test_models_and_exports_with_the_text_are_named(store, paper, night, tmp_path):
    for _ in range(30):
        paper.publish()
    night()
    [trained] = rubrika.train(method="nb", db=store)
    late = paper.publish()
    night()
    with store.write() as connection:
        for path, held in ((tmp_path, [1, 2]), (tmp_path / "deleted", [1]), (paper.profile(), [2])):
            record_export(connection, path, held)
    planned = rubrika.remove(1, dry_run=True, db=store)
    assert (planned.models, planned.exports) == ([trained.name], [str(tmp_path)])
    planned = rubrika.remove(ids(store)[late.path], dry_run=True, db=store)
    assert (planned.models, planned.exports, len(ids(store))) == ([], [], 31)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "name what to remove"),
        ({"ids": [1, 2**70]}, "no article with id"),
        ({"ids": 1, "source": "other"}, "is of the source news"),
        ({"source": ""}, "no source named"),
        ({"url": "http://a.test/%"}, "no article has the address"),
    ],
)
def test_a_mistaken_request_removes_nothing(store, add, arguments, message):
    add({"text": "a", "url": "http://a.test/1"}, {"text": "b", "source": "other"})
    with pytest.raises(rubrika.RubrikaError, match=message):
        rubrika.remove(**arguments, db=store)
    assert len(ids(store)) == 2


def test_a_reader_delays_the_erasure_and_it_is_finished_later(db, store, add, on_disk, monkeypatch):
    add(f"{SECRET} hraje", "jiná")
    monkeypatch.setattr(purge, "_WAIT_SECONDS", 0.2)
    with open_store(db) as other, other.read() as reading:
        reading.exec_driver_sql("SELECT count(*) FROM sources").all()
        with pytest.raises(rubrika.RubrikaError, match="not yet erased"):
            rubrika.remove(1, db=store)
    assert list(ids(store).values()) == [2]
    rubrika.remove(db=store)
    assert not on_disk(SECRET)


def test_going_back_outlasts_crawls_but_not_a_further_edit(store, paper, night):
    story = paper.publish(keywords=["derby"])
    night()
    first = story.text
    story.paragraphs[2], story.keywords = paper.paragraph("sport"), []
    night()
    assert rubrika.revert(1, db=store).text == first
    story.published = story.published.replace(second=(story.published.second + 1) % 60)
    night()
    rubrika.reextract(paper.profile(text="div.body p:not(:last-child)"), db=store)
    [stored] = rubrika.articles(db=store)
    assert (stored.text, "derby" in [label.topic for label in stored.labels]) == (first, True)

    story.paragraphs.append(paper.paragraph("sport"))
    night()
    story.shown = "teaser"
    night()
    found = rubrika.versions(1, db=store)
    assert [v.status for v in found] == ["earlier", "reverted", "earlier", "current", "held"]
    assert rubrika.revert(1, 5, db=store).text == found[4].text
    with pytest.raises(rubrika.RubrikaError, match="no version 9"):
        rubrika.revert(1, 9, db=store)


def test_the_commands(cli, sqlite_db):
    with open_store(sqlite_db, create=True) as store:
        for text in ("stará zpráva", "nová zpráva"):
            with store.write() as connection:
                ingest(
                    connection,
                    [Article(source="s", external_id="1", title="Titulek", text=text)],
                    revise=True,
                )
    assert "stará zpráva" in cli("versions", 1).stdout
    cli("revert", 1)
    assert cli("versions", 1, 3).stdout == "Titulek\n\nstará zpráva\n"
    assert "Titulek" in cli("remove", 1, status=1, input="n\n").stderr
    assert "pass --yes" in cli("remove", 1, status=1, input="").stderr
    assert json.loads(cli("remove", 1, "--json", input="y\n").stdout)["articles"] == 1
    assert "1 removed article " in cli("readmit", "--source", "s").stdout


def test_a_warc_file_does_not_bring_a_removed_address_back(store, paper, night, tmp_path):
    stories = [paper.publish(), paper.publish()]
    night()
    rubrika.remove(ids(store)[stories[0].path], db=store)
    stories[0].paragraphs[1] = paper.paragraph("sport")
    with (tmp_path / "site.warc").open("wb") as file:
        for story in stories:
            _, html = paper.answer(story.path)
            answer = f"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n{html}".encode()
            head = (
                f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {paper.url}{story.path}\r\n"
                f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(answer)}\r\n\r\n"
            )
            file.write(head.encode() + answer + b"\r\n\r\n")
    assert rubrika.import_files(tmp_path / "site.warc", source="archiv", db=store).added == 1
    assert not rubrika.search(stories[0].paragraphs[0], db=store)
