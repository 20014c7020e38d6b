"""`export` and `perplexity`."""

from typing import TYPE_CHECKING, Any

import click

import rubrika
from rubrika.cli import options
from rubrika.cli.group import command
from rubrika.cli.output import reasons, shelf_name, show, table

if TYPE_CHECKING:
    from rubrika.api.exporting import Exported

_SHOWN = 20


@command()
@click.argument("directory", metavar="DIR", type=click.Path())
@click.option(
    "--format",
    default="text",
    metavar="FORMAT",
    help="text (the default), jsonl, parquet, fasttext or kaldi.",
)
@click.option("--preset", metavar="PRESET", help="raw, tokens or spoken.  [default: what suits the format]")
@click.option(
    "--merge-letters", is_flag=True, help="Merge letter variants, such as the forms of Arabic alef."
)
@click.option("--compress", metavar="CODEC", help="gzip or zstd.")
@click.option(
    "--shard-mb", type=float, metavar="MB", help="Start a new file after this much uncompressed text."
)
@options.filters
@click.option("--model", metavar="MODEL", help="Whose labels to use.  [default: each source's latest]")
@click.option("--min-articles", type=int, metavar="N", help="Make no topic of a keyword on fewer articles.")
@click.option("--max-words", type=int, metavar="N", help="At most this many words a topic, the surest first.")
@click.option(
    "--like", type=click.Path(), metavar="FILE", help="Make a topic of the articles most like this text."
)
@click.option(
    "--skip-unchanged", is_flag=True, help="Do nothing if the store and the options are as last time."
)
@options.cluster
def export(directory: str, **settings: Any) -> None:
    """Write a corpus for each topic, and the general text."""
    exported = rubrika.export(directory, **settings)
    show(exported, describe(exported))


def describe(exported: "Exported") -> str:
    if exported.skipped:
        return f"Nothing has changed since the export in {exported.directory}."
    topics = sorted((corpus for corpus in exported.corpora if corpus.topic), key=lambda corpus: -corpus.words)
    lines = [
        f"Exported {exported.articles:,} articles, {exported.words:,} words and {len(topics):,} "
        f"topic{'' if len(topics) == 1 else 's'} to {exported.directory}."
    ]
    if topics:
        rows = [(c.language, c.topic, c.articles, c.words) for c in topics[:_SHOWN]]
        lines += ["", table(("language", "topic", "articles", "words"), rows)]
        if len(topics) > _SHOWN:
            lines.append(f"... and {len(topics) - _SHOWN:,} smaller topics, listed in manifest.json")
        lines.append("")
    keywords = {"too rare (see --min-articles)": exported.rare_keywords}
    keywords[f"on over half of the articles ({', '.join(exported.common_keywords)})"] = len(
        exported.common_keywords
    )
    for heading, counts in (
        ("Articles by origin of their topics", exported.origins),
        ("Articles left out", exported.left_out),
        ("Labels left out", {f"by {option}": n for option, n in exported.labels_left_out.items()}),
        ("Lines cleaned away", exported.cleaned),
        ("Keywords that are no topics", keywords),
    ):
        if counted := {reason: n for reason, n in counts.items() if n}:
            lines.append(f"{heading}: {reasons(counted)}.")
    return "\n".join([*lines, *_advice(exported)])


def _advice(exported: "Exported") -> list[str]:
    if exported.options["like"] or exported.options["filters"]["topics"]:
        return []
    advice, general_only = [], []
    with_topics = {corpus.language for corpus in exported.corpora if corpus.topic}
    for source in exported.sources:
        if source.unlabelled and exported.origins.get("none"):
            advice.append(
                f"{source.model} has yet to label {source.unlabelled:,} articles of {source.name}: "
                "run `rubrika label`."
            )
        elif not source.model and source.language not in with_topics:
            general_only.append(shelf_name(source.name, source.language))
    if general_only:
        advice.append(
            f"Exported as general text only: {', '.join(general_only)}. For topics, import or crawl labelled "
            "articles in the same language, then run `rubrika train` and `rubrika label`."
        )
    if (
        not (advice or exported.labels_left_out)
        and exported.origins.get("none")
        and not all(source.model for source in exported.sources)
    ):
        advice.append("To give topics to the articles without any, run `rubrika train` and `rubrika label`.")
    return advice


@command()
@click.argument("directory", metavar="DIR", type=click.Path())
@click.option("--topic", "topics", multiple=True, metavar="TOPIC", help="Only this topic; may be repeated.")
@click.option(
    "--arpa",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Also write the models here, as ARPA files.",
)
def perplexity(directory: str, db: str | None, **settings: Any) -> None:
    """Measure how much each topic of an export improves a trigram model."""
    measured = rubrika.perplexity(directory, **settings)
    rows = [
        (
            t.language,
            t.topic,
            t.train_words,
            t.test_words,
            f"{t.general:.1f}",
            f"{t.adapted:.1f}",
            f"{t.fall:.1%}",
            t.weight,
        )
        for t in measured.topics
    ]
    headers = ("language", "topic", "train words", "test words", "general", "adapted", "fall", "weight")
    lines = [table(headers, rows), "", f"Mean fall in perplexity: {measured.mean_fall:.1%}."]
    if measured.skipped:
        lines.append(
            f"Topics that lack train, dev or test text, and are not measured: {len(measured.skipped):,}."
        )
    show(measured, "\n".join(lines))
