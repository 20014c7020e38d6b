"""Whole-process time of train, predict and label beside scikit-learn and fastText."""

import argparse
import gzip
import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.inputs import recombined
from benchmarks.measure import CORPORA, Cost, in_turns, python, report, rubrika
from rubrika.classify.methods import METHODS


def row(name: str, own: Cost, peer_name: str, peer: Cost) -> list[str]:
    ratio = peer.wall / own.wall
    times = [f"{cost.wall:.1f} ({cost.cpu:.1f})" for cost in (own, peer)]
    return [name, times[0], f"{own.peak_mb:.0f}", peer_name, times[1], f"{ratio:.2f}×"]


def train(db: Path, method: str) -> Cost:
    return rubrika("--db", db, "train", "--source", "sanad", "--method", method, "--name", method)


def training(db: Path, corpus: Path, rounds: int) -> list[list[str]]:
    peer = partial(python, "-m", "benchmarks.sklearn_peer")
    nb, svc, *own = in_turns(
        *(partial(peer, kind, corpus, db.with_name("model.pickle")) for kind in ("nb", "svc")),
        *(partial(train, db, method) for method in METHODS),
        rounds=rounds,
    )
    return [
        row(f"train {method}", cost, "tf-idf + LinearSVC", svc)
        if method == "linear"
        else row(f"train {method}", cost, "CountVectorizer + MultinomialNB", nb)
        for method, cost in zip(METHODS, own, strict=True)
    ]


def cold_starts(db: Path) -> list[list[str]]:
    """With nothing compiled, as on the first run after installing."""
    rows = []
    for method in METHODS:
        for command in (
            ["train", "--source", "sanad", "--method", method, "--name", method],
            ["predict", "--model", method, CORPORA / "sanad.test.jsonl.gz"],
        ):
            with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
                cost = rubrika("--db", db, *command)
            rows.append([f"{command[0]} {method}", f"{cost.wall:.1f} ({cost.cpu:.1f})"])
    return rows


def labelling(db: Path, corpus: Path, count: int, rounds: int) -> list[list[str]]:
    articles, model = (
        recombined("sanad.train", count, db.with_name("many.jsonl")),
        db.with_name("fasttext.bin"),
    )
    # Its speed of prediction does not depend on how long it was trained.
    python("-m", "benchmarks.fasttext_peer", "train", corpus, model, 1)
    rubrika("--db", db, "import", articles, "--source", "many", "--lang", "ar")

    def label_anew(method: str) -> Cost:
        train(db, method)
        return rubrika("--db", db, "label", "--model", method, "--source", "many")

    contenders = [partial(python, "-m", "benchmarks.fasttext_peer", "predict", model, articles)]
    for method in METHODS:
        contenders += [
            partial(rubrika, "--db", db, "predict", "--model", method, articles),
            partial(label_anew, method),
        ]
    peer, *own = in_turns(*contenders, rounds=rounds)
    rows = []
    for method, predict, label in zip(METHODS, own[::2], own[1::2], strict=True):
        rows.append(row(f"predict {method}", predict, "fastText", peer))
        rows.append(row(f"label {method}", label, "predict", predict))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=90_000, help="to predict and label")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median counts")
    parser.add_argument("--no-cold", action="store_true", help="skip the cold starts")
    options = parser.parse_args()
    headers = ["", "seconds (CPU)", "peak MB", "beside", "seconds (CPU)", "ratio"]
    with tempfile.TemporaryDirectory() as scratch:
        db, corpus = Path(scratch, "store.db"), Path(scratch, "sanad.jsonl")
        corpus.write_bytes(gzip.decompress((CORPORA / "sanad.train.jsonl.gz").read_bytes()))
        rubrika("--db", db, "import", corpus, "--source", "sanad", "--lang", "ar")
        report("Training on sanad, calibration included", headers, training(db, corpus, options.rounds))
        if not options.no_cold:
            report("Cold start on sanad", ["", "seconds (CPU)"], cold_starts(db))
        report(
            f"Labelling {options.articles:,} articles",
            headers,
            labelling(db, corpus, options.articles, options.rounds),
        )


if __name__ == "__main__":
    main()
