"""Planted copies found and missed, and `import` beside datasketch."""

import random
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import click

import rubrika
from benchmarks import measure
from benchmarks.inputs import records
from rubrika.storage.articles.ingest import ingest_batches
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store

LANGUAGES = {"ctdc": "cs", "pirati": "cs", "sanad": "ar", "ant": "ar"}

Change = Callable[[Article, list[str], random.Random], Article]
"""Makes a copy, given another article's words."""


def words_changed(article: Article, other: list[str], rng: random.Random) -> Article:
    words = article.text.split()
    for place in rng.sample(range(len(words)), max(1, round(0.02 * len(words)))):
        words[place] = rng.choice(other)
    return replace(article, text=" ".join(words))


def paragraph_added(article: Article, other: list[str], rng: random.Random) -> Article:
    """Of 20 to 80 words: at the start, after a sentence or at the end."""
    sentences = re.split(r"(?<=[.!?؟])\s+", article.text)
    place = rng.choice([0, rng.randint(0, len(sentences)), len(sentences)])
    paragraphs = (sentences[:place], other[: rng.randint(20, 80)], sentences[place:])
    return replace(article, text="\n".join(map(" ".join, paragraphs)))


def headline_replaced(article: Article, other: list[str], rng: random.Random) -> Article:
    """Where there is no title, the text's first words stand for it."""
    headline = other[: rng.randint(6, 12)]
    if article.title:
        return replace(article, title=" ".join(headline))
    return replace(article, text=" ".join(headline + article.text.split()[rng.randint(6, 10) :]))


def figures_replaced(article: Article, _: list[str], rng: random.Random) -> Article:
    """Not a copy: the same report on another day."""
    return replace(
        article, text=re.sub(r"\d+", lambda old: str(int(old[0]) + rng.randint(1, 9)), article.text)
    )


COPIES = (words_changed, paragraph_added, headline_replaced)


def score(corpus: str, size: int, seed: int = 0) -> dict[str, float]:
    """Each change is made to a quarter of the articles, and arrives later under another source."""
    rng = random.Random(seed)
    originals = [
        Article(
            source="first",
            external_id=row["id"],
            title=row.get("title"),
            text=row["text"],
            language=LANGUAGES[corpus],
        )
        for row in islice(records(corpus + ".test"), size)
    ]
    # These are not stored: a copy that held two stored articles would have no right answer.
    donors = [article.text.split() for article in originals[4::5]]
    del originals[4::5]
    planted = [
        replace(change(article, rng.choice(donors), rng), source=change.__name__)
        for n, change in enumerate((*COPIES, figures_replaced))
        for article in originals[n::4]
        if change in COPIES or len(re.findall(r"\b\d+\b", article.text)) >= 3
    ]
    groups = _groups([originals, planted])
    joined: dict[str, list[bool]] = {}
    wrong = 0
    for article in planted:
        group = groups[article.source, article.external_id]
        same = group[0] == groups["first", article.external_id][0]
        joined.setdefault(article.source, []).append(same)
        wrong += group[1] and (not same or article.source == figures_replaced.__name__)
    right = sum(sum(joined[change.__name__]) for change in COPIES)
    return {kind: sum(found) / len(found) for kind, found in joined.items()} | {
        "precision": right / (right + wrong)
    }


def _groups(batches: Sequence[Sequence[Article]]) -> dict[tuple[str, str], tuple[int, bool]]:
    """Each article's group, and whether it is marked as a copy."""
    with tempfile.TemporaryDirectory() as folder, open_store(Path(folder, "store.db"), create=True) as store:
        list(ingest_batches(store, batches))
        rows = rubrika.sql("SELECT source, external_id, id, duplicate_of FROM articles", db=store)
    return {row[:2]: (row.duplicate_of or row.id, bool(row.duplicate_of)) for row in rows}


def report_quality(size: int) -> None:
    kinds = [*(change.__name__ for change in COPIES), "precision", figures_replaced.__name__]
    scores = {corpus: score(corpus, size) for corpus in LANGUAGES}
    rows = [[corpus, *(f"{found[kind]:.3f}" for kind in kinds)] for corpus, found in scores.items()]
    headers = [
        "corpus",
        "recall: 2 % of words",
        "paragraph",
        "headline",
        "precision",
        "other figures, joined",
    ]
    measure.report("Duplicates", headers, [*rows, ["target", "0.98", "0.98", "0.98", "0.99", "0"]])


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
            target,
        ]
        for name, cost, target in (("datasketch MinHash LSH alone", peer, ""), ("rubrika import", own, "2×"))
    ]
    measure.report("Importing sanad.train", ["", "wall s", "CPU s", "MB", "speed", "target"], rows)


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
