"""How the time of each command grows with ten times the articles, on both databases.

python -m benchmarks.scale              the commands below and their API calls, at 10,000 and 100,000 articles
python -m benchmarks.scale lm remove    the main path, and the others that begin with these words
python -m benchmarks.scale --million    the main path and one more night, at 100,000 and 1,000,000
"""

import argparse
import json
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import psycopg

from benchmarks.inputs import recombined, records
from benchmarks.measure import Cost, python, report, rubrika
from tests.postgres import PostgreSQL

# In the order in which they run: a command, and the same through the API.
MAIN_PATH = {
    "import ../wire.jsonl": "import_files('../wire.jsonl')",
    "train": "train()",
    "label": "label()",
    "export out": "export('out')",
}
OTHERS = {
    "predict --model wire-nb ../wire.jsonl": "sum(1 for _ in predict('../wire.jsonl', model='wire-nb'))",
    "evaluate --method nb": "evaluate(methods='nb')",
    "perplexity out --topic pol": "perplexity('out', topics='pol')",
    "search vláda": "search('vláda')",
    "sql 'SELECT count(*) FROM articles'": "sql('SELECT count(*) FROM articles')",
    "stats": "stats()",
    "topics": "topics()",
    "explain 7": "explain(7)",
    "uncertain": "least_certain()",
    "models": "models()",
    "runs": "runs()",
    "correct 7 pol": "correct(7, 'pol')",
    "corrections": "corrections()",
    "import ../edit.jsonl --source wire --update-text": (
        "import_files('../edit.jsonl', source='wire', update_text=True)"
    ),
    "versions 1": "versions(1)",
    "revert 1": "revert(1)",
    "train --scheme iptc": "train(scheme='iptc')",
    "label --scheme iptc": "label(scheme='iptc')",
    "lm lm.arpa --like ../sample.txt": "lm('lm.arpa', like='../sample.txt', keep=False)",
    "export mix --mix ../mix.toml --scheme iptc --exclude ../night.jsonl": (
        "export('mix', mix='../mix.toml', scheme='iptc', exclude='../night.jsonl')"
    ),
    "export later --after out": "export('later', after='out')",
    "remove 8 --yes": "remove(8)",
    "readmit --source wire": "readmit(source='wire')",
}
# A user's own spider, which gives the same articles to `StorePipeline`.
SPIDER = """
import json, sys, scrapy
from scrapy.crawler import CrawlerProcess
class Wire(scrapy.Spider):
    name = "wire"
    async def start(self):
        for line in open("../wire.jsonl", "rb"):
            yield json.loads(line)
settings = {"ITEM_PIPELINES": {"rubrika.StorePipeline": 1}, "RUBRIKA_DB": sys.argv[1], "LOG_LEVEL": "ERROR"}
process = CrawlerProcess(settings | {"TELNETCONSOLE_ENABLED": False, "EXTENSIONS_BASE": {}})
process.crawl(Wire)
process.start()
"""
# What `run` does between its crawl and its export.
NIGHT = (
    "import_files('../night.jsonl', source='wire'); refresh('wire'); "
    "assert sum(shelf.articles for shelf in label('wire')) == 500"
)
# One process makes all the calls, as a program would.
CALLS = """
import os, sys, time
os.environ["RUBRIKA_DB"] = sys.argv[1]
from rubrika import *
cpu = lambda: time.process_time() + sum(os.times()[2:4])  # with that of its workers
for call in sys.argv[2:]:
    start = cpu()
    exec(call)
    print(cpu() - start)
"""


@contextmanager
def new_store(database: str, server: PostgreSQL) -> Iterator[str]:
    with (
        tempfile.TemporaryDirectory(dir=".") as folder,
        chdir(Path(folder).resolve()),
        server.database() as url,
    ):
        yield url if database == "PostgreSQL" else "rubrika.db"


def size_of(db: str) -> int:
    if "://" not in db:
        return Path(db).stat().st_size
    with psycopg.connect(db) as connection:
        return connection.execute("SELECT pg_database_size(current_database())").fetchone()[0]


def measure(
    database: str, server: PostgreSQL, million: bool, only: tuple[str, ...]
) -> tuple[dict[str, Cost], dict[str, float]]:
    others = {step: call for step, call in OTHERS.items() if step.startswith(only or "")}
    steps = MAIN_PATH if million else MAIN_PATH | others
    with new_store(database, server) as db:
        commands = {}
        for step in steps:
            cost = commands[step] = rubrika("--db", db, *shlex.split(step))
            print(f"{database}: {step}: {cost.wall:.1f} s ({cost.cpu:.1f} of CPU)", file=sys.stderr)
        if million:
            commands["night"] = python("-c", CALLS, db, NIGHT)
            print(f"{database}: the store takes {size_of(db) / 1e6:,.0f} MB", file=sys.stderr)
            return commands, {}
        if database == "SQLite" and "copy".startswith(only or ""):
            with server.database() as target:
                commands["copy"] = rubrika("--db", db, "copy", target)
    if "StorePipeline".startswith(only or ""):
        with new_store(database, server) as db:
            commands["StorePipeline"] = python("-c", SPIDER, db)
    with new_store(database, server) as db:
        seconds = map(float, python("-c", CALLS, db, *steps.values()).stdout.split())
        return commands, dict(zip(steps, seconds, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--million", action="store_true")
    parser.add_argument("--database", choices=["SQLite", "PostgreSQL"])
    arguments = parser.parse_args()
    small, corpus = (100_000, "ant.train") if arguments.million else (10_000, "ctdc.train")
    results = {
        name: [] for name in ([arguments.database] if arguments.database else ["SQLite", "PostgreSQL"])
    }
    with tempfile.TemporaryDirectory() as folder, chdir(folder), PostgreSQL() as server:
        recombined(corpus, 500, Path("night.jsonl"), seed=1)
        Path("sample.txt").write_text(next(records(corpus))["text"], encoding="utf-8")
        Path("mix.toml").write_text("words = 500_000\ntemperature = 2\n")
        for size in (small, 10 * small):
            recombined(corpus, size, Path("wire.jsonl"))
            with Path("wire.jsonl").open("rb") as wire:
                first = json.loads(next(wire))
            Path("edit.jsonl").write_text(json.dumps(first | {"text": f"{first['text']} Opraveno."}))
            for database, sizes in results.items():
                sizes.append(measure(database, server, arguments.million, tuple(arguments.only)))
    for database, ((few, few_calls), (many, many_calls)) in results.items():
        rows = [
            (
                step[:30],
                f"{few[step].wall:.1f} → {many[step].wall:.1f}",
                f"{few[step].cpu:.1f} → {many[step].cpu:.1f}",
                f"{many[step].cpu / few[step].cpu:.1f}×",
                f"{few[step].peak_mb:,.0f} → {many[step].peak_mb:,.0f}",
                f"{few_calls[step]:.3f} → {many_calls[step]:.3f}" if step in few_calls else "",
            )
            for step in few
        ]
        headers = ("command", "seconds", "CPU seconds", "their growth", "peak MB", "API, CPU seconds")
        report(f"{database}, {small:,} → {10 * small:,} articles", headers, rows)


if __name__ == "__main__":
    main()
