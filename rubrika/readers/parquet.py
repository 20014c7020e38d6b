"""Parquet files."""

from collections.abc import Iterator
from functools import partial

from rubrika.readers.columns import check_header, find_columns
from rubrika.readers.expansion import check_expansion
from rubrika.readers.exported import EXPORTED
from rubrika.readers.records import File, Item, Options, Row
from rubrika.readers.rows import articles_from

_BATCH_ROWS = 64


def read_parquet(file: File, options: Options) -> Iterator[Item]:
    return articles_from(partial(_rows, file, options), file, options)


def _rows(file: File, options: Options) -> Iterator[Row]:
    from pyarrow import parquet

    with file.open() as stream:
        size = stream.seek(0, 2)
        table = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        check_expansion(sum(group.total_byte_size for group in groups), size)
        names = table.schema_arrow.names
        check_header(names, options.columns)
        used = EXPORTED.union(["label_kind", "cleaned"], *find_columns(names, options.columns).values())
        number = expanded = 0
        for batch in table.iter_batches(
            _BATCH_ROWS, columns=[n for n in names if n in used], use_threads=False
        ):
            # A dictionary lets a small file repeat a long text without end.
            expanded += batch.nbytes
            check_expansion(expanded, size)
            for values in batch.to_pylist():
                number += 1
                yield Row(number, values)
