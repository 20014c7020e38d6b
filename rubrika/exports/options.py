"""What an export is asked for."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import msgspec

from rubrika.errors import UsageError
from rubrika.exports.compression import CODECS
from rubrika.exports.formats import FORMATS
from rubrika.storage.articles.selection import Selection
from rubrika.text.presets import PRESETS


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """Everything but the store that decides an export's bytes."""

    format: str = "text"
    preset: str = "raw"
    merge_letters: bool = False
    compress: str | None = None
    shard_mb: float | None = None
    filters: Selection
    model: str | None = None
    min_articles: int | None = None
    max_words: int | None = None
    original: bool = False
    keep_low_quality: bool = False
    write_dropped: bool = False
    # Each file is given by its name and a hash of its content, and a mix by its settings.
    like: dict[str, str] | None = None
    exclude: tuple[dict[str, str], ...] = ()
    after: dict[str, str] | None = None
    mix: dict[str, Any] | None = None

    def as_json(self) -> dict[str, Any]:
        return msgspec.json.decode(msgspec.json.encode(self))

    def __post_init__(self) -> None:
        check_choice("format", self.format, FORMATS)
        check_choice("preset", self.preset, PRESETS)
        if self.compress is not None:
            check_choice("compress", self.compress, CODECS)
        if self.original and not FORMATS[self.format].records:
            raise UsageError(f"--original needs --format jsonl or parquet, not {self.format}")
        if self.original and (self.preset != "raw" or self.merge_letters or self.mix):
            raise UsageError(
                "--original writes articles as stored, so it takes no --preset, --merge-letters or --mix"
            )
        if self.mix and self.format == "kaldi":
            raise UsageError("a mix is shuffled and Kaldi's files are sorted; choose another --format")
        for name in ("shard_mb", "min_articles", "max_words"):
            if (number := getattr(self, name)) is not None and not 0 < number < float("inf"):
                raise UsageError(f"--{name.replace('_', '-')} must be a number above 0, not {number}")
        if (score := self.filters.min_score) is not None and not 0 <= score <= 1:
            raise UsageError(f"--min-score is a probability from 0 to 1, not {score}")


def check_choice(option: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        raise UsageError(f"--{option} is one of {', '.join(known)}, not {value!r}")
