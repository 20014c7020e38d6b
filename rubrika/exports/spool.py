"""Sorts rendered articles into files, with one file open at a time however many topics there are."""

import hashlib
import shutil
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

from rubrika.errors import RubrikaError
from rubrika.exports.choice import SPLITS
from rubrika.exports.compression import whole_lines
from rubrika.exports.formats import FORMATS
from rubrika.exports.formats.base import pack_lines
from rubrika.exports.manifest import Corpus, File, Split
from rubrika.exports.names import folder_names
from rubrika.exports.options import Options
from rubrika.exports.rendering import Rendered
from rubrika.storage.articles.record import ORIGINS

MAX_TOPICS = 50_000
_BUFFER_BYTES = 16 << 20
_UNKNOWN_LANGUAGE = "und"


class Spool:
    """Lines gather in numbered files; `finish` names, shards and compresses those."""

    def __init__(self, root: Path, options: Options) -> None:
        self._root, self._options, self._format = root, options, FORMATS[options.format]
        self._folder = root / ".spool"
        self._folder.mkdir()
        self._corpora: dict[tuple[str | None, str | None], tuple[int, Corpus]] = {}
        self._waiting: dict[tuple[int, str], list[bytes]] = defaultdict(list)
        self._waiting_bytes = 0

    def add(self, article: Rendered) -> None:
        for topic in (None, *article.topics):
            number, corpus = self._corpus(article.language, topic)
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

    def finish(self) -> tuple[list[Corpus], dict[str, File]]:
        self._flush()
        filled = sorted(
            self._corpora.values(), key=lambda pair: (pair[1].language or "", pair[1].topic or "")
        )
        corpora = [corpus for _, corpus in filled]
        if not corpora:
            return [], {}
        self._name_folders(corpora)
        # Compressing and hashing release the GIL.
        with ThreadPoolExecutor(2) as pool:
            jobs = [(number, corpus, split) for number, corpus in filled if corpus.folder for split in SPLITS]
            names = [name for names in pool.map(lambda job: self._pack(*job), jobs) for name in names]
            shutil.rmtree(self._folder)
            names += self._format.companions(self._root, corpora)
            return corpora, dict(zip(names, pool.map(partial(_describe, self._root), names), strict=True))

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

    def _name_folders(self, corpora: list[Corpus]) -> None:
        by_language = defaultdict(list)
        for corpus in corpora:
            by_language[corpus.language or _UNKNOWN_LANGUAGE].append(corpus)
        for language, folder in folder_names(by_language).items():
            topics = folder_names(corpus.topic for corpus in by_language[language] if corpus.topic)
            for corpus in by_language[language]:
                if corpus.topic is None:
                    corpus.folder = folder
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
        corpus.splits[split].files = [path.relative_to(self._root).as_posix() for path in paths]
        return corpus.splits[split].files

    def _path(self, corpus: Corpus, stem: str) -> Path:
        path = self._root / corpus.folder / self._format.name.format(stem)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _describe(root: Path, name: str) -> File:
    with (root / name).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    return File((root / name).stat().st_size, digest.hexdigest())
