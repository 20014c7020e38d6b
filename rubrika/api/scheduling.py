"""Running the jobs of `rubrika.toml`, now or at their times."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from cronsim import CronSim

from rubrika.api.jobs import read_timetable
from rubrika.api.pipeline import Ran, run_job
from rubrika.errors import RubrikaError
from rubrika.storage.database import Location, open_store

log = logging.getLogger("rubrika.schedule")

_Config = str | os.PathLike[str]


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
    scheduler = BackgroundScheduler(
        timezone=timetable.timezone,
        executors={"default": ThreadPoolExecutor(len(timetable.jobs))},
        # A time missed while the machine slept is made up once, and a job never runs beside itself.
        job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 1},
    )
    scheduler.start()
    try:
        for name, job in timetable.jobs.items():
            arguments = (Path(config).expanduser().resolve(), name, environment, stop)
            planned = scheduler.add_job(_run_apart, _Cron(job.cron), arguments, name=name)
            log.info("%s: first run at %s", name, planned.next_run_time)
        stop.wait()
    finally:
        stop.set()
        scheduler.shutdown()


class _Cron(BaseTrigger):
    """Times as cron reads them. APScheduler's own crontab trigger takes weekday 0 for Monday."""

    def __init__(self, expression: str) -> None:
        self.expression = expression

    def __str__(self) -> str:
        return self.expression

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime | None:
        return next(CronSim(self.expression, previous_fire_time or now), None)


def _run_apart(config: Path, name: str, environment: dict[str, str], stop: threading.Event) -> None:
    """In a process of its own, so that its memory is given back and its crash ends nothing else."""
    log.info("%s: started", name)
    # -P keeps a `corpus.py` or the like in the working folder from hiding a package.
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
