"""Articles from the items of a user's own Scrapy spider."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import PurePosixPath

from rubrika.readers.published import Ambiguous
from rubrika.readers.records import BadRow, File, Found, Options, Row, Unreadable
from rubrika.readers.rows import RowReader


def read_items(items: Sequence[Row], source: str, options: Options) -> Iterator[Found | BadRow]:
    """Unlike a file, a crawl cannot simply be run again, so an unclear date costs only itself."""
    spider = File(f"spider {source}", PurePosixPath(), BytesIO, source)
    dated, undated = (
        RowReader(lambda: iter(items), spider, each, id_fields=("id", "url"))
        for each in (options, replace(options, columns={**options.columns, "date": ""}))
    )
    for item in items:
        try:
            try:
                yield dated.found(item)._replace(from_page=True)
            except Ambiguous:
                yield undated.found(item)._replace(lost_date=str(dated.written_date(item)), from_page=True)
        except Unreadable as error:
            yield BadRow(spider.name, item.line, *error.args)
