"""WARC import beside FastWARC and Resiliparse, as whole processes: python -m benchmarks.warc_speed."""

import argparse
import io
import json
import tempfile
from itertools import count
from pathlib import Path

from warcio import StatusAndHeaders, WARCWriter

from benchmarks.measure import SHARED, Cost, in_turns, python, report, rubrika
from tests.crawler.extract.saved_pages import Found, Saved, by_rubrika, saved_pages, text_f1


def write_warc(path: Path, pages: list[Saved], copies: range) -> Path:
    """Gzipped record by record, like CC-NEWS. Each copy of the pages is on hosts of its own."""
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for copy in copies:
            for page in pages:
                head = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
                url = page.gold["url"].replace("://", f"://c{copy}.", 1)
                body = io.BytesIO(page.body)
                writer.write_record(
                    writer.create_warc_record(url, "response", body, len(page.body), http_headers=head)
                )
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=30, help="of the saved pages")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    pages, copies, runs = list(saved_pages(SHARED / "data")), arguments.copies, count()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        halves = [write_warc(folder / f"{n}.warc.gz", pages, range(n, copies, 2)) for n in (0, 1)]
        whole = folder / "whole.warc.gz"
        whole.write_bytes(b"".join(half.read_bytes() for half in halves))

        def ours(*options: str) -> Cost:
            return rubrika(
                "--db", folder / f"{next(runs)}.db", "import", whole, "--rights", "research", *options
            )

        contenders = {
            "Rubrika, into the store": ours,
            "Rubrika, `--only-lang ar`": lambda: ours("--only-lang", "ar"),
            "FastWARC + Resiliparse": lambda: python("-m", "benchmarks.resiliparse_peer", whole),
            "the same, a process for each half": lambda: python("-m", "benchmarks.resiliparse_peer", *halves),
        }
        costs = in_turns(*contenders.values(), rounds=arguments.rounds)
        lines = Path(f"{whole}.jsonl").read_bytes().splitlines()
    theirs = [(page, Found(json.loads(line)["text"])) for page, line in zip(pages, lines, strict=False)]
    scores = [text_f1(found, "scrapinghub") for found in ([(p, by_rubrika(p)) for p in pages], theirs)]
    total = len(pages) * copies
    rows = (
        (
            name,
            f"{total / cost.wall:.0f}",
            f"{costs[2].wall / cost.wall:.2f}×",
            f"{1000 * cost.cpu / total:.1f}",
            f1,
        )
        for name, cost, f1 in zip(
            contenders, costs, (f"{scores[0]:.3f}", "", f"{scores[1]:.3f}", ""), strict=True
        )
    )
    report(f"WARC import, {total:,} pages", ["", "pages a second", "speed", "CPU ms a page", "text F1"], rows)


if __name__ == "__main__":
    main()
