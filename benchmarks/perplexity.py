"""Whether topics train better language models: with Rubrika's labels, the editors', and random ones."""

import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import click

import rubrika
from benchmarks.inputs import records
from benchmarks.measure import report
from rubrika.api.exporting import Exported
from rubrika.exports.formats import text
from rubrika.exports.manifest import Corpus
from rubrika.ngrams.counts import END
from rubrika.ngrams.model import kneser_ney, known_probabilities, perplexity_of
from rubrika.ngrams.perplexity import compare
from rubrika.ngrams.vocabulary import Vocabulary

CORPORA = {"sanad": "ar", "ctdc": "cs"}
Articles = Sequence[dict[str, Any]]


def make_store(folder: Path, articles: Articles, language: str) -> Path:
    folder.mkdir(parents=True)
    with (folder / "articles.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(article, ensure_ascii=False) + "\n" for article in articles)
    rubrika.import_files(
        [folder / "articles.jsonl"], source="news", language=language, db=folder / "store.db"
    )
    return folder / "store.db"


def _read(exported: Exported, topic: str | None, split: str) -> Iterator[str]:
    corpus = next(corpus for corpus in exported.corpora if corpus.topic == topic)
    return chain.from_iterable(
        text.sentences(exported.directory / name) for name in corpus.splits[split].files
    )


def _fall(trained_on: Exported, tested_on: Exported, topics: list[str]) -> float:
    def read(corpus: Corpus, split: str) -> Iterator[str]:
        return _read(trained_on if split == "train" else tested_on, corpus.topic, split)

    general, *corpora = trained_on.corpora
    chosen = [corpus for corpus in corpora if corpus.topic in topics]
    return 100 * fmean(
        result.fall for result in compare(general, chosen, read, Vocabulary(general.language, raw=True), None)
    )


def prove_labels(name: str, folder: Path, size: int | None, method: str) -> list[tuple[str, ...]]:
    language = CORPORA[name]
    articles = list(islice(chain(records(f"{name}.train"), records(f"{name}.test")), size))
    rng = random.Random(0)
    shown = set(rng.sample(range(len(articles)), len(articles) // 5))
    shuffled = rng.sample([article["labels"] for article in articles], len(articles))
    labellings = {
        "editors": articles,
        "rubrika": [
            article if n in shown else article | {"labels": []} for n, article in enumerate(articles)
        ],
        "random": [article | {"labels": labels} for article, labels in zip(articles, shuffled, strict=True)],
    }
    exports = {}
    for labelling, labelled in labellings.items():
        db = make_store(folder / labelling, labelled, language)
        if labelling == "rubrika":
            rubrika.train(method=method, db=db)
            rubrika.label(db=db)
        exports[labelling] = rubrika.export(folder / labelling / "out", db=db)
    sizes = Counter(topic for article in articles for topic in article["labels"])
    topics = [topic for topic, _ in sizes.most_common(10)]
    editors, ours, chance = (_fall(exported, exported, topics) for exported in exports.values())
    # A model's labels also choose its test text. This measure is free of that advantage.
    strict = _fall(exports["rubrika"], exports["editors"], topics)
    return [
        (name, "Rubrika's", "Rubrika's", f"{ours:.1f} %", f"{ours / editors:.0%}"),
        (name, "Rubrika's", "editors'", f"{strict:.1f} %", f"{strict / editors:.0%}"),
        (name, "editors'", "editors'", f"{editors:.1f} %", "100%"),
        (name, "random", "random", f"{chance:.1f} %", f"{chance / editors:.0%}"),
    ]


def prove_like(folder: Path, size: int | None, words: int = 150_000) -> Iterator[tuple[str, ...]]:
    """The store is ctdc's training file, unlabelled. A topic's test articles give sample and test text."""
    db = make_store(
        folder, [article | {"labels": []} for article in islice(records("ctdc.train"), size)], "cs"
    )
    held_out = list(records("ctdc.test"))
    rubrika.export(folder / "all", format="jsonl", db=db)
    with (folder / "all/cs/train.jsonl").open(encoding="utf-8") as file:
        pool = [json.loads(line)["text"] for line in file]
    vocabulary = Vocabulary("cs", raw=True)
    vocabulary.learn(pool)
    random.Random(0).shuffle(pool)
    for topic, _ in Counter(topic for article in held_out for topic in article["labels"]).most_common(5):
        own = [article for article in held_out if topic in article["labels"]]
        sample = folder / "sample.txt"
        sample.write_text("\n".join(article["text"] for article in own[::2]), encoding="utf-8")
        tested = rubrika.export(folder / "tested", db=make_store(folder / topic, own[1::2], "cs"))
        test = vocabulary.encode(
            chain.from_iterable(_read(tested, None, split) for split in ("train", "dev", "test"))
        )
        exported = rubrika.export(folder / "like", like=sample, max_words=words, db=db)
        liked = vocabulary.encode(_read(exported, "like", "train"))
        models = [
            kneser_ney(tokens, 3, len(vocabulary)) for tokens in (liked, _first(vocabulary, pool, len(liked)))
        ]
        ours, chance = (perplexity_of(known_probabilities(model, test)) for model in models)
        yield topic, f"{len(liked):,}", f"{ours:.0f}", f"{chance:.0f}", f"{1 - ours / chance:.0%}"


def _first(vocabulary: Vocabulary, texts: list[str], size: int) -> Any:
    """The first whole sentences that make up `size` tokens."""
    tokens = vocabulary.encode(["\n".join(texts)])
    return tokens[: size + (tokens[size - 1 :] == END).argmax()]


@click.command()
@click.option("--articles", type=int, help="Only the first so many of each corpus.")
@click.option("--method", default="nb")
@click.option("--only", type=click.Choice([*CORPORA, "like"]))
def main(articles: int | None, method: str, only: str | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if names := [name for name in CORPORA if only in (None, name)]:
            report(
                "Mean fall in perplexity, with four fifths of the editors' labels hidden from Rubrika",
                (
                    "corpus",
                    "training labels",
                    "test labels",
                    "fall",
                    "share of editors' gain",
                ),
                [row for name in names for row in prove_labels(name, Path(scratch, name), articles, method)],
            )
        if only in (None, "like"):
            report(
                "Perplexity of `--like` beside a random pick of the same size, on ctdc",
                ("sample's topic", "tokens", "--like", "random", "fall"),
                prove_like(Path(scratch, "like"), articles),
            )


if __name__ == "__main__":
    main()
