"""Chooses the process that crawls a site: this one or, where Twisted's reactor is in the way, a new one.

Crawls run without the reactor, which can be installed only once in a process and never removed. But
scrapy-playwright needs it, and the caller may have installed it for spiders of their own.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from scrapy.utils.reactor import is_reactor_installed

from rubrika.crawler.context import CrawlOptions
from rubrika.crawler.runner import run_crawls
from rubrika.crawler.site import Site
from rubrika.crawler.spiders.site import SiteSpider
from rubrika.errors import RubrikaError
from rubrika.storage.database import Store, open_store
from rubrika.storage.queue.runs import Run

_STOP_SECONDS = 10

log = logging.getLogger("rubrika.crawl")


def crawl_sites(
    store: Store,
    crawls: Sequence[tuple[Site, Run]],
    options: CrawlOptions,
    spider: type[SiteSpider] = SiteSpider,
    **results: Any,
) -> None:
    """Like `run_crawls`. `results` are spider arguments that the spider fills in, as it does the runs."""
    if not (is_reactor_installed() or any(site.uses_browser for site, _ in crawls)):
        run_crawls(store, crawls, options, spider, results)
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        # Ctrl-C is for this process. The other stops when its input ends, also if this one is killed.
        start_new_session=True,
    ) as process:
        assert process.stdin and process.stdout
        pickle.dump((log.getEffectiveLevel(), store.url, crawls, options, spider, results), process.stdin)
        process.stdin.flush()
        try:
            answer = process.stdout.read()
        finally:
            process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
            process.kill()
    outcome = pickle.loads(answer) if answer else RubrikaError("the process that crawled has died")
    if isinstance(outcome, RubrikaError):
        raise outcome
    for own, filled in zip([*(run for _, run in crawls), *results.values()], outcome, strict=True):
        vars(own).update(vars(filled))


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's print cannot get into the answer
    level, url, crawls, options, spider, results = pickle.load(sys.stdin.buffer)
    logging.basicConfig(format="%(message)s")
    log.setLevel(level)
    stop = threading.Event()

    def stop_when_input_ends() -> None:
        os.read(0, 1)
        stop.set()

    threading.Thread(target=stop_when_input_ends, daemon=True).start()
    outcome: Any = [*(run for _, run in crawls), *results.values()]
    try:
        with open_store(Store(url)) as store:
            run_crawls(store, crawls, options, spider, results, stop)
    except RubrikaError as error:
        outcome = error
    with suppress(BrokenPipeError), answers:
        pickle.dump(outcome, answers)


if __name__ == "__main__":
    _serve()
