"""The commands `crawl`, `check`, `runs` and `reextract`."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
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
SITES_IN_FULL = 5
_SITES_NAMED = 20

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


def summary(crawled: Sequence["Run"]) -> str:
    """The sites that need attention first. Of many, only those, and a line for them all."""
    ordered = sorted(crawled, key=lambda run: (not run.error, not run.warning))
    if len(crawled) <= SITES_IN_FULL:
        return "\n".join(map(describe, ordered))
    bad = [run for run in ordered if run.error or run.warning]
    lines = [f"{run.source}: {run.status}: {run.error or run.warning}" for run in bad[:_SITES_NAMED]]
    if len(bad) > _SITES_NAMED:
        more = len(bad) - _SITES_NAMED
        lines.append(f"and {more:,} more; `rubrika runs --latest --limit {len(crawled)}` shows them all")
    statuses = reasons(Counter(run.status for run in crawled))
    stored, fetched = (sum(getattr(run, name) for run in crawled) for name in ("stored", "fetched"))
    totals = f"stored {stored:,} new articles, fetched {fetched:,} pages"
    return "\n".join([*lines, f"{len(crawled):,} sites ({statuses}): {totals}"])


def report(crawled: Sequence["Run"]) -> None:
    """Warn of degraded runs and raise for failed ones. With many sites, `summary` has the causes."""
    warnings = [f"{run.source}: {run.warning}" for run in crawled if run.warning]
    errors = [f"{run.source}: {run.error}" for run in crawled if run.error]
    if len(crawled) > SITES_IN_FULL:
        warnings = [f"{len(warnings):,} of {len(crawled):,} sites are degraded"] * bool(warnings)
        errors = [f"{len(errors):,} of {len(crawled):,} sites failed"] * bool(errors)
    for warning in warnings:
        log.warning("%s", warning)
    if errors:
        raise RubrikaError("; ".join(errors))


site_list = click.option(
    "--sites",
    "site_list",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also the sites in this file, one a line.",
)


def all_sites(sites: Sequence[str], site_list: Path | None) -> list[str]:
    """Those of the arguments and of `--sites`."""
    from rubrika.api.crawling import read_sites

    if not (sites or site_list):
        raise UsageError("name a site, or a file of sites with --sites")
    return [*sites, *(read_sites(site_list) if site_list else ())]


@command()
@click.argument("sites", nargs=-1, metavar="SITE...")
@site_list
@crawl_options
def crawl(sites: tuple[str, ...], site_list: Path | None, **options: Any) -> None:
    """Fetch a site's new articles into the store.

    SITE is a built-in name (ceskenoviny, alwatan, alwatan-wordpress), a profile's path, or any site's URL.
    """
    crawled = rubrika.crawl(all_sites(sites, site_list), **options)
    show(crawled, summary(crawled))
    report(crawled)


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
@click.option("--latest", is_flag=True, help="Only the last run of each source.")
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
    text = (
        f"{done.source}: read {done.pages:,} pages; "
        f"{done.added:,} articles added, {done.revised:,} revised, {done.unchanged:,} unchanged"
    )
    text += f", {done.excluded:,} taken out of exports" * bool(done.excluded)
    show(done, text + (f"\n  rejected: {reasons(done.rejected)}" if done.rejected else ""))
