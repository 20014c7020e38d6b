"""The records of `jsonl` as Parquet."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rubrika.exports.formats import jsonl
from rubrika.exports.formats.base import Format


def pack(chunks: Iterator[bytes], path: Path, codec: str | None) -> Path:
    import pyarrow as pa
    from pyarrow import json, parquet

    schema = pa.schema(_arrow_type(jsonl.FEATURES))
    # Arrow parses a JSON string as a timestamp, but not as a date.
    parsing = json.ParseOptions(pa.schema(_arrow_type(jsonl.FEATURES | {"published_on": "timestamp[s]"})))
    with (
        path.open("wb") as file,
        parquet.ParquetWriter(file, schema, compression=codec or "snappy") as writer,
    ):
        for chunk in chunks:
            reading = json.ReadOptions(use_threads=False, block_size=len(chunk))
            writer.write_table(json.read_json(io.BytesIO(chunk), reading, parsing).cast(schema))
    return path


def records(path: Path) -> Iterator[dict[str, Any]]:
    from pyarrow import parquet

    with path.open("rb") as stream, parquet.ParquetFile(stream) as file:
        for batch in file.iter_batches(1000):
            yield from batch.to_pylist()


def _arrow_type(feature: Any) -> Any:
    import pyarrow as pa

    if isinstance(feature, dict):
        return pa.struct({name: _arrow_type(inner) for name, inner in feature.items()})
    if isinstance(feature, list):
        return pa.list_(_arrow_type(feature[0]))
    return pa.timestamp("us", "UTC") if "UTC" in feature else pa.type_for_alias(feature)


FORMAT = Format(
    name="{}.parquet",
    preset="raw",
    encode=jsonl.encode,
    sentences=lambda path: jsonl.texts(records(path)),
    records=records,
    pack=pack,
)
