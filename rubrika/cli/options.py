"""Options that several commands take."""

from collections.abc import Callable
from datetime import date
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def day(value: str) -> date:
    try:
        return date.fromisoformat(value)
    except ValueError:
        raise click.BadParameter(f"{value!r} is not a day of the form 2025-03-31") from None


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(function: Command) -> Command:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


dates = together(
    click.option("--since", type=day, metavar="DATE", help="Published on this day or later."),
    click.option("--until", type=day, metavar="DATE", help="Published on this day or earlier."),
)

scheme = click.option(
    "--scheme", metavar="iptc|FILE", help="This scheme's topics in place of each source's own."
)

sources = click.option(
    "--source", "sources", multiple=True, metavar="NAME", help="Only this source; may be repeated."
)

label_filters = together(
    click.option(
        "--origin",
        "origins",
        multiple=True,
        type=click.Choice(["user", "editor", "model"]),
        help="Only labels from this origin; may be repeated.",
    ),
    click.option(
        "--min-score", type=click.FloatRange(0, 1), help="Only a model's labels at least this likely."
    ),
)

# Named as the fields of rubrika.storage.articles.selection.Selection.
filters = together(
    click.option(
        "--topic", "topics", multiple=True, metavar="TOPIC", help="Only this topic; may be repeated."
    ),
    sources,
    click.option(
        "--lang", "languages", multiple=True, metavar="CODE", help="Only this language; may be repeated."
    ),
    dates,
    label_filters,
)

cluster = click.option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
