"""The dataset card, from which Hugging Face `datasets` learns an export's files and its fields' types."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rubrika.exports.formats.jsonl import FEATURES
from rubrika.exports.manifest import UNKNOWN_LANGUAGE, Corpus, Manifest
from rubrika.exports.splits import SPLITS

NAME = "README.md"
_DEFAULT = "default"
# `datasets` makes a folder of a configuration's name, and refuses these characters in it.
_CONFIG_NAME = re.compile(r"\w(?:[^<>:/\\|?*\x00-\x1f]{0,38}\w)?")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&]")
_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M")
_SHOWN_TOPICS = 50

_CLEANED = """\
`text` is the text to train on: the headline first, a sentence a line, and an empty line between paragraphs.
E-mail addresses and telephone, account, card and identity numbers are replaced by placeholders such as
`[PHONE]`. **People's names are not removed.** No sentence of eight words or more is in both `train` and a
held-out split."""
_ORIGINAL = "`text` is the article as stored. **It is not cleaned, and may hold personal data.**"
_RIGHTS = """\
The text belongs to its publishers, and this export grants no licence to it. *Rights* is what the person who
collected a source stated. *Reservation* is how its site reserves text and data mining, if it does."""


def write_card(root: Path, manifest: Manifest) -> None:
    import yaml

    configs, features = _configs(manifest.corpora), _features(FEATURES)
    header = {
        "language": sorted({s.language for s in manifest.sources if s.language and s.articles}),
        "license": "other",
        "task_categories": ["text-generation"],
        "size_categories": [_SIZES[min(max(len(str(manifest.articles)) - 3, 0), len(_SIZES) - 1)]],
        "configs": [{"config_name": name, "data_files": _data_files(own)} for name, own in configs.items()],
        "dataset_info": [{"config_name": name, "features": features} for name in configs],
    }
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    front = yaml.dump(header, Dumper=dumper, allow_unicode=True, sort_keys=False)
    (root / NAME).write_bytes(f"---\n{front}---\n\n{_body(manifest)}\n".encode())


def _configs(corpora: list[Corpus]) -> dict[str, list[Corpus]]:
    """Everything; each folder, with `-` for its slash; and each topic, in all languages, by its own name."""
    configs = {_DEFAULT: [corpus for corpus in corpora if corpus.topic is None]}
    configs |= {corpus.folder.replace("/", "-"): [corpus] for corpus in corpora}
    topics = defaultdict(list)
    for corpus in corpora:
        if corpus.topic and corpus.topic not in configs and _CONFIG_NAME.fullmatch(corpus.topic):
            topics[corpus.topic].append(corpus)
    return configs | topics


def _data_files(corpora: list[Corpus]) -> list[dict[str, Any]]:
    """`datasets` refuses a file or a split without rows."""
    paths = {
        name: [
            file for corpus in corpora if corpus.splits[name].articles for file in corpus.splits[name].files
        ]
        for name in SPLITS
    }
    return [{"split": name, "path": files} for name, files in paths.items() if files]


def _features(features: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"name": name, "dtype": kind}
        if isinstance(kind, str)
        else {"name": name, "list": kind[0] if isinstance(kind[0], str) else _features(kind[0])}
        for name, kind in features.items()
    ]


def _body(manifest: Manifest) -> str:
    general = [corpus for corpus in manifest.corpora if corpus.topic is None]
    topics = sorted((c for c in manifest.corpora if c.topic), key=lambda corpus: -corpus.words)
    options = manifest.options | manifest.options["filters"]
    parts = [
        "# News by topic",
        f"{manifest.articles:,} articles and {manifest.words:,} words, exported by Rubrika. "
        "`datasets.load_dataset(FOLDER)` gives them all, and `datasets.load_dataset(FOLDER, NAME)` one "
        "language or topic. `manifest.json` has the details.",
        _ORIGINAL if options["original"] else _CLEANED,
        "## Sizes",
        _table(
            ("configuration", *(f"{name} articles" for name in SPLITS), "words"),
            (
                (c.folder.replace("/", "-"), *(c.splits[name].articles for name in SPLITS), c.words)
                for c in general + topics[:_SHOWN_TOPICS]
            ),
        ),
    ]
    if len(topics) > _SHOWN_TOPICS:
        parts.append(f"There are {len(topics) - _SHOWN_TOPICS:,} smaller topics too.")
    if manifest.mix:
        headers = ("share", f"{manifest.mix.unit} asked", "written", "articles")
        parts += [
            "## Mix",
            _table(headers, ((s.name, s.asked, s.written, s.articles) for s in manifest.mix.shares)),
        ]
    parts += [
        "## Sources, dates and rights",
        _RIGHTS,
        _table(
            ("source", "language", "articles", "words", "from", "to", "rights", "reservation"),
            (
                (
                    *(s.name, s.language or UNKNOWN_LANGUAGE, s.articles, s.words),
                    *(s.first_day or "undated", s.last_day or "undated"),
                    *(s.rights or "not stated", s.reservation or "none found"),
                )
                for s in manifest.sources
            ),
        ),
        "## Filters",
        _table(("option", "value"), ((k, v) for k, v in options.items() if v and k != "filters")),
        _counts("articles left out", manifest.left_out),
        _counts("taken out of the text", manifest.cleaned),
    ]
    return "\n\n".join(filter(None, parts))


def _counts(heading: str, counts: Mapping[str, int]) -> str:
    return _table((heading, "count"), counts.items()) if counts else ""


def _table(headers: tuple[str, ...], rows: Iterable[tuple[Any, ...]]) -> str:
    lines = [headers, ["---"] * len(headers), *(map(_cell, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(value: Any) -> str:
    """A site's text stays text."""
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, dict):
        return (
            _cell(value["name"]) if "name" in value else _cell([f"{k} = {v}" for k, v in value.items() if v])
        )
    return f"{value:,}" if type(value) is int else _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
