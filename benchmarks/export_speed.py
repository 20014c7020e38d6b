"""`import` plus `export` beside a datatrove pipeline, on sanad."""

import json
import tempfile
from itertools import chain, islice
from pathlib import Path

import click

from benchmarks.inputs import records
from benchmarks.measure import Cost, python, report, rubrika


def _write(path: Path, part: slice) -> None:
    chosen = islice(chain(records("sanad.train"), records("sanad.test")), part.start, part.stop, part.step)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in chosen)


def _row(name: str, cost: Cost) -> tuple[str, ...]:
    return name, f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.peak_mb:.0f}"


@click.command()
@click.option("--articles", default=27_027, help="Only the first so many of sanad's.")
def main(articles: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs, db, out = folder / "in", folder / "rubrika.db", folder / "out"
        inputs.mkdir()
        # datatrove gives each of its two workers whole files.
        for part in range(2):
            _write(inputs / f"{part}.jsonl", slice(part, articles, 2))
        # Fills the compile cache.
        _write(folder / "warm.jsonl", slice(50))
        rubrika("--db", folder / "warm.db", "import", folder / "warm.jsonl")

        imported = rubrika("--db", db, "import", inputs, "--source", "sanad", "--lang", "ar")
        exported = rubrika("--db", db, "export", out)
        peer = python("-m", "benchmarks.datatrove_peer", inputs, folder / "peer")
        ratio = peer.wall / (imported.wall + exported.wall)
        report(
            f"Import and export, {articles:,} articles of sanad: {ratio:.1f} times as fast as datatrove",
            ("", "wall s", "CPU s", "peak MB"),
            [
                _row("rubrika import", imported),
                _row("rubrika export", exported),
                _row("datatrove", peer),
            ],
        )


if __name__ == "__main__":
    main()
