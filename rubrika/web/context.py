"""What a view takes from the application and from the request."""

from datetime import date

from flask import abort, current_app, request

from rubrika.storage.articles.record import storable
from rubrika.storage.database import Store
from rubrika.web.overview import Overviews

_LAST_PAGE = 100_000


def store() -> Store:
    return current_app.config["STORE"]


def overviews() -> Overviews:
    return current_app.config["OVERVIEWS"]


def typed(name: str) -> str:
    return storable(request.args.get(name, "")).strip()


def chosen_source() -> str | None:
    source = storable(request.args.get("source", ""))
    if source and source not in overviews().source_names():
        abort(404, f"There is no source named {source}.")
    return source or None


def chosen_day(name: str) -> date | None:
    try:
        return date.fromisoformat(typed(name)) if typed(name) else None
    except ValueError:
        abort(400, f"Write the day for “{name}” as 2025-03-31.")


def chosen_page() -> int:
    return min(max(request.args.get("page", 1, int), 1), _LAST_PAGE)
