"""Training models, on request and in scheduled runs."""

import logging
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from rubrika.api.labels.borrowing import borrow
from rubrika.api.labels.names import model_name
from rubrika.api.labels.plan import DEFAULT_METHOD, Grouping, Plan, TopicMap
from rubrika.api.labels.retraining import contest, is_due
from rubrika.classify.keywords.variants import unused_keywords
from rubrika.classify.model import TooFewLabels
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.articles.counters import last_revision
from rubrika.storage.articles.record import EDITOR, USER
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.topics.examples import MAX_ARTICLES, count_labelled, mapped, read_examples
from rubrika.storage.topics.keywords import read_choice
from rubrika.storage.topics.model_store import (
    StoredModel,
    is_current,
    list_models,
    mark_checked,
    read_plan,
    save_model,
)
from rubrika.storage.topics.shelves import Shelf, find_shelves

log = logging.getLogger("rubrika.labels")

_HOW_TO_GET_LABELS = "import articles that have labels, or give some topics with `rubrika correct`"


@dataclass(frozen=True, kw_only=True)
class Trained:
    name: str
    source: str
    language: str | None
    method: str
    articles: int
    """Those that it learnt from."""
    labelled: int
    """Those that have labels: more, where a sample was taken or a topic map left some without a topic."""
    topics: int
    keywords: int | None
    """How many keywords its topics were made of, where they were grouped."""
    quality: dict[str, Any]
    """Cross-validated: `micro_f1`, `macro_f1`, `calibration_error`, `better_method` and more."""


@dataclass
class Refreshed:
    source: str
    outcome: str = ""
    """What was done and why, in words: a line for each language, or several that fared alike."""
    trained: list[Trained] = field(default_factory=list)


def train(
    source: str | None = None,
    *,
    method: str = DEFAULT_METHOD,
    name: str | None = None,
    clusters: bool | None = None,
    min_articles: int | None = None,
    topic_map: TopicMap = None,
    max_articles: int = MAX_ARTICLES,
    db: Location = None,
    **settings: Any,
) -> list[Trained]:
    """Train a model for the source, or for each that has editor topics. `settings` go to the method.

    A source keeps its topic map and its clusters until `topic_map={}` or `clusters=False` drops them.
    """
    plan = Plan(method=method, settings=settings, max_articles=max_articles)
    grouping = Grouping.given(clusters, min_articles, topic_map)
    name = None if name is None else model_name(name)
    with open_store(db) as store:
        with store.read() as connection:
            shelves = teaching_shelves(connection, source)
        if name and len(names := dict.fromkeys(shelf.source for shelf in shelves)) > 1:
            raise UsageError(f"--name names one model; choose its --source from {', '.join(names)}")
        trained: list[Trained] = []
        failures = []
        for shelf in shelves:
            # The name goes to the source's main language.
            own_name = f"{name}-{shelf.language or 'unknown'}" if name and trained else name
            with store.read() as connection:
                own_plan = grouping.added_to(plan, connection, shelf)
            try:
                trained += _train_shelf(store, shelf, own_plan, own_name)
            except TooFewLabels as error:
                failures.append(f"{shelf}: {error}")
    if not trained:
        raise RubrikaError("no model for " + " ".join(failures))
    for failure in failures:
        log.warning("no model for %s", failure)
    return trained


def teaching_shelves(connection: Connection, source: str | None) -> list[Shelf]:
    shelves = [
        shelf for shelf in find_shelves(connection, source) if _teaches(connection, shelf, bool(source))
    ]
    if not shelves:
        raise RubrikaError(
            f"{source or 'the store'} has no editor topics to learn from; {_HOW_TO_GET_LABELS}"
        )
    return shelves


def refresh(source: str, *, method: str | None = None, db: Location = None) -> Refreshed:
    """Train when there is no model or another method is asked for; retrain when enough labels have come."""
    Plan(method=method or DEFAULT_METHOD)
    result = Refreshed(source)
    with open_store(db) as store:
        with store.read() as connection:
            shelves = find_shelves(connection, source)
        languages: dict[str, list[str]] = {}
        for shelf in shelves:
            outcome = _refresh_shelf(store, shelf, method, result.trained)
            languages.setdefault(outcome, []).append(shelf.language or "unknown language")
    result.outcome = "\n".join(
        f"{outcome} [{', '.join(own)}]" if len(shelves) > 1 else outcome for outcome, own in languages.items()
    )
    return result


def _refresh_shelf(store: Store, shelf: Shelf, method: str | None, trained: list[Trained]) -> str:
    with store.read() as connection:
        old = next(iter(_models_of(connection, shelf)), None)
        teaches = old is not None or _teaches(connection, shelf, False)
        plan = Plan(**read_plan(connection, old.name)) if old else Plan()
        # A model of other labels than those now chosen is no rival to its successor.
        anew = (
            not old
            or method not in (None, old.method)
            or plan.labels != read_choice(connection, shelf.source)
        )
        if old and not anew and not is_due(connection, old):
            return f"{old.name} is up to date"
    if not teaches:
        lent = borrow(store, shelf)
        if lent and lent.model:
            return f"no editor topics, so {lent.model} labels it"
        return f"no topics yet; {_HOW_TO_GET_LABELS}"
    try:
        if old is None or anew:
            same = old is not None and method in (None, old.method)
            plan = plan if same else replace(plan, method=method or plan.method, settings={})
            trained += _train_shelf(store, shelf, plan, old.name if old and same else None)
            return f"trained {trained[-1].name} on {trained[-1].articles:,} articles"
        return _retrain(store, old, plan, trained)
    except TooFewLabels as error:
        return f"kept {old.name}: {error}" if old else f"no model yet: {error}"


def _retrain(store: Store, old: StoredModel, plan: Plan, trained: list[Trained]) -> str:
    shelf = Shelf(old.source, old.language)
    with store.read() as connection:
        revision = last_revision(connection)
        scores = contest(connection, old, plan)
    if scores.successor < scores.incumbent:
        with store.write() as connection:
            if is_current(connection, old):
                mark_checked(connection, old.name, revision)
        return f"kept {old.name}, as the new labels made it worse ({scores})"
    successor = _train_shelf(store, shelf, plan, old.name, old)
    trained += successor
    return f"retrained {old.name} ({scores})" if successor else f"{old.name} was replaced meanwhile"


def _teaches(connection: Connection, shelf: Shelf, asked_for: bool) -> bool:
    """Unless asked for, a model of a few corrections does not displace one borrowed from another source."""
    if count_labelled(connection, shelf, EDITOR, most=1):
        return True
    others = (model for model in list_models(connection) if model.language == shelf.language)
    borrows = any(others) and not _models_of(connection, shelf)
    return (asked_for or not borrows) and count_labelled(connection, shelf, USER, most=1) > 0


def _train_shelf(
    store: Store, shelf: Shelf, plan: Plan, name: str | None = None, replaces: StoredModel | None = None
) -> list[Trained]:
    """Empty only if the model that it `replaces` has been replaced by someone else."""
    with store.read() as connection:
        revision = last_revision(connection)
        plan = replace(plan, labels=read_choice(connection, shelf.source))
        examples, labelled = read_examples(connection, shelf, plan.max_articles)
        log.info("Training %s on %s", plan.method, shelf)
        topic_map = plan.map_topics(connection, examples, shelf.language)
        keywords = {topic for example in examples for topic in example.topics}
        examples = mapped(examples, topic_map)
        model = plan.fit(connection, examples, shelf.language)
    if not replaces and (unused := unused_keywords(plan.topic_map, list(keywords), shelf.language)):
        log.warning("%s lacks %d of the topic map's keywords, such as %r", shelf, len(unused), unused[0])
    payload = model.to_bytes()
    with store.write() as connection:
        if replaces and not is_current(connection, replaces):
            return []
        others = list_models(connection)
        stored = StoredModel(
            name=name or _default_name(shelf, plan.method, others),
            source=shelf.source,
            language=shelf.language,
            method=plan.method,
            # The latest must be the last one trained, even after the clock was set back.
            trained_at=max([datetime.now(UTC), *(m.trained_at + timedelta(microseconds=1) for m in others)]),
            articles=len(examples),
            topics=len(model.topics),
            through_revision=revision,
            checked_revision=revision,
            quality=model.quality,
        )
        for other in others:
            if other.name == stored.name and (other.source, other.language) != shelf:
                log.warning(
                    "%s was a model of %s, and is replaced", other.name, Shelf(other.source, other.language)
                )
        save_model(connection, stored, plan=asdict(plan), topic_map=topic_map, payload=payload)
    return [
        Trained(
            name=stored.name,
            source=shelf.source,
            language=shelf.language,
            method=plan.method,
            articles=len(examples),
            labelled=labelled,
            topics=stored.topics,
            keywords=len(keywords) if topic_map else None,
            quality=model.quality,
        )
    ]


def _models_of(connection: Connection, shelf: Shelf) -> list[StoredModel]:
    return [model for model in list_models(connection) if (model.source, model.language) == shelf]


def _default_name(shelf: Shelf, method: str, others: list[StoredModel]) -> str:
    """`SOURCE-METHOD`, lengthened only where that would replace the model of another source or language."""
    taken = {model.name for model in others if (model.source, model.language) != shelf}
    name = f"{shelf.source}-{method}"
    while name in taken:
        name += f"-{shelf.language or 'unknown'}"
    return name
