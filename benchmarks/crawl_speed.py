"""Articles a CPU-second beside stock Scrapy, and memory at ten times the pages. Whole processes."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from benchmarks.measure import SHARED, Cost, python, report, rubrika


@contextmanager
def replica(site: str, articles: int) -> Iterator[str]:
    command = [sys.executable, str(SHARED / "tools" / "replica.py"), site, "--articles", str(articles)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def ours(site: str, url: str) -> tuple[int, Cost]:
    named = [url] if site == "pages" else [site, "--base-url", url, "--rights", "research"]
    with tempfile.TemporaryDirectory() as folder:
        cost = rubrika("--db", Path(folder) / "crawl.db", "crawl", *named, "--delay", 0, "--json")
    return json.loads(cost.stdout)[0]["stored"], cost


def peer(url: str) -> tuple[int, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        cost = python("-m", "benchmarks.stock_scrapy", url, Path(folder) / "peer.db")
    return int(cost.stdout), cost


def _speed(site: str, label: str, articles: int) -> list[str]:
    with replica(site, articles) as url:
        (stored, cost), (peer_stored, peer_cost) = ours(site, url), peer(url)
    rate, peer_rate = stored / cost.cpu, peer_stored / peer_cost.cpu
    return [
        label,
        f"{rate:.0f} ({stored:,} in {cost.wall:.0f} s)",
        f"{peer_rate:.0f} ({peer_stored:,} in {peer_cost.wall:.0f} s)",
        f"{rate / peer_rate:.1f}×",
    ]


def _memory(pages: int) -> float:
    with replica("pages", pages) as url:
        return ours("pages", url)[1].peak_mb


@click.command()
@click.option(
    "--articles", default=3000, show_default=True, help="On the profiled site; half on the unknown."
)
@click.option("--pages", default=50_000, show_default=True, help="In the larger run for memory; 0 for none.")
def main(articles: int, pages: int) -> None:
    # The peer reads the sitemaps alone. Rubrika's time includes walking the ids for the rest, used or not.
    rows = [
        _speed("ceskenoviny", "profiled site", articles),
        _speed("pages", "unknown site", articles // 2),
    ]
    headers = ["", "Rubrika", "Scrapy + trafilatura + SQLAlchemy", "ratio"]
    report("Crawling: articles a CPU-second", headers, rows)
    if pages:
        small, large = _memory(pages // 10), _memory(pages)
        headers = [f"{pages // 10:,} pages", f"{pages:,} pages", "ratio"]
        row = [f"{small:.0f} MB", f"{large:.0f} MB", f"{large / small:.2f}×"]
        report("Crawling: peak memory of the largest process", headers, [row])


if __name__ == "__main__":
    main()
