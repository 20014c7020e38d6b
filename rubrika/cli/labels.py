"""Commands that train models, use them and show how good they are."""

import logging
from pathlib import Path
from typing import Any

import click

import rubrika
from rubrika.classify.methods import METHODS
from rubrika.cli import label_reports, options
from rubrika.cli.group import command
from rubrika.cli.output import show
from rubrika.errors import RubrikaError

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def count(value: str | int) -> int:
    if not (str(value).isdecimal() and 0 < int(value) < 2**31):
        raise ValueError(f"{value!r} is not a count from 1 to two billion")
    return int(value)


_source = click.option("--source", metavar="NAME", help="Only this source.  [default: every source]")
_plan = options.together(
    click.option(
        "--clusters/--no-clusters",
        default=None,
        help="Merge spellings of keywords, and group the rare ones.  [default: as last time]",
    ),
    click.option(
        "--min-articles",
        type=count,
        metavar="N",
        help="With --clusters, a keyword on fewer is rare.  [default: 10]",
    ),
    click.option("--topic-map", type=_FILE, help="CSV that says which topic a keyword becomes."),
    click.option("--no-topic-map", is_flag=True, help="Drop the map that an earlier `train` was given."),
    click.option(
        "--max-articles",
        type=count,
        metavar="N",
        help="Learn from a sample of this many.  [default: 200000; 50000 for a scheme]",
    ),
    click.option(
        "--lambda", "lambda_", type=float, metavar="λ", help="nb: the topic's weight in smoothing; 1 is none."
    ),
    click.option("--prior/--no-prior", default=None, help="nb: weigh a topic by its share of articles."),
    click.option("--counts", is_flag=True, default=None, help="nb: plain word counts, as in the paper."),
    click.option("--vocabulary", "-V", type=count, metavar="V", help="tr: words for each topic."),
    click.option("--triggers", "-N", type=count, metavar="N", help="tr: triggers for each word."),
    click.option(
        "--topic-triggers", "-M", type=count, metavar="M", help="tr: the most triggers for a topic."
    ),
    click.option(
        "--formula", metavar="weighted|scaled|printed", help="tr: the form of Q; the paper's is `printed`."
    ),
)


def _given(values: dict[str, Any]) -> dict[str, Any]:
    if values.pop("no_topic_map"):
        if values["topic_map"]:
            raise click.UsageError("give --topic-map or --no-topic-map, not both")
        values["topic_map"] = {}
    return {name: value for name, value in values.items() if value is not None}


@command()
@_source
@click.option(
    "--scheme", metavar="iptc|FILE", help="Learn this scheme's topics, from all sources, labelled or not."
)
@click.option(
    "--method", type=click.Choice(list(METHODS)), help="The classifier.  [default: nb; linear for a scheme]"
)
@click.option("--name", metavar="MODEL", help="Replaces a model of this name.  [default: SOURCE-METHOD]")
@_plan
def train(**values: Any) -> None:
    """Learn a source's topics from its editors' labels and your corrections, or a scheme's from all text."""
    trained = rubrika.train(**_given(values))
    show(trained, "\n".join(map(label_reports.trained, trained)))


@command()
@click.option("--model", metavar="MODEL", help="[default: each source's latest, and each scheme's]")
@click.option("--scheme", metavar="iptc|FILE", help="Only with this scheme's models.")
@_source
@options.cluster
def label(**values: Any) -> None:
    """Give the model's topics to the articles that are new or edited."""
    labelled = rubrika.label(**values)
    show(labelled, "\n".join(map(label_reports.labelled, labelled)))
    if not any(shelf.model for shelf in labelled):
        raise RubrikaError("there is no model for these articles; make one with `rubrika train`")


@command()
@click.option("--model", required=True, metavar="MODEL", help="As `rubrika models` names it.")
@click.option("--lines", is_flag=True, help="Take each line of a plain text as a text of its own.")
@click.argument("file", metavar="FILE|-", type=click.Path(exists=True, allow_dash=True))
def predict(file: str, model: str, lines: bool, db: str | None) -> None:
    """Print topics for plain text, JSON Lines or any file that `import` reads; - is standard input."""
    import msgspec

    from rubrika.api.labels.prediction import BadLine, predict_in_batches

    bad_lines = 0

    def report(bad: BadLine) -> None:
        nonlocal bad_lines
        bad_lines += 1
        if bad_lines <= label_reports.MOST_BAD_LINES:
            logging.getLogger("rubrika.labels").warning(
                "%s, line %d: %s", "input" if file == "-" else file, *bad
            )

    encoder = msgspec.json.Encoder()
    for predictions in predict_in_batches(file, model=model, lines=lines, on_bad_line=report, db=db):
        click.echo(encoder.encode_lines(predictions), nl=False)
    if bad_lines:
        raise RubrikaError(
            f"{bad_lines:,} bad line{'s' * (bad_lines > 1)} got no topics; mend and send them again"
        )


@command()
@_source
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice(list(METHODS)),
    help="May be repeated.  [default: all]",
)
@click.option(
    "--test",
    type=click.Path(exists=True, path_type=Path),
    metavar="FILE",
    help="Labelled articles to test on.",
)
@click.option("--report", type=_NEW_FILE, help="Also write an HTML report with plots.")
@click.option("--limit", type=count, default=20, show_default=True, metavar="N", help="Topics to print.")
@_plan
def evaluate(limit: int, **values: Any) -> None:
    """Measure methods side by side on held-out articles. Stores nothing."""
    evaluations = rubrika.evaluate(**_given(values))
    show(evaluations, "\n\n".join(label_reports.evaluation(each, limit) for each in evaluations))


@command()
@click.argument("article_id", type=int)
@click.option("--model", metavar="MODEL", help="[default: the source's latest]")
@options.scheme
@click.option("--topic", metavar="TOPIC", help="Explain this topic, chosen or not.")
@click.option("--limit", type=count, default=10, show_default=True, metavar="N", help="Words for each topic.")
def explain(**values: Any) -> None:
    """Show the words or trigger pairs behind an article's topics."""
    explanation = rubrika.explain(**values)
    show(explanation, label_reports.explanation(explanation))


@command()
@options.filters
@options.scheme
@click.option(
    "--limit",
    type=count,
    default=50,
    show_default=True,
    metavar="N",
    help="Topics to print for each source.",
)
@click.option(
    "--write-map", type=_NEW_FILE, help="Write each keyword's topic as CSV, to edit for --topic-map."
)
@click.option(
    "--use",
    type=click.Choice(["both", "sections", "keywords"]),
    help="From now on, which of the --source's labels serve as topics.",
)
@click.option("--find", metavar="PART", help="Only topics with this in their name, in any case or spelling.")
def topics(limit: int, use: str | None, find: str | None, **values: Any) -> None:
    """Show articles and words by topic and label origin, and the groups of keywords."""
    from rubrika.api.labels.topic_pages import find_topics
    from rubrika.api.labels.topic_sizes import choose_labels

    if use and not values["sources"]:
        raise click.UsageError("--use changes a source's topics; name it with --source")
    for source in values["sources"] if use else ():
        choose_labels(source, str(use), db=values["db"])
    if find is not None:
        matches = find_topics(find, limit=None, scheme=values["scheme"], db=values["db"])
        if not matches:
            raise RubrikaError(f"no topic has {find!r} in its name")
        values["topics"] += tuple(match.topic for match in matches)
    found = rubrika.topics(**values)
    show(found, label_reports.topics(found, limit))


@command()
@click.argument("article_id", type=int)
@click.argument("topics", nargs=-1)
@click.option("--withdraw", is_flag=True, help="Remove the article's correction.")
@options.scheme
def correct(
    article_id: int, topics: tuple[str, ...], withdraw: bool, scheme: str | None, db: str | None
) -> None:
    """Give an article topics that outrank the editor's in training and export."""
    if withdraw == bool(topics):
        raise click.UsageError("give either the article's topics or --withdraw")
    corrected = rubrika.correct(article_id, topics, scheme=scheme, db=db)
    show(corrected, label_reports.corrected(corrected))


@command()
@_source
@options.scheme
@click.option("--limit", type=count, default=20, show_default=True, metavar="N", help="Articles to print.")
def uncertain(**values: Any) -> None:
    """List the articles whose topic the model is least sure of."""
    found = rubrika.least_certain(**values)
    show(found, label_reports.uncertain(found))


@command()
@_source
@options.scheme
@click.option("--limit", type=count, default=20, show_default=True, metavar="N", help="Corrections to print.")
def corrections(**values: Any) -> None:
    """List your corrections, the latest first."""
    found = rubrika.corrections(**values)
    show(list(found), label_reports.corrections(found))


@command()
@click.option("--delete", metavar="MODEL", help="First delete this model and its labels.")
def models(delete: str | None, db: str | None) -> None:
    """List the trained models, the latest first, and the sources that borrow one."""
    from rubrika.api.labels.stored_models import source_models

    if delete is not None:
        rubrika.delete_model(delete, db=db)
    stored = rubrika.models(db=db)
    show(stored, label_reports.models(stored, source_models(db=db)))
