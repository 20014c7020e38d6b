"""Labelling the store's articles, and correcting their labels."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tqdm import tqdm

from rubrika.api.labels.names import clean_name
from rubrika.errors import RubrikaError
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.topics.labels import (
    Batch,
    Shelf,
    count_articles,
    count_unlabelled,
    find_article,
    find_shelves,
    labelled_through,
    lowest_scores,
    read_batch,
    write_correction,
    write_labels,
)
from rubrika.storage.topics.model_choice import model_for
from rubrika.storage.topics.model_store import find_model, is_current, list_models, read_payload
from rubrika.workers import Mapper, mapper

log = logging.getLogger("rubrika.labels")

_BATCH = 1000
_BATCH_BYTES = 8 << 20


@dataclass
class Labelled:
    source: str
    language: str | None
    model: str | None
    """None where the store has no model for the language."""
    articles: int = 0
    """New or edited articles that were labelled now."""
    without_topic: int = 0
    """Those of them in which the model knows no word."""
    skipped: int = 0
    """Articles left alone because the model, if any, is for another language."""


@dataclass(frozen=True)
class Uncertain:
    article_id: int
    title: str | None
    source: str
    language: str | None
    topic: str
    score: float


@dataclass(frozen=True)
class Corrected:
    article_id: int
    topics: list[str]


def label(
    source: str | None = None, *, model: str | None = None, cluster: str | None = None, db: Location = None
) -> list[Labelled]:
    """Label what is new or edited, with each source's latest model unless one is named."""
    with open_store(db) as store:
        with store.read() as connection:
            shelves = find_shelves(connection, source)
            named = None if model is None else find_model(connection, model)
        if named and all(shelf.language != named.language for shelf in shelves):
            raise RubrikaError(
                f"{named.name} is a model for {Shelf(named.source, named.language)}, "
                f"and {source or 'the store'} has no article in that language; name another model, or none"
            )
        results = []
        with mapper(cluster) as map_batches:
            for shelf in shelves:
                result = Labelled(shelf.source, shelf.language, None)
                if not named or named.language == shelf.language:
                    while not _label_shelf(store, shelf, named.name if named else None, map_batches, result):
                        log.info("%s was replaced meanwhile; labelling %s again", result.model, shelf)
                if result.model is None:
                    with store.read() as connection:
                        result.skipped = count_articles(connection, shelf)
                results.append(result)
        return results


def _label_shelf(store: Store, shelf: Shelf, name: str | None, map_batches: Mapper, result: Labelled) -> bool:
    """False if the model was replaced on the way, which also removed what it had labelled."""
    with store.read() as connection:
        result.model = name = name or model_for(connection, *shelf)
        result.articles = result.without_topic = 0
        if name is None or not (waiting := count_unlabelled(connection, name, *shelf)):
            return True
        stored = find_model(connection, name)
        if stored.language != shelf.language:
            raise RubrikaError(f"{name} has just been replaced by a model for another language; label again")
        after = labelled_through(connection, name, shelf.source)

        from rubrika.classify.model import Model

        classifier = Model.from_bytes(read_payload(connection, name))

    running: deque[Batch] = deque()

    def texts(after: int) -> Iterator[Sequence[bytes | str]]:
        limit = 100
        while True:
            with store.read() as connection:
                after = max(after, labelled_through(connection, stored.name, shelf.source))
                batch = read_batch(connection, shelf, after, min(limit, _BATCH))
            if batch is None:
                return
            after = batch.revisions[-1]
            # Fewer at a time where the texts are long, to keep memory flat.
            limit = 1 + _BATCH_BYTES * len(batch.texts) // sum(map(len, batch.texts))
            running.append(batch)
            yield batch.texts

    with tqdm(
        total=waiting, desc=f"Labelling {shelf}", unit=" articles", disable=None, leave=False
    ) as progress:
        for labels in map_batches(classifier.predict, texts(after)):
            with store.write() as connection:
                if not is_current(connection, stored):
                    return False
                done = write_labels(connection, name, shelf.source, running.popleft(), labels)
            result.articles += len(labels) - done
            result.without_topic += sum(not scored for scored in labels[done:])
            progress.update(len(labels))
    return True


def correct(article_id: int, topics: str | Sequence[str], *, db: Location = None) -> Corrected:
    """Give an article the topics that outrank its editor's and its model's. No topics withdraws them."""
    names = list(dict.fromkeys(map(clean_name, [topics] if isinstance(topics, str) else topics)))
    with open_store(db) as store, store.write() as connection:
        write_correction(connection, article_id, names)
    return Corrected(article_id, names)


def least_certain(
    source: str | None = None, *, limit: int = 20, offset: int = 0, db: Location = None
) -> list[Uncertain]:
    """The uncorrected articles whose best topic the model is least sure of."""
    with open_store(db) as store, store.read() as connection:
        if source is None and not list_models(connection):
            return []
        doubts = sorted(
            doubt
            for shelf in find_shelves(connection, source)
            if (model := model_for(connection, *shelf))
            for doubt in lowest_scores(connection, shelf, model, offset + limit)
        )
        found = []
        for score, article_id, topic in doubts[offset : offset + limit]:
            source, language, title, _ = find_article(connection, article_id)
            found.append(Uncertain(article_id, title, source, language, topic, score))
    return found
