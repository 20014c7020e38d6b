"""What a view takes from the application and from the request."""

from datetime import date
from typing import Any

from flask import abort, current_app, g, request

from rubrika.api.labels.stored_models import StoredModel, models
from rubrika.errors import UsageError
from rubrika.storage.articles.record import storable
from rubrika.storage.database import Store
from rubrika.web.overview import Overviews

_LAST_PAGE = 100_000


def store() -> Store:
    return current_app.config["STORE"]


def overviews() -> Overviews:
    return current_app.config["OVERVIEWS"]


def stored_models() -> list[StoredModel]:
    if "models" not in g:
        g.models = models(db=store())
    return g.models


def scheme_names() -> list[str]:
    return sorted({model.scheme for model in stored_models() if model.scheme})


def typed(name: str) -> str:
    return storable(request.args.get(name, "")).strip()


def chosen_source() -> str | None:
    source = storable(request.args.get("source", ""))
    if source and source not in overviews().source_names():
        abort(404, f"There is no source named {source}.")
    return source or None


def chosen_scheme() -> str | None:
    """None for each publisher's own topics."""
    if (scheme := typed("scheme")) and scheme not in scheme_names():
        abort(404, f"There is no scheme named {scheme}.")
    return scheme or None


def chosen_days() -> tuple[date | None, date | None]:
    days: list[date | None] = []
    for name in ("since", "until"):
        try:
            days.append(date.fromisoformat(typed(name)) if typed(name) else None)
        except ValueError:
            raise UsageError(f"Write the day for {name.title()} as 2025-03-31.") from None
    since, until = days
    if since and until and since > until:
        raise UsageError(f"Since ({since}) is after Until ({until}). Swap them.")
    return since, until


def chosen_page() -> int:
    return min(max(request.args.get("page", 1, int), 1), _LAST_PAGE)


def scope() -> dict[str, Any]:
    """What the templates need to show, and to change, the source and the scheme."""
    return {
        "sources": overviews().source_names(),
        "source": chosen_source(),
        "schemes": scheme_names(),
        "scheme": chosen_scheme(),
    }


def keep_scheme(endpoint: str, values: dict[str, Any]) -> None:
    """Links stay within the chosen scheme unless they name another."""
    if endpoint != "static" and typed("scheme") and not g.get("failed"):
        values.setdefault("scheme", typed("scheme"))
