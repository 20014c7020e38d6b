"""The one rule for which topics an article has.

The first of these that gives it a topic decides:

1. the latest correction among the article and its copies;
2. the publisher's keywords and section, through the topic map, less the rare and ubiquitous keywords;
3. the model in force or, until that has labelled the article, the model before it.

A scheme's topics come from 1 and 3 alone. Labels that do not count are kept, with flags that say why, because
`--origin` can leave out what outranks them and `--topic` can name a rare keyword.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection

from rubrika.storage.articles.record import EDITOR, USER
from rubrika.storage.topics.given import OWN, GivenLabels
from rubrika.storage.topics.keywords import (
    BOTH,
    TOPIC,
    LabelUse,
    count_shelf,
    look_up_statuses,
    map_keywords,
    models_with_maps,
    read_choices,
    read_statuses,
    read_topic_map,
)
from rubrika.storage.topics.model_choice import Labeller, ModelChoice
from rubrika.storage.topics.shelves import Shelf

BELOW_USER, BELOW_EDITOR, NO_TOPIC = 1, 2, 4
"""Why a label does not count: a correction or the publisher outranks it, or it is rare or ubiquitous."""


class Assigned(NamedTuple):
    topic: str
    origin: str
    """`user`, `editor` or a model's name."""
    score: float
    rank: int
    hidden: int
    """0 if it counts, else a sum of the flags above."""


class Vocabulary(NamedTuple):
    """How a shelf's labels become topics."""

    use: LabelUse
    statuses: dict[str, str]


class Rules:
    """The rule with one state of the store's settings and models. Make another after changing those."""

    def __init__(
        self,
        connection: Connection,
        *,
        model: tuple[str, Shelf] | None = None,
        min_articles: int | None = None,
    ) -> None:
        """`model`, a name and the shelf it was trained on, and `min_articles` override the store's own."""
        self._connection, self._model, self._min_articles = connection, model, min_articles
        self.models = ModelChoice(connection)
        self._choices = read_choices(connection)
        self._with_maps = models_with_maps(connection)
        self._uses: dict[Shelf, LabelUse] = {}
        self._vocabularies: dict[Shelf, Vocabulary] = {}
        self._labellers: dict[tuple[Shelf, str], list[Labeller]] = {}

    def prepare_for(self, labels: Mapping[Shelf, Collection[str]]) -> None:
        """Prepare for articles with just these labels, so as not to read all of their shelves' keywords."""
        wanted: dict[Shelf, set[str]] = defaultdict(set)
        for shelf, names in labels.items():
            for each in {shelf, *filter(None, (own.trained_on for own in self.labellers(shelf, OWN)))}:
                wanted[each].update(names, map_keywords(names, self.use(each).topic_map))
        for shelf, statuses in look_up_statuses(self._connection, wanted).items():
            self._vocabularies[shelf] = Vocabulary(self.use(shelf), statuses)

    def assign(self, article: GivenLabels, scheme: str = OWN) -> list[Assigned]:
        """In order of precedence, then of rank."""
        shelf, found, outranked = article.shelf, [], 0
        if correction := article.corrections.get(scheme):
            found = [Assigned(topic, USER, 1.0, rank, 0) for rank, topic in enumerate(correction.topics, 1)]
            outranked = BELOW_USER
        others: dict[str, float] = {}
        if not scheme and (article.keywords or article.section):
            topics, others = self._publishers_topics(shelf, article)
            found += _ranked(EDITOR, topics, others, outranked)
            outranked |= BELOW_EDITOR if topics else 0
        for labeller in self.labellers(shelf, scheme):
            if scores := article.labels.get(labeller.model):
                topics, minor = self._models_topics(labeller, scores)
                # Where the publisher gave the same rare keyword, it must not be found twice.
                minor = {topic: score for topic, score in minor.items() if topic not in others}
                return found + _ranked(labeller.model, topics, minor, outranked)
            if article.revision <= labeller.through_revision:
                # The model saw the article and gave it no topic. The empty one puts it first for review.
                return found if outranked else [*found, Assigned("", labeller.model, 0.0, 1, NO_TOPIC)]
        return found

    def plain_labels(self, labeller: Labeller, names: Iterable[str]) -> set[str]:
        """Those of a model's labels that are topics as they stand."""
        return {name for name in names if name in self._models_topics(labeller, {name: 1.0})[0]}

    def use(self, shelf: Shelf) -> LabelUse:
        if shelf not in self._uses:
            model = self.models.own(shelf)
            topic_map = read_topic_map(self._connection, model) if model in self._with_maps else {}
            self._uses[shelf] = LabelUse(self._choices.get(shelf.source, BOTH), topic_map)
        return self._uses[shelf]

    def vocabulary(self, shelf: Shelf) -> Vocabulary:
        if shelf not in self._vocabularies:
            self._vocabularies[shelf] = self._read_vocabulary(shelf)
        return self._vocabularies[shelf]

    def labellers(self, shelf: Shelf, scheme: str) -> list[Labeller]:
        if (found := self._labellers.get((shelf, scheme))) is None:
            if self._model and self._model[1].language == shelf.language:
                found = list(filter(None, [self.models.labeller(shelf, self._model[0])]))
            else:
                found = self.models.labellers(shelf, scheme)
            self._labellers[shelf, scheme] = found
        return found

    def _read_vocabulary(self, shelf: Shelf) -> Vocabulary:
        use = self.use(shelf)
        if self._model and self._model[1] == shelf:
            other = use._replace(topic_map=read_topic_map(self._connection, self._model[0]))
            if other != use:
                return Vocabulary(
                    other, count_shelf(self._connection, shelf, other).statuses(self._min_articles)
                )
        return Vocabulary(use, read_statuses(self._connection, shelf, self._min_articles))

    def _publishers_topics(
        self, shelf: Shelf, article: GivenLabels
    ) -> tuple[dict[str, float], dict[str, float]]:
        """The labels that are topics, and the others."""
        use, statuses = self.vocabulary(shelf)
        topics, others, section = {}, {}, use.section(article)
        for keyword in use.keywords(article):
            if keyword == section or statuses.get(keyword) == TOPIC:
                topics[keyword] = 1.0
            else:
                others[keyword] = 1.0
        if section:
            topics[section] = 1.0
        return topics, others

    def _models_topics(
        self, labeller: Labeller, scores: dict[str, float]
    ) -> tuple[dict[str, float], dict[str, float]]:
        """A keyword that is no topic where the model learnt it is none from the model either."""
        if labeller.trained_on is None:
            return scores, {}
        use, statuses = self.vocabulary(labeller.trained_on)
        topics: dict[str, float] = {}
        others: dict[str, float] = {}
        for label, score in scores.items():
            # Labels from before the topic map go through it, until they are replaced.
            if topic := label if label in statuses else use.topic_map.get(label, label):
                (topics if statuses.get(topic, TOPIC) == TOPIC else others).setdefault(topic, score)
        return topics, others


def _ranked(
    origin: str, topics: dict[str, float], others: dict[str, float], outranked: int
) -> list[Assigned]:
    found = [
        Assigned(topic, origin, score, n, outranked) for n, (topic, score) in enumerate(topics.items(), 1)
    ]
    for topic, score in others.items():
        found.append(Assigned(topic, origin, score, len(found) + 1, outranked | NO_TOPIC))
    return found
