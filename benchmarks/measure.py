"""Timing whole processes, and printing the results."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

SHARED = Path(os.environ.get("RUBRIKA_SHARED", Path(__file__).parents[2] / "shared"))
CORPORA = SHARED / "data" / "corpora"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    """Seconds, with those of the children that it waited for."""
    peak_mb: float
    """Of its largest process."""
    stdout: str


def python(*arguments: object) -> Cost:
    """Run this interpreter with the arguments, to its end."""
    return run([sys.executable, *arguments])


def run(arguments: Sequence[object]) -> Cost:
    """Run a program to its end."""
    # Every contender may keep its bytecode, as an installed program does.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, arguments)), stdout=out, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{arguments} failed:\n{errors.read().decode()[-2000:]}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, out.read().decode())


def rubrika(*arguments: object) -> Cost:
    return python("-m", "rubrika", *arguments)


def in_turns(*contenders: Callable[[], Cost], rounds: int = 3) -> list[Cost]:
    """Each one's run with the median wall time. Taking turns spreads the machine's slow spells over all."""
    runs = zip(*([run() for run in contenders] for _ in range(rounds)), strict=True)
    return [sorted(own, key=lambda cost: cost.wall)[rounds // 2] for own in runs]


def report(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n{tabulate(rows, headers, tablefmt='github', disable_numparse=True)}", flush=True)
