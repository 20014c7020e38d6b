"""Keeps an unattended run from replacing an export with one that has lost most of its words or topics."""

import shlex
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from rubrika.errors import RubrikaError
from rubrika.exports import ledger
from rubrika.exports.manifest import Manifest

# Options that change how an export is packed, and not how much it holds.
_PACKING = ("compress", "shard_mb", "write_dropped")


def refuse_shrinkage(connection: Connection, folder: Path, earlier: Manifest, new: Manifest) -> None:
    """Raises unless the user gave a reason: other options, other topic settings, or `remove`."""
    topics_before, topics_now = _count_topics(earlier), _count_topics(new)
    lost_words = 2 * new.words < earlier.words
    lost_topics = 2 * topics_now < topics_before and earlier.topic_settings in (None, new.topic_settings)
    if not (lost_words or lost_topics) or new.options["after"] or _asks_for_other_text(earlier, new):
        return
    removed = _removed_words(connection, folder, earlier, new)
    losses = []
    if 2 * new.words < earlier.words - removed:
        losses.append(f"{new.words:,} words in place of {earlier.words:,}")
    if lost_topics and 2 * removed < earlier.words and not _source_names(earlier) - _source_names(new):
        losses.append(f"{topics_now:,} topic{'s' * (topics_now != 1)} in place of {topics_before:,}")
    if losses:
        raise RubrikaError(
            f"kept the earlier export, since the new one would have {' and '.join(losses)}. "
            "Look for the cause with `rubrika runs` and `rubrika topics`. To accept the loss, move "
            f"{shlex.quote(str(folder))} away and run again, or run `rubrika export` "
            "with the same options"
        )


def _count_topics(manifest: Manifest) -> int:
    return sum(corpus.topic is not None for corpus in manifest.corpora)


def _source_names(manifest: Manifest) -> set[str]:
    return {source.name for source in manifest.sources}


def _asks_for_other_text(earlier: Manifest, new: Manifest) -> bool:
    """A further source is no reason to shrink."""
    before, now = _given(earlier.options), _given(new.options)
    before.pop("sources", None)
    sources = set(now.pop("sources", ()))
    return before != now or bool(sources and _source_names(earlier) - sources)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """Without the unset options, which an earlier release may not have had."""
    flat = options | options["filters"]
    return {name: value for name, value in flat.items() if value and name not in ("filters", *_PACKING)}


def _removed_words(connection: Connection, folder: Path, earlier: Manifest, new: Manifest) -> int:
    """Of the earlier export's articles that are no longer stored. Only `remove` deletes any."""
    if not (folder / ledger.NAME).is_file():
        return earlier.words if _source_names(earlier) - _source_names(new) else 0
    compared = ledger.Comparison(connection, [folder / ledger.NAME])
    return int(compared.entries["words"][compared.ids == 0].sum())
