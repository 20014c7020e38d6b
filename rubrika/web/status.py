"""How models and crawls are doing, and whether the store answers."""

import shlex

from flask import Blueprint, abort, render_template

from rubrika.api.crawling import Crawled, runs
from rubrika.api.labels.stored_models import source_models
from rubrika.errors import RubrikaError
from rubrika.web.context import overviews, store, stored_models, typed

status = Blueprint("status", __name__)

_RUNS_SHOWN = 10
# The statuses that need attention, the gravest first, and what to do about each.
_ADVICE = {
    "failed": ("See what the site answers now:", "check"),
    "degraded": (
        "What was missed is asked for again in the next run. If this lasts, look at the site:",
        "check",
    ),
    "killed": ("Its process died, and nothing stored is lost. Go on from there:", "crawl"),
    "interrupted": ("It was stopped, and nothing stored is lost. Go on from there:", "crawl"),
}


@status.get("/models")
def quality() -> str:
    sources = source_models(db=store())
    in_use = {name for each in sources for name in (each.model, *each.schemes.values())}
    return render_template("models.html", models=stored_models(), in_use=in_use, sources=sources)


@status.get("/crawls")
def crawls() -> str:
    order = [*_ADVICE, "running", "done"]
    latest = sorted(runs(latest=True, db=store()), key=lambda run: (order.index(run.status), run.source))
    return render_template(
        "crawls.html",
        troubled=[(run, advice) for run in latest if (advice := _advice(run))],
        others=[run for run in latest if run.status not in _ADVICE],
    )


@status.get("/crawls/site")
def site() -> str:
    if not (listed := typed("source") and runs(typed("source"), limit=_RUNS_SHOWN, db=store())):
        abort(404, f"There is no crawl of {typed('source')}.")
    return render_template("site.html", runs=listed, advice=_advice(listed[0]))


@status.get("/health")
def health() -> tuple[dict[str, str], int]:
    """Open to all, so it says nothing of the store but whether it answers."""
    try:
        overviews().source_names()
    except RubrikaError:
        return {"status": "the store does not answer"}, 503
    return {"status": "ok"}, 200


def _advice(run: Crawled) -> tuple[str, str] | None:
    """What to do, and the command for it."""
    if run.status not in _ADVICE:
        return None
    sentence, command = _ADVICE[run.status]
    arguments = ["rubrika", command, run.site]
    if "--rights" in (run.error or ""):
        sentence = "If you may mine this site, say why (research or licensed):"
        arguments = ["rubrika", "crawl", run.site, "--rights", "research"]
    return sentence, shlex.join(arguments)
