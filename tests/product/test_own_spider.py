"""A user's own spider, run by `scrapy runspider`, fills the store."""

import json
import subprocess
import sys
from datetime import date
from itertools import cycle, islice
from pathlib import Path

import pytest

import rubrika
from rubrika.demo_sites.invention import Newsroom

SPIDER = """
import json, scrapy

class Paper(scrapy.Spider):
    name = "paper"
    custom_settings = {"ITEM_PIPELINES": {"rubrika.StorePipeline": 300}, "TELNETCONSOLE_ENABLED": False}

    def parse(self, response):
        yield from json.loads(response.body)

    async def start(self):
        yield scrapy.Request(self.feed)
"""


@pytest.fixture
def crawl(tmp_path):
    (tmp_path / "spider.py").write_text(SPIDER)

    def run(items, db, *more):
        (tmp_path / "items.json").write_text(json.dumps(items))
        scrapy = Path(sys.executable).with_name("scrapy")
        options = ["-a", f"feed={(tmp_path / 'items.json').as_uri()}", "-s", f"RUBRIKA_DB={db}", "-L", "INFO"]
        command = [scrapy, "runspider", "spider.py", *options, "-O", "fed.jsonl", *more]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300).stderr

    return run


def test_items_are_stored_updated_and_exported(crawl, db, tmp_path):
    newsroom = Newsroom("cs")
    items = [
        {
            "url": f"https://paper.example/{number}",
            "headline": story.headline,
            "text": "\n".join(story.paragraphs),
            "section": story.topic,
            "published": "13. 3. 2025",
        }
        for number, story in enumerate(map(newsroom.write, islice(cycle(newsroom.topics), 240)))
    ]
    odd = [{"url": "https://paper.example/author/1", "name": "Editor"}]
    log = crawl(items + odd, db)
    assert "'rubrika/added': 240" in log and "'rubrika/not_stored/no text': 1" in log
    assert len((tmp_path / "fed.jsonl").read_text().splitlines()) == 241
    stored = {article.external_id: article for article in rubrika.articles(limit=None, db=db)}
    first = stored[items[0]["url"]]
    assert (first.source, first.language, first.published_on) == ("paper", "cs", date(2025, 3, 13))

    items[0]["text"] += "\nRadnice to večer potvrdila."
    for item in items[1:20]:
        item["text"] = "Web je dočasně mimo provoz. Zkuste to prosím později, na nápravě se pracuje."
    log = crawl(items, db)
    assert "'rubrika/added': 0" in log and "'rubrika/revised': 1" in log
    assert not rubrika.search("dočasně mimo provoz", db=db)

    rubrika.train(db=db)
    rubrika.label(db=db)
    assert {corpus.topic for corpus in rubrika.export(tmp_path / "out", db=db).corpora} >= {
        item["section"] for item in items
    }


def test_loaded_items_and_the_options_of_import(crawl, sqlite_db):
    item = {"id": [7], "nadpis": ["Most"], "znění": ["Most stojí.", "Už rok."], "date": ["05/03/2019"]}
    assert "stored without a date" in crawl(
        [item], sqlite_db, "-s", 'RUBRIKA_IMPORT={"columns": {"text": "znění"}}'
    )
    crawl([item], sqlite_db, "-s", 'RUBRIKA_IMPORT={"columns": {"text": "znění"}, "day_order": "dmy"}')
    [stored] = rubrika.articles(db=sqlite_db)
    assert (stored.external_id, stored.title, stored.text) == ("7", "Most", "Most stojí.\nUž rok.")
    assert stored.published_on == date(2019, 3, 5)


def test_a_store_that_cannot_be_opened_stops_the_spider(crawl, tmp_path):
    (tmp_path / "other.db").write_text("not a store, and long enough to tell" * 100)
    log = crawl([{"text": "Prší."}], tmp_path / "other.db")
    assert "other.db" in log and "item_scraped_count" not in log


def test_a_slow_spiders_items_are_written_while_it_runs(crawl, sqlite_db, tmp_path):
    start = """
        import asyncio, rubrika
        for n in (1, 2):
            yield {"id": n, "text": f"Zpráva číslo {n}."}
            for _ in range(300):
                await asyncio.sleep(0.2)
                if rubrika.count_matches(db=self.settings["RUBRIKA_DB"]) == n:
                    self.logger.info("written: %d", n)
                    break
    """
    (tmp_path / "spider.py").write_text(SPIDER.replace("yield scrapy.Request(self.feed)", start.strip()))
    log = crawl([], sqlite_db)
    assert "written: 2" in log and "Traceback" not in log


@pytest.mark.parametrize("reactor", ["asyncioreactor.AsyncioSelectorReactor", "selectreactor.SelectReactor"])
def test_a_flood_of_items_from_start_is_stored(crawl, sqlite_db, tmp_path, reactor):
    start = 'for n in range(4000): yield {"id": n, "text": f"Zpráva {n}.", "published": "2025-01-01"}'
    (tmp_path / "spider.py").write_text(SPIDER.replace("yield scrapy.Request(self.feed)", start))
    log = crawl([], sqlite_db, "-s", f"TWISTED_REACTOR=twisted.internet.{reactor}")
    assert "'item_scraped_count': 4000" in log and "'rubrika/added': 4000" in log
