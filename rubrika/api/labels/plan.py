"""How a model is made from labelled articles: the same way for `train`, `evaluate` and scheduled runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

from sqlalchemy import Connection
from tqdm import tqdm

from rubrika.classify.keywords.variants import with_variants
from rubrika.classify.methods import method_named
from rubrika.classify.model import Model, train
from rubrika.errors import UsageError
from rubrika.storage.topics.examples import MAX_ARTICLES, Example, example_texts
from rubrika.storage.topics.keywords import BOTH
from rubrika.storage.topics.model_choice import ModelChoice
from rubrika.storage.topics.model_store import read_plan
from rubrika.storage.topics.shelves import Shelf

DEFAULT_METHOD = "nb"

TopicMap = Mapping[str, str] | str | PathLike[str] | None
"""Keyword -> topic, or a file that says so."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    method: str = DEFAULT_METHOD
    settings: dict[str, Any] = field(default_factory=dict)
    clusters: bool = False
    min_articles: int | None = None
    """With clusters, a keyword on fewer articles is rare."""
    topic_map: dict[str, str] = field(default_factory=dict)
    """The user's own, which outranks the clusters."""
    max_articles: int = MAX_ARTICLES
    labels: str = BOTH
    """Which of the publisher's labels served as topics."""

    def __post_init__(self) -> None:
        method_named(self.method, **self.settings)
        if self.min_articles is not None and not self.clusters:
            raise UsageError("--min-articles says which keywords --clusters groups; add --clusters")

    def map_topics(
        self, connection: Connection, examples: Sequence[Example], language: str | None
    ) -> dict[str, str]:
        """What each of the editors' keywords becomes."""
        if not self.clusters and not self.topic_map:
            return {}
        edited = [example for example in examples if not example.corrected]
        keywords = [example.topics for example in edited]
        if not self.clusters:
            return with_variants(self.topic_map, sorted(set().union(*keywords)))

        from rubrika.classify.keywords.clusters import MIN_ARTICLES, cluster_keywords

        return cluster_keywords(
            example_texts(connection, edited),
            keywords,
            language=language,
            fixed=self.topic_map,
            min_articles=self.min_articles or MIN_ARTICLES,
        )

    def fit(self, connection: Connection, examples: Sequence[Example], language: str | None) -> Model:
        texts = example_texts(connection, examples)
        return train(
            tqdm(texts, "Reading", len(examples), unit=" articles", disable=None, leave=False),
            [example.topics for example in examples],
            language=language,
            method=self.method,
            groups=[example.group for example in examples],
            **self.settings,
        )


@dataclass(frozen=True)
class Grouping:
    """The options that group keywords. None leaves one as the source's latest model has it."""

    clusters: bool | None
    min_articles: int | None
    topic_map: dict[str, str] | None

    @classmethod
    def given(cls, clusters: bool | None, min_articles: int | None, topic_map: TopicMap) -> "Grouping":
        from rubrika.api.labels.topic_map import clean_topic_map, read_topic_map_file

        if topic_map is None:
            return cls(clusters, min_articles, None)
        own = clean_topic_map(topic_map) if isinstance(topic_map, Mapping) else read_topic_map_file(topic_map)
        # A map written from the clusters takes their place, unless they are asked for again.
        return cls(bool(clusters) if own else clusters, min_articles, own)

    def added_to(self, plan: Plan, connection: Connection, shelf: Shelf) -> Plan:
        latest = ModelChoice(connection).own(shelf)
        old = Plan(**read_plan(connection, latest)) if latest else Plan()
        clusters = old.clusters if self.clusters is None else self.clusters
        return replace(
            plan,
            clusters=clusters,
            min_articles=self.min_articles or (old.min_articles if clusters else None),
            topic_map=old.topic_map if self.topic_map is None else self.topic_map,
        )
