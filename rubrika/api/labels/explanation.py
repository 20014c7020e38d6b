"""Why an article got its topics."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from rubrika.api.labels.names import as_stored
from rubrika.classify.model import Model
from rubrika.errors import RubrikaError
from rubrika.storage.articles.record import EDITOR
from rubrika.storage.database import Location, open_store
from rubrika.storage.topics.given import read_given
from rubrika.storage.topics.model_choice import find_scheme, model_for
from rubrika.storage.topics.model_store import StoredModel, find_model, read_payload
from rubrika.storage.topics.shelves import Shelf, find_article

# The web page explains one article after another, and loading a model takes longer than using it.
_loaded: dict[tuple[str, datetime], Model] = {}
_MOST_LOADED = 4


@dataclass(frozen=True)
class Evidence:
    words: str
    """A word as the article writes it, or a trigger pair: "a → b"."""
    weight: float


@dataclass(frozen=True)
class ExplainedTopic:
    topic: str
    score: float
    chosen: bool
    evidence: list[Evidence]


@dataclass(frozen=True, kw_only=True)
class Explanation:
    article_id: int
    title: str | None
    language: str | None
    model: str
    method: str
    editor_topics: list[str]
    user_topics: list[str]
    topics: list[ExplainedTopic]
    """The chosen topics and the runner-up, best first; empty if the model knows none of the words."""


def explain(
    article_id: int,
    *,
    model: str | None = None,
    scheme: str | None = None,
    topic: str | None = None,
    limit: int = 10,
    db: Location = None,
) -> Explanation:
    """The words or trigger pairs that speak most for each of an article's topics, or for the one named."""
    with open_store(db) as store, store.read() as connection:
        source, language, title, text = find_article(connection, article_id)
        name = model or model_for(connection, source, language, find_scheme(connection, scheme))
        if name is None:
            raise RubrikaError(
                f"there is no model for {Shelf(source, language)}; run `rubrika train` and `rubrika label`"
            )
        stored = find_model(connection, name)
        if stored.language != language:
            raise RubrikaError(
                f"{name} is not a model for the language of article {article_id}; name another"
            )
        classifier = _load(connection, stored)
        [given] = read_given(connection, [article_id])
        correction = given.corrections.get(stored.scheme if model or scheme else "")
    headed = f"{title}\n{text}" if title else text
    chosen = dict(classifier.predict([headed])[0])
    if topic is None:
        shown = classifier.rank([headed], len(chosen) + 1)[0]
    elif (topic := as_stored(topic)) in classifier.topics:
        shown = [
            scored for scored in classifier.rank([headed], len(classifier.topics))[0] if scored[0] == topic
        ]
        shown = shown or [(topic, 0.0)]
    else:
        raise RubrikaError(f"{name} has not learnt the topic {topic!r}; `rubrika topics` lists them")
    return Explanation(
        article_id=article_id,
        title=title,
        language=language,
        model=name,
        method=stored.method,
        editor_topics=list(given.labels.get(EDITOR, ())),
        user_topics=correction.topics if correction else [],
        topics=[
            ExplainedTopic(
                each,
                score,
                each in chosen,
                [Evidence(*found) for found in classifier.explain(headed, each, limit)],
            )
            for each, score in shown
        ],
    )


def _load(connection: Connection, stored: StoredModel) -> Model:
    key = stored.name, stored.trained_at
    if (model := _loaded.get(key)) is None:
        if len(_loaded) >= _MOST_LOADED:
            _loaded.clear()
        model = _loaded[key] = Model.from_bytes(read_payload(connection, stored.name))
    return model
