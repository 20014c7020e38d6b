"""Training models, on request and in scheduled runs."""

import logging
from dataclasses import asdict, replace
from os import PathLike
from typing import Any

from sqlalchemy import Connection

from rubrika.api.labels.borrowing import borrow
from rubrika.api.labels.names import model_name
from rubrika.api.labels.plan import DEFAULT_METHOD, Grouping, Plan, TopicMap
from rubrika.api.labels.retraining import contest, is_due
from rubrika.api.labels.trained import NEW_SHARE, training_time
from rubrika.api.labels.trained import Refreshed as Refreshed
from rubrika.api.labels.trained import Trained as Trained
from rubrika.classify.keywords.variants import unused_keywords
from rubrika.classify.model import TooFewLabels
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.articles.counters import last_revision
from rubrika.storage.articles.record import EDITOR, USER
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.topics.examples import MAX_ARTICLES, count_labelled, mapped, read_examples
from rubrika.storage.topics.keywords import read_choice
from rubrika.storage.topics.model_choice import model_for
from rubrika.storage.topics.model_store import (
    StoredModel,
    is_current,
    list_models,
    mark_checked,
    read_plan,
    save_model,
)
from rubrika.storage.topics.shelves import Shelf, count_articles, find_shelves

log = logging.getLogger("rubrika.labels")

_LARGE_SOURCE = 10_000
_HOW_TO_GET_LABELS = (
    "run `rubrika train --scheme iptc`, import articles that have labels, or give some with `rubrika correct`"
)


def train(
    source: str | None = None,
    *,
    scheme: str | PathLike[str] | None = None,
    method: str | None = None,
    name: str | None = None,
    clusters: bool | None = None,
    min_articles: int | None = None,
    topic_map: TopicMap = None,
    max_articles: int | None = None,
    db: Location = None,
    **settings: Any,
) -> list[Trained]:
    """Train a model for the source, or for each that has editor topics. `settings` go to the method.

    A source keeps its topic map and its clusters until `topic_map={}` or `clusters=False` drops them.

    With `scheme`, `iptc` or a file, it trains a model of that scheme's topics for each language.
    """
    if scheme is not None:
        from rubrika.api.labels.schemes import train_scheme

        if name is not None or clusters or min_articles is not None:
            raise UsageError(
                "--name, --clusters and --min-articles are for a source's own model, not --scheme"
            )
        with open_store(db) as store:
            return train_scheme(
                store,
                scheme,
                source,
                method=method,
                topic_map=topic_map,
                max_articles=max_articles,
                settings=settings,
            )
    plan = Plan(method=method or DEFAULT_METHOD, settings=settings, max_articles=max_articles or MAX_ARTICLES)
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
        result.describe(
            {shelf.language: _refresh_shelf(store, shelf, method, result.trained) for shelf in shelves}
        )
    return result


def _refresh_shelf(store: Store, shelf: Shelf, method: str | None, trained: list[Trained]) -> str:
    with store.read() as connection:
        old = next(iter(_models_of(connection, shelf)), None)
        teaches = old is not None or _teaches(connection, shelf, False)
        too_few = old is None and teaches and _keeps_borrowing(connection, shelf)
        plan = Plan(**read_plan(connection, old.name)) if old else Plan()
        # A model of other labels than those now chosen is no rival to its successor.
        anew = (
            not old
            or method not in (None, old.method)
            or plan.labels != read_choice(connection, shelf.source)
        )
        if old and not anew and not is_due(connection, old):
            return f"{old.name} is up to date"
    if too_few or not teaches:
        return _borrowed(store, shelf, trained, "few editor topics" if too_few else "no editor topics")
    try:
        if old is None or anew:
            same = old is not None and method in (None, old.method)
            plan = plan if same else replace(plan, method=method or plan.method, settings={})
            trained += _train_shelf(store, shelf, plan, old.name if old and same else None)
            return f"trained {trained[-1].name} on {trained[-1].articles:,} articles"
        return _retrain(store, old, plan, trained)
    except TooFewLabels as error:
        if old:
            return f"kept {old.name}: {error}"
        return _borrowed(store, shelf, trained, "too few labels", f"no model yet: {error}")


def _borrowed(store: Store, shelf: Shelf, trained: list[Trained], cause: str, otherwise: str = "") -> str:
    """The outcome for a shelf that gets no model of its own, for that cause."""
    lent = borrow(store, shelf, trained, refresh=True)
    if lent and lent.model:
        return f"{cause}, so {lent.model} labels it: {lent.reason}"
    return otherwise or f"no topics yet: {cause}" + (f"; {lent.reason}" if lent else "")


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


def _keeps_borrowing(connection: Connection, shelf: Shelf) -> bool:
    """In a scheduled run, a model of a few tagged articles does not take over all of a source's topics."""
    if not model_for(connection, *shelf):
        return False
    needed = round(NEW_SHARE * count_articles(connection, shelf, most=_LARGE_SOURCE))
    return count_labelled(connection, shelf, EDITOR, most=needed) < needed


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
    if not replaces and (unused := unused_keywords(plan.topic_map, list(keywords))):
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
            trained_at=training_time(others),
            articles=len(examples),
            topics=len(model.topics),
            through_revision=revision,
            checked_revision=revision,
            quality=model.quality,
        )
        for other in others:
            if other.name == stored.name and other.scheme:
                raise UsageError(f"{other.name} is the model of a scheme; give this one another --name")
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
