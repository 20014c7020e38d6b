"""Planted copies found and missed, and `import` beside datasketch."""

import tempfile
from pathlib import Path

import click

from benchmarks import measure
from tests.planted_copies import COPIES, LANGUAGES, figures_replaced, score


def report_quality(size: int) -> None:
    kinds = [*(change.__name__ for change in COPIES), "precision", figures_replaced.__name__]
    scores = {corpus: score(measure.CORPORA, corpus, size) for corpus in LANGUAGES}
    rows = [[corpus, *(f"{found[kind]:.3f}" for kind in kinds)] for corpus, found in scores.items()]
    headers = [
        "corpus",
        "recall: 2 % of words",
        "paragraph",
        "headline",
        "precision",
        "other figures, joined",
    ]
    measure.report("Duplicates", headers, rows)


def report_speed() -> None:
    path = measure.CORPORA / "sanad.train.jsonl.gz"

    def import_anew() -> measure.Cost:
        with tempfile.TemporaryDirectory() as folder:
            return measure.rubrika("--db", Path(folder, "store.db"), "import", path)

    peer, own = measure.in_turns(
        lambda: measure.python("-m", "benchmarks.datasketch_peer", path), import_anew, rounds=5
    )
    rows = [
        [
            name,
            f"{cost.wall:.1f}",
            f"{cost.cpu:.1f}",
            f"{cost.peak_mb:.0f}",
            f"{peer.wall / cost.wall:.2f}×",
        ]
        for name, cost in (("datasketch MinHash LSH alone", peer), ("rubrika import", own))
    ]
    measure.report("Importing sanad.train", ["", "wall s", "CPU s", "MB", "speed"], rows)


@click.command()
@click.option(
    "--size", default=5000, help="At most this many articles of each corpus, for recall and precision."
)
def main(size: int) -> None:
    # First, since a child's peak memory counts from that of its parent.
    report_speed()
    report_quality(size)


if __name__ == "__main__":
    main()
