"""`lm`: what adaptation gains, what pruning loses, and its speed. KenLM does all the scoring.

The peers are looked for on PATH: OpenGrm's `ngramcount` and its kin, KenLM's `lmplz`, and IRSTLM's `irstlm`.
"""

import json
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import click
import kenlm
import numpy as np

import rubrika
from benchmarks import measure
from benchmarks.inputs import records
from benchmarks.measure import report
from benchmarks.perplexity import make_store
from rubrika.api import language_models
from rubrika.ngrams.arpa import write_arpa
from rubrika.ngrams.building import Builder
from rubrika.ngrams.counts import select, with_only
from rubrika.ngrams.model import Model, Terms
from rubrika.ngrams.training_text import TrainingText
from rubrika.text.tokens import tokenise

CORPORA = {"ctdc": "cs", "sanad": "ar"}


class Corpus:
    """The training file as a store and as tokenised text, and the test file as clean articles."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.language, self.folder = name, CORPORA[name], folder / name
        if not self.folder.exists():
            for part, preset in (("train", "tokens"), ("test", "raw")):
                db = make_store(self.folder / part, list(records(f"{name}.{part}")), self.language)
                rubrika.export(self.folder / part / "out", format="jsonl", preset=preset, db=db)
            # An export's splits share no sentence, so this text has a few repeats less than `lm` reads.
            self.train.write_text("".join(f"{s}\n" for a in self.articles("train") for s in a.sentences))
        self.db = self.folder / "train" / "store.db"
        self._trained = set(self.train.read_text().splitlines())

    @property
    def train(self) -> Path:
        return self.folder / "train.txt"

    def articles(self, part: str) -> list[SimpleNamespace]:
        """Shuffled."""
        articles = []
        for path in sorted((self.folder / part / "out" / self.language).glob("*.jsonl")):
            for row in map(json.loads, path.read_bytes().splitlines()):
                lines = [line for line in row["text"].split("\n") if line]
                articles.append(SimpleNamespace(sentences=lines, topics=row["topics"]))
        random.Random(0).shuffle(articles)
        return articles

    def unseen(self, sentences: list[str], sample: list[str]) -> list[str]:
        """Tokenised, less those of eight words or more that the training text or the sample has."""
        lines, own = ([tokenise(s, self.language) for s in text] for text in (sentences, sample))
        return [line for line in lines if line.count(" ") < 7 or not (line in self._trained or line in own)]


def load(path: Path) -> kenlm.Model:
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path), config)


def scores(model: kenlm.Model, lines: list[str]) -> np.ndarray:
    """NaN for an unknown word."""
    return np.array([np.nan if new else score for line in lines for score, _, new in model.full_scores(line)])


def halves(articles: list[SimpleNamespace]) -> Iterator[tuple[list[str], list[str]]]:
    for article in articles:
        if (half := len(article.sentences) // 2) >= 2:
            yield article.sentences[:half], article.sentences[half:]


def garble(sentences: list[str], words: list[str], rng: random.Random) -> list[str]:
    """A quarter of the words become any word of the vocabulary."""
    return [" ".join(rng.choice(words) if rng.random() < 0.25 else w for w in s.split()) for s in sentences]


def write_excerpt(text: TrainingText, sample: str, scored: list[str], path: Path) -> None:
    """The model that `lm` writes, less the phrases that have a word which the scored text lacks."""
    builder = Builder(text, sample=sample)
    built = builder.build()
    model, words, wanted = built.model, builder.words_of(built), {"<s>", "</s>", *" ".join(scored).split()}
    kept = with_only(model.trie, np.array([word in wanted for word in words]))
    kept[0][:] = True
    terms = [model.terms[0]]
    for (own, backoff, evidence), keep, below in zip(model.terms[1:], kept[1:], kept, strict=False):
        terms.append(Terms(own[keep], backoff[below], evidence[below]))
    write_arpa(Model(select(model.trie, kept), terms, model.frequencies), words, path)


def adaptation_rows(corpus: Corpus, count: int) -> Iterator[tuple[str, ...]]:
    path, sample, rng = corpus.folder / "model.arpa", corpus.folder / "sample.txt", random.Random(0)
    words = rubrika.lm(path, db=corpus.db).word_list.read_text().split()
    general, [(text, _)] = load(path), language_models._kept.values()
    sums = []
    for first, second in halves(corpus.articles("test")):
        if len(sums) == count:
            break
        if not (scored := corpus.unseen(second, first)):
            continue
        own = [scores(general, scored)]
        for lines in (first, garble(first, words, rng)):
            write_excerpt(text, "\n".join(lines), scored, path)
            own.append(scores(load(path), scored))
        if not sums:
            sample.write_text("\n".join(first))
            whole = load(rubrika.lm(path, like=sample, db=corpus.db).path)
            np.testing.assert_allclose(scores(whole, scored), own[1], atol=1e-4)
        known = ~np.isnan(own[0])
        sums.append([known.sum(), *(row[known].sum() for row in own)])
        click.echo(" | ".join(summary(corpus, sums)), err=True)
    yield summary(corpus, sums)


def summary(corpus: Corpus, sums: list[list[float]]) -> tuple[str, ...]:
    """For each article, `sums` has the tokens scored and their log probability under each model."""

    def falls(totals: np.ndarray) -> np.ndarray:
        return 1 - 10 ** ((totals[..., 1:2] - totals[..., 2:]) / totals[..., :1])

    totals = np.sum(sums, axis=0)
    draws = falls(np.array(sums)[np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))].sum(1))
    (clean, garbled), (low, high) = falls(totals), np.percentile(draws[:, 0], [2.5, 97.5])
    return (
        f"{corpus.name}, {len(sums)} articles",
        *(f"{10 ** -(total / totals[0]):.0f}" for total in totals[1:3]),
        f"{clean:.1%} ({low:.1%} to {high:.1%})",
        f"{garbled:.1%}",
        f"{garbled / clean:.0%}",
    )


def shell(script: str, folder: Path) -> measure.Cost:
    return measure.run(["bash", "-ec", f'set -o pipefail; cd "$0"; {script}', folder])


def opengrm_model(name: str, method: str) -> str:
    """A script that makes NAME.fst from NAME.txt."""
    return (
        f"farcompilestrings --fst_type=compact --symbols=words.sym --keep_symbols {name}.txt "
        f"| ngramcount --order=3 | ngrammake --method={method} > {name}.fst; "
    )


def pruning_rows(corpus: Corpus, methods: list[str]) -> Iterator[tuple[str, ...]]:
    path = corpus.folder / "model.arpa"
    test = [
        line for article in corpus.articles("test")[:500] for line in corpus.unseen(article.sentences, [])
    ]
    size = sum(rubrika.lm(path, db=corpus.db).ngrams) // 10
    rubrika.lm(path, max_ngrams=size, db=corpus.db)
    results = {"Rubrika": scores(load(path), test)}
    for method in methods:
        shell("ngramsymbols train.txt words.sym; " + opengrm_model("train", method), corpus.folder)
        for criterion in ("relative_entropy", "seymore"):
            shrink = f"ngramshrink --method={criterion} --target_number_of_ngrams={size} train.fst"
            shell(f"{shrink} | ngramprint --ARPA > model.arpa", corpus.folder)
            results[f"OpenGrm: {method.split()[0]}, {criterion}"] = scores(load(path), test)
    known = ~np.isnan(sum(results.values()))
    for name, own in results.items():
        yield corpus.name, f"{size:,}", name, f"{10 ** -own[known].mean():.1f}"


def contenders(corpus: Corpus, size: int) -> dict[str, Callable[[], measure.Cost]]:
    """The peers start from clean tokens, and are given the sample's topic and a weight."""
    sample, path = corpus.folder / "sample.txt", corpus.folder / "model.arpa"
    article = corpus.articles("test")[0]
    sample.write_text("\n".join(article.sentences))
    own = [s for other in corpus.articles("train") if other.topics == article.topics for s in other.sentences]
    (corpus.folder / "topic.txt").write_text("\n".join([*own, ""]))
    lm = partial(measure.rubrika, "--db", corpus.db, "lm", path)
    scripts = {
        "opengrm": "ngramsymbols train.txt words.sym; "
        f"({opengrm_model('topic', 'witten_bell')}) & {opengrm_model('train', 'witten_bell')} wait; "
        "ngrammerge --method=model_merge --alpha=0.5 --beta=0.5 --normalize train.fst topic.fst "
        f"| ngramshrink --method=relative_entropy --target_number_of_ngrams={size} "
        "| ngramprint --ARPA > model.arpa",
        # IRSTLM's way to one adapted file is unigram rescaling. It prunes by a threshold, not to a size.
        "irstlm": "for n in train topic; do irstlm add-start-end.sh < $n.txt > $n.se; done; "
        "irstlm tlm -tr=train.se -n=3 -lm=msb -ps=no -ad=topic.se -ar=0.8 -o=mixed.arpa; "
        "irstlm prune-lm --threshold=2e-7,2e-7 mixed.arpa model.arpa",
        "lmplz": "lmplz -o 4 -S 2G -T . --text train.txt --arpa model.arpa",
    }
    return {
        "adapted": partial(lm, "--like", sample, "--max-ngrams", size),
        "plain": partial(lm, "--order", 4),
        **{name: partial(shell, script, corpus.folder) for name, script in scripts.items()},
    }


@click.group(invoke_without_command=True)
@click.option("--folder", type=click.Path(path_type=Path), help="Keep the stores here between runs.")
@click.pass_context
def main(context: click.Context, folder: Path | None) -> None:
    context.obj = folder or Path(context.with_resource(tempfile.TemporaryDirectory()))
    if not context.invoked_subcommand:
        if lacking := [name for name in ("ngramcount", "lmplz", "irstlm") if not shutil.which(name)]:
            raise click.ClickException(f"{', '.join(lacking)} must be on PATH; see docs/language-models.md")
        for command in (adapt, prune, speed):
            context.invoke(command)


corpora_option = click.option("--corpus", "names", multiple=True, default=list(CORPORA))


@main.command()
@corpora_option
@click.option("--articles", default=120)
@click.pass_obj
def adapt(folder: Path, names: list[str], articles: int) -> None:
    report(
        "Perplexity of an unseen article's second half, given the first",
        ("corpus", "general", "adapted", "fall (95 % interval)", "a quarter wrong", "share kept"),
        [row for name in names for row in adaptation_rows(Corpus(name, folder), articles)],
    )


@main.command()
@corpora_option
@click.option(
    "--method", "methods", multiple=True, default=["katz", "absolute --bins=3", "kneser_ney --bins=3"]
)
@click.pass_obj
def prune(folder: Path, names: list[str], methods: list[str]) -> None:
    report(
        "Trigram models pruned to a tenth",
        ("corpus", "n-grams", "model", "perplexity"),
        [row for name in names for row in pruning_rows(Corpus(name, folder), methods)],
    )


@main.command()
@click.argument("names", nargs=-1)
@click.option("--rounds", default=3)
@click.pass_obj
def speed(folder: Path, names: tuple[str, ...], rounds: int) -> None:
    corpus, size = Corpus("sanad", folder), 1_000_000
    runs = {name: run for name, run in contenders(corpus, size).items() if name in (names or [name])}
    costs = measure.in_turns(*runs.values(), rounds=rounds)
    rows = [
        (n, f"{c.wall:.1f}", f"{c.cpu:.1f}", f"{c.peak_mb:.0f}") for n, c in zip(runs, costs, strict=True)
    ]
    if not names or "second" in names:
        build = partial(rubrika.lm, corpus.folder / "model.arpa", max_ngrams=size, db=corpus.db)
        build(like=corpus.folder / "sample.txt")
        (corpus.folder / "other.txt").write_text("\n".join(corpus.articles("test")[1].sentences))
        wall, cpu = time.perf_counter(), time.process_time()
        build(like=corpus.folder / "other.txt")
        rows.append(("second", f"{time.perf_counter() - wall:.1f}", f"{time.process_time() - cpu:.1f}", ""))
    report(
        "Building a model of sanad",
        ("run", "seconds", "CPU seconds", "peak MB"),
        rows,
    )


if __name__ == "__main__":
    main()
