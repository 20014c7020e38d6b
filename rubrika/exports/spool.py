"""Sorts rendered articles into files, with one file open at a time however many topics there are."""

import pickle
import shutil
from array import array
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import IO

from rubrika.errors import RubrikaError
from rubrika.exports.compression import whole_lines
from rubrika.exports.formats import FORMATS
from rubrika.exports.formats.base import pack_lines
from rubrika.exports.manifest import UNKNOWN_LANGUAGE, Corpus, Split
from rubrika.exports.names import folder_names, in_manifest, on_disk
from rubrika.exports.options import ExportOptions
from rubrika.exports.rendering import Rendered
from rubrika.exports.splits import SPLITS
from rubrika.storage.articles.record import ORIGINS

MAX_TOPICS = 50_000
_BUFFER_BYTES = 16 << 20
MIX_FOLDER = "mix"


class Spool:
    """Lines gather in numbered files; `finish` names, shards and compresses those."""

    def __init__(self, root: Path, options: ExportOptions) -> None:
        self._root, self._options, self._format = root, options, FORMATS[options.format]
        self._folder = root / ".spool"
        self._folder.mkdir()
        self._corpora: dict[tuple[str | None, str | None], tuple[int, Corpus]] = {}
        self._first_ids: dict[int, int] = {}
        self._waiting: dict[tuple[int, str], list[bytes]] = defaultdict(list)
        self._waiting_bytes = 0

    def add(self, article: Rendered) -> None:
        language, topics = (None, []) if self._options.mix else (article.language, article.topics)
        for topic in (None, *topics):
            number, corpus = self._corpus(language, topic)
            self._first_ids[number] = min(article.id, self._first_ids.get(number, article.id))
            split = corpus.splits[article.split]
            split.sentences += article.sentences
            for tally in (corpus, split):
                tally.articles += 1
                tally.words += article.words
            corpus.origins[article.origin or "none"] += 1
            if topic is None or self._format.by_topic:
                self._waiting[number, article.split].append(article.data)
        self._waiting_bytes += len(article.data)
        if self._waiting_bytes > _BUFFER_BYTES:
            self._flush()

    def finish(self, earlier: list[Corpus]) -> tuple[list[Corpus], list[str]]:
        """The corpora and the names of their files. Those that are also in `earlier` keep their folders."""
        self._flush()
        self._name_folders(earlier)
        filled = sorted(
            self._corpora.values(), key=lambda pair: (pair[1].language or "", pair[1].topic or "")
        )
        corpora, splits = [corpus for _, corpus in filled], SPLITS[:1] if self._options.mix else SPLITS
        # Compressing releases the GIL.
        with ThreadPoolExecutor(2) as pool:
            jobs = [(number, corpus, split) for number, corpus in filled if corpus.folder for split in splits]
            names = [name for names in pool.map(lambda job: self._pack(*job), jobs) for name in names]
        shutil.rmtree(self._folder)
        return corpora, names + self._format.companions(self._root, corpora)

    def _corpus(self, language: str | None, topic: str | None) -> tuple[int, Corpus]:
        if (language, topic) not in self._corpora:
            if len(self._corpora) > MAX_TOPICS:
                raise RubrikaError(
                    f"there are over {MAX_TOPICS:,} topics; raise --min-articles or choose with --topic"
                )
            origins = Counter(dict.fromkeys(ORIGINS, 0))
            corpus = Corpus(
                language=language, topic=topic, origins=origins, splits={name: Split() for name in SPLITS}
            )
            self._corpora[language, topic] = (len(self._corpora), corpus)
        return self._corpora[language, topic]

    def _flush(self) -> None:
        for (number, split), pieces in self._waiting.items():
            with (self._folder / f"{number}.{split}").open("ab", 1 << 18) as file:
                file.writelines(pieces)
        self._waiting.clear()
        self._waiting_bytes = 0

    def _name_folders(self, earlier: list[Corpus]) -> None:
        """Of two topics that clash, the one with the older article gets the plain name."""
        by_language = defaultdict(list)
        for _, corpus in sorted(self._corpora.values(), key=lambda pair: self._first_ids[pair[0]]):
            by_language[corpus.language or UNKNOWN_LANGUAGE].append(corpus)
        for language, folder in folder_names(by_language).items():
            own = (c for c in earlier if c.folder.startswith(f"{folder}/"))
            known = {c.topic: c.folder.partition("/")[2] for c in own if c.topic}
            topics = folder_names((corpus.topic for corpus in by_language[language] if corpus.topic), known)
            for corpus in by_language[language]:
                if corpus.topic is None:
                    corpus.folder = MIX_FOLDER if self._options.mix else folder
                elif self._format.by_topic:
                    corpus.folder = f"{folder}/{topics[corpus.topic]}"

    def _pack(self, number: int, corpus: Corpus, split: str) -> list[str]:
        spooled, options, paths = self._folder / f"{number}.{split}", self._options, []
        spooled.touch()
        if self._format.pack is pack_lines and not (options.compress or options.shard_mb):
            paths.append(spooled.rename(self._path(corpus, split)))
        else:
            with spooled.open("rb") as file:
                for shard in count():
                    path = self._path(corpus, f"{split}-{shard:05}" if options.shard_mb else split)
                    lines = whole_lines(file, (options.shard_mb or float("inf")) * 1e6)
                    paths.append(self._format.pack(lines, path, options.compress))
                    if not file.peek(1):
                        break
            spooled.unlink()
        corpus.splits[split].files = [in_manifest(path.relative_to(self._root)) for path in paths]
        return corpus.splits[split].files

    def _path(self, corpus: Corpus, stem: str) -> Path:
        path = on_disk(self._root, corpus.folder) / self._format.name.format(stem)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


class Stash:
    """A list of articles that wait in a temporary file. It is filled first, and read afterwards."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ends = file, array("q", [0])

    def __len__(self) -> int:
        return len(self._ends) - 1

    def append(self, article: Rendered) -> None:
        self._ends.append(self._ends[-1] + self._file.write(pickle.dumps(article)))

    def __getitem__(self, number: int) -> Rendered:
        self._file.seek(self._ends[number])
        return pickle.loads(self._file.read(self._ends[number + 1] - self._ends[number]))
