"""Reading back what `export` wrote."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from rubrika.readers.cells import as_labels, as_text
from rubrika.readers.records import Found, Options, Unreadable

# Only a row with all of these names its own source; elsewhere that column holds an agency or an address.
EXPORTED = {"id", "source", "section", "language", "published_on", "labels", "user_labels"}
_log = logging.getLogger("rubrika.import")


def as_exported(found: Found, values: dict[str, Any], options: Options) -> Found:
    """Nothing in such a row is guessed at: a section named `NA` is one, and no language stays none."""
    # Without `labels` the row's `topics` would be taken for them, and those may be a model's.
    has_keywords = values["labels"] and values.get("label_kind") != "section"
    article = replace(
        found.article,
        source=options.source or as_text(values["source"] or found.article.source, "source"),
        external_id=as_text(values["id"] or found.article.external_id, "id"),
        section=as_text(values["section"] or "", "section") or None,
        keywords=found.article.keywords if has_keywords else (),
    )
    corrections = as_labels(values["user_labels"] or [], None, commas=True)
    return found._replace(
        article=article, corrections=corrections, settled=True, cleaned=values.get("cleaned") is True
    )


def general_files(folder: Path) -> list[Path] | None:
    """The files that hold every article once, or None if the folder is no export."""
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
    except (OSError, ValueError):
        return None
    if not isinstance(manifest, dict) or manifest.get("generator") != "rubrika":
        return None
    files = sorted(path for pattern in ("*/*.jsonl*", "*/*.parquet") for path in folder.glob(pattern))
    if not files:
        raise Unreadable("an export without whole articles", "export with --original")
    # `Found.cleaned` tells the same of an export that is not of the originals.
    if manifest.get("options", {}).get("original", True) and (left_out := manifest.get("left_out")):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        _log.warning("%s is not a full copy of its store; it left out: %s", folder, reasons)
    return files
