"""Counting the addresses that give a text, across runs, and taking back stubs that were stored."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Connection, bindparam, delete, exists, select

from rubrika.storage.articles.identity import Key, key_of
from rubrika.storage.articles.preparation import prepare_stored
from rubrika.storage.articles.record import EXCLUDED, Article
from rubrika.storage.articles.stubs import FEWEST_ADDRESSES, SHORT_WORDS, Sighting, Stub, is_stub, weight
from rubrika.storage.articles.versions import read_versions
from rubrika.storage.articles.writing import delete_articles, load_articles, revise_articles
from rubrika.storage.bulk import among, insert_rows
from rubrika.storage.queue.bodies import fetch_again
from rubrika.storage.tables.history import stub_candidates, stubs
from rubrika.storage.tables.topics import corrections

STUB = "the same text as at other addresses"

# Under one key. So thousands of real articles on one template cost no more each than a few.
_MOST_CANDIDATES = 24


class StubFinder:
    """Finds the stubs in one batch, with the help of what earlier batches and runs have seen."""

    def __init__(self, connection: Connection, sightings: Mapping[int, Sighting]) -> None:
        self._connection = connection
        self._sightings = sightings
        self._stubs = self._read_stubs({key for each in sightings.values() for key in each.ends})
        unknown = [each for each in sightings.values() if not self._is_known(each)]
        self._saved: set[tuple[int, int, int]] = set()
        self._candidates = self._read_candidates({key for each in unknown for key in each.keys})
        self._unsaved: list[tuple[int, Sighting]] = []
        self.taken_back: Counter[str] = Counter()
        """By source, the stored articles and edits that turned out to be stubs."""
        for sighting in [each for each in unknown if self._add(each)]:
            self._weigh(sighting)

    def stubs(self) -> set[int]:
        return {n for n, sighting in self._sightings.items() if self._is_known(sighting)}

    def save(self, article_ids: Mapping[Key, int]) -> None:
        """Remember the other sightings, once their articles have ids."""
        rows = {
            (key, id_, each.article.page_id or 0): each.pack() if each.replaces else None
            for key, each in self._unsaved
            if (id_ := article_ids.get(key_of(each.article))) and not self._is_known(each)
        }
        # An address's new text may have the key of its old one.
        if stale := [dict(zip("kap", row, strict=True)) for row in rows.keys() & self._saved]:
            same = (
                column == bindparam(name)
                for column, name in zip(stub_candidates.primary_key, "kap", strict=True)
            )
            self._connection.execute(delete(stub_candidates).where(*same), stale)
        values = ((*key, words) for key, words in rows.items())
        insert_rows(self._connection, stub_candidates, stub_candidates.c.keys(), values)

    def _is_known(self, sighting: Sighting) -> bool:
        return any(self._stubs[key].is_in(sighting) for key in sighting.ends if key in self._stubs)

    def _others(self, sighting: Sighting) -> list[Sighting]:
        """Those at other addresses that may have its text."""
        found = {address: each for key in sighting.keys for address, each in self._candidates[key].items()}
        return [each for address, each in found.items() if address != sighting.address]

    def _add(self, sighting: Sighting) -> bool:
        """Returns False for one that is no evidence, such as one more copy of a long article."""
        if (others := self._others(sighting)) and not weight(sighting, others):
            return False
        for key in sighting.keys:
            candidates = self._candidates[key]
            earlier = candidates.get(sighting.address)
            if sighting.replaces if earlier else len(candidates) < _MOST_CANDIDATES:
                candidates[sighting.address] = sighting
                self._unsaved.append((key, sighting))
        return True

    def _weigh(self, sighting: Sighting) -> None:
        others = self._others(sighting)
        # Comparing the texts is the costly part, so it comes last.
        if len(others) + 1 < FEWEST_ADDRESSES or not is_stub([sighting, *others]) or self._is_known(sighting):
            return
        group = [sighting, *filter(sighting.resembles, others)]
        if not is_stub(group):
            return
        stub = Stub(sighting.pack(), any(each.follows_teaser for each in group))
        keys = {key for each in group if not each.saved_words for key in each.ends}
        self._stubs |= dict.fromkeys(keys, stub)
        self._connection.execute(delete(stubs).where(stubs.c.key.in_(keys)))
        rows = [(key, sighting.article.source, stub.words, stub.follows_teaser) for key in keys]
        insert_rows(self._connection, stubs, stubs.c.keys(), rows)
        # A site that fails may show one of its real articles at the addresses of others.
        own = [each for each in group if not each.replaces]
        spared = own if len(own) == 1 and len(own[0].words) > SHORT_WORDS else []
        self._take_back(stub, [each for each in group if each.article_id and each not in spared])

    def _take_back(self, stub: Stub, sightings: Collection[Sighting]) -> None:
        """Give each article that has the stub its earlier text, or delete it if it never had another."""
        connection = self._connection
        stored = load_articles(connection, {each.article_id for each in sightings if each.article_id})
        restored, deleted = {}, []
        for id_, article in stored.items():
            if article.kind == EXCLUDED or not _has(stub, article, edited=True):
                continue
            versions = read_versions(connection, id_)
            if earlier := [
                a for v, a in versions if v.status == "earlier" and not _has(stub, a, edited=True)
            ]:
                restored[id_] = earlier[-1]
            elif _has(stub, article) and not _is_corrected(connection, id_):
                deleted.append(id_)
        if restored:
            revise_articles(connection, prepare_stored(restored), "stub")
        if deleted:
            delete_articles(connection, deleted)
        undone = {*restored, *deleted}
        self.taken_back.update(stored[id_].source for id_ in undone)
        page_ids = {each.article.page_id for each in sightings if each.article_id in undone}
        fetch_again(connection, filter(None, page_ids), STUB)

    def _read_stubs(self, keys: Iterable[int]) -> dict[int, Stub]:
        query = select(*stubs.c["key", "words", "follows_teaser"])
        rows = self._connection.execute(query.where(among(self._connection, stubs.c.key, keys)))
        return {key: Stub(words, follows_teaser) for key, words, follows_teaser in rows}

    def _read_candidates(self, keys: Iterable[int]) -> dict[int, dict[tuple[str, int], Sighting]]:
        query = select(stub_candidates).where(among(self._connection, stub_candidates.c.key, keys))
        rows = self._connection.execute(query.order_by(stub_candidates.c.article_id)).all()
        stored = load_articles(self._connection, {row.article_id for row in rows})
        candidates: dict[int, dict[tuple[str, int], Sighting]] = defaultdict(dict)
        for key, id_, page_id, words in rows:
            self._saved.add((key, id_, page_id))
            if id_ in stored:
                sighting = Sighting(replace(stored[id_], page_id=page_id or None), id_, saved_words=words)
                candidates[key][sighting.address] = sighting
        return candidates


def _is_corrected(connection: Connection, article_id: int) -> bool:
    return connection.scalar(select(exists().where(corrections.c.article_id == article_id))) or False


def _has(stub: Stub, article: Article, edited: bool = False) -> bool:
    """In an edit, the teaser before a stub can be of any length, and the address is no evidence."""
    if edited and stub.follows_teaser:
        lines = article.text.split("\n")
        tails = ("\n".join(lines[start:]) for start in range(max(0, len(lines) - 12), len(lines)))
        return any(stub.is_in(Sighting(article, replacement=tail)) for tail in tails)
    return stub.is_in(Sighting(article, replacement=article.text if edited else None))
