"""`search`, `sql`, `stats` and `copy`."""

import re
import sys
from collections.abc import Sequence
from dataclasses import astuple, fields
from typing import Any

import click

import rubrika
from rubrika.cli import options
from rubrika.cli.group import command
from rubrika.cli.output import printable, show, table, wants_json

_SHOWN_TOPICS = 20
_SHOWN_MONTHS = 24
_OPTION = re.compile(r"--[a-z][-a-z]*(=|$)")


@command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(0), default=20, show_default=True, help="How many articles.")
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many of the best.")
@options.filters
@options.scheme
def search(query: tuple[str, ...], **choices: Any) -> None:
    """Find the articles with all of QUERY's words, in any form, and its "quoted phrases"."""
    if query == ("-h",):
        click.echo(click.get_current_context().get_help())
        return
    if len(query) > 1 and (unknown := next(filter(_OPTION.match, query), None)):
        raise click.NoSuchOption(unknown)
    hits = rubrika.search(" ".join(query), **choices)
    if wants_json() or not hits:
        show(list(hits), "No article matches.")
        return
    for hit in hits:
        copy = hit.duplicate_of and f"copy of {hit.duplicate_of}"
        heading = "  ".join(
            str(part) for part in (hit.id, hit.source, hit.published_on, hit.title, copy) if part
        )
        passage = printable(hit.snippet)
        for start, end in reversed(hit.marks):
            passage = passage[:start] + click.style(passage[start:end], bold=True) + passage[end:]
        click.echo(f"{click.style(printable(heading), fg='cyan')}\n    {passage}")


@command()
@click.argument("query")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to print the rows.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Short for --format csv.")
def sql(query: str, form: str, as_csv: bool, db: str | None) -> None:
    """Run one read-only QUERY on `articles`, `current_topics` and more; - reads it from standard input."""
    from rubrika.api.queries import stream_sql
    from rubrika.cli.sql_output import print_csv, print_json, print_table
    from rubrika.text.decoding import decode

    if query == "-":
        query = decode(sys.stdin.buffer.read())
    printers = {"table": print_table, "csv": print_csv, "json": print_json}
    with stream_sql(query, db=db) as (columns, rows):
        printers["json" if wants_json() else "csv" if as_csv else form](columns, rows)


# Text to find may begin with a dash and hold an h, and SQL may begin with a comment.
search.context_settings = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
sql.context_settings = {"ignore_unknown_options": True}


@command()
@click.option("--all", "everything", is_flag=True, help="List every month and topic.")
@options.filters
@options.scheme
def stats(everything: bool, **choices: Any) -> None:
    """Count articles and words by source, month, origin of the label and topic."""
    counted = rubrika.stats(**choices)
    months = counted.months if everything else counted.months[-_SHOWN_MONTHS:]
    topics = counted.topics if everything else counted.topics[:_SHOWN_TOPICS]
    parts = [f"{counted.articles:,} articles, {counted.words:,} words, {counted.duplicates:,} duplicates"]
    parts += [_table(rows) for rows in (counted.sources, months, counted.origins, topics) if rows]
    if len(months) + len(topics) < len(counted.months) + len(counted.topics):
        parts.append("These are the latest months and the largest topics; --all lists the rest.")
    show(counted, "\n\n".join(parts))


@command()
@click.argument("target", metavar="URL")
def copy(target: str, db: str | None) -> None:
    """Copy the SQLite store, whole, into the empty PostgreSQL database at URL, and verify it."""
    copied = rubrika.copy(target, db=db)
    holds = "already holds" if copied.already else "now holds"
    size = f"{copied.tables['articles']:,} articles, {sum(copied.tables.values()):,} rows in all"
    show(copied, f"{copied.target} {holds} {copied.source}: {size}, verified.")


def _table(rows: Sequence[Any]) -> str:
    cells = (["(none)" if value is None else value for value in astuple(row)] for row in rows)
    return table([field.name for field in fields(rows[0])], cells)
