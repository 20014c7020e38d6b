"""The TR paper's experiment: mean recall against the number of triggers N, for vocabularies of V words."""

from pathlib import Path

import numpy as np

from benchmarks.measure import report
from benchmarks.papers import Matrices, matrices, plot_path
from rubrika.classify.methods.triggers import FORMULAS, Triggers

TRIGGERS = {100: (20, 40, 60, 80), 200: (20, 40, 80, 120, 160), 300: (20, 40, 80, 160, 200, 250)}
# The figures that the paper's text gives, on Alwatan.
PAPER = {
    (100, 20): 71.55,
    (100, 40): 79.44,
    (100, 60): 82.33,
    (100, 80): 83.11,
    (200, 160): 84,
    (300, 250): 89.69,
}

Recalls = dict[tuple[int, int], dict[str, float]]


def mean_recall(method: Triggers, data: Matrices) -> float:
    """Per cent, over the topics, where each article goes to its largest Q."""
    distances = method.fit(data.train, data.members).distances(data.test)
    chosen = (np.arange(distances.shape[1]) == distances.argmax(axis=1)[:, None]) & (distances > 0)
    return 100 * float(np.mean((chosen * data.truth).sum(axis=0) / data.truth.sum(axis=0)))


def draw(recalls: Recalls, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.4), layout="constrained")
    for axes, (size, counts) in zip(figure.subplots(1, 3, sharey=True), TRIGGERS.items(), strict=True):
        for formula in FORMULAS:
            axes.plot(
                counts, [recalls[size, count][formula] for count in counts], "o-", label=f"{formula}, sanad"
            )
        stated = [count for count in counts if (size, count) in PAPER]
        axes.plot(stated, [PAPER[size, count] for count in stated], "ks:", label="the paper, Alwatan")
        axes.set(title=f"V = {size}", xlabel="triggers a word, N")
    figure.axes[0].set_ylabel("mean recall, %")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=90)


def main() -> None:
    path = plot_path(__doc__)
    data = matrices("sanad", "ar", {Triggers(formula=formula).recipe for formula in FORMULAS})
    recalls: Recalls = {}
    for size, counts in TRIGGERS.items():
        for count in counts:
            methods = [Triggers(size, count, formula) for formula in FORMULAS]
            recalls[size, count] = {
                method.formula: mean_recall(method, data[method.recipe]) for method in methods
            }
    report(
        "TR without calibration: mean recall, %, on sanad, beside the paper's on its own corpus",
        ["V", "N", *FORMULAS, "paper"],
        (
            [*key, *(f"{recall:.1f}" for recall in row.values()), PAPER.get(key, "")]
            for key, row in recalls.items()
        ),
    )
    if path:
        draw(recalls, path)


if __name__ == "__main__":
    main()
