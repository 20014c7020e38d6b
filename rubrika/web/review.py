"""An article with the reasons for its labels; reviewing and correcting them."""

import math
import time
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, session, url_for
from werkzeug import Response

from rubrika.api.labels.explanation import Explanation, explain
from rubrika.api.labels.review import CorrectionConflict, correct, corrections, least_certain, offered_topics
from rubrika.api.queries import articles
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.articles.listing import StoredArticle
from rubrika.web.context import chosen_page, chosen_scheme, chosen_source, scope, store, stored_models, typed

review = Blueprint("review", __name__)

_A_PAGE = 20
_FEW_TOPICS = 20
_SUGGESTIONS = 5_000
# Nobody reads an article this quickly. parts.css keeps clicks from the buttons for a little longer.
_DOUBLE_CLICK_SECONDS = 0.6


@review.get("/review")
def queue() -> str:
    page = chosen_page()
    doubts = least_certain(
        chosen_source(), scheme=chosen_scheme(), limit=_A_PAGE + 1, offset=(page - 1) * _A_PAGE, db=store()
    )
    return render_template(
        "queue.html",
        doubts=doubts[:_A_PAGE],
        articles={each.id: each for each in articles(ids=[d.article_id for d in doubts], db=store())},
        page=page,
        more=len(doubts) > _A_PAGE,
        **scope(),
    )


@review.get("/review/after/<int(max=9223372036854775807):id_>")
def following(id_: int) -> Response:
    """The place in the queue is an article and its score, so it holds while others leave the queue."""
    source, score = chosen_source(), _review_score()
    after = None if score is None else (score, id_)
    if doubts := least_certain(source, scheme=chosen_scheme(), limit=1, after=after, db=store()):
        return redirect(
            url_for(".article", id_=doubts[0].article_id, review=doubts[0].score, source=source), 303
        )
    flash("That was the last article to review.")
    return redirect(url_for(".queue", source=source), 303)


@review.get("/corrections")
def corrected() -> str:
    page = chosen_page()
    listed = corrections(
        chosen_source(), scheme=chosen_scheme(), limit=_A_PAGE + 1, offset=(page - 1) * _A_PAGE, db=store()
    )
    return render_template(
        "corrections.html",
        corrections=listed[:_A_PAGE],
        articles={each.id: each for each in articles(ids=[c.article_id for c in listed], db=store())},
        page=page,
        more=len(listed) > _A_PAGE,
        **scope(),
    )


@review.get("/articles/<int:id_>")
def article(id_: int) -> str:
    return _article_page(_find(id_))


@review.post("/articles/<int:id_>")
def save(id_: int) -> Response | tuple[str, int]:
    stored, form = _find(id_), request.form
    withdraw = "withdraw" in form
    topics = [] if withdraw else [topic for topic in form.getlist("topic") if topic.strip()]
    if not topics and not withdraw:
        return _article_page(stored, "Nothing was saved: tick or type at least one topic."), 400
    unread = time.time() - form.get("shown", 0.0, float) < _DOUBLE_CLICK_SECONDS
    if unread and set(topics) == {label.topic for label in stored.topics}:
        return _article_page(
            stored, "That looked like a double click, so this article is not saved yet."
        ), 200
    try:
        saved = correct(id_, topics, scheme=chosen_scheme(), seen=form.get("seen", type=int), db=store())
    except CorrectionConflict as conflict:
        return _article_page(_find(id_), f"{conflict}. Save again to replace that.", topics), 409
    except UsageError as error:
        return _article_page(stored, f"Nothing was saved: {error}."), 400
    flash(f"Withdrew the correction of article {id_}." if withdraw else f"Saved the topics of article {id_}.")
    if saved.new_topics:
        flash(f"New topic: {', '.join(saved.new_topics)[:200]}", "aside")
    session["saved"] = goes_on = _review_score() is not None and not withdraw
    target = ".following" if goes_on else ".article"
    return redirect(url_for(target, id_=id_, review=_review_score(), source=chosen_source()), 303)


def _review_score() -> float | None:
    """The article's score in the queue, or None outside a review."""
    score = request.args.get("review", type=float)
    return score if score is not None and math.isfinite(score) else None


def _find(id_: int) -> StoredArticle:
    found = articles(ids=id_, scheme=chosen_scheme(), db=store())
    return found[0] if found else abort(404, f"There is no article {id_}.")


def _article_page(stored: StoredArticle, problem: str | None = None, ticked: list[str] | None = None) -> str:
    """The form opens with the topics that count now, unless others are to be `ticked`."""
    scheme = chosen_scheme()
    explanation: Explanation | None = None
    unexplained = None
    try:
        explanation = explain(stored.id, model=typed("model") or None, scheme=scheme, db=store())
    except RubrikaError as error:
        unexplained = str(error)
    chosen = [topic for topic in explanation.topics if topic.chosen] if explanation else []
    schemes = {model.name: model.scheme or None for model in stored_models()}
    ticked = ticked or [label.topic for label in stored.topics]
    return render_template(
        "article.html",
        article=stored,
        problem=problem,
        explanation=explanation,
        unexplained=unexplained,
        telling={word for topic in chosen for each in topic.evidence for word in each.words.split(" → ")},
        model_schemes=schemes,
        review=_review_score(),
        shown=time.time() if session.pop("saved", False) else None,
        ticked=ticked,
        **_choices(
            stored, ticked, explanation if explanation and schemes[explanation.model] == scheme else None
        ),
        **scope(),
    )


def _choices(stored: StoredArticle, ticked: list[str], explanation: Explanation | None) -> dict[str, Any]:
    """Topics to tick, each with whose it is, and the names to suggest for typing."""
    known = offered_topics(stored.id, scheme=chosen_scheme(), db=store())[:_SUGGESTIONS]
    choices: dict[str, list[str]] = {topic: [] for topic in ticked}
    given = [label for label in stored.labels if not chosen_scheme() and label.topic in {*known, *ticked}]
    for origin, whose in (("user", "you"), ("editor", "editor")):
        for topic in dict.fromkeys(
            label.topic for label in (*stored.topics, *given) if label.origin == origin
        ):
            choices.setdefault(topic, []).append(whose)
    for each in explanation.topics if explanation else ():
        choices.setdefault(each.topic, []).append(f"model {each.score:.0%}")
    for topic in known if len(known) <= _FEW_TOPICS else ():
        choices.setdefault(topic, [])
    return {"choices": choices, "suggestions": known}
