"""Measuring the methods side by side on articles that they were not trained on."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from rubrika.api.labels.held_out import Split, TestFile, read_test_file, split, unseen_in
from rubrika.api.labels.plan import Grouping, Plan, TopicMap
from rubrika.api.labels.quality import Evaluation as Evaluation
from rubrika.api.labels.quality import measure
from rubrika.api.labels.training import teaching_shelves
from rubrika.classify.keywords.variants import with_variants
from rubrika.classify.methods import METHODS, method_named
from rubrika.classify.model import TooFewLabels
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.database import Location, open_store
from rubrika.storage.topics.examples import MAX_ARTICLES, example_texts, mapped, read_examples
from rubrika.storage.topics.keywords import BOTH, read_choice
from rubrika.storage.topics.shelves import Shelf

log = logging.getLogger("rubrika.labels")


def evaluate(
    source: str | None = None,
    *,
    methods: str | Sequence[str] = (),
    test: str | PathLike[str] | None = None,
    report: str | PathLike[str] | None = None,
    clusters: bool | None = None,
    min_articles: int | None = None,
    topic_map: TopicMap = None,
    max_articles: int = MAX_ARTICLES,
    db: Location = None,
    **settings: Any,
) -> list[Evaluation]:
    """Train each method, all by default, as `train` would, and test it. No model is stored.

    The test articles are those of the file `test`, else a fifth of the source. `report` names an HTML file.
    """
    grouping, shared = Grouping.given(clusters, min_articles, topic_map), Plan(max_articles=max_articles)
    plans = _plans(shared, [methods] if isinstance(methods, str) else methods or list(METHODS), settings)
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"the report is a web page, so its name must end in .html, unlike {report}")
    evaluations, failures = [], []
    with open_store(db) as store, store.read() as connection:
        shelves = teaching_shelves(connection, source)
        file = None if test is None else read_test_file(test)
        if test is not None and file:
            shelves = [_shelf_for(file, shelves)]
            if (choice := read_choice(connection, shelves[0].source)) != BOTH:
                file = read_test_file(test, choice)
        for shelf in shelves:
            own_plans = [grouping.added_to(plan, connection, shelf) for plan in plans]
            try:
                evaluations.append(_evaluate(connection, shelf, own_plans, file))
            except TooFewLabels as error:
                held = "without the test file's articles" if file else "with a fifth held out"
                failures.append(f"{shelf}, {held}: {error}")
    if not evaluations:
        raise RubrikaError("cannot evaluate " + " ".join(failures))
    for failure in failures:
        log.warning("cannot evaluate %s", failure)
    if report is not None:
        from rubrika.api.labels.report import write_report

        write_report(Path(report), evaluations)
    return evaluations


def _plans(shared: Plan, methods: Sequence[str], settings: dict[str, Any]) -> list[Plan]:
    """Each setting goes to the methods that have it."""
    plans = []
    for method in dict.fromkeys(methods):
        own = {field.name for field in fields(method_named(method))}  # type: ignore[arg-type]
        plans.append(replace(shared, method=method, settings={k: v for k, v in settings.items() if k in own}))
    for name in settings:
        if not any(name in plan.settings for plan in plans):
            raise UsageError(f"{name.strip('_')} is not a setting of {' or '.join(methods)}")
    return plans


def _shelf_for(file: TestFile, shelves: list[Shelf]) -> Shelf:
    fitting = [shelf for shelf in shelves if shelf.language == file.language]
    if not fitting:
        language, others = file.language or "an unknown language", ", ".join(map(str, shelves))
        raise RubrikaError(f"the test file is in {language}, unlike {others}; name another --source or file")
    if len(fitting) > 1:
        raise UsageError(
            f"choose the --source to train on from {', '.join(shelf.source for shelf in fitting)}"
        )
    return fitting[0]


def _evaluate(connection: Connection, shelf: Shelf, plans: list[Plan], file: TestFile | None) -> Evaluation:
    examples, _ = read_examples(connection, shelf, plans[0].max_articles)
    parts = Split("file", unseen_in(file, connection, examples), file.examples) if file else split(examples)
    topic_map = plans[0].map_topics(connection, parts.training, shelf.language)
    keywords = sorted({keyword for example in parts.test for keyword in example.topics})
    # To clusters, a keyword that no training article has is as rare as those that they leave without a topic.
    unseen = dict.fromkeys(keywords, "") if plans[0].clusters else {}
    test = mapped(parts.test, unseen | with_variants(topic_map, keywords))
    if not test:
        raise TooFewLabels("No test article has one of the topics.")
    training = mapped(parts.training, topic_map)
    unmapped = len(parts.training) + len(parts.test) - len(training) - len(test)
    left_out = {"whose keywords are in no topic": unmapped}
    if file:
        left_out |= file.left_out
        left_out["training articles that are in the test file too"] = len(examples) - len(parts.training)
    texts = list(
        map(file.texts.__getitem__, (e.id for e in test)) if file else example_texts(connection, test)
    )
    trained_on = Counter(topic for example in training for topic in example.topics)
    qualities = []
    for plan in plans:
        log.info("Evaluating %s on %s", plan.method, shelf)
        model = plan.fit(connection, training, shelf.language)
        qualities.append(measure(model, texts, [example.topics for example in test], trained_on))
    return Evaluation(
        source=shelf.source,
        language=shelf.language,
        split=parts.kind,
        since=parts.since,
        training_articles=len(training),
        test_articles=len(test),
        left_out={reason: count for reason, count in left_out.items() if count},
        methods=qualities,
    )
