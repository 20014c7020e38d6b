"""What every command shares: `--db`, `--json`, logs, and how failures are shown."""

import atexit
import functools
import gc
import logging
import os
from collections.abc import Callable
from typing import Any

import click

from rubrika.cli.logs import configure_logs
from rubrika.errors import RubrikaError, UsageError

_DB_HELP = "SQLite file or postgresql:// URL.  [default: $RUBRIKA_DB, else rubrika.db]"


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--db", metavar="PATH|URL", help=_DB_HELP)
@click.option("--json", "as_json", is_flag=True, hidden=True)
@click.option(
    "--log",
    type=click.Choice(["text", "json"]),
    default="text",
    envvar="RUBRIKA_LOG",
    help="Form of log lines.",
)
@click.version_option(package_name="rubrika")
def main(db: str | None, as_json: bool, log: str) -> None:
    """Turn news archives into topic-sorted corpora. Start with `rubrika demo`."""
    configure_logs(as_json=log == "json")
    # At its default pace the cycle collector spends half a second on the libraries' imports and at exit.
    gc.set_threshold(50_000, 20, 100)
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large, it keeps smaller ones for reuse; see M_MMAP_THRESHOLD in
    # mallopt(3). Otherwise the kernel maps and zeroes new memory for each large page or array.
    bytes(16 << 20)
    # Rubrika's own threads fill the cores, and BLAS's would spin against them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def command(name: str | None = None) -> Callable[[Callable[..., None]], click.Command]:
    """Register a command, which is called with `db` beside its own options."""

    def register(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(db: str | None, as_json: bool, **options: Any) -> None:
            context = click.get_current_context()
            shared = context.find_root().params
            context.meta["json"] = as_json or shared["as_json"]
            try:
                function(db=db or shared["db"], **options)
            except UsageError as error:
                raise _WrongUsage(str(error)) from error
            except BrokenPipeError:
                raise
            except (RubrikaError, OSError) as error:
                raise _Failure(str(error)) from error

        registered = main.command(name)(run)
        registered.params += [
            click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."),
            click.Option(["--db"], hidden=True),
        ]
        return registered

    return register


class _Failure(click.ClickException):
    def show(self, file: Any = None) -> None:
        logging.getLogger("rubrika").error(self.message)


class _WrongUsage(_Failure):
    exit_code = 2
