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
    precision_and_recall,
    right_days,
    saved_pages,
    text_f1,
)


def by_trafilatura(page: Saved) -> Found:
    from trafilatura import bare_extraction

    found: Any = bare_extraction(page.body, url=page.gold["url"], include_comments=False, with_metadata=True)
    return Found(found.text or "", found.title, found.date) if found else Found()


MEASURES: dict[str, Callable[[Results], float]] = {
    "text F1, scrapinghub": lambda results: text_f1(results, "scrapinghub"),
    "text F1, fundus": lambda results: text_f1(results, "fundus"),
    "right day": right_days,
    "right day, arabic": lambda results: right_days(results, ["arabic"]),
    "exact title": exact_titles,
}
CLEAR_LEAD = 0.05


def f1_of_each(results: Results) -> list[float]:
    pairs = (
        precision_and_recall(page.gold["text"], found.text)
        for page, found in results
        if page.gold.get("text")
    )
    return [2 * precision * recall / (precision + recall or 1) for precision, recall in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave trafilatura out")
    tools = {"Rubrika": by_rubrika} | ({} if parser.parse_args().no_peer else {"trafilatura": by_trafilatura})
    pages, columns = list(saved_pages(SHARED / "data")), {}
    scores = []
    for name, extract in tools.items():
        start = time.process_time()
        results = [(page, extract(page)) for page in pages]
        cost = f"{1000 * (time.process_time() - start) / len(pages):.1f}"
        scores.append(f1_of_each(results))
        held_out = [result for result in results if result[0].held_out]
        for column, part, last in ((name, results, cost), (f"{name}, held out", held_out, "")):
            columns[column] = [*(f"{measure(part):.3f}" for measure in MEASURES.values()), last]
    rows = zip([*MEASURES, "CPU ms a page, imports included"], *columns.values(), strict=True)
    report(f"Extraction without a profile, {len(pages)} pages", ["", *columns], rows)
    if len(scores) == 2:
        leads = [ours - theirs for ours, theirs in zip(*scores, strict=True)]
        wins, losses = (sum(sign * lead > CLEAR_LEAD for lead in leads) for sign in (1, -1))
        print(
            f"\nText F1 is over {CLEAR_LEAD} higher for Rubrika on {wins} pages, for trafilatura on {losses}."
        )


if __name__ == "__main__":
    main()
