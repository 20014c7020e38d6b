"""Peak memory of NB on many articles and thousands of topics, and the cost of a night's new articles."""

import argparse
import json
import random
import re
import tempfile
from itertools import accumulate
from pathlib import Path

from benchmarks.inputs import records
from benchmarks.measure import python, report, rubrika

NIGHTLY = 500
_REFRESH = "import sys, rubrika; print(rubrika.refresh('many', db=sys.argv[1]).outcome)"


def write_articles(path: Path, count: int, topics: int, seed: int) -> Path:
    """A topic is a few real articles' sentences. An article mixes those of its topics, of Zipf sizes."""
    rng = random.Random(seed)
    real = [re.split(r"(?<=[.!?])\s+", record["text"]) for record in records("ctdc.train")]
    pools = [
        [sentence for article in real[n % len(real) :: topics] for sentence in article] for n in range(topics)
    ]
    everything = [sentence for article in real for sentence in article]
    weights = list(accumulate(1 / (rank + 20) for rank in range(topics)))
    with path.open("w", encoding="utf-8") as out:
        for n in range(count):
            own = sorted({n % topics, *rng.choices(range(topics), cum_weights=weights, k=rng.randrange(4))})
            sentences = [
                rng.choice(pools[rng.choice(own)] if rng.random() < 0.6 else everything)
                for _ in rng.choice(real)
            ]
            article = {
                "id": f"{seed}-{n}",
                "text": " ".join(sentences),
                "labels": [f"topic {t}" for t in own],
            }
            out.write(json.dumps(article, ensure_ascii=False) + "\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=200_000)
    parser.add_argument("--topics", type=int, default=5000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        db = Path(scratch, "store.db")

        def add(count: int, seed: int) -> None:
            articles = write_articles(Path(scratch, "many.jsonl"), count, options.topics, seed)
            rubrika("--db", db, "import", articles, "--source", "many", "--lang", "cs")

        add(options.articles, 0)
        costs = {command: rubrika("--db", db, command) for command in ("train", "label")}
        add(NIGHTLY, 1)
        costs[f"refresh after {NIGHTLY} more"] = python("-c", _REFRESH, db)
        costs[f"label {NIGHTLY} more"] = rubrika("--db", db, "label")
    report(
        f"nb on {options.articles:,} articles and {options.topics:,} topics",
        ["", "seconds (CPU)", "peak MB"],
        [[name, f"{c.wall:.1f} ({c.cpu:.1f})", f"{c.peak_mb:.0f}"] for name, c in costs.items()],
    )


if __name__ == "__main__":
    main()
