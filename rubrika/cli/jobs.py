"""The commands that do the whole job: `demo`, `run` and `schedule`."""

import os
import shlex
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import rubrika
from rubrika.classify.methods import METHODS
from rubrika.cli import corpora, crawls
from rubrika.cli.group import command
from rubrika.cli.options import scheme
from rubrika.cli.output import show
from rubrika.errors import RubrikaError

if TYPE_CHECKING:
    from rubrika.api.exporting import Exported
    from rubrika.api.pipeline import Harvest, Ran


def _summary(sites: "list[Harvest]", schemes: dict[str, str], exports: "list[Exported]") -> str:
    lines = []
    if len(sites) > crawls.SITES_IN_FULL:
        labelled, borrowing = (
            sum(site.labelled for site in sites),
            sum(bool(site.borrowing) for site in sites),
        )
        lines += [crawls.summary([site.crawl for site in sites]), f"  labelled {labelled:,} articles"]
        lines += [f"  {borrowing:,} sites have no model of their own; see `rubrika models`"] * bool(borrowing)
    else:
        for site in sorted(sites, key=lambda site: (not site.crawl.error, not site.crawl.warning)):
            lines.append(crawls.describe(site.crawl))
            if site.training:
                lines += [f"  model: {line}" for line in site.training.split("\n")]
                lines += [f"  labelled by {line}" for line in (site.borrowing or "").splitlines()]
                lines.append(f"  labelled {site.labelled:,} articles")
    lines += [f"scheme {name}: {line}" for name, outcome in schemes.items() for line in outcome.split("\n")]
    return "\n".join([*lines, *map(corpora.describe, exports)])


def _problems(ran: "Ran") -> list[str]:
    """Warns of the crawls that went badly, and returns the errors. Those of many sites become one."""
    try:
        crawls.report([site.crawl for site in ran.sites])
    except RubrikaError as error:
        return [str(error), *ran.other_errors]
    return ran.other_errors


@command()
@click.option(
    "--out", default="rubrika-demo", show_default=True, metavar="DIR", help="For the corpora and the store."
)
def demo(out: str, db: str | None) -> None:
    """Do the whole job on two invented sites, offline."""
    shown = rubrika.demo(out, db=db)
    again = f"rubrika --db {shlex.quote(shown.store)}"
    suggestions = f"\n\nNext, try:\n  {again} search fotbalisté\n  {again} explain 1\n  {again} serve"
    show(shown, _summary(shown.sites, shown.schemes, [shown.export, shown.scheme_export]) + suggestions)


@command()
@click.argument("sites", nargs=-1, metavar="SITE...")
@crawls.site_list
@click.option("--out", required=True, metavar="DIR", help="The folder for the corpora.")
@click.option(
    "--method", type=click.Choice(list(METHODS)), help="The classifier.  [default: as last time, at first nb]"
)
@scheme
@crawls.crawl_options
def run(sites: tuple[str, ...], site_list: Path | None, **options: Any) -> None:
    """Crawl, train when needed, label what is new, and export.

    SITE is a built-in name, a profile's path, or any site's URL. Run it again to bring DIR up to date.
    """
    ran = rubrika.run(crawls.all_sites(sites, site_list), **options)
    show(ran, _summary(ran.sites, ran.schemes, ran.exports))
    if errors := _problems(ran):
        raise RubrikaError("; ".join(errors))


@command()
@click.option("--config", default="rubrika.toml", show_default=True, metavar="FILE", help="The list of jobs.")
@click.option("--job", "jobs", multiple=True, metavar="NAME", help="Only this job; may be repeated.")
@click.option("--now", is_flag=True, help="Run the jobs once, at once, and exit.")
def schedule(now: bool, **options: Any) -> None:
    """Run the jobs of rubrika.toml at their cron times."""
    if now:
        results = rubrika.run_jobs(**options)
        summaries = (_summary(ran.sites, ran.schemes, ran.exports) for ran in results.values())
        show(results, "\n".join(summaries).strip())
        if errors := [f"{name}: {error}" for name, ran in results.items() for error in _problems(ran)]:
            raise RubrikaError("; ".join(errors))
        return
    # Each job runs in a process of its own, which takes the form of its logs from here.
    os.environ["RUBRIKA_LOG"] = click.get_current_context().find_root().params["log"]
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    rubrika.schedule(stop=stop, **options)
