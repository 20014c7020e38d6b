"""Running the jobs of `rubrika.toml`, now or at their times."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from cronsim import CronSim
from tzlocal import get_localzone

from rubrika.api.jobs import read_timetable
from rubrika.api.pipeline import Ran, run_job
from rubrika.errors import RubrikaError
from rubrika.storage.database import Location, open_store

log = logging.getLogger("rubrika.schedule")

_Config = str | os.PathLike[str]
# A timer stands still while the machine sleeps, so the clock is read again this often.
_CLOCK_CHECK_SECONDS = 30


def run_jobs(
    config: _Config = "rubrika.toml", *, jobs: Sequence[str] = (), db: Location = None
) -> dict[str, Ran]:
    """Run the named jobs, else all, once and now. A job that fails does not stop the next."""
    results = {}
    for name, job in read_timetable(config, jobs).jobs.items():
        exports = [export.given() for export in job.exports]
        try:
            results[name] = run_job(job.sites, exports, job.method, job.crawl_options, db)
        except RubrikaError as error:
            results[name] = Ran(errors=[str(error)])
    return results


def schedule(
    config: _Config = "rubrika.toml",
    *,
    jobs: Sequence[str] = (),
    stop: threading.Event | None = None,
    db: Location = None,
) -> None:
    """Run the jobs at their times until `stop` is set or the caller is interrupted."""
    timetable = read_timetable(config, jobs)
    stop = stop or threading.Event()
    with open_store(db, create=True) as store:
        # Unlike an argument, the environment does not show a password in the list of processes.
        environment = os.environ | {"RUBRIKA_DB": store.url.render_as_string(hide_password=False)}
    zone = ZoneInfo(timetable.timezone) if timetable.timezone else get_localzone()
    path = Path(config).expanduser().resolve()
    with ThreadPoolExecutor(len(timetable.jobs)) as pool:
        try:
            timers = [
                pool.submit(_repeat, name, job.cron, zone, partial(_run_apart, path, name, environment), stop)
                for name, job in timetable.jobs.items()
            ]
            for timer in as_completed(timers):
                timer.result()
        finally:
            stop.set()


def next_time(cron: str, after: datetime) -> datetime | None:
    """As cron reads it, changes of summer time included."""
    return next(CronSim(cron, after), None)


def _repeat(
    name: str, cron: str, zone: tzinfo, run: Callable[[threading.Event], None], stop: threading.Event
) -> None:
    """A time missed while the machine slept is made up once, and a job never runs beside itself."""
    while not stop.is_set() and (due := next_time(cron, datetime.now(zone))):
        log.info("%s: next run at %s", name, due)
        while (left := due.timestamp() - time.time()) > 0:
            if stop.wait(min(left, _CLOCK_CHECK_SECONDS)):
                return
        try:
            run(stop)
        except OSError as error:
            log.error("%s: could not start: %s", name, error)


def _run_apart(config: Path, name: str, environment: dict[str, str], stop: threading.Event) -> None:
    """In a process of its own, so that its memory is given back and its crash ends nothing else."""
    log.info("%s: started", name)
    # -P keeps the user's own scripts in the working folder from hiding a library of the same name.
    command = [
        sys.executable,
        "-P",
        "-m",
        "rubrika",
        "schedule",
        "--now",
        f"--config={config}",
        f"--job={name}",
    ]
    json_flag = ["--json"] * (environment.get("RUBRIKA_LOG") == "json")
    with subprocess.Popen(command + json_flag, env=environment) as process:
        while process.poll() is None:
            if stop.wait(0.2):
                process.terminate()
                process.wait()
                log.info("%s: stopped; its next run goes on from there", name)
                return
    if process.returncode:
        log.error("%s: failed with exit status %d", name, process.returncode)
    else:
        log.info("%s: done", name)
