"""The commands `crawl`, `check`, `runs` and `reextract`."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import rubrika
from rubrika.cli.group import command
from rubrika.cli.options import cluster, dates, together
from rubrika.cli.output import reasons, show, table
from rubrika.errors import RubrikaError, UsageError

if TYPE_CHECKING:
    from rubrika.crawler.findings import Part
    from rubrika.storage.queue.runs import Run

log = logging.getLogger("rubrika.crawl")

_REASONS_WITH_EXAMPLES = 5

_access = together(
    click.option(
        "--delay",
        type=click.FloatRange(0),
        default=1.0,
        show_default=True,
        metavar="SECONDS",
        help="Between requests to a host. A longer delay that the site asks for always holds.",
    ),
    click.option(
        "--base-url", metavar="URL", help="Crawl this mirror of the site, and contact nothing else."
    ),
    click.option(
        "--rights",
        type=click.Choice(["research", "licensed"]),
        help="Why you may mine a site that reserves text and data mining.",
    ),
    click.option(
        "--contact",
        metavar="ADDRESS",
        help="An e-mail address or URL for the user agent.  [default: $RUBRIKA_CONTACT]",
    ),
)

crawl_options = together(
    dates,
    click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop after N new articles a site."),
    _access,
    click.option("--wayback", is_flag=True, help="Crawl the site's past in the Wayback Machine instead."),
)


def _details(run: "Run") -> list[str]:
    """The counts by reason, with an address for each reason of a rejection or a failure."""
    lines = []
    for name, counted in {"rejected": run.rejected, "failed": run.failed, "skipped": run.skipped}.items():
        if counted:
            lines.append(f"{name}: {reasons(counted)}")
        if name != "skipped":
            commonest = counted.most_common(_REASONS_WITH_EXAMPLES)
            lines += [f"  {why}: {url}" for why, _ in commonest for url in run.examples.get(why, [])[:1]]
    return lines


def describe(crawled: "Run") -> str:
    parts = [f"stored {crawled.stored:,} new articles", f"fetched {crawled.fetched:,} pages"]
    parts += [f"{crawled.revised:,} articles were edited"] * bool(crawled.revised)
    parts += [f"reached {crawled.reached}"] * bool(crawled.reached)
    parts += [f"{crawled.waiting:,} pages wait for the next run"] * bool(crawled.waiting)
    return "\n  ".join([f"{crawled.source}: {', '.join(parts)}", *_details(crawled)])


@command()
@click.argument("sites", nargs=-1, required=True, metavar="SITE...")
@crawl_options
def crawl(sites: tuple[str, ...], **options: Any) -> None:
    """Fetch a site's new articles into the store.

    SITE is a built-in name (ceskenoviny, alwatan, alwatan-wordpress), a profile's path, or any site's URL.
    """
    crawled = rubrika.crawl(sites, **options)
    show(crawled, "\n".join(map(describe, crawled)))
    for each in crawled:
        if each.warning:
            log.warning("%s: %s", each.source, each.warning)
    if errors := [f"{each.source}: {each.error}" for each in crawled if each.error]:
        raise RubrikaError("; ".join(errors))


@command()
@click.argument("site")
@dates
@_access
@click.option(
    "--draft",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Save the profile drafted for a URL as this new file.",
)
def check(site: str, draft: Path | None, **options: Any) -> None:
    """Fetch a few pages and show what each part of a profile finds. For a URL, draft a profile."""
    if draft and (draft.exists() or "://" not in site):
        raise UsageError(
            f"{draft} exists already; name a new file" if "://" in site else "--draft needs a URL"
        )
    checked = rubrika.check(site, **options)
    lines = [line for part in checked.parts for line in _part_lines(part)]
    if checked.draft and draft:
        with draft.open("x", encoding="utf-8") as file:
            file.write(checked.draft)
        lines.append(f"Saved a profile as {draft}.")
    elif checked.draft:
        lines += ["A profile to start from (--draft FILE saves it):", "", checked.draft]
    show(checked, "\n".join(lines).rstrip())
    if checked.error:
        raise RubrikaError(f"{checked.source}: {checked.error}")


def _part_lines(part: "Part") -> Iterator[str]:
    yield f"{part.name}: {part.found}"
    for page in part.pages:
        yield f"  {page.url}"
        facts: dict[str, object] = {"no article": page.rejected, "leads to": ", ".join(page.leads_to)}
        for article in page.articles[:1]:
            facts |= {
                "articles": len(page.articles) if len(page.articles) > 1 else None,
                "id": article.external_id,
                "title": article.title or "-",
                "published": article.published_at or article.published_on or "-",
                "section": article.section or "-",
                "keywords": ", ".join(article.keywords) or "-",
                "language": article.language or "-",
                "kind": article.kind if article.kind != "article" else None,
                "text": f"{len(article.text.split()):,} words: {_ends(article.text)}",
            }
        facts["not found"] = ", ".join(f"article.{name}" for name in page.missing)
        yield from (f"    {name:<11}{value}" for name, value in facts.items() if value)
    yield ""


def _ends(text: str) -> str:
    words = text.split()
    return " ".join(words if len(words) <= 14 else [*words[:8], "…", *words[-6:]])


@command()
@click.option("--source", metavar="NAME", help="Only this source's runs.")
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, metavar="N", help="The latest N."
)
def runs(**options: Any) -> None:
    """Show what each crawl fetched, stored and rejected, and why."""
    listed = rubrika.runs(**options)
    headers = (
        "run",
        "source",
        "started (UTC)",
        "status",
        "fetched",
        "stored",
        "edited",
        "rejected",
        "failed",
    )
    rows = [
        (
            *(run.id, run.source, f"{run.started_at:%Y-%m-%d %H:%M}", run.status),
            *(run.fetched, run.stored, run.revised, run.rejected.total(), run.failed.total()),
        )
        for run in listed
    ]
    notes = [
        f"run {run.id} {line}"
        for run in listed
        for line in [
            *_details(run),
            *(f"{k}: {why}" for k, why in (("error", run.error), ("warning", run.warning)) if why),
        ]
    ]
    show(listed, "\n".join([table(headers, rows), "", *notes]).rstrip() if rows else "No crawl has run yet.")


@command()
@click.argument("site")
@cluster
def reextract(site: str, **options: Any) -> None:
    """Extract a site's stored pages again, offline, after its profile has changed."""
    done = rubrika.reextract(site, **options)
    summary = (
        f"{done.source}: read {done.pages:,} pages; "
        f"{done.added:,} articles added, {done.revised:,} revised, {done.unchanged:,} unchanged"
    )
    show(done, summary + (f"\n  rejected: {reasons(done.rejected)}" if done.rejected else ""))
