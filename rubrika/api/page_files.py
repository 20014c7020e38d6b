"""Readers of saved pages, WARC and WordPress files for `import`. The extractor loads only if there is one."""

from collections.abc import Container, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from rubrika.crawler.reservations import STATEMENTS
from rubrika.errors import RubrikaError, UsageError
from rubrika.readers.records import BadRow, File, Found, Item, Options, Reader, Skipped, Unreadable
from rubrika.storage.articles.record import Article
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.queue import site_state
from rubrika.storage.rights import sources_with_statement
from rubrika.workers import CORES, Mapper, mapper

if TYPE_CHECKING:
    from rubrika.api.warc import Reservations

# Enough to keep the workers busy while this process stores what they have extracted.
_BATCHES_A_CORE = 12


class PageReaders(ExitStack):
    """The readers of one import, which share their workers and what they learn about reservations."""

    def __init__(self, rights: str | None = None, cluster: str | None = None, db: Location = None) -> None:
        super().__init__()
        if rights not in (None, *STATEMENTS):
            raise UsageError(f"--rights takes {' or '.join(STATEMENTS)}")
        self._statement, self._cluster, self._db = rights, cluster, db
        self._reservations: Reservations | None = None
        self.readers: dict[str, Reader] = {
            ".html": self._read_html,
            ".warc": self._read_warc,
            "wxr": _read_wordpress_export,
            "wp-json": _read_wordpress_json,
        }

    def record_rights(self, store: Store, imported: Container[str]) -> None:
        """As after a crawl, the statement is remembered for each source and goes into manifests."""
        if not self._reservations:
            return
        found = self._reservations.by_source
        sources = [source for source in found if source in imported]
        with store.write() as connection:
            if self._statement:
                site_state.set_statement(connection, sources, self._statement)
            for source in sources:
                if reservation := found[source]:
                    site_state.set_reservation(connection, source, reservation)

    @cached_property
    def _map(self) -> Mapper:
        return self.enter_context(mapper(self._cluster, "processes", ahead=_BATCHES_A_CORE * CORES))

    def _known_reservations(self) -> "Reservations":
        from rubrika.api.warc import Reservations, Rights

        if not self._reservations:
            sources: frozenset[str] = frozenset()
            # There may be no store yet.
            with suppress(RubrikaError), open_store(self._db) as store, store.read() as connection:
                sources = sources_with_statement(connection)
            self._reservations = Reservations(Rights(self._statement, sources))
        return self._reservations

    def _read_html(self, file: File, options: Options) -> Iterator[Item]:
        from rubrika.api.warc import read_html
        from rubrika.crawler.extract import MAX_PAGE_BYTES

        with file.open() as stream:
            body = stream.read(MAX_PAGE_BYTES + 1)
        if len(body) > MAX_PAGE_BYTES:
            raise Unreadable(f"page larger than {MAX_PAGE_BYTES >> 20} MiB")
        reservations = self._known_reservations()
        result = read_html(
            body, file.id, source=file.source, language=options.language, reservations=reservations
        )
        if isinstance(result, Article):
            # Whoever sorted the pages into folders has the last word on their topics.
            article = replace(result, section=file.topic, keywords=()) if file.topic else result
            yield Found(article, file.name, from_page=True)
        elif result.damaged or file.named:
            yield BadRow(file.name, None, result.reason)
        else:
            yield Skipped(file.name, result.reason)

    def _read_warc(self, file: File, options: Options) -> Iterator[Item]:
        from rubrika.api.warc import read_warc

        with (file.open_gzipped or file.open)() as stream:
            for result in read_warc(stream, options, self._map, self._known_reservations()):
                if isinstance(result, Article):
                    yield Found(result, file.name, from_page=True)
                elif result.damaged:
                    yield BadRow(file.name, None, result.reason, result.place)
                else:
                    yield Skipped(file.name, result.reason)


def _read_wordpress_export(file: File, options: Options) -> Iterator[Item]:
    from rubrika.api.wordpress_files import read_export_file

    return read_export_file(file, options)


def _read_wordpress_json(file: File, options: Options) -> Iterator[Item]:
    from rubrika.api.wordpress_files import read_api_file

    return read_api_file(file, options)
