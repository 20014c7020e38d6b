"""An article with the reasons for its labels, and correcting them."""

from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from werkzeug import Response

from rubrika.api.labels.explanation import Explanation, explain
from rubrika.api.labels.labelling import correct, least_certain
from rubrika.api.queries import articles
from rubrika.errors import RubrikaError
from rubrika.storage.articles.listing import StoredArticle
from rubrika.web.context import chosen_page, chosen_source, overviews, store

review = Blueprint("review", __name__)

_A_PAGE = 20
_FEW_TOPICS = 12
_SUGGESTIONS = 2_000


@review.get("/review")
def queue() -> str:
    source, page = chosen_source(), chosen_page()
    first = (page - 1) * _A_PAGE
    doubts = least_certain(source, limit=_A_PAGE + 1, offset=first, db=store())
    return render_template(
        "review.html",
        sources=overviews().source_names(),
        source=source,
        doubts=list(enumerate(doubts[:_A_PAGE], first)),
        articles={each.id: each for each in articles(ids=[d.article_id for d in doubts], db=store())},
        page=page,
        more=len(doubts) > _A_PAGE,
    )


@review.get("/review/<int(max=1000000):place>")
def at(place: int) -> Response:
    """A corrected article leaves the queue, so the next one takes its place."""
    source = chosen_source()
    if doubts := least_certain(source, limit=1, offset=place, db=store()):
        return redirect(url_for(".article", id_=doubts[0].article_id, place=place, source=source), 303)
    return redirect(url_for(".queue", source=source), 303)


@review.get("/articles/<int:id_>")
def article(id_: int) -> str:
    stored = _find(id_)
    explanation: Explanation | None = None
    unexplained = None
    try:
        explanation = explain(id_, db=store())
    except RubrikaError as error:
        unexplained = str(error)
    chosen = [topic for topic in explanation.topics if topic.chosen] if explanation else []
    return render_template(
        "article.html",
        article=stored,
        explanation=explanation,
        unexplained=unexplained,
        telling={word for topic in chosen for each in topic.evidence for word in each.words.split(" → ")},
        place=request.args.get("place", type=int),
        source=chosen_source(),
        **_choices(stored, explanation),
    )


@review.post("/articles/<int:id_>")
def save(id_: int) -> Response:
    _find(id_)
    source, place = chosen_source(), request.args.get("place", type=int)
    withdraw = "withdraw" in request.form
    topics = [] if withdraw else [topic for topic in request.form.getlist("topic") if topic.strip()]
    if not topics and not withdraw:
        flash("Nothing was saved: tick or type at least one topic.", "problem")
        return redirect(url_for(".article", id_=id_, place=place, source=source), 303)
    correct(id_, topics, db=store())
    flash(f"Withdrew the correction of article {id_}." if withdraw else f"Saved the topics of article {id_}.")
    if place is None or withdraw:
        return redirect(url_for(".article", id_=id_), 303)
    return redirect(url_for(".at", place=max(0, min(place, 10**6)), source=source), 303)


def _find(id_: int) -> StoredArticle:
    found = articles(ids=id_, db=store())
    return found[0] if found else abort(404, f"There is no article {id_}.")


def _choices(stored: StoredArticle, explanation: Explanation | None) -> dict[str, Any]:
    """The form opens with the topics that count now."""
    offered = [topic.topic for topic in explanation.topics] if explanation else []
    ticked = [label.topic for label in stored.labels if label.origin == stored.labels[0].origin]
    if explanation:
        chosen = [topic.topic for topic in explanation.topics if topic.chosen]
        ticked = explanation.user_topics or explanation.editor_topics or chosen
    known = [topic.name for topic in overviews().recent(stored.source).topics[:_SUGGESTIONS]]
    labelled = (label.topic for label in stored.labels)
    return {
        "ticked": ticked,
        "choices": list(dict.fromkeys([*ticked, *offered, *labelled, *known * (len(known) <= _FEW_TOPICS)])),
        "suggestions": known,
    }
