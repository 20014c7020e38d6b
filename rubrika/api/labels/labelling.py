"""Labelling the store's articles."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tqdm import tqdm

from rubrika.api.labels.borrowing import borrow
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.topics.given import OWN
from rubrika.storage.topics.labels import Batch, count_unlabelled, labelled_through, read_batch, write_labels
from rubrika.storage.topics.model_choice import ModelChoice, find_scheme, model_for
from rubrika.storage.topics.model_store import StoredModel, find_model, is_current, read_payload
from rubrika.storage.topics.shelves import Shelf, count_articles, find_shelves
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
    """Those of them about which the model was too doubtful to give a topic."""
    skipped: int = 0
    """Articles left alone for want of a model."""
    scheme: str | None = None
    """Set where the model gives a scheme's topics beside the source's own."""
    reason: str | None = None
    """For a source without a model of its own: why it has this one, or none."""


def label(
    source: str | None = None,
    *,
    model: str | None = None,
    scheme: str | None = None,
    cluster: str | None = None,
    db: Location = None,
) -> list[Labelled]:
    """Label what is new or edited, with each source's model and each scheme's, or with the one named."""
    if model is not None and scheme is not None:
        raise UsageError("name a --model or a --scheme, not both")
    with open_store(db) as store:
        with store.read() as connection:
            shelves = find_shelves(connection, source)
            named = None if model is None else find_model(connection, model)
            scheme = find_scheme(connection, scheme)
        if named and all(shelf.language != named.language for shelf in shelves):
            raise RubrikaError(
                f"{named.name} is a model for {named.language or 'an unknown language'}, "
                f"and {source or 'the store'} has no article in that language; name another model, or none"
            )
        results = _planned(store, shelves, named, scheme)
        with mapper(cluster) as map_batches:
            for result in results:
                shelf = Shelf(result.source, result.language)
                while result.model and not _label_shelf(store, shelf, result.model, map_batches, result):
                    log.info("%s was replaced meanwhile; labelling %s again", result.model, shelf)
                    if not named:
                        with store.read() as connection:
                            result.model = model_for(connection, *shelf, result.scheme or OWN)
                if result.model is None:
                    with store.read() as connection:
                        result.skipped = count_articles(connection, shelf)
        return results


def _planned(store: Store, shelves: list[Shelf], named: StoredModel | None, scheme: str) -> list[Labelled]:
    """A result, still empty, for each shelf and each model that is to label it."""
    if named:
        return [
            Labelled(
                *shelf, named.name if named.language == shelf.language else None, scheme=named.scheme or None
            )
            for shelf in shelves
        ]
    borrowed = {} if scheme else {shelf: borrow(store, shelf, []) for shelf in shelves}
    with store.read() as connection:
        choice = ModelChoice(connection)
    results = []
    for shelf in shelves:
        first, borrowing = choice.in_force(shelf, scheme), borrowed.get(shelf)
        results.append(Labelled(*shelf, first, scheme=scheme or None, reason=borrowing and borrowing.reason))
        for other in () if scheme else choice.schemes(shelf.language):
            if (name := choice.in_force(shelf, other)) != first:
                results.append(Labelled(*shelf, name, scheme=other))
    return results


def _label_shelf(store: Store, shelf: Shelf, name: str, map_batches: Mapper, result: Labelled) -> bool:
    """False if the model was replaced on the way. Its successor starts from the beginning."""
    with store.read() as connection:
        result.articles = result.without_topic = 0
        if not (waiting := count_unlabelled(connection, name, *shelf)):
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
                done = write_labels(connection, name, shelf, running.popleft(), labels)
            result.articles += len(labels) - done
            result.without_topic += sum(not scored for scored in labels[done:])
            progress.update(len(labels))
    return True
