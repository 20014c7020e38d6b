"""Quality and cost of extraction without a profile, beside trafilatura: python -m benchmarks.extraction."""

import argparse
import time
from collections.abc import Callable
from typing import Any

from benchmarks.measure import SHARED, report
from tests.crawler.extract.saved_pages import (
    Found,
    Results,
    Saved,
    by_rubrika,
    exact_titles,
    right_days,
    saved_pages,
    text_f1,
)


def by_trafilatura(page: Saved) -> Found:
    from trafilatura import bare_extraction

    found: Any = bare_extraction(page.body, url=page.gold["url"], include_comments=False, with_metadata=True)
    return Found(found.text or "", found.title, found.date) if found else Found()


MEASURES: dict[str, tuple[float, Callable[[Results], float]]] = {
    "text F1, scrapinghub": (0.970, lambda results: text_f1(results, "scrapinghub")),
    "text F1, fundus": (0.965, lambda results: text_f1(results, "fundus")),
    "right day": (0.98, right_days),
    "right day, arabic": (1, lambda results: right_days(results, ["arabic"])),
    "exact title": (0.90, exact_titles),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave trafilatura out")
    tools = {"Rubrika": by_rubrika} | ({} if parser.parse_args().no_peer else {"trafilatura": by_trafilatura})
    pages, columns = list(saved_pages(SHARED / "data")), {}
    for name, extract in tools.items():
        start = time.process_time()
        results = [(page, extract(page)) for page in pages]
        cost = f"{1000 * (time.process_time() - start) / len(pages):.1f}"
        held_out = [result for result in results if result[0].held_out]
        for column, part, last in ((name, results, cost), (f"{name}, held out", held_out, "")):
            columns[column] = [*(f"{measure(part):.3f}" for _, measure in MEASURES.values()), last]
    targets = [*(f"{target:.3f}" for target, _ in MEASURES.values()), ""]
    rows = zip([*MEASURES, "CPU ms a page, imports included"], targets, *columns.values(), strict=True)
    report(f"Extraction without a profile, {len(pages)} pages", ["", "target", *columns], rows)


if __name__ == "__main__":
    main()
