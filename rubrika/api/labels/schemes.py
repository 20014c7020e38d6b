"""Training a scheme's models, one for each language, and keeping them up to date."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection
from tqdm import tqdm

from rubrika.api.labels.topic_map import MappingRow, scheme_mapping
from rubrika.api.labels.trained import (
    DEFAULT_SCHEME,
    FEWEST_NEW,
    NEW_SHARE,
    Refreshed,
    Trained,
    training_time,
)
from rubrika.classify.methods import method_named
from rubrika.classify.model import TooFewLabels
from rubrika.classify.schemes import learning
from rubrika.classify.schemes.scheme import BUILT_IN, Scheme, load_scheme
from rubrika.errors import RubrikaError
from rubrika.storage.articles.counters import last_revision
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.topics.model_store import (
    LabelMeaning,
    StoredModel,
    list_models,
    read_plan,
    save_mapping,
    save_model,
)
from rubrika.storage.topics.scheme_examples import last_correction, read_scheme_examples
from rubrika.storage.topics.shelves import Shelf, count_newer, find_shelves, read_texts, source_names

log = logging.getLogger("rubrika.labels")


@dataclass(frozen=True, kw_only=True)
class SchemePlan:
    """How a scheme's model was made. It holds the whole scheme, so scheduled runs do not need its file."""

    scheme: dict[str, Any]
    topics: dict[str, str]
    """Their descriptions."""
    file: str | None
    method: str = learning.DEFAULT_METHOD
    settings: dict[str, Any] = field(default_factory=dict)
    max_articles: int = learning.MAX_ARTICLES
    mapping: Sequence[MappingRow] = ()
    """The user's own, which outranks what is learnt."""
    sizes: dict[str, int] = field(default_factory=dict)
    """The articles that each source had."""
    corrections: Sequence[int] = (0, 0)
    """As `last_correction` gave them."""

    @classmethod
    def of(cls, scheme: Scheme, file: str | None) -> "SchemePlan":
        topics = {name: topic.description for name, topic in scheme.topics.items()}
        return cls(scheme=scheme.to_dict(), topics=topics, file=file)

    @property
    def name(self) -> str:
        return str(self.scheme["name"])

    def with_options_of(self, old: "SchemePlan") -> "SchemePlan":
        """The user's mapping keeps the topics that the scheme still has."""
        mapping = [
            (source, label, kept)
            for source, label, topics in old.mapping
            if (kept := [topic for topic in topics if topic in self.topics]) or not topics
        ]
        return replace(old, scheme=self.scheme, topics=self.topics, file=self.file, mapping=mapping)


def train_scheme(
    store: Store,
    given: str | os.PathLike[str],
    source: str | None,
    *,
    method: str | None,
    topic_map: Mapping[str, str] | str | os.PathLike[str] | None,
    max_articles: int | None,
    settings: dict[str, Any],
) -> list[Trained]:
    """For every language, or for those of one source. Each model learns from all sources in its language."""
    method_named(method := method or learning.DEFAULT_METHOD, **settings)
    with store.read() as connection:
        fresh = _current_plan(connection, os.fspath(given))
        languages = dict.fromkeys(shelf.language for shelf in find_shelves(connection, source))
    mapping = None if topic_map is None else scheme_mapping(topic_map, list(fresh.topics))
    trained, failures, used = [], [], set[tuple[str, str]]()
    for language in languages:
        with store.read() as connection:
            old = _stored_plan(connection, fresh.name, language)
        plan = replace(
            fresh.with_options_of(old) if old else fresh,
            method=method,
            settings=settings,
            max_articles=max_articles or learning.MAX_ARTICLES,
        )
        try:
            trained.append(
                _train(store, plan if mapping is None else replace(plan, mapping=mapping), language, used)
            )
        except TooFewLabels as error:
            failures.append(f"{language or 'an unknown language'}: {error}")
    if not trained:
        raise RubrikaError(f"no model of {fresh.name} for " + " ".join(failures))
    for failure in failures:
        log.warning("no model of %s for %s", fresh.name, failure)
    if unused := [label for name, label, _ in mapping or () if (name, label) not in used]:
        log.warning(
            "%d of the map's labels are on none of the articles read, such as %r", len(unused), unused[0]
        )
    return trained


def refresh_schemes(
    scheme: str | os.PathLike[str] | None = None, *, method: str | None = None, db: Location = None
) -> list[Refreshed]:
    """Train a scheme's missing and outdated models; without `scheme`, those of every scheme in the store."""
    results = []
    with open_store(db) as store:
        with store.read() as connection:
            trained = sorted({model.scheme for model in list_models(connection) if model.scheme})
            plans = [_current_plan(connection, name) for name in ([os.fspath(scheme)] if scheme else trained)]
            shelves = find_shelves(connection) if plans and source_names(connection) else []
        for plan in plans:
            results.append(result := Refreshed(plan.name))
            languages = dict.fromkeys(shelf.language for shelf in shelves)
            result.describe({each: _refresh(store, plan, each, method, result.trained) for each in languages})
    return results


def refresh_default_scheme(store: Store, language: str | None, trained: list[Trained]) -> str:
    """For sources that have neither labels nor a model that fits them. Returns what was done."""
    return _refresh(store, SchemePlan.of(load_scheme(DEFAULT_SCHEME), None), language, None, trained)


def check_scheme(scheme: str | os.PathLike[str], db: Location) -> None:
    """Raises unless it is built in, a sound file, or the name of one that the store has."""
    # There may be no store yet.
    with suppress(RubrikaError), open_store(db) as store, store.read() as connection:
        if any(model.scheme == scheme for model in list_models(connection)):
            return
    load_scheme(scheme)


def _current_plan(connection: Connection, given: str) -> SchemePlan:
    """For a built-in scheme, a file, or the name of one trained before, whose file is read if it is there."""
    if given in BUILT_IN:
        return SchemePlan.of(load_scheme(given), None)
    earlier = next((model for model in list_models(connection) if model.scheme == given), None)
    if earlier and not Path(given).is_file():
        stored = SchemePlan(**read_plan(connection, earlier.name))
        if not (stored.file and Path(stored.file).is_file()):
            return SchemePlan.of(Scheme.from_dict(stored.scheme), stored.file)
        given = stored.file
    return SchemePlan.of(load_scheme(given), str(Path(given).expanduser().resolve()))


def _model_name(scheme: str, language: str | None) -> str:
    return f"{scheme}-{language or 'und'}"


def _stored_plan(connection: Connection, scheme: str, language: str | None) -> SchemePlan | None:
    name = _model_name(scheme, language)
    found = any(model.name == name and model.scheme == scheme for model in list_models(connection))
    return SchemePlan(**read_plan(connection, name)) if found else None


def _shelves(connection: Connection, language: str | None) -> list[Shelf]:
    return [shelf for shelf in find_shelves(connection) if shelf.language == language]


def _refresh(
    store: Store, fresh: SchemePlan, language: str | None, method: str | None, trained: list[Trained]
) -> str:
    name = _model_name(fresh.name, language)
    with store.read() as connection:
        old = _stored_plan(connection, fresh.name, language)
        plan = fresh.with_options_of(old) if old else fresh
        if method not in (None, plan.method):
            plan = replace(plan, method=str(method), settings={})
        reason = old and _reason_to_retrain(connection, name, old, plan)
    if old and not reason:
        return f"{name} is up to date"
    try:
        trained.append(_train(store, plan, language, set()))
    except TooFewLabels as error:
        return f"kept {name}: {error}" if old else f"no model yet: {error}"
    return f"retrained {name}, as {reason}" if old else f"trained {name} on {trained[-1].articles:,} articles"


def _reason_to_retrain(connection: Connection, name: str, old: SchemePlan, new: SchemePlan) -> str | None:
    model = next(model for model in list_models(connection) if model.name == name)
    shelves = _shelves(connection, model.language)
    if (old.scheme, old.method) != (new.scheme, new.method):
        return "the scheme has changed" if old.method == new.method else "another method was asked for"
    if last_correction(connection, shelves, model.scheme) != tuple(old.corrections):
        return "there are new corrections"
    enough = max(FEWEST_NEW, round(NEW_SHARE * sum(old.sizes.values())))
    new_articles = {
        shelf.source: count_newer(connection, shelf, model.through_revision, enough) for shelf in shelves
    }
    if sum(new_articles.values()) >= enough:
        return "there are many new articles"
    # A new source brings labels and subjects of its own, however small it is beside the others.
    for source, count in new_articles.items():
        if count >= max(FEWEST_NEW, old.sizes.get(source, 0)):
            return f"{source} is new or has doubled"
    return None


def _train(store: Store, plan: SchemePlan, language: str | None, used: set[tuple[str, str]]) -> Trained:
    """Adds to `used` the labels that it met, each under its source and under none."""
    scheme, name = Scheme.from_dict(plan.scheme), _model_name(plan.name, language)
    with store.read() as connection:
        _check_name(list_models(connection), name, plan.name)
        revision, shelves = last_revision(connection), _shelves(connection, language)
        corrections = last_correction(connection, shelves, plan.name)
        if not (scheme.covers(language) or corrections[1] or plan.mapping):
            raise TooFewLabels(f"The scheme {plan.name} has no seed words in {language or 'their language'}.")
        examples, sizes = read_scheme_examples(connection, shelves, plan.name, plan.max_articles)
        met = {(example.source, label) for example in examples for label in example.labels}
        used |= met | {("", label) for _, label in met}
        told = {(source, label): topics for source, label, topics in plan.mapping}
        log.info("Training %s on %s", name, ", ".join(sizes))
        texts = read_texts(connection, [example.id for example in examples])
        model, mapped = learning.train_scheme(
            scheme,
            tqdm(texts, "Reading", len(examples), unit=" articles", disable=None, leave=False),
            [learning.Document(each.source, each.labels, each.corrected) for each in examples],
            language=language,
            method=plan.method,
            mapping={
                key: meant for key in met if (meant := told.get(key, told.get(("", key[1])))) is not None
            },
            **plan.settings,
        )
    payload, plan = model.to_bytes(), replace(plan, sizes=sizes, corrections=corrections)
    quality = model.quality | {"sources": len(sizes), "labels": len(mapped)}
    with store.write() as connection:
        _check_name(others := list_models(connection), name, plan.name)
        stored = StoredModel(
            name=name,
            source="",
            scheme=plan.name,
            language=language,
            method=plan.method,
            trained_at=training_time(others),
            articles=len(examples),
            topics=len(model.topics),
            through_revision=revision,
            checked_revision=revision,
            quality=quality,
        )
        save_model(connection, stored, plan=asdict(plan), topic_map={}, payload=payload)
        save_mapping(connection, name, [LabelMeaning(language=language, **vars(each)) for each in mapped])
    return Trained(
        name=name,
        source="",
        scheme=plan.name,
        language=language,
        method=plan.method,
        articles=len(examples),
        labelled=sum(bool(example.labels or example.corrected) for example in examples),
        topics=stored.topics,
        keywords=sum(bool(each.topics) for each in mapped),
        quality=quality,
    )


def _check_name(models: list[StoredModel], name: str, scheme: str) -> None:
    if any(model.name == name and model.scheme != scheme for model in models):
        raise RubrikaError(f"another model is named {name}; delete it with `rubrika models --delete {name}`")
