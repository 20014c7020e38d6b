"""Searches and pages of a large store, once the process is up, on both databases."""

import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import click

import rubrika
from benchmarks import measure
from benchmarks.inputs import recombined
from tests.postgres import PostgreSQL

YEAR = {"since": date(2019, 3, 10), "until": date(2020, 3, 9)}
CASES: dict[str, Callable[..., Any]] = {
    "a rare word": partial(rubrika.search, "korunovační"),
    "a common word": partial(rubrika.search, "vláda"),
    "a word in nearly every article": partial(rubrika.search, "v"),
    "the same, in the older half": partial(rubrika.search, "في"),
    "three common words": partial(rubrika.search, "الحكومة في تونس"),
    "a phrase": partial(rubrika.search, '"státní rozpočet"'),
    "a phrase of very common words": partial(rubrika.search, '"se v"'),
    "the same, seldom side by side": partial(rubrika.search, '"na v"'),
    "a very common word, one week": partial(
        rubrika.search, "v", since=date(2016, 5, 2), until=date(2016, 5, 8)
    ),
    "a very common word, a small topic": partial(rubrika.search, "v", topics="met"),
    "a common word, a large topic, a year": partial(rubrika.search, "vláda", topics="pol", **YEAR),
    "a common word, a topic that seldom has it": partial(rubrika.search, "vláda", topics="spo"),
    "page: a large topic in a year": partial(rubrika.articles, topics="pol", **YEAR),
    "page: a small topic in a year": partial(rubrika.articles, topics="met", **YEAR),
}


def fill(folder: Path, size: int) -> Path:
    """Half Arabic and then half Czech, both spread over ten years."""
    db = folder / "store.db"
    for corpus, language in (("ant", "ar"), ("ctdc", "cs")):
        path = recombined(f"{corpus}.train", size // 2, folder / f"{corpus}.jsonl")
        measure.rubrika("--db", db, "import", path, "--lang", language)
        path.unlink()
    return db


def milliseconds(case: Callable[..., Any], db: Any) -> str:
    """The median of five calls."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        case(db=db)
        times.append(time.perf_counter() - start)
    return f"{1000 * statistics.median(times):.0f}"


def report(db: Path, url: str, size: int) -> None:
    with rubrika.open_store(url) as kept:
        rows = [
            [name, *(milliseconds(case, each) for each in (db, kept, url))] for name, case in CASES.items()
        ]
    headers = ["", "SQLite", "PostgreSQL, kept open", "PostgreSQL, connecting each time"]
    measure.report(f"Queries on {size:,} articles, ms", headers, rows)


@click.command()
@click.option("--size", default=500_000, help="Articles.")
def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder, PostgreSQL() as server, server.database() as url:
        db = fill(Path(folder), size)
        copied = measure.rubrika("--db", db, "copy", url)
        report(db, url, size)
    print(f"\nThe verified copy to PostgreSQL took {copied.wall:.0f} s and {copied.peak_mb:.0f} MB.")


if __name__ == "__main__":
    main()
