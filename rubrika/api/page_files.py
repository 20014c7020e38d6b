"""Saved pages and WARC files as readers for `import`. The extractor loads only if there is one."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from rubrika.readers.expansion import DAMAGED
from rubrika.readers.records import BadRow, File, Found, Item, Options, Reader, Skipped, Unreadable
from rubrika.storage.articles.record import Article


def _read_html(file: File, options: Options) -> Iterator[Item]:
    from rubrika.api.warc import read_html
    from rubrika.crawler.extract import MAX_PAGE_BYTES

    with file.open() as stream:
        body = stream.read(MAX_PAGE_BYTES + 1)
    if len(body) > MAX_PAGE_BYTES:
        raise Unreadable(f"page larger than {MAX_PAGE_BYTES >> 20} MiB")
    result = read_html(body, file.id, source=file.source, language=options.language)
    if isinstance(result, Article):
        # Whoever sorted the pages into folders has the last word on their topics.
        yield Found(replace(result, section=file.topic, keywords=()) if file.topic else result, file.name)
    elif result.damaged or file.named:
        yield BadRow(file.name, None, result.reason)
    else:
        yield Skipped(file.name, result.reason)


def _read_warc(file: File, options: Options) -> Iterator[Item]:
    from rubrika.api.warc import read_warc

    with suppress(*DAMAGED), file.open() as stream:
        stream.seek(0, io.SEEK_END)  # raises if it expands too far
    with (file.open_gzipped or file.open)() as stream:
        for result in read_warc(stream, source=options.source, language=options.language):
            if isinstance(result, Article):
                yield Found(result, file.name)
            elif result.damaged:
                yield BadRow(file.name, None, result.reason, result.place)
            else:
                yield Skipped(file.name, result.reason)


PAGE_READERS: dict[str, Reader] = {".html": _read_html, ".warc": _read_warc}
