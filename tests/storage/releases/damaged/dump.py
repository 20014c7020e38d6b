"""Writes the store that release 0.1.0 makes of a few bad nights, for test_upgrade.py.

Run it from the checkout's root with that release's Python: `python tests/storage/releases/damaged/dump.py`.
"""

import runpy
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import rubrika

Newspaper = runpy.run_path("tests/newspaper.py")["Newspaper"]


def damage(db, folder):
    """Returns the newspaper, whose stories are as the store should have them."""
    with Newspaper("noviny", folder) as paper:

        def night():
            rubrika.crawl(paper.profile(), delay=0, db=db)

        stories = [paper.publish() for _ in range(12)]
        night()
        paper.publish(keywords=["derby"])
        stories[0].paragraphs.append(paper.paragraph("sport"))
        del stories[1].paragraphs[4:]
        night()
        for story in (stories[0], *stories[2:6]):
            story.shown = "maintenance"
        stories[6].shown = "teaser"
        night()
        night()
        stories[5].shown = "whole"
        night()
    # A new profile cuts these short on purpose.
    with Newspaper("strucne", folder) as brief:
        brief.publish()
        rubrika.crawl(brief.profile(), delay=0, db=db)
        rubrika.reextract(brief.profile(text="div.body p:first-child"), db=db)
    return paper


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        damage(db := Path(folder, "store.db"), Path(folder))
        with closing(sqlite3.connect(db)) as connection:
            lines = [
                line for line in connection.iterdump() if not line.startswith('INSERT INTO "article_search" ')
            ]
        dump = "\n".join([*lines, ""]).replace(f"{folder}/", "")
        Path(__file__).with_name("0.1.0.sql").write_text(dump, encoding="utf-8")
