"""The commands `remove`, `readmit`, `versions` and `revert`."""

from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

import rubrika
from rubrika.cli.group import command
from rubrika.cli.output import printable, reasons, show, table
from rubrika.errors import RubrikaError

if TYPE_CHECKING:
    from rubrika.api.undo import Removed

_LISTED_COPIES = 20


@command()
@click.argument("ids", metavar="[ARTICLE_ID]...", nargs=-1, type=int)
@click.option("--source", metavar="NAME", help="This whole source; or, beside ids or --url, only within it.")
@click.option("--url", multiple=True, metavar="URL", help="The articles at this address; may be repeated.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def remove(ids: tuple[int, ...], yes: bool, **options: Any) -> None:
    """Erase articles from the store, for a takedown request or after a wrong import.

    Shows what it would remove, and asks. Their versions, labels and pages go too, and no crawl brings them
    back. A whole source can be imported or crawled again.
    """
    if not yes:
        planned = rubrika.remove(ids, dry_run=True, **options)
        if planned.articles or options["source"]:
            click.echo(printable(_describe(planned, "This would remove")), err=True)
            try:
                agreed = click.confirm("Remove for good?", err=True)
            except click.Abort:
                agreed = False
            if not agreed:
                raise RubrikaError("nothing was removed; answer y, or pass --yes")
    done = rubrika.remove(ids, **options)
    show(done, _describe(done, "Removed", listed=yes))


def _describe(removed: "Removed", verb: str, listed: bool = True) -> str:
    sources = f" ({reasons(removed.sources)})" if removed.sources else ""
    lines = [f"{verb} {removed.articles:,} article{'s' * (removed.articles != 1)}{sources}."]
    if listed and removed.listed:
        rows = [
            (a.id, a.published_on, shorten(a.title or "", 60, placeholder="…"), a.url) for a in removed.listed
        ]
        lines.append(table(["id", "day", "title", "address"], rows))
        if rest := removed.articles - len(rows):
            lines.append(f"... and {rest:,} more")
    if removed.copies:
        some = " ".join(map(str, removed.copies[:_LISTED_COPIES])) + " ..." * (
            len(removed.copies) > _LISTED_COPIES
        )
        lines.append(f"Copies of the text stay in the store, under the ids: {some}")
    if removed.models:
        lines.append(
            f"Models that still hold words of the text; train them again: {', '.join(removed.models)}"
        )
    if removed.exports:
        lines.append(f"Exports that still hold the text; write them again: {', '.join(removed.exports)}")
    return "\n".join(lines)


@command()
@click.option("--url", metavar="URL", help="The article that was at this address.")
@click.option("--source", metavar="NAME", help="Every article removed from this source.")
def readmit(**options: Any) -> None:
    """Let removed articles be crawled and imported again."""
    count = rubrika.readmit(**options)
    show(
        {"articles": count},
        f"The next crawl or import may store {count:,} removed article{'s' * (count != 1)} again.",
    )


@command()
@click.argument("article_id", type=int)
@click.argument("number", metavar="[VERSION]", type=int, required=False)
def versions(article_id: int, number: int | None, db: str | None) -> None:
    """List an article's versions, or print one."""
    found = rubrika.versions(article_id, db=db)
    if number is None:
        rows = [
            (v.number, v.status, f"{v.stored_at:%Y-%m-%d %H:%M}", v.words, " ".join(v.text[:60].split()))
            for v in found
        ]
        show(found, table(["version", "status", "stored (UTC)", "words", "beginning"], rows))
    elif 1 <= number <= len(found):
        version = found[number - 1]
        show(version, "\n\n".join(filter(None, (version.title, version.text))))
    else:
        raise RubrikaError(
            f"article {article_id} has no version {number}; see `rubrika versions {article_id}`"
        )


@command()
@click.argument("article_id", type=int)
@click.argument("version", type=int, required=False)
def revert(article_id: int, version: int | None, db: str | None) -> None:
    """Go back to a version of an article, by default the one before the current.

    No crawl brings back the text that this replaces.
    """
    now = rubrika.revert(article_id, version, db=db)
    show(now, f"Article {article_id} now has that text of {now.words:,} words, as version {now.number}.")
