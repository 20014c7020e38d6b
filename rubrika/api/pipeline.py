"""The whole job: crawl, train when needed, label what is new, export."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rubrika.api.crawling import Crawled, SiteName, crawl
from rubrika.api.exporting import Exported, export
from rubrika.api.labels.labelling import label
from rubrika.api.labels.schemes import check_scheme, refresh_schemes
from rubrika.api.labels.training import refresh
from rubrika.classify.methods import METHODS
from rubrika.crawler.profile import load_profile
from rubrika.errors import RubrikaError
from rubrika.exports.options import check_choice
from rubrika.exports.replacement import claim
from rubrika.storage.database import Location, Store, open_store
from rubrika.storage.locks import try_locks
from rubrika.storage.topics.shelves import source_names


@dataclass
class Harvest:
    """What a run did for one site."""

    crawl: Crawled
    training: str | None = None
    """Whether a model was trained, and why; None while the site has no articles."""
    labelled: int = 0
    borrowing: str | None = None
    """For a site without a model of its own: which one labels it, and why."""


@dataclass
class Ran:
    sites: list[Harvest] = field(default_factory=list)
    exports: list[Exported] = field(default_factory=list)
    schemes: dict[str, str] = field(default_factory=dict)
    """For each scheme in the store, whether its models were trained, and why."""
    errors: list[str] = field(default_factory=list)
    """Empty when everything worked. A failing site or export does not stop the others."""

    @property
    def other_errors(self) -> list[str]:
        """Without those of the crawls, which come first."""
        return self.errors[sum(bool(site.crawl.error) for site in self.sites) :]


def run(
    sites: SiteName | Sequence[SiteName],
    *,
    out: str | os.PathLike[str],
    method: str | None = None,
    scheme: str | os.PathLike[str] | None = None,
    db: Location = None,
    **crawl_options: Any,
) -> Ran:
    """Bring the sites and their corpora in `out` up to date. Takes the options of `crawl`.

    Without `method`, a source keeps the method of its model, and its first model is `nb`. With `scheme`,
    the corpora are of that scheme's topics in place of each publisher's.
    """
    sites = [sites] if isinstance(sites, str | os.PathLike) else sites
    # A slip in the arguments must show before a crawl that may take hours.
    for site in sites:
        load_profile(site)
    if method is not None:
        check_choice("method", method, METHODS)
    if scheme:
        check_scheme(scheme, db)
    with claim(Path(out)) as destination:
        destination.earlier()
    return run_job(sites, [{"directory": out, "scheme": scheme}], method, crawl_options, db)


def run_job(
    sites: Sequence[SiteName],
    exports: Sequence[Mapping[str, Any]],
    method: str | None,
    crawl_options: Mapping[str, Any],
    db: Location,
) -> Ran:
    """Each export is the arguments of `export`.

    Unless it names sources, it takes those of the sites or, in a job without sites, the whole store.
    """
    ran = Ran()
    with open_store(db, create=bool(sites)) as store, _locked(store, sites, ran) as free:
        if sites and not free:
            return ran
        if free:
            ran.sites = [Harvest(crawled) for crawled in crawl(list(free), db=store, **crawl_options)]
        ran.errors[:0] = [
            f"{site.crawl.source}: {site.crawl.error}" for site in ran.sites if site.crawl.error
        ]
        with store.read() as connection:
            filled = set(source_names(connection))
        own = sorted(filled.intersection(free.values()))
        if sites and not own:
            return ran
        schemes = dict.fromkeys(options["scheme"] for options in exports if options.get("scheme"))
        _train_and_label(
            store, [site for site in ran.sites if site.crawl.source in filled], schemes, method, ran
        )
        for options in exports:
            with _noting_failure(ran, f"export to {options['directory']}"):
                if "sources" not in options and len(free) < len(set(sites)):
                    raise RubrikaError("left as it was, since it would lack a site that did not run")
                given = {"sources": own, **options}
                ran.exports.append(export(**given, skip_unchanged=True, unattended=True, db=store))
    return ran


@contextmanager
def _locked(store: Store, sites: Sequence[SiteName], ran: Ran) -> Iterator[dict[SiteName, str]]:
    """The sites whose profiles load and that no other run is working on, each with its source."""
    sources = {}
    for site in sites:
        with _noting_failure(ran, os.fspath(site)):
            sources[site] = load_profile(site).name
    with try_locks(store, {f"run {source}" for source in sources.values()}) as held:
        free = {site: source for site, source in sources.items() if f"run {source}" in held}
        ran.errors += [
            f"{os.fspath(site)}: another run of this site is still going, so this one left it alone"
            for site in sources
            if site not in free
        ]
        yield free


def _train_and_label(
    store: Store, sites: list[Harvest], schemes: Collection[str], method: str | None, ran: Ran
) -> None:
    trained = []
    for site in sites:
        with _noting_failure(ran, site.crawl.source):
            refreshed = refresh(site.crawl.source, method=method, db=store)
            site.training = refreshed.outcome
            trained += refreshed.trained
    # The schemes that the exports need, then those that the store has anyway, which keep their method.
    for scheme in [*schemes, *[None] * bool(sites)]:
        with _noting_failure(ran, f"scheme {scheme or ''}".strip()):
            for refreshed in refresh_schemes(scheme, method=method if scheme else None, db=store):
                ran.schemes.setdefault(refreshed.source, refreshed.outcome)
                trained += refreshed.trained
    # After all training, since a site without editor topics borrows another's model.
    for site in sites:
        with _noting_failure(ran, site.crawl.source):
            own = [shelf for shelf in label(site.crawl.source, db=store) if not shelf.scheme]
            site.labelled = sum(shelf.articles for shelf in own)
            borrowed = (f"{shelf.model or 'no model'}: {shelf.reason}" for shelf in own if shelf.reason)
            site.borrowing = "\n".join(borrowed) or None
    if trained or schemes:
        # A scheme, and a model that other sources borrow, label more than these sites.
        with _noting_failure(ran, "other sources"):
            label(db=store)


@contextmanager
def _noting_failure(ran: Ran, subject: str) -> Iterator[None]:
    try:
        yield
    except (RubrikaError, OSError) as error:
        ran.errors.append(f"{subject}: {error}")
