"""Plants changed copies among real articles, and scores how the store groups them."""

import gzip
import json
import random
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import rubrika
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


def score(corpora: Path, corpus: str, size: int, seed: int = 0) -> dict[str, float]:
    """Each change is made to a quarter of the articles, and arrives later under another source."""
    rng = random.Random(seed)
    with gzip.open(corpora / f"{corpus}.test.jsonl.gz") as lines:
        rows = list(map(json.loads, islice(lines, size)))
    originals = [
        Article(
            source="first",
            external_id=row["id"],
            title=row.get("title"),
            text=row["text"],
            language=LANGUAGES[corpus],
        )
        for row in rows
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
