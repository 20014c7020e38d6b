"""The list of topics, and the page of each."""

import shlex

from flask import Blueprint, abort, render_template

from rubrika.api.labels.topic_pages import describe_topic, find_topics
from rubrika.web.charts import COLOURS, chart_of
from rubrika.web.context import chosen_page, chosen_scheme, chosen_source, overviews, scope, store, typed
from rubrika.web.overview import histories

topics = Blueprint("topics", __name__)

_A_PAGE = 50


@topics.get("/")
def overview() -> str:
    source, scheme, part, page = chosen_source(), chosen_scheme(), typed("name"), chosen_page()
    counted = overviews().current(source, scheme)
    listed = counted.topics
    if part:
        named = find_topics(part, limit=None, sources=[source] if source else [], scheme=scheme, db=store())
        by_name = {topic.name: topic for topic in listed}
        listed = [by_name[match.topic] for match in named if match.topic in by_name]
    first = (page - 1) * _A_PAGE
    return render_template(
        "overview.html",
        overview=counted,
        part=part,
        matching=len(listed),
        series=[topic.name for topic in listed[:COLOURS]],
        chart=counted.timeline.chart([topic.months for topic in listed[:COLOURS]]),
        topics=list(enumerate(listed))[first : first + _A_PAGE],
        colours=COLOURS,
        page=page,
        more=len(listed) > first + _A_PAGE,
        **scope(),
    )


@topics.get("/topic")
def topic() -> str:
    name, source, scheme = typed("name"), chosen_source(), chosen_scheme()
    if name not in (match.topic for match in find_topics(name, limit=None, scheme=scheme, db=store())):
        abort(404, f"No article has the topic {name}.")
    described = describe_topic(name, sources=[source] if source else [], scheme=scheme, db=store())
    return render_template(
        "topic.html",
        topic=described,
        chart=chart_of([history.months for history in histories(described.months)]),
        undated=sum(row.articles for row in described.months if not row.month),
        command=_export_command(name, source, scheme),
        **scope(),
    )


def _export_command(topic: str, source: str | None, scheme: str | None) -> str:
    """A PostgreSQL address may hold a password, so it is left to RUBRIKA_DB."""
    path = store().path
    options = {"--topic": topic, "--source": source, "--scheme": scheme, "--db": path and str(path.resolve())}
    given = (f"{option}={shlex.quote(value)}" for option, value in options.items() if value)
    return " ".join(["rubrika export corpus", *given])
