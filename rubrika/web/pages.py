"""The pages that only read: topics, search, models and crawls."""

from flask import Blueprint, render_template

from rubrika.api.crawling import runs
from rubrika.api.labels.stored_models import models
from rubrika.api.queries import Filters, articles, search
from rubrika.errors import RubrikaError
from rubrika.storage.database import open_store
from rubrika.storage.queue.runs import Run
from rubrika.storage.topics.model_choice import model_for
from rubrika.web.context import chosen_day, chosen_page, chosen_source, overviews, store, typed

pages = Blueprint("pages", __name__)

_COLOURS = 8
_TOPICS_A_PAGE = 50
_ARTICLES_A_PAGE = 20
_RUNS_A_SOURCE = 10


@pages.get("/")
def overview() -> str:
    source, page = chosen_source(), chosen_page()
    counted = overviews().current(source)
    largest = counted.topics[:_COLOURS]
    first = (page - 1) * _TOPICS_A_PAGE
    return render_template(
        "overview.html",
        sources=overviews().source_names(),
        source=source,
        overview=counted,
        series=[topic.name for topic in largest],
        chart=counted.timeline.chart([topic.months for topic in largest]),
        topics=list(enumerate(counted.topics))[first : first + _TOPICS_A_PAGE],
        colours=_COLOURS,
        page=page,
        more=len(counted.topics) > first + _TOPICS_A_PAGE,
    )


@pages.get("/search")
def find() -> str:
    query, topic, source, page = typed("q"), typed("topic"), chosen_source(), chosen_page()
    filters = Filters(
        topics=[topic] if topic else [],
        sources=[source] if source else [],
        since=chosen_day("since"),
        until=chosen_day("until"),
    )
    limit, offset = _ARTICLES_A_PAGE + 1, (page - 1) * _ARTICLES_A_PAGE
    if query:
        hits = {hit.id: hit for hit in search(query, limit=limit, offset=offset, db=store(), **filters)}
        stored = {article.id: article for article in articles(ids=list(hits), db=store())}
        found = [stored[id_] for id_ in hits]
    else:
        hits, found = {}, list(articles(limit=limit, offset=offset, db=store(), **filters))
    history = None
    if topic and not query and page == 1:
        counted = overviews().current(source)
        history = counted.timeline.chart([each.months for each in counted.topics if each.name == topic])
    return render_template(
        "search.html",
        sources=overviews().source_names(),
        source=source,
        query=query,
        topic=topic,
        filters=filters,
        chart=history,
        articles=found[:_ARTICLES_A_PAGE],
        hits=hits,
        page=page,
        more=len(found) > _ARTICLES_A_PAGE,
    )


@pages.get("/models")
def quality() -> str:
    listed = models(db=store())
    with open_store(store()), store().read() as connection:
        in_use = {model_for(connection, model.source, model.language) for model in listed}
    return render_template("models.html", models=listed, in_use=in_use)


@pages.get("/crawls")
def crawls() -> str:
    by_source: dict[str, list[Run]] = {}
    for run in runs(db=store()):
        by_source.setdefault(run.source, []).append(run)
    failing_first = sorted(by_source.items(), key=lambda item: (item[1][0].status == "done", item[0]))
    return render_template("crawls.html", sites=[(name, own[:_RUNS_A_SOURCE]) for name, own in failing_first])


@pages.get("/health")
def health() -> tuple[dict[str, str], int]:
    """Open to all, so it says nothing of the store but whether it answers."""
    try:
        overviews().source_names()
    except RubrikaError:
        return {"status": "the store does not answer"}, 503
    return {"status": "ok"}, 200
