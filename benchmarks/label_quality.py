"""F1 and calibration of every method on the test files, through the command line, beside the peers."""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.inputs import records
from benchmarks.measure import CORPORA, python, report, rubrika
from rubrika.classify.metrics import calibration_error, count_topics, macro_f1, micro

NAMES = ("ctdc", "pirati", "sanad", "ant")
LANGUAGES = {"ctdc": "cs", "pirati": "cs", "sanad": "ar", "ant": "ar"}
PEERS = {"nb": "scikit-learn MultinomialNB", "svc": "scikit-learn tf-idf + LinearSVC", "fasttext": "fastText"}
# The options of `train`, and the corpora on which each is tried.
METHODS = {"nb": NAMES, "tr": NAMES, "tr -V 300 -N 250": ("sanad",), "linear": NAMES}


def f1(true: Sequence[Sequence[str]], chosen: Sequence[Sequence[str]]) -> tuple[float, float]:
    counts = count_topics(true, chosen).values()
    return 100 * micro(counts).f1, 100 * macro_f1(counts)


def predicted(db: Path, model: str, file: Path) -> list[dict[str, float]]:
    lines = rubrika("--db", db, "predict", "--model", model, file).stdout.split("\n")[:-1]
    return [{each["topic"]: each["score"] for each in json.loads(line)["topics"]} for line in lines]


def own_row(db: Path, corpus: str, method: str, true: list[list[str]]) -> list[str]:
    rubrika("--db", db, "train", "--name", "tried", "--method", *method.split())
    labels = predicted(db, "tried", CORPORA / f"{corpus}.test.jsonl.gz")
    scores = f1(true, [list(own) for own in labels])
    error = calibration_error(
        [score for own in labels for score in own.values()],
        [topic in right for own, right in zip(labels, true, strict=True) for topic in own],
    )
    return [method, "{:.1f} / {:.1f}".format(*scores), f"{error:.3f}"]


def peer_row(folder: Path, corpus: str, peer: str, true: list[list[str]]) -> list[str]:
    """A peer gets its best topic, and any others above the threshold that suits the test file best."""
    train, test = (CORPORA / f"{corpus}.{part}.jsonl.gz" for part in ("train", "test"))
    out = folder / "scores.npz"
    if peer == "fasttext":
        python("-m", "benchmarks.fasttext_peer", "train", train, folder / "model", 25)
        python("-m", "benchmarks.fasttext_peer", "score", folder / "model", test, out)
    else:
        python("-m", "benchmarks.sklearn_peer", peer, train, out, test)
    with np.load(out) as saved:
        topics, scores = saved["topics"], saved["scores"]
    best = scores == scores.max(axis=1, keepdims=True)
    others = np.sort(scores[~best])[::-1]
    thresholds = [np.inf, *others[np.linspace(0, 4 * len(true), 100, dtype=int)]]
    found = max(f1(true, [topics[row].tolist() for row in best | (scores > cut)]) for cut in thresholds)
    return [PEERS[peer], "{:.1f} / {:.1f}".format(*found), ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=PEERS,
        default=["svc"],
        help="by default the best; give none to skip them",
    )
    options = parser.parse_args()
    rows = []
    for corpus in options.corpora:
        true = [record["labels"] for record in records(f"{corpus}.test")]
        with tempfile.TemporaryDirectory() as scratch:
            db = Path(scratch, "store.db")
            rubrika("--db", db, "import", CORPORA / f"{corpus}.train.jsonl.gz", "--lang", LANGUAGES[corpus])
            rows += [
                [corpus, *own_row(db, corpus, method, true)]
                for method in METHODS
                if corpus in METHODS[method]
            ]
            rows += [[corpus, *peer_row(Path(scratch), corpus, peer, true)] for peer in options.peers]
    headers = ["corpus", "method", "micro / macro F1", "ECE"]
    report("Label quality on the test files", headers, rows)


if __name__ == "__main__":
    main()
