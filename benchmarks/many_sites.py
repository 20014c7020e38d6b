"""Hundreds of sites in one `crawl`, at the default delay, on loopback addresses. For Linux."""

import asyncio
import json
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import click
from aiohttp import web

from benchmarks.measure import SHARED, report

OPEN_FILES = 1024
_DISTINCT_ARTICLES = 8000


class Result(NamedTuple):
    stored: int
    wall: float
    cpu: float
    peak_mb: float
    """Of all its processes together."""
    peak_files: int
    requests: int
    """To the site that got the most."""
    least_gap: float


async def _serve(sites: int, articles: int, kind: str, pipe: Connection) -> None:
    sys.path.append(str(SHARED / "tools"))
    import replica

    pool = replica.Site("")
    getattr(replica, kind)(pool, min(sites * articles, _DISTINCT_ARTICLES))
    paths = [record["url"] for record in pool.gold]
    requests: Counter[str] = Counter()
    last_asked: dict[str, float] = {}
    gaps: list[float] = []
    numbers: dict[str, int] = {}

    async def answer(request: web.BaseRequest) -> web.Response:
        host, now = request.host, time.monotonic()
        requests[host] += 1
        gaps.extend([now - last_asked[host]] if host in last_asked else [])
        last_asked[host] = now
        if request.path == "/robots.txt":
            return web.Response(text=f"User-agent: *\nAllow: /\nSitemap: http://{host}/sitemap.xml\n")
        if request.path == "/sitemap.xml":
            own = (paths[(numbers[host] * articles + n) % len(paths)] for n in range(articles))
            rows = "".join(f"<url><loc>http://{host}{path}</loc></url>" for path in own)
            return web.Response(text=f"<urlset>{rows}</urlset>", content_type="text/xml")
        if request.path == "/":
            return web.Response(text="<html><title>News</title></html>", content_type="text/html")
        if request.path not in pool.pages:
            return web.Response(status=404)
        content_type, body = pool.pages[request.path]
        return web.Response(body=body, headers={"Content-Type": content_type, "Content-Encoding": "gzip"})

    loop, handler = asyncio.get_running_loop(), web.Server(answer, access_log=None)
    for number in range(sites):
        server = await loop.create_server(handler, f"127.1.{number // 250}.{number % 250 + 1}", 0)
        numbers["{}:{}".format(*server.sockets[0].getsockname())] = number
    pipe.send(list(numbers))
    await asyncio.to_thread(pipe.recv)
    pipe.send((max(requests.values()), min(gaps)))


def _server_process(*arguments: object) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    asyncio.run(_serve(*arguments))


@contextmanager
def served(sites: int, articles: int, kind: str) -> Iterator[Connection]:
    """The server sends its hosts and then, when asked, the most requests to one and the least gap."""
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=_server_process, args=(sites, articles, kind, theirs))
    server.start()
    theirs.close()
    try:
        yield ours
    finally:
        server.kill()


def _usage(pid: int) -> tuple[float, int]:
    """Megabytes of the process and its children, with shared pages counted once; and its open files."""
    children = [
        child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
    ]
    reports = (Path(f"/proc/{each}/smaps_rollup").read_text() for each in (pid, *children))
    kilobytes = sum(int(text.partition("Pss:")[2].split()[0]) for text in reports)
    return kilobytes / 1024, len(list(Path(f"/proc/{pid}/fd").iterdir()))


def crawl(sites: int, articles: int, kind: str) -> Result:
    with served(sites, articles, kind) as server, tempfile.TemporaryDirectory() as folder:
        listed, out = Path(folder, "sites.txt"), Path(folder, "runs.json")
        listed.write_text("".join(f"http://{host}/\n" for host in server.recv()))
        command = ["-m", "rubrika", "--db", f"{folder}/crawl.db", "crawl", "--sites", listed, "--json"]
        before, start, samples = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), []
        with out.open("w") as stdout:
            process = subprocess.Popen(
                [sys.executable, *command],
                stdout=stdout,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES)),
            )
        while process.returncode is None:
            with suppress(OSError, IndexError):  # a process has just ended
                samples.append(_usage(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        if process.returncode:
            raise RuntimeError("the crawl failed")
        server.send("report")
        stored = sum(run["stored"] for run in json.loads(out.read_text()))
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Result(stored, wall, cpu, *map(max, zip(*samples, strict=True)), *server.recv())


@click.command()
@click.option("--sites", multiple=True, type=int, default=[200, 1000], show_default=True)
@click.option("--articles", default=40, show_default=True, help="On each site.")
@click.option(
    "--pages",
    type=click.Choice(["ceskenoviny", "pages"]),
    default="ceskenoviny",
    help="Real articles in one publisher's template, or the larger saved pages of many.",
)
def main(sites: tuple[int, ...], articles: int, pages: str) -> None:
    rows = []
    for count in sites:
        done = crawl(count, articles, pages)
        rows.append(
            [
                *(f"{count:,}", f"{done.stored:,}", f"{done.wall:.1f} s", f"{done.cpu:.0f} s"),
                # A site's requests are a second apart, and the first need not wait.
                f"{100 * (done.requests - 1) / done.wall:.0f} %",
                *(f"{done.least_gap:.2f} s", f"{done.peak_mb:.0f} MB", done.peak_files),
            ]
        )
    headers = [
        "sites",
        "stored",
        "time",
        "CPU",
        "share of the pace allowed",
        "least gap",
        "memory",
        "open files",
    ]
    report("Many sites", headers, rows)


if __name__ == "__main__":
    main()
