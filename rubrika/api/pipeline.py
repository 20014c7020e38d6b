"""The whole job: crawl, train when needed, label what is new, export."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import select

from rubrika.api.crawling import Crawled, SiteName, crawl
from rubrika.api.exporting import Exported, export
from rubrika.api.labels.labelling import label
from rubrika.api.labels.training import refresh
from rubrika.classify.methods import METHODS
from rubrika.crawler.profile import load_profile
from rubrika.errors import RubrikaError
from rubrika.exports.options import check_choice
from rubrika.exports.replacement import claim
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.locks import try_lock
from rubrika.storage.tables.articles import sources as source_table


@dataclass
class Harvest:
    """What a run did for one site."""

    crawl: Crawled
    training: str | None = None
    """Whether a model was trained, and why; None while the site has no articles."""
    labelled: int = 0


@dataclass
class Ran:
    sites: list[Harvest] = field(default_factory=list)
    exports: list[Exported] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Empty when everything worked. A failing site or export does not stop the others."""


def run(
    sites: SiteName | Sequence[SiteName],
    *,
    out: str | os.PathLike[str],
    method: str | None = None,
    db: Location = None,
    **crawl_options: Any,
) -> Ran:
    """Bring the sites and their corpora in `out` up to date. Takes the options of `crawl`.

    Without `method`, a source keeps the method of its model, and its first model is `nb`.
    """
    sites = [sites] if isinstance(sites, str | os.PathLike) else sites
    # A slip in the arguments must show before a crawl that may take hours.
    for site in sites:
        load_profile(site)
    if method is not None:
        check_choice("method", method, METHODS)
    with claim(Path(out)) as destination:
        destination.earlier()
    return run_job(sites, [{"directory": out}], method, crawl_options, db)


def run_job(
    sites: Sequence[SiteName],
    exports: Sequence[Mapping[str, Any]],
    method: str | None,
    crawl_options: Mapping[str, Any],
    db: Location,
) -> Ran:
    """Each export is the arguments of `export`; unless it names sources, it takes those of the sites."""
    ran = Ran()
    with open_store(db, create=True) as store, ExitStack() as locks:
        sources, free = [], []
        for site in sites:
            with _noting_failure(ran, os.fspath(site)):
                source = load_profile(site).name
                if source not in sources and not locks.enter_context(try_lock(store, f"run {source}")):
                    raise RubrikaError("another run of this site is still going, so this one left it alone")
                sources.append(source)
                free.append(site)
        if sites and not free:
            return ran
        ran.sites = [Harvest(crawled) for crawled in crawl(free, db=store, **crawl_options)]
        ran.errors += [f"{site.crawl.source}: {site.crawl.error}" for site in ran.sites if site.crawl.error]
        with store.read() as connection:
            filled = set(connection.scalars(select(source_table.c.name)))
        _train_and_label(store, [site for site in ran.sites if site.crawl.source in filled], method, ran)
        if own := sorted(filled.intersection(sources)):
            for options in exports:
                with _noting_failure(ran, f"export to {options['directory']}"):
                    if "sources" not in options and len(free) < len(sites):
                        raise RubrikaError("left as it was, since it would lack a site that did not run")
                    ran.exports.append(export(**{"sources": own, **options}, skip_unchanged=True, db=store))
    return ran


def _train_and_label(store: Store, sites: list[Harvest], method: str | None, ran: Ran) -> None:
    trained = []
    for site in sites:
        with _noting_failure(ran, site.crawl.source):
            refreshed = refresh(site.crawl.source, method=method, db=store)
            site.training = refreshed.outcome
            trained += refreshed.trained
    # After all training, since a site without editor topics borrows another's model.
    for site in sites:
        with _noting_failure(ran, site.crawl.source):
            site.labelled = sum(shelf.articles for shelf in label(site.crawl.source, db=store))
    if trained:
        # A replaced model's labels are gone from the other sources that borrowed it, too.
        with _noting_failure(ran, "other sources"):
            label(db=store)


@contextmanager
def _noting_failure(ran: Ran, subject: str) -> Iterator[None]:
    try:
        yield
    except (RubrikaError, OSError) as error:
        ran.errors.append(f"{subject}: {error}")
