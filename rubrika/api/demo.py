"""Runs the whole job on the invented sites."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rubrika import demo_sites
from rubrika.api.crawling import crawl
from rubrika.api.exporting import Exported, export
from rubrika.api.labels.labelling import label
from rubrika.api.labels.schemes import refresh_schemes
from rubrika.api.labels.training import refresh
from rubrika.api.pipeline import Harvest
from rubrika.demo_sites.archive import serve_archive
from rubrika.errors import RubrikaError
from rubrika.storage.database import Location, open_store

_METHODS = {"demo-cs": "nb", "demo-ar": "tr"}
_SCHEME = "iptc"


@dataclass
class Demonstrated:
    sites: list[Harvest]
    export: Exported
    store: str
    schemes: dict[str, str]
    scheme_export: Exported
    """Both sites under one set of topics, in the folder `schemes/iptc`."""


def demo(out: str | os.PathLike[str] = "rubrika-demo", *, db: Location = None) -> Demonstrated:
    """Crawl, train, label and export into `out`, by each site's own topics and by the built-in scheme.

    Unless `db` is given, the store is a new one, left as `demo.db` in `out`: invented articles must not
    stray into the store that RUBRIKA_DB names.
    """
    if db:
        return _tour(Path(out), db)
    with tempfile.TemporaryDirectory() as scratch:
        result = _tour(Path(out), Path(scratch, "demo.db"))
        kept = Path(out).expanduser() / "demo.db"
        for journal in ("-wal", "-shm"):
            Path(f"{kept}{journal}").unlink(missing_ok=True)
        result.store = str(shutil.move(Path(scratch, "demo.db"), kept))
    return result


def _tour(out: Path, db: Location) -> Demonstrated:
    sites = []
    with serve_archive() as address, open_store(db, create=True) as store:
        for source, method in _METHODS.items():
            profile = Path(demo_sites.__file__).parent / "sites" / f"{source}.toml"
            [crawled] = crawl(profile, base_url=address, delay=0, db=store)
            if crawled.error:
                raise RubrikaError(f"{source}: {crawled.error}")
            training = refresh(source, method=method, db=store).outcome
            labelled = sum(shelf.articles for shelf in label(source, db=store) if not shelf.scheme)
            sites.append(Harvest(crawled, training, labelled))
        own = export(out, sources=list(_METHODS), db=store)
        schemes = {each.source: each.outcome for each in refresh_schemes(_SCHEME, db=store)}
        label(scheme=_SCHEME, db=store)
        common = export(out / "schemes" / _SCHEME, sources=list(_METHODS), scheme=_SCHEME, db=store)
        return Demonstrated(sites, own, str(store), schemes, common)
