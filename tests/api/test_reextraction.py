import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sqlalchemy import text

import rubrika
from tests.newspaper import Newspaper

STORIES = {
    1: "Zastupitelé ve středu rozhodli, že se starý most přes řeku po dvou letech znovu otevře.",
    2: "Domácí hokejisté porazili v sobotu hosty ze sousedního města a vedou krajskou soutěž.",
    3: "Městská knihovna koupila tisíc nových knih a od září bude mít otevřeno také v neděli.",
}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def rewrite(store, tmp_path):
    """Crawls a site with a poor profile and shuts the site down. Gives a way to change the profile."""
    site, profile = tmp_path / "site", tmp_path / "noviny.toml"
    site.mkdir()
    for n, story in STORIES.items():
        box = "new" if n == 3 else "old"
        html = f"<h1>Zpráva {n}</h1><div class={box}><p>{story}<p class=ad>Reklama</div><b>téma {n}</b>"
        (site / f"{n}.html").write_text(html, encoding="utf-8")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server:
        base = f"http://127.0.0.1:{server.server_port}"
        urls = "".join(f"<url><loc>{base}/{n}.html</loc></url>" for n in STORIES)
        (site / "sitemap.xml").write_text(f"<urlset>{urls}</urlset>")

        def write(rules):
            head = f'url = "{base}/"\nsitemaps = ["/sitemap.xml"]\n[article]\nlanguage = "cs"\n'
            profile.write_text(head + rules, encoding="utf-8")
            return profile

        threading.Thread(target=server.serve_forever, daemon=True).start()
        (crawled,) = rubrika.crawl([str(write('text = ".old p"'))], delay=0, db=store)
        server.shutdown()
    assert crawled.stored == 2
    return write


def rows(store, query):
    with store.read() as connection:
        return [tuple(row) for row in connection.execute(text(query))]


def test_a_better_profile_revises_and_recovers(store, rewrite):
    done = rubrika.reextract("noviny", db=store)
    assert (done.pages, done.unchanged, done.revised, done.rejected) == (3, 2, 0, {"no text": 1})

    profile = rewrite('text = "p:not(.ad)"\nkeywords = "b"\nid_pattern = \'(\\d+)\\.html\'')
    done = rubrika.reextract(profile, db=store)
    assert (done.added, done.revised, done.rejected) == (1, 2, {})
    assert rows(store, "SELECT external_id, text FROM articles ORDER BY 1") == [
        (str(n), story) for n, story in STORIES.items()
    ]
    assert rows(store, "SELECT topic FROM article_topics ORDER BY 1") == [(f"téma {n}",) for n in STORIES]
    assert rows(store, "SELECT count(*) FROM article_versions WHERE text LIKE '%Reklama'") == [(2,)]
    assert rubrika.reextract(profile, db=store).unchanged == 3


def test_a_broken_profile_or_an_unknown_site_changes_nothing(store, rewrite):
    before = rows(store, "SELECT * FROM articles ORDER BY id")
    with pytest.raises(rubrika.RubrikaError, match=r"none of the 3 stored pages .*no text"):
        rubrika.reextract(rewrite('text = "#gone"'), db=store)
    with pytest.raises(rubrika.RubrikaError, match="no pages of alwatan"):
        rubrika.reextract("alwatan", db=store)
    assert rows(store, "SELECT * FROM articles ORDER BY id") == before


def test_excluded_pages_leave_exports_and_come_back(store, tmp_path):
    def exported():
        rubrika.export(tmp_path / "out", format="jsonl", keep_low_quality=True, db=store)
        files = (tmp_path / "out").rglob("*.jsonl")
        return {json.loads(line)["id"] for file in files for line in file.read_text("utf-8").splitlines()}

    with Newspaper("noviny", tmp_path) as paper:
        junk = paper.publish("sport", folder="tisk")
        rubrika.crawl(paper.profile(), delay=0, db=store)
        real, other = paper.publish("sport"), paper.publish()
        real.paragraphs = junk.paragraphs[:-1]
        rubrika.crawl(paper.profile(), delay=0, db=store)
    before = rows(store, "SELECT external_id, kind, section FROM articles ORDER BY id")
    assert exported() == {junk.path, other.path}

    done = rubrika.reextract(paper.profile('exclude = "/tisk/"'), db=store)
    assert (done.excluded, done.unchanged, done.rejected) == (1, 2, {"excluded by the profile": 1})
    assert exported() == {real.path, other.path}
    assert rows(store, "SELECT id FROM articles WHERE duplicate_of IS NOT NULL") == []
    assert rows(store, "SELECT topic FROM current_topics WHERE article_id = 1") == []

    assert rubrika.reextract(paper.profile(), db=store).revised == 1
    assert rows(store, "SELECT external_id, kind, section FROM articles ORDER BY id") == before
