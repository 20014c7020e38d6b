"""Tests the NB paper's two findings: that the prior changes nothing, and that smoothing may be needless."""

from pathlib import Path

import numpy as np

from benchmarks.measure import report
from benchmarks.papers import Matrices, matrices, plot_path
from rubrika.classify.features import Recipe
from rubrika.classify.methods.naive_bayes import NaiveBayes

CORPORA = {"ctdc": "cs", "pirati": "cs", "sanad": "ar", "ant": "ar"}
LAMBDAS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1)


def measure(data: Matrices, lambda_: float) -> tuple[float, float, float]:
    """Per cent: right first topics without and with the prior, and first threes that it leaves alone."""
    rankings = []
    for prior in (False, True):
        scores = NaiveBayes(lambda_, prior, counts=True).fit(data.train, data.members).scores(data.test)
        rankings.append(np.argsort(-scores, axis=1, kind="stable")[:, :3])
    off, on = (data.truth[np.arange(len(ranking)), ranking[:, 0]].mean() for ranking in rankings)
    return 100 * off, 100 * on, 100 * (rankings[0] == rankings[1]).all(axis=1).mean()


def draw(results: dict[str, np.ndarray], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3), layout="constrained")
    for axes, (corpus, rows) in zip(figure.subplots(1, len(results)), results.items(), strict=True):
        axes.plot(list(map(str, LAMBDAS)), rows[:, 0], "o-", label="prior off")
        axes.plot(list(map(str, LAMBDAS)), rows[:, 1], "x--", label="prior on")
        axes.set(title=corpus, xlabel="λ (1 is no smoothing)")
    figure.axes[0].set_ylabel("first topic right, %")
    figure.axes[0].legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    path = plot_path(__doc__)
    results = {}
    for corpus, language in CORPORA.items():
        [data] = matrices(corpus, language, {Recipe()}).values()
        results[corpus] = np.array([measure(data, lambda_) for lambda_ in LAMBDAS])
    headers = ["λ", *CORPORA]
    by_lambda = list(zip(LAMBDAS, np.stack(list(results.values()), axis=1), strict=True))
    report(
        "NB on plain counts, not on the paper's corpus: first topic right, %, prior off / on",
        headers,
        ([lambda_, *(f"{off:.1f} / {on:.1f}" for off, on, _ in row)] for lambda_, row in by_lambda),
    )
    report(
        "Articles whose first three topics, and their order, the prior leaves alone, % (the paper: all)",
        headers,
        ([lambda_, *(f"{same:.1f}" for *_, same in row)] for lambda_, row in by_lambda),
    )
    if path:
        draw(results, path)


if __name__ == "__main__":
    main()
