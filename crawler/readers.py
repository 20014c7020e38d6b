"""Extraction on further cores, once it is what holds a crawl back.

The workers are plain subprocesses. multiprocessing would either fork a process that has threads or
import the caller's script again, which breaks one without a `__main__` guard.
"""

import asyncio
import os
import pickle
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections import deque
from typing import Any

from rubrika.crawler.extract import Extracted
from rubrika.crawler.page_rules import PageRules
from rubrika.crawler.reading import read_page
from rubrika.storage.queue.bodies import StoredPage

# A worker takes about a CPU-second to start, so extraction must first have cost a few.
_TRIAL_SECONDS = 3.0
_BUSY_SHARE = 0.4
_MAX_WORKERS = 4
_PAGES_A_WORKER = 8


class _Worker:
    def __init__(self) -> None:
        self.answers: deque[asyncio.Future[Extracted | None]] = deque()
        self.process: Process | None = None
        self.task = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__),
            stdin=PIPE,
            stdout=PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            # Ctrl-C is for the crawl. The worker ends when its input does, also if the crawl is killed.
            start_new_session=True,
        )
        assert process.stdout
        try:
            await process.stdout.readline()
            self.process = process
            while size := await process.stdout.readline():
                answer = pickle.loads(await process.stdout.readexactly(int(size)))
                if not (waiting := self.answers.popleft()).done():
                    waiting.set_result(answer)
        finally:
            self.process = None
            for waiting in self.answers:
                if not waiting.done():
                    waiting.set_result(None)
            if process.returncode is None:
                process.kill()
            await process.wait()

    def ask(self, *arguments: Any) -> asyncio.Future[Extracted | None]:
        assert self.process and self.process.stdin
        self.process.stdin.write(pickle.dumps(arguments))
        self.answers.append(asyncio.get_running_loop().create_future())
        return self.answers[-1]


class Readers:
    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._spare_cores = min(cores - 1, _MAX_WORKERS)
        self._workers: list[_Worker] = []
        self._spent, self._since = 0.0, time.monotonic()

    async def read(
        self,
        page: StoredPage,
        rules: PageRules,
        source: str,
        follow: str | None,
        has_rights: bool,
        body: bytes,
    ) -> Extracted:
        for worker in self._workers:
            if worker.process and len(worker.answers) < _PAGES_A_WORKER:
                return await worker.ask(page, rules, source, follow, has_rights) or Extracted(
                    rejected="the process that read it died"
                )
        start = time.monotonic()
        found = read_page(page, rules, source, follow, has_rights, body)
        self._count(time.monotonic() - start)
        return found

    def _count(self, seconds: float) -> None:
        self._spent += seconds
        if self._spent > _TRIAL_SECONDS:
            busy = self._spent / (time.monotonic() - self._since) > _BUSY_SHARE
            if busy and len(self._workers) < self._spare_cores:
                self._workers.append(_Worker())
            self._spent, self._since = 0.0, time.monotonic()

    async def close(self) -> None:
        for worker in self._workers:
            worker.task.cancel()
        await asyncio.gather(*(worker.task for worker in self._workers), return_exceptions=True)


def _serve() -> None:
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # so that a library's print cannot get among the answers
        answers.write(b"ready\n")
        answers.flush()
        while sys.stdin.buffer.peek():  # type: ignore[union-attr]
            answer = pickle.dumps(read_page(*pickle.load(sys.stdin.buffer)))
            answers.write(b"%d\n%b" % (len(answer), answer))
            answers.flush()


if __name__ == "__main__":
    try:
        _serve()
    except (BrokenPipeError, EOFError, pickle.UnpicklingError):
        os._exit(1)  # the crawl was killed
