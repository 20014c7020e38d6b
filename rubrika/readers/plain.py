"""A file that is one article, with its topic in its folder or its name."""

from collections.abc import Iterator
from dataclasses import replace

from rubrika.readers.layout import split_name
from rubrika.readers.lines import checked, text_of
from rubrika.readers.records import File, Found, Item, Options, Unreadable
from rubrika.storage.articles.record import MAX_ARTICLE_CHARACTERS, Article


def read_plain(file: File, options: Options) -> Iterator[Item]:
    with text_of(file, options) as stream:
        text = stream.read(MAX_ARTICLE_CHARACTERS + 1)
    if len(text) > MAX_ARTICLE_CHARACTERS:
        raise Unreadable(f"text longer than {MAX_ARTICLE_CHARACTERS:,} characters")
    if not checked(text).strip():
        raise Unreadable("no text")
    id_ = file.id
    keywords: list[str] = []
    if file.topics_in_name and (name := split_name(file.path)):
        number, keywords = name
        id_ = replace(file, path=file.path.with_name(number)).id
    article = Article(
        source=file.source,
        external_id=id_,
        text=text,
        language=options.language,
        section=file.topic,
        keywords=tuple(keywords),
    )
    yield Found(article, file.name)
