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
from rubrika.crawler.profile import built_in_names, read_site_list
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
    scheme: str | None = None
    model: str | None = None
    min_articles: _Count | None = None
    max_words: _Count | None = None
    like: str | None = None
    original: bool | None = None
    exclude: _Names = None
    after: str | None = None
    mix: str | None = None
    keep_low_quality: bool | None = None
    write_dropped: bool | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        self.check("format", FORMATS)
        self.check("preset", PRESETS)
        self.check("compress", CODECS)


class Job(_Table, frozen=True, kw_only=True):
    cron: str
    sites: str | tuple[str, ...] = ()
    """Or the path of a file with a site a line."""
    method: str | None = None
    scheme: str | None = None
    """For the exports that name none."""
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
        if not (self.sites or self.exports):
            raise ValueError("a job needs `sites`, `exports` or both")
        try:
            CronSim(self.cron, datetime.now())
        except CronSimError as error:
            raise ValueError(f"`cron` is wrong ({error}); 30 2 * * * is 02:30 every day") from None

    @property
    def crawl_options(self) -> dict[str, Any]:
        own = ("sites", "cron", "method", "scheme", "exports")
        return {key: value for key, value in self.given().items() if key not in own}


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

    def placed_export(export: Export) -> Export:
        given = export.given()
        paths = {key: place(given[key]) for key in ("directory", "like", "after", "mix") if key in given}
        exclude = [export.exclude] if isinstance(export.exclude, str) else export.exclude or ()
        # A scheme may also be named: a built-in one, or one that was trained before.
        if (scheme := export.scheme or job.scheme) and Path(place(scheme)).is_file():
            scheme = place(scheme)
        return replace(export, **paths, exclude=tuple(map(place, exclude)) or None, scheme=scheme)

    if not isinstance(job.sites, str):
        sites = [site if "://" in site or site in built_in_names() else place(site) for site in job.sites]
    elif "://" in job.sites or job.sites in built_in_names():
        sites = [job.sites]
    else:
        sites = read_site_list(place(job.sites))
    return replace(job, sites=tuple(sites), exports=tuple(map(placed_export, job.exports)))
