"""Keeping worse pages from replacing better ones, by the evidence of `stubs` and `edits`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from sqlalchemy import Connection, select

from rubrika.storage.articles.edits import Change, compare
from rubrika.storage.articles.identity import Key, Known, find_known, find_predecessors, key_of, rename
from rubrika.storage.articles.preparation import Prepared
from rubrika.storage.articles.record import Article
from rubrika.storage.articles.stub_finder import STUB, StubFinder
from rubrika.storage.articles.stubs import Sighting
from rubrika.storage.articles.writing import hold_versions, load_articles
from rubrika.storage.bulk import among
from rubrika.storage.tables.articles import article_versions


class Screening:
    """Decides which of a batch's articles may be stored. Articles are named by their places in the batch.

    Making one already takes back the stubs of earlier batches, and renames articles whose id has changed.
    """

    def __init__(
        self,
        connection: Connection,
        batch: Mapping[int, Prepared],
        known: dict[Key, Known],
        reextracted: bool,
    ) -> None:
        self._connection, self._batch, self._reextracted = connection, batch, reextracted
        self._articles = {n: item.article for n, item in batch.items()}
        self.known = known
        self._look_up()
        self.reverted = self._find_reverted()
        """The user went back from these texts."""
        self._finder = StubFinder(connection, self._sightings())
        self.taken_back = self._finder.taken_back
        if self.taken_back:
            self.known = find_known(connection, map(key_of, self._articles.values()))
            self._look_up()
        self.held = {n: STUB for n in self._finder.stubs() if not self._is_stored(n)}
        """The reason for each."""
        self._compare()

    def remember(self, known: Mapping[Key, Known]) -> None:
        """Call once the batch is stored, so that later ones can tell if its texts come again."""
        self._finder.save({key: each.id for key, each in known.items()})

    def _look_up(self) -> None:
        """Read the stored articles that the batch would change."""
        self._predecessors = find_predecessors(
            self._connection, self._articles, self.known, self._reextracted
        )
        self._replaced = {
            n: old.id
            for n, item in self._batch.items()
            if (old := self.known.get(key_of(item.article)))
            and (old.digest, old.details_digest) != (item.digest, item.details_digest)
        } | self._predecessors
        self._stored = load_articles(self._connection, set(self._replaced.values()))

    def _is_stored(self, n: int) -> bool:
        old = self.known.get(key_of(self._articles[n]))
        return old is not None and old.digest == self._batch[n].digest and n not in self._predecessors

    def _find_reverted(self) -> set[int]:
        texts = _reverted_texts(self._connection, self._stored)
        reverted = set()
        for n, id_ in self._replaced.items():
            if id_ in texts and not self._is_stored(n):
                new = self._articles[n]
                unwanted = (Sighting(replace(new, title=title, text=text)) for title, text in texts[id_])
                # The stored page is the one that gave the unwanted text, however it is read now.
                if self._reextracted or any(map(Sighting(new).equals, unwanted)):
                    reverted.add(n)
        return reverted

    def _sightings(self) -> dict[int, Sighting]:
        """A page of several articles is no stub, whatever they repeat."""
        pages = {
            n: a.page_id or (a.source, a.external_id.partition("#")[0]) for n, a in self._articles.items()
        }
        sizes = Counter(page for page, _ in {(pages[n], key_of(a)) for n, a in self._articles.items()})
        sightings, first = {}, dict[Key, Article]()
        for n, article in self._articles.items():
            if n in self.reverted or sizes[pages[n]] > 1:
                continue
            known = self.known.get(key_of(article))
            sightings[n] = sighting = Sighting(article, known.id if known else None)
            old = first.setdefault(key_of(article), article)
            if n in self._replaced:
                old = self._stored[self._replaced[n]]
            change = compare(old, article)
            if not (self._reextracted and change.follows_teaser):
                sighting.replacement, sighting.follows_teaser = change.replacement, change.follows_teaser
        return sightings

    def _compare(self) -> None:
        """Hold back the texts that are worse than those they would replace."""
        accepted: dict[Key, Article] = {}
        worse, renamed = {}, {}
        for n, article in self._articles.items():
            if n in self.held or n in self.reverted:
                continue
            key, id_ = key_of(article), self._replaced.get(n)
            # An earlier text of this batch comes before the stored one.
            old = None if n in self._predecessors else accepted.get(key)
            if id_ and not old:
                old = self._stored[id_]
            change = compare(old, article) if old and not self._reextracted else Change()
            if change.worse:
                self.held[n] = change.worse
                if id_ and n not in self._predecessors:
                    worse[id_] = article
                continue
            accepted[key] = article
            if id_ and n in self._predecessors and change.same_story and key not in self.known:
                renamed[key] = id_
        hold_versions(self._connection, worse)
        rename(self._connection, {id_: external_id for (_, external_id), id_ in renamed.items()})
        self.known |= find_known(self._connection, renamed)


def _reverted_texts(connection: Connection, ids: Collection[int]) -> dict[int, list[tuple[str | None, str]]]:
    """The titles and texts from which the user went back."""
    query = select(*article_versions.c["article_id", "title", "text"]).where(
        among(connection, article_versions.c.article_id, ids), article_versions.c.status == "reverted"
    )
    found = defaultdict(list)
    for id_, title, text in connection.execute(query) if ids else ():
        found[id_].append((title, text))
    return found
