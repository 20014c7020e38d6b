"""A file that is one article, with its topic in its folder or its name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rubrika.readers.lines import checked, text_of
from rubrika.readers.records import File, Found, Item, Options, Unreadable
from rubrika.storage.articles.record import MAX_ARTICLE_CHARACTERS, Article

# 00001_zak_pol_pod, as in the Czech Text Document Corpus; not 2021_report or 20210313_volby.
_TOPICS_IN_NAME = re.compile(r"(\d{5})((?:_[^\W\d_]+)+)|(\d+)((?:_[a-z]{3})+)")


def read_plain(file: File, options: Options) -> Iterator[Item]:
    with text_of(file, options) as stream:
        text = stream.read(MAX_ARTICLE_CHARACTERS + 1)
    if len(text) > MAX_ARTICLE_CHARACTERS:
        raise Unreadable(f"text longer than {MAX_ARTICLE_CHARACTERS:,} characters")
    if not checked(text).strip():
        raise Unreadable("no text")
    id_ = file.id
    keywords: list[str] = []
    if match := _TOPICS_IN_NAME.fullmatch(file.path.stem):
        number, topics = filter(None, match.groups())
        id_, keywords = replace(file, path=file.path.with_name(number)).id, topics.split("_")[1:]
    article = Article(
        source=file.source,
        external_id=id_,
        text=text,
        language=options.language,
        section=file.topic,
        keywords=tuple(keywords),
    )
    yield Found(article, file.name)
