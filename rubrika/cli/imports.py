"""`import`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rubrika.cli.group import command
from rubrika.cli.options import cluster, together
from rubrika.cli.output import reasons, show
from rubrika.errors import RubrikaError

if TYPE_CHECKING:
    from rubrika.api.intake import Imported

_COLUMNS = {
    "text": "the text",
    "lead": "the lead paragraph",
    "title": "the headline",
    "id": "the article's own id",
    "labels": "its topics or keywords",
    "section": "its section",
    "date": "its date",
    "url": "its address",
    "language": "its language",
}


@command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--source", metavar="NAME", help="Name of the source.  [default: the file's or folder's]")
@click.option("--lang", "language", metavar="CODE", help="Language of every article.  [default: detected]")
@together(
    *(
        click.option(f"--{field}-column", metavar="NAME", help=f"The column with {content}.")
        for field, content in _COLUMNS.items()
    )
)
@click.option("--separator", metavar="TEXT", help="What stands between the labels in a cell.")
@click.option("--day-order", type=click.Choice(["dmy", "mdy"]), help="How to read 05/03/2019.")
@click.option("--time-zone", metavar="ZONE", help="The publisher's zone, such as Europe/Prague.")
@click.option("--encoding", metavar="NAME", help="Encoding of text files.  [default: detected]")
@click.option("--sheet", metavar="NAME", help="Read only this sheet of a workbook.")
@click.option(
    "--update-text", is_flag=True, help="Take a changed text under a stored id; the old is kept as a version."
)
@click.option(
    "--only-lang",
    "only_languages",
    multiple=True,
    metavar="CODE",
    help="Skip other languages; may be repeated.",
)
@click.option(
    "--only-host",
    "only_hosts",
    multiple=True,
    metavar="HOST",
    help="Skip all but this host and its subdomains; may be repeated.",
)
@click.option(
    "--rights",
    type=click.Choice(["research", "licensed"]),
    help="Why you may mine pages that reserve text and data mining.",
)
@cluster
def import_(paths: tuple[Path, ...], **options: Any) -> None:
    """Store the articles of files, folders and archives.

    Reads JSON Lines, CSV, TSV, Excel, Parquet, fastText lines, text, HTML and WARC files and WordPress
    exports, compressed or not, and folders, zip and tar archives of these.
    Importing a file again adds nothing.
    """
    from rubrika.api.importing import import_files

    columns = {field: name for field in _COLUMNS if (name := options.pop(f"{field}_column")) is not None}
    result = import_files(paths, columns=columns, **options)
    for problem in result.problems:
        logging.getLogger("rubrika.import").warning("%s", problem)
    show(result, describe(result))
    if bad := result.bad.total():
        listed = f"; the first {len(result.problems):,} are listed" if bad > len(result.problems) else ""
        raise RubrikaError(f"not imported: {reasons(result.bad)}{listed}")
    if not result.sources:
        raise RubrikaError(f"found no articles in {', '.join(map(str, paths[:3]))}")


def describe(result: "Imported") -> str:
    lines = [f"Imported {result.added:,} new article{'s' * (result.added != 1)}."]
    facts = {
        "already stored": result.unchanged and f"{result.unchanged:,}",
        "details updated": result.updated and f"{result.updated:,}",
        "text updated": result.revised and f"{result.revised:,}",
        "copies of others": result.duplicates and f"{result.duplicates:,}",
        "source": reasons(dict(result.sources.most_common(10))) + ", ..." * (len(result.sources) > 10),
        "language": reasons(result.languages),
        "with topics": result.sources and f"{result.with_topics:,}",
        "date left out": result.undated and f"{result.undated:,}",
        "not a full copy": result.cleaned and f"{result.cleaned:,} with cleaned text",
        "skipped": reasons(result.skipped),
    }
    if any("mining" in reason for reason in result.skipped):
        facts["reserved pages"] = "need --rights research or --rights licensed"
    return "\n".join(lines + [f"  {name + ':':<18}{value}" for name, value in facts.items() if value])
