"""Writes this release's dump for test_release.py: `python tests/storage/releases/dump.py`."""

import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import rubrika
from rubrika.demo_sites import archive
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store


def fill(db):
    """A crawl of the invented Czech site, an edit, a copy, a correction, a model and its labels."""
    with archive.serve_archive() as address:
        profile = Path(archive.__file__).parent / "sites" / "demo-cs.toml"
        rubrika.crawl(profile, base_url=address, delay=0, limit=40, db=db)
    [second] = rubrika.articles(ids=2, db=db)
    with open_store(db) as store, store.write() as connection:
        for text in ("Podrobnosti připravujeme.", second.text):
            article = Article(source="demo-cs", external_id="reprint", text=text, language="cs")
            ingest(connection, [article], revise=True)
    [first] = rubrika.articles(ids=1, db=db)
    rubrika.correct(1, [first.labels[0].topic], db=db)
    rubrika.train(db=db)
    rubrika.label(db=db)


with tempfile.TemporaryDirectory() as folder:
    fill(db := Path(folder, "store.db"))
    with closing(sqlite3.connect(db)) as connection:
        # FTS5's own tables hold the search index.
        statements = [
            line for line in connection.iterdump() if not line.startswith('INSERT INTO "article_search" ')
        ]
    # A run records the whole path of its profile.
    dump = "\n".join([*statements, ""]).replace(f"{Path(rubrika.__file__).parents[1]}/", "")
    Path(__file__).with_name(f"{version('rubrika')}.sql").write_text(dump, encoding="utf-8")
