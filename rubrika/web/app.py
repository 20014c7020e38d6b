"""The Flask application."""

import logging
from collections.abc import Sequence

from flask import Flask, g, render_template
from werkzeug.exceptions import HTTPException

from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.database import Store
from rubrika.web import display
from rubrika.web.access import Access
from rubrika.web.context import keep_scheme
from rubrika.web.overview import Overviews
from rubrika.web.review import review
from rubrika.web.search import finder
from rubrika.web.status import status
from rubrika.web.topics import topics


def create_app(store: Store, *, token: str | None = None, hosts: Sequence[str] = ()) -> Flask:
    """A WSGI application that answers to loopback addresses and `hosts`; with a token, to any address."""
    app = Flask(__name__)
    app.config.update(STORE=store, OVERVIEWS=Overviews(store))
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(display.FILTERS)
    Access(app, token, hosts)
    app.url_defaults(keep_scheme)
    for pages in (topics, finder, review, status):
        app.register_blueprint(pages)
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(RubrikaError, _failed)
    return app


def _refused(error: HTTPException) -> tuple[str, int]:
    g.failed = True
    return render_template("error.html", title=error.name, message=error.description), error.code or 500


def _failed(error: RubrikaError) -> tuple[str, int]:
    wrong_input = isinstance(error, UsageError)
    if not wrong_input:
        logging.getLogger("rubrika.web").warning("%s", error)
    return render_template(
        "error.html", title="That did not work", message=error
    ), 400 if wrong_input else 503
