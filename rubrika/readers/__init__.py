"""Articles from the files that users have."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from os import PathLike
from pathlib import Path

from rubrika.readers.damage import guarded
from rubrika.readers.exported import general_files
from rubrika.readers.files import bare_name, visit_files
from rubrika.readers.formats import is_one_article, read_file
from rubrika.readers.languages import Languages
from rubrika.readers.records import OTHER_HOST, OTHER_LANGUAGE, BadRow, Found, Item, Options, Reader, Skipped

__all__ = ["BadRow", "Found", "Options", "Skipped", "read", "read_batches"]

# A batch is a transaction, which rewrites pages all over the index of duplicate keys: the fewer the better.
_BATCH_ITEMS = 10_000
_BATCH_CHARACTERS = 6_000_000


def read(
    path: str | PathLike[str], options: Options | None = None, more: Mapping[str, Reader] | None = None
) -> Iterator[Item]:
    """Each article of a file, folder or archive as `Found`, among the `BadRow`s and what was `Skipped`."""
    for batch in read_batches([Path(path)], options or Options(), more or {}):
        yield from batch


def read_batches(paths: list[Path], options: Options, more: Mapping[str, Reader]) -> Iterator[list[Item]]:
    """The same for several paths, in lists small enough to hold."""
    for source, group in groupby(paths, lambda path: options.source or _source(path, len(paths) > 1)):
        languages = Languages()
        batch: list[Item] = []
        # The first batches are smaller, so that writing begins sooner.
        characters, most = 0, _BATCH_CHARACTERS // 4
        for item in chain.from_iterable(guarded(str(p), _items(p, source, options, more)) for p in group):
            batch.append(item)
            if isinstance(item, Found):
                characters += len(item.article.text) + len(item.article.title or "")
            if len(batch) == _BATCH_ITEMS or characters > most:
                yield _filtered(with_languages(batch, languages), options)
                batch, characters, most = [], 0, min(2 * most, _BATCH_CHARACTERS)
        yield _filtered(with_languages(batch, languages), options)


def _source(path: Path, among_others: bool) -> str:
    """`import news/*.html` makes one source, not one for each article."""
    if path.is_dir():
        return path.resolve().name or "files"
    if among_others and is_one_article(path):
        return path.resolve().parent.name or "files"
    return bare_name(path.name)


def _items(path: Path, source: str, options: Options, more: Mapping[str, Reader]) -> Iterator[Item]:
    for part in general_files(path) or [path]:
        yield from visit_files(part, source, partial(read_file, options=options, more=more))


def with_languages(batch: list[Item], languages: Languages) -> list[Item]:
    open_ = {
        n: item
        for n, item in enumerate(batch)
        if isinstance(item, Found) and not item.settled and not item.article.language
    }
    found = languages.of(
        [f"{item.article.title or ''}\n{item.article.text[:2000]}" for item in open_.values()]
    )
    for (n, item), language in zip(open_.items(), found, strict=True):
        batch[n] = item._replace(article=replace(item.article, language=language))
    return batch


def _filtered(batch: list[Item], options: Options) -> list[Item]:
    for n, item in enumerate(batch):
        if isinstance(item, Found) and not options.keeps_host(item.article.url):
            batch[n] = Skipped(item.file, OTHER_HOST)
        elif isinstance(item, Found) and not options.keeps_language(item.article.language):
            batch[n] = Skipped(item.file, OTHER_LANGUAGE)
    return batch
