"""Where batches of work run: on this machine's cores or on a Dask cluster, with the same results."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, Literal, TypeAlias, TypeVar

from rubrika.errors import RubrikaError

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""Works like `map`: lazy, and in order. The function and the batches must pickle."""
Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Each thread holds its own working arrays, so more than a few cost memory for little gain.
THREADS = min(4, CORES)

# Any other way to start, Python 3.14's default included, runs the caller's script again in every worker.
_START = multiprocessing.get_context("fork" if sys.platform == "linux" else None)


@contextmanager
def mapper(
    cluster: str | None,
    local: Literal["threads", "processes"] = "threads",
    workers: int = CORES,
    ahead: int = 0,
) -> Iterator[Mapper]:
    """Map on the Dask scheduler at `cluster`, else locally. Threads suit work that releases the GIL.

    Local workers get at least `ahead` batches in advance, which keeps them busy while the caller is.
    """
    if cluster:
        with _dask_client(cluster) as client:
            yield partial(_map_on_cluster, client)
        return
    pool = ThreadPoolExecutor(workers) if local == "threads" else process_pool(workers)
    try:
        yield partial(_map_on_pool, pool, max(ahead, 2 * workers if local == "threads" else workers + 1))
    finally:
        pool.shutdown(cancel_futures=True)


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS
) -> Iterator[Result]:
    """Like `map`, for compiled loops and other work that releases the GIL."""
    with mapper(None, "threads", threads) as map_:
        yield from map_(function, items)


def process_pool(workers: int = CORES) -> ProcessPoolExecutor:
    """Worker processes that leave Ctrl-C to this one, and end when it is killed."""
    return ProcessPoolExecutor(workers, _START, _follow_parent)


def _map_on_pool(
    pool: Executor, ahead: int, function: Callable[[Any], Any], batches: Iterable[Any]
) -> Iterator[Any]:
    """A lone batch is done here, which spares starting the workers."""
    waiting = iter(batches)
    first = list(islice(waiting, 2))
    if len(first) < 2:
        return map(function, first)
    return _in_order(lambda batch: pool.submit(function, batch), chain(first, waiting), ahead)


def _in_order(submit: Callable[[Any], Any], batches: Iterable[Any], ahead: int) -> Iterator[Any]:
    """Unlike `Executor.map`, reads only a few batches ahead, which keeps memory flat."""
    running: deque[Any] = deque()
    for batch in batches:
        running.append(submit(batch))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _follow_parent() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise RubrikaError(
            '--cluster needs the extra "dask": pip install ".[dask]" in the checkout'
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RubrikaError(f"no Dask scheduler answers at {address}: {error}") from error
    if not client.nthreads():
        client.close()
        raise RubrikaError(f"the Dask cluster at {address} has no workers; start some with `dask worker`")
    return client


def _map_on_cluster(client: Any, function: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
    # The function may hold a model. As a task's result it is sent once and, unlike scattered data,
    # outlives the worker that holds it.
    shared = client.submit(_Parcel(function).open, pure=False)
    ahead = 2 * sum(client.nthreads().values())
    return _in_order(lambda batch: client.submit(_apply, shared, _Parcel(batch), pure=False), batches, ahead)


class _Parcel:
    """Keeps Dask from searching a batch's lists and tuples for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def open(self) -> Any:
        return self.content


def _apply(function: Callable[[Any], Any], batch: _Parcel) -> Any:
    return function(batch.open())
