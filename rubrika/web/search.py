"""Searching and listing articles."""

from typing import Any

from flask import Blueprint, render_template

from rubrika.api.labels.topic_pages import find_topics
from rubrika.api.queries import Filters, articles, count_matches, search, topic_months
from rubrika.errors import UsageError
from rubrika.web.charts import COLOURS, chart_of
from rubrika.web.context import chosen_days, chosen_page, chosen_scheme, chosen_source, scope, store, typed
from rubrika.web.overview import histories

finder = Blueprint("search", __name__)

_A_PAGE = 20
_MOST_TOPICS = 30
# Counting takes as long as there are matches.
_MOST_COUNTED = 1_000


@finder.get("/search")
def find() -> tuple[str, int]:
    form = {name: typed(name) for name in ("q", "topic", "since", "until")}
    try:
        return render_template("search.html", form=form, **_results(form["q"], form["topic"]), **scope()), 200
    except UsageError as error:
        return render_template("search.html", form=form, problem=str(error), **scope()), 400


def _results(query: str, part: str) -> dict[str, Any]:
    source, scheme, page = chosen_source(), chosen_scheme(), chosen_page()
    since, until = chosen_days()
    topics = _topics_named(part, source, scheme) if part else []
    if part and not topics:
        return {"why_none": f"No topic{f' of {source}' if source else ''} has “{part}” in its name."}
    filters = Filters(
        topics=topics[:_MOST_TOPICS],
        sources=[source] if source else [],
        since=since,
        until=until,
        scheme=scheme,
    )
    offset = (page - 1) * _A_PAGE
    most = max(_MOST_COUNTED, offset + 2 * _A_PAGE)
    if query:
        hits = {hit.id: hit for hit in search(query, limit=_A_PAGE, offset=offset, db=store(), **filters)}
        stored = {article.id: article for article in articles(ids=list(hits), scheme=scheme, db=store())}
        found = [stored[id_] for id_ in hits if id_ in stored]
    else:
        hits, found = {}, list(articles(limit=_A_PAGE, offset=offset, db=store(), **filters))
    total = count_matches(query, most=most, db=store(), **filters)
    drawn = (
        histories(topic_months(db=store(), **filters))[:COLOURS] if topics and not query and page == 1 else []
    )
    return {
        "topics": filters["topics"],
        "topics_left_out": len(topics[_MOST_TOPICS:]),
        "series": [topic.name for topic in drawn],
        "chart": chart_of([topic.months for topic in drawn]),
        "articles": found,
        "hits": hits,
        "total": total,
        "uncounted": total == most,
        "why_none": None if total else _why_none(query, filters),
        "page": page,
        "more": total > offset + _A_PAGE,
    }


def _topics_named(part: str, source: str | None, scheme: str | None) -> list[str]:
    """The topic of that very name, else all that have it in their name, whatever its case and accents."""
    matches = find_topics(part, limit=None, sources=[source] if source else [], scheme=scheme, db=store())
    names = [match.topic for match in matches]
    return [part] if part in names else names


def _why_none(query: str, filters: Filters) -> str:
    if filters["since"] or filters["until"]:
        undated = filters.copy()
        undated["since"] = undated["until"] = None
        # Dated articles are listed first.
        if (latest := articles(limit=1, db=store(), **undated)) and not latest[0].published_on:
            return "These articles have no dates, so Since and Until leave out all of them."
        if count_matches(query, most=1, db=store(), **undated):
            return "No article matches within these dates, though some do without them."
    return "No article matches. Try fewer words or filters."
