"""`rubrika.toml`: which sites to crawl when, and what to export afterwards."""

import os
from collections.abc import Collection, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from rubrika.classify.methods import METHODS
from rubrika.crawler.profile import built_in_names
from rubrika.errors import UsageError
from rubrika.exports.compression import CODECS
from rubrika.exports.formats import FORMATS
from rubrika.exports.options import check_choice
from rubrika.text.presets import PRESETS
from rubrika.text.toml_files import read_toml

_Count = Annotated[int, Meta(ge=1)]
_Names = str | tuple[str, ...] | None


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    def given(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def check(self, key: str, known: Collection[str]) -> None:
        if (value := getattr(self, key)) is not None and value not in known:
            raise ValueError(f"`{key}` is one of {', '.join(known)}, not {value!r}")


class Export(_Table, frozen=True, kw_only=True):
    """The arguments of `rubrika.export`."""

    directory: str
    format: str | None = None
    preset: str | None = None
    merge_letters: bool | None = None
    compress: str | None = None
    shard_mb: Annotated[float, Meta(gt=0)] | None = None
    topics: _Names = None
    sources: _Names = None
    languages: _Names = None
    since: date | None = None
    until: date | None = None
    origins: tuple[Literal["user", "editor", "model"], ...] | None = None
    min_score: Annotated[float, Meta(ge=0, le=1)] | None = None
    model: str | None = None
    min_articles: _Count | None = None
    max_words: _Count | None = None
    like: str | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        self.check("format", FORMATS)
        self.check("preset", PRESETS)
        self.check("compress", CODECS)


class Job(_Table, frozen=True, kw_only=True):
    sites: Annotated[tuple[str, ...], Meta(min_length=1)]
    cron: str
    method: str | None = None
    exports: tuple[Export, ...] = ()
    # The rest are the options of `rubrika.crawl`.
    since: date | None = None
    until: date | None = None
    limit: _Count | None = None
    delay: Annotated[float, Meta(ge=0)] | None = None
    base_url: str | None = None
    rights: Literal["research", "licensed"] | None = None
    contact: str | None = None
    wayback: bool | None = None

    def __post_init__(self) -> None:
        self.check("method", METHODS)
        try:
            CronSim(self.cron, datetime.now())
        except CronSimError as error:
            raise ValueError(f"`cron` is wrong ({error}); 30 2 * * * is 02:30 every day") from None

    @property
    def crawl_options(self) -> dict[str, Any]:
        return {k: v for k, v in self.given().items() if k not in ("sites", "cron", "method", "exports")}


class Timetable(_Table, frozen=True, kw_only=True):
    jobs: Annotated[dict[str, Job], Meta(min_length=1)]
    timezone: str | None = None
    """Of the cron times; by default the machine's."""

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone or "UTC")
        except (LookupError, ValueError, OSError):
            raise ValueError(
                f"`timezone` takes a name such as Europe/Prague, not {self.timezone!r}"
            ) from None


def read_timetable(config: str | os.PathLike[str], only: Sequence[str] = ()) -> Timetable:
    """The jobs that are named, else all. Their paths start at the file's folder."""
    path = Path(config).expanduser()
    if not path.is_file():
        raise UsageError(f"there is no file {path}; write the jobs into it, or name another with --config")
    timetable = read_toml(path, Timetable)
    only = [only] if isinstance(only, str) else only
    for name in only:
        check_choice("job", name, timetable.jobs)
    folder = path.resolve().parent
    return replace(
        timetable, jobs={name: _placed(timetable.jobs[name], folder) for name in only or timetable.jobs}
    )


def _placed(job: Job, folder: Path) -> Job:
    def place(path: str) -> str:
        return str(folder / Path(path).expanduser())

    return replace(
        job,
        sites=tuple(site if "://" in site or site in built_in_names() else place(site) for site in job.sites),
        exports=tuple(
            replace(export, directory=place(export.directory), like=export.like and place(export.like))
            for export in job.exports
        ),
    )
