"""When a scheduled run trains a model again, and whether the result is good enough to replace it."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from rubrika.api.labels.plan import Plan
from rubrika.api.labels.trained import FEWEST_NEW, NEW_SHARE
from rubrika.classify.metrics import count_topics, micro
from rubrika.classify.model import TooFewLabels
from rubrika.storage.articles.record import EDITOR, USER
from rubrika.storage.topics.examples import Example, count_labelled, example_texts, mapped, read_examples
from rubrika.storage.topics.model_store import StoredModel
from rubrika.storage.topics.shelves import Shelf

_HELD_OUT_ONE_IN = 5


class Contest(NamedTuple):
    """Micro F1 on the same held-out articles."""

    incumbent: float
    successor: float

    def __str__(self) -> str:
        return f"held-out F1 {100 * self.incumbent:.1f} → {100 * self.successor:.1f}"


def is_due(connection: Connection, model: StoredModel) -> bool:
    shelf, since = Shelf(model.source, model.language), model.checked_revision
    enough = max(FEWEST_NEW, round(NEW_SHARE * model.articles))
    return (
        count_labelled(connection, shelf, USER, since, most=1) > 0
        or count_labelled(connection, shelf, EDITOR, since, most=enough) == enough
    )


def contest(connection: Connection, incumbent: StoredModel, plan: Plan) -> Contest:
    """Hold out a fifth of the articles, old and new, and train on the rest without and with the new ones.

    The stored model cannot take part itself: it has seen the old articles, and on the new ones alone
    wrong labels would be judged by wrong labels.
    """
    language, draw = incumbent.language, incumbent.checked_revision
    examples, _ = read_examples(connection, Shelf(incumbent.source, language), plan.max_articles)
    rest = [example for example in examples if example.lot(draw) % _HELD_OUT_ONE_IN]
    topic_map = plan.map_topics(connection, rest, language)
    held = mapped([example for example in examples if not example.lot(draw) % _HELD_OUT_ONE_IN], topic_map)
    rest, texts = mapped(rest, topic_map), list(example_texts(connection, held))

    def score(training: Sequence[Example]) -> float:
        try:
            chosen = map(dict, plan.fit(connection, training, language).predict(texts))
        except TooFewLabels:
            return 0.0
        return micro(count_topics([example.topics for example in held], chosen).values()).f1

    return Contest(score([e for e in rest if e.revision <= incumbent.through_revision]), score(rest))
