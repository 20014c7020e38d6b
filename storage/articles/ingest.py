"""The one way in for articles, crawled or imported."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Literal

from sqlalchemy import Connection

from rubrika.storage.articles.blocklist import find_blocked
from rubrika.storage.articles.counters import last_id
from rubrika.storage.articles.identity import Key, Known, find_known, keep_apart, keep_spelling, key_of
from rubrika.storage.articles.preparation import Prepared, Refused, prepare, prepare_stored
from rubrika.storage.articles.record import Article
from rubrika.storage.articles.screening import Screening
from rubrika.storage.articles.writing import add_articles, load_articles, revise_articles
from rubrika.storage.bulk import prefer_indexes
from rubrika.storage.database import Store

__all__ = ["Ingested", "Outcome", "ingest", "ingest_batches", "prepare"]

Outcome = Literal["added", "revised", "updated", "unchanged", "held", "blocked", "refused", "conflict"]


@dataclass
class Ingested:
    outcomes: list[Outcome] = field(default_factory=list)
    """What became of each article, in the order given."""
    added: int = 0
    duplicates: int = 0
    """How many of those added are copies."""
    revised: int = 0
    """Their title or text changed, and the old version is kept."""
    updated: int = 0
    """Only their labels, dates or the like changed."""
    unchanged: int = 0
    conflicts: list[Article] = field(default_factory=list)
    """Not stored: the id is taken by another text."""
    refused: list[tuple[Article, str]] = field(default_factory=list)
    """Not stored, and never can be; with the reason."""
    held: list[tuple[Article, str]] = field(default_factory=list)
    """Not stored: a stub, or worse than the stored text; with the reason. Ask for its page again."""
    blocked: list[Article] = field(default_factory=list)
    """Not stored: the user removed the article, or went back from this text."""
    taken_back: Counter[str] = field(default_factory=Counter)
    """By source, articles and edits of earlier batches that turned out to be stubs, and were undone."""

    @property
    def rejected(self) -> Counter[str]:
        return Counter(reason for _, reason in (*self.refused, *self.held))


def ingest(
    connection: Connection,
    batch: Sequence[Article | Prepared | Refused],
    *,
    revise: bool = False,
    screen: bool = False,
    reextracted: bool = False,
) -> Ingested:
    """Store up to some ten thousand articles inside a `Store.write` transaction. Call `prepare` outside it.

    A known id with other labels or dates is updated. With another text it is a conflict or, with `revise`, an
    edit that keeps the old version. `screen` is for texts from web pages: it holds back stubs, and texts that
    are worse than the stored one. With `reextracted` the pages are the stored ones, so they are no worse.
    """
    prepared = prepare(batch)
    ready = {n: item for n, item in enumerate(prepared) if isinstance(item, Prepared)}
    prefer_indexes(connection)
    for identify in (keep_spelling, keep_apart) if screen else ():
        for n, article in identify(connection, _articles(ready)).items():
            ready[n] = ready[n]._replace(article=article)
    known = find_known(connection, (key_of(item.article) for item in ready.values()))
    unknown = {n: item.article for n, item in ready.items() if key_of(item.article) not in known}
    outcomes: dict[int, Outcome] = dict.fromkeys(find_blocked(connection, unknown, screen), "blocked")
    result, held = Ingested(), {}
    if screen:
        screening = Screening(connection, _without(ready, outcomes), known, reextracted)
        known, held, result.taken_back = screening.known, screening.held, screening.taken_back
        outcomes.update(dict.fromkeys(screening.reverted, "blocked"))
        outcomes.update(dict.fromkeys(held, "held"))
    ready = _without(ready, outcomes)
    if not (screen and revise):
        ready |= _completed(connection, ready, known, revise)
    outcomes |= _write(connection, ready, known, revise, result)
    if screen:
        screening.remember(known)

    result.outcomes = [outcomes.get(n, "refused") for n in range(len(prepared))]
    result.unchanged = result.outcomes.count("unchanged")
    result.conflicts = [prepared[n].given for n in sorted(outcomes) if outcomes[n] == "conflict"]
    result.blocked = [prepared[n].given for n in sorted(outcomes) if outcomes[n] == "blocked"]
    result.held = [(prepared[n].given, held[n]) for n in sorted(held)]
    result.refused = [(item.given, item.reason) for item in prepared if isinstance(item, Refused)]
    return result


def ingest_batches(
    store: Store, batches: Iterable[Sequence[Article]], *, revise: bool = False, screen: bool = False
) -> Iterator[Ingested]:
    """Store each batch in a transaction of its own, while the next ones are read and prepared."""

    def write(batch: list[Prepared | Refused]) -> Ingested:
        with store.write() as connection:
            return ingest(connection, batch, revise=revise, screen=screen)

    writing: Future[Ingested] | None = None
    with ThreadPoolExecutor(1) as writer:
        for batch in map(prepare, batches):
            written = writing and writing.result()
            writing = writer.submit(write, batch)
            if written:
                yield written
        if writing:
            yield writing.result()


def _articles(ready: Mapping[int, Prepared]) -> dict[int, Article]:
    return {n: item.article for n, item in ready.items()}


def _without(ready: Mapping[int, Prepared], settled: Mapping[int, Outcome]) -> dict[int, Prepared]:
    return {n: item for n, item in ready.items() if n not in settled}


def _completed(
    connection: Connection, ready: Mapping[int, Prepared], known: Mapping[Key, Known], revise: bool
) -> dict[int, Prepared]:
    """Stored articles that arrive from a file again keep whatever the file does not say about them."""
    ids = {
        n: old.id
        for n, item in ready.items()
        if (old := known.get(key_of(item.article)))
        and old.details_digest != item.details_digest
        and (revise or old.digest == item.digest)
    }
    stored = load_articles(connection, set(ids.values()))
    merged = {n: _merge(stored[id_], ready[n].article) for n, id_ in ids.items()}
    return prepare_stored({n: article for n, article in merged.items() if article != ready[n].article})


def _merge(old: Article, new: Article) -> Article:
    same_day = new.published_on in (None, old.published_on)
    return replace(
        new,
        # The file's may be only detected, where the stored one was named by the user.
        language=old.language or new.language,
        section=new.section or old.section,
        keywords=new.keywords or old.keywords,
        published_on=new.published_on or old.published_on,
        published_at=new.published_at or (old.published_at if same_day else None),
        kind=old.kind if new.kind == "article" and old.text == new.text else new.kind,
        url=new.url or old.url,
        page_id=new.page_id or old.page_id,
    )


def _write(
    connection: Connection,
    ready: Mapping[int, Prepared],
    known: dict[Key, Known],
    revise: bool,
    result: Ingested,
) -> dict[int, Outcome]:
    """Add and edit the articles, keep `known` up to date, and count them in `result`."""
    highest = last_id(connection)
    outcomes: dict[int, Outcome] = {}
    new: dict[int, Prepared] = {}
    edits: dict[int, Prepared] = {}
    reworded, seen = set(), set()
    for n, item in ready.items():
        key = key_of(item.article)
        old = known.get(key)
        if old is None:
            id_ = highest + len(new) + 1
            new[id_], outcomes[n] = item, "added"
        elif old.digest != item.digest and not revise:
            outcomes[n] = "conflict"
            continue
        elif old.digest != item.digest:
            id_ = old.id
            edits[id_], outcomes[n] = item, "revised"
            reworded.add(id_)
        # Where a file repeats a row, the first counts.
        elif old.details_digest != item.details_digest and (revise or key not in seen):
            id_ = old.id
            edits[id_], outcomes[n] = item, "updated"
        else:
            id_, outcomes[n] = old.id, "unchanged"
        seen.add(key)
        known[key] = Known(id_, item.digest, item.details_digest)
    if new:
        result.added, result.duplicates = len(new), add_articles(connection, new)
    if edits:
        revise_articles(connection, edits)
        result.revised, result.updated = len(reworded), len(edits) - len(reworded)
    return outcomes
