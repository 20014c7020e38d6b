"""The records of `jsonl` as Parquet, with a card from which Hugging Face `datasets` loads each topic."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rubrika.exports.formats import jsonl
from rubrika.exports.formats.base import Format
from rubrika.exports.manifest import Corpus

# As a dataset card declares them. Declared, a field keeps its type in a shard where it is always null.
_FEATURES: dict[str, Any] = {
    **dict.fromkeys(("id", "source", "url", "language", "section"), "string"),
    "published_on": "date32",
    "published_at": "timestamp[us, tz=UTC]",
    **dict.fromkeys(("title", "text"), "string"),
    "labels": ["string"],
    "label_kind": "string",
    "user_labels": ["string"],
    "clean_text": "string",
    "topics": ["string"],
    **dict.fromkeys(("topic_origin", "model"), "string"),
    "model_labels": [{"topic": "string", "score": "float64"}],
    "likeness": "float64",
}
_CARD = """---
{}---

# News by topic

Exported by Rubrika. A configuration is a language's general text, or one of its topics:

    datasets.load_dataset(FOLDER, {!r})

`clean_text` is the text to train on, and `text` the article as stored. `manifest.json` has each
configuration's topic and size, and the sources' rights.
"""


def pack(chunks: Iterator[bytes], path: Path, codec: str | None) -> Path:
    import pyarrow as pa
    from pyarrow import json, parquet

    schema = pa.schema(_arrow_type(_FEATURES))
    # Arrow parses a JSON string as a timestamp, but not as a date.
    parsing = json.ParseOptions(pa.schema(_arrow_type(_FEATURES | {"published_on": "timestamp[s]"})))
    with parquet.ParquetWriter(path, schema, compression=codec or "snappy") as writer:
        for chunk in chunks:
            reading = json.ReadOptions(use_threads=False, block_size=len(chunk))
            writer.write_table(json.read_json(io.BytesIO(chunk), reading, parsing).cast(schema))
    return path


def sentences(path: Path) -> Iterator[str]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        for batch in file.iter_batches(1000, columns=["clean_text"]):
            yield "\n".join(batch["clean_text"].to_pylist())


def write_card(root: Path, corpora: list[Corpus]) -> list[str]:
    import yaml

    features = _card_features(_FEATURES)
    # `datasets` refuses a split without rows, and a configuration with a slash in its name.
    configs = [
        {
            "config_name": corpus.folder.replace("/", "-"),
            "data_files": [
                {"split": name, "path": split.files}
                for name, split in corpus.splits.items()
                if split.articles
            ],
        }
        for corpus in corpora
    ]
    header = {
        "configs": [configs[0] | {"default": True}, *configs[1:]],
        "dataset_info": [{"config_name": config["config_name"], "features": features} for config in configs],
    }
    card = _CARD.format(
        yaml.safe_dump(header, allow_unicode=True, sort_keys=False), configs[-1]["config_name"]
    )
    (root / "README.md").write_text(card, encoding="utf-8")
    return ["README.md"]


def _arrow_type(feature: Any) -> Any:
    import pyarrow as pa

    if isinstance(feature, dict):
        return pa.struct({name: _arrow_type(inner) for name, inner in feature.items()})
    if isinstance(feature, list):
        return pa.list_(_arrow_type(feature[0]))
    return pa.timestamp("us", "UTC") if "UTC" in feature else pa.type_for_alias(feature)


def _card_features(features: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": name, "dtype": kind}
        if isinstance(kind, str)
        else {"name": name, "list": kind[0] if isinstance(kind[0], str) else _card_features(kind[0])}
        for name, kind in features.items()
    ]


FORMAT = Format(
    name="{}.parquet",
    preset="raw",
    encode=jsonl.encode,
    sentences=sentences,
    pack=pack,
    companions=write_card,
)
