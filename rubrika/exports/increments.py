"""`--after`: what an earlier export and its predecessors already hold.

An increment keeps its predecessors' ledgers and sentence keys in `.history/`, as hard links where it can.
So the next increment needs only the latest, and the others may be moved or deleted.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from rubrika.errors import RubrikaError
from rubrika.exports import ledger
from rubrika.exports.cleaned import CleanArticles
from rubrika.exports.formats import FORMATS
from rubrika.exports.manifest import Changes, read_manifest
from rubrika.exports.names import on_disk
from rubrika.exports.replacement import link_or_copy
from rubrika.exports.splits import sentence_keys
from rubrika.storage.articles.labelled import GROUP, ID

_HISTORY = ".history"


class Predecessor:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser()
        manifest = read_manifest(self.folder)
        if not manifest:
            raise RubrikaError(f"--after takes the folder of an earlier export, and {folder} holds none")
        self.manifest, self._format = manifest, FORMATS[manifest.options["format"]]
        if ledger.NAME not in manifest.files and not self._format.records:
            raise RubrikaError(
                f"{folder} is from Rubrika 0.1.0, whose {manifest.options['format']} exports do not say "
                "which articles they hold; export it once more, with --until for its last day"
            )
        self.identity = {"name": self.folder.resolve().name, "fingerprint": manifest.fingerprint}

    def write_history(self, root: Path) -> "History":
        history = History(root)
        history.folder.mkdir()
        for name in self.manifest.files:
            if Path(name).parent == Path(_HISTORY):
                link_or_copy(self._file(name), history.folder / Path(name).name)
        stem = history.folder / f"{len(history.ledgers()):05}"
        if ledger.NAME in self.manifest.files:
            link_or_copy(self._file(ledger.NAME), stem.with_suffix(".gz"))
        else:
            with ledger.create(stem.with_suffix(".gz")) as file:
                file.writelines(self._ledger_of_records())
        if (read := self._format.sentences) and not self.manifest.options.get("original"):
            for suffix, splits in ((".train", ["train"]), (".held-out", ["dev", "test"])):
                with stem.with_suffix(suffix).open("wb") as keys:
                    keys.writelines(
                        sentence_keys(text) for path in self._general(*splits) for text in read(path)
                    )
        return history

    def _ledger_of_records(self) -> Iterator[bytes]:
        """Release 0.1.0 wrote no ledger, but its records hold the stored text."""
        from rubrika.storage.articles.preparation import text_digest

        assert self._format.records
        for path in self._general("train", "dev", "test"):
            for record in self._format.records(path):
                digest = text_digest(record["title"], record["text"])
                yield ledger.line(record["source"], record["id"], digest, 0, 0)

    def _general(self, *splits: str) -> list[Path]:
        general = [corpus for corpus in self.manifest.corpora if corpus.topic is None]
        return [
            self._file(name) for corpus in general for split in splits for name in corpus.splits[split].files
        ]

    def _file(self, name: str) -> Path:
        path, listed = on_disk(self.folder, name), self.manifest.files.get(name)
        if not (listed and path.is_file() and path.stat().st_size == listed.bytes):
            raise RubrikaError(f"{path} is missing or has changed, and --after needs that export whole")
        return path


class History:
    """The `.history` folder of the export that is being written."""

    def __init__(self, root: Path) -> None:
        self.folder = root / _HISTORY

    def ledgers(self) -> list[Path]:
        return sorted(self.folder.glob("*.gz"))

    def sentence_keys(self, part: str) -> list[Path]:
        """`part` is `train` or `held-out`."""
        return sorted(self.folder.glob(f"*.{part}"))

    def names(self) -> list[str]:
        return sorted(f"{_HISTORY}/{path.name}" for path in self.folder.glob("*"))

    def leave_out(self, connection: Connection, articles: CleanArticles) -> Changes:
        """Takes what was exported before out of `articles`, and tells what has become of it."""
        earlier, choice = ledger.Comparison(connection, self.ledgers()), articles.choice
        choice.leave_out(np.isin(choice.listing[:, ID], earlier.ids), "exported before")
        choice.leave_out(np.isin(choice.listing[:, GROUP], earlier.groups), "copy of one exported before")
        articles.earlier_texts = np.sort(earlier.entries["text_key"][earlier.ids != 0])
        return Changes(edited=earlier.names(earlier.edited), removed=earlier.names(earlier.ids == 0))
