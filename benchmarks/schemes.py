"""Accuracy of `train --scheme iptc` on the test files, through the command line, by what training sees."""

import argparse
import json
import random
import tempfile
from pathlib import Path

from benchmarks.inputs import records
from benchmarks.label_quality import LANGUAGES
from benchmarks.measure import CORPORA, SHARED, python, report, rubrika
from rubrika.classify.methods import METHODS

OTHER_PUBLISHER = {"ctdc": "pirati", "sanad": "ant", "ant": "sanad"}
SEEN = ("no labels", "another publisher's labels", "its own labels")


def add_source(db: Path, corpus: str, labelled: bool, count: int | None) -> None:
    articles = list(records(f"{corpus}.train"))
    path = db.with_name(f"{corpus}.jsonl")
    with path.open("w", encoding="utf-8") as out:
        for article in random.Random(0).sample(articles, count) if count else articles:
            kept = {name: value for name, value in article.items() if labelled or name != "labels"}
            out.write(json.dumps(kept, ensure_ascii=False) + "\n")
    rubrika("--db", db, "import", path, "--lang", LANGUAGES[corpus])


def measure(db: Path, corpus: str, seen: str, method: str | None) -> list[str]:
    cost = rubrika("--db", db, "train", "--scheme", "iptc", *(("--method", method) if method else ()))
    test, answers = CORPORA / f"{corpus}.test.jsonl.gz", db.with_name("answers.jsonl")
    predicted = rubrika("--db", db, "predict", "--model", f"iptc-{LANGUAGES[corpus]}", test)
    answers.write_text(predicted.stdout, encoding="utf-8")
    printed = python(SHARED / "tools" / "scheme_score.py", corpus, test, answers).stdout
    accuracy, balanced = (float(part.split()[1]) for part in printed.split(","))
    figures = f"{accuracy:.1f} / {balanced:.1f}", f"{cost.cpu:.0f}"
    return [corpus, seen, method or "default", *figures, f"{cost.peak_mb:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=OTHER_PUBLISHER, default=OTHER_PUBLISHER)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[None])
    parser.add_argument("--articles", type=int, help="train on a sample of this many from each publisher")
    options = parser.parse_args()
    rows = []
    for corpus in options.corpora:
        with tempfile.TemporaryDirectory() as scratch:
            # The second case adds a publisher to the store of the first.
            steps = ("mixed", corpus, False), ("mixed", OTHER_PUBLISHER[corpus], True), ("own", corpus, True)
            for seen, (store, source, labelled) in zip(SEEN, steps, strict=True):
                db = Path(scratch, f"{store}.db")
                add_source(db, source, labelled, options.articles)
                rows += [measure(db, corpus, seen, method) for method in options.methods]
    headers = ["corpus", "training sees", "method", "accuracy / balanced", "CPU s", "peak MB"]
    report("The iptc scheme on the test files", headers, rows)


if __name__ == "__main__":
    main()
