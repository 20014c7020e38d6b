"""`export`."""

from typing import TYPE_CHECKING, Any

import click

import rubrika
from rubrika.cli import options
from rubrika.cli.group import command
from rubrika.cli.output import reasons, shelf_name, show, table

if TYPE_CHECKING:
    from rubrika.api.exporting import Exported
    from rubrika.exports.manifest import MixResult

_SHOWN = 20


@command()
@click.argument("directory", metavar="DIR", type=click.Path())
@click.option(
    "--format",
    metavar="FORMAT",
    help="text, jsonl, parquet, fasttext or kaldi.  [default: text; jsonl with --original or --mix]",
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
@options.scheme
@click.option("--model", metavar="MODEL", help="Whose labels to use.  [default: each source's latest]")
@click.option("--min-articles", type=int, metavar="N", help="Make no topic of a keyword on fewer articles.")
@click.option("--max-words", type=int, metavar="N", help="At most this many words a topic, the surest first.")
@click.option(
    "--like", type=click.Path(), metavar="FILE", help="Make a topic of the articles most like this text."
)
@click.option("--original", is_flag=True, help="Write articles as stored, for `import` to read back.")
@click.option(
    "--exclude",
    type=click.Path(),
    multiple=True,
    metavar="FILE",
    help="Leave out articles that share a long run of words with this test set; may be repeated.",
)
@click.option(
    "--after",
    type=click.Path(),
    metavar="EARLIER_DIR",
    help="Only what that export and its predecessors lack.",
)
@click.option(
    "--mix", type=click.Path(), metavar="FILE", help="One shuffled stream with this budget and these shares."
)
@click.option("--keep-low-quality", is_flag=True, help="Keep what the quality filters would drop.")
@click.option(
    "--write-dropped", is_flag=True, help="Write the dropped articles and the reasons to dropped.jsonl."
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
    if exported.mix:
        lines = _describe_mix(exported, exported.mix)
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
        ("Cleaned away", exported.cleaned),
        ("Keywords that are no topics", keywords),
    ):
        if counted := {reason: n for reason, n in counts.items() if n}:
            lines.append(f"{heading}: {reasons(counted)}.")
    if (changes := exported.changes) and (changes.edited or changes.removed):
        lines.append(
            f"Since the earlier exports, {len(changes.edited):,} of their articles were edited and "
            f"{len(changes.removed):,} removed; manifest.json lists them under `changes`."
        )
    if exported.options["original"]:
        lines.append("This is the text as stored: not cleaned, and with any personal data.")
    return "\n".join([*lines, *_advice(exported)])


def _describe_mix(exported: "Exported", mix: "MixResult") -> list[str]:
    written = sum(share.written for share in mix.shares)
    shares = sorted(mix.shares, key=lambda share: -share.asked)
    rows = [(s.name, s.asked, s.written, f"{s.written / (written or 1):.1%}", s.articles) for s in shares]
    lines = [
        f"Mixed {exported.articles:,} articles, {written:,} of the {mix.budget:,} {mix.unit} asked for, "
        f"into {exported.directory}.",
        "",
        table(("share", "asked", "written", "of the mix", "articles"), rows[:_SHOWN]),
    ]
    if len(rows) > _SHOWN:
        lines.append(f"... and {len(rows) - _SHOWN:,} smaller shares, listed in manifest.json")
    if short := [f"{s.name} ({s.written:,} of {s.asked:,})" for s in shares if not s.filled]:
        more = f" and {len(short) - _SHOWN:,} more" if len(short) > _SHOWN else ""
        lines.append(
            f"Shares that could not be filled: {', '.join(short[:_SHOWN])}{more}. "
            "Check their names, change the budget, or allow `repeats`."
        )
    return [*lines, ""]


def _advice(exported: "Exported") -> list[str]:
    if (
        any(exported.options[name] for name in ("like", "mix", "after"))
        or exported.options["filters"]["topics"]
    ):
        return []
    advice, general_only = [], []
    with_topics = {corpus.language for corpus in exported.corpora if corpus.topic}
    for source in exported.sources:
        if source.unlabelled and exported.origins.get("none"):
            named = f" --model {source.model}" if source.model == exported.options["model"] else ""
            advice.append(
                f"{source.model} has yet to label {source.unlabelled:,} articles of {source.name}: "
                f"run `rubrika label{named}`."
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
