"""fastText's lines: `__label__sport __label__hockey the text`."""

import re
from collections.abc import Iterator

from rubrika.readers.lines import checked, numbered_lines, text_of
from rubrika.readers.records import BadRow, File, Found, Item, Options, Unreadable
from rubrika.readers.rows import content_id
from rubrika.storage.articles.record import Article

# As in fastText, a label may stand anywhere in the line.
LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")


def read_fasttext(file: File, options: Options) -> Iterator[Item]:
    with text_of(file, options) as stream:
        for number, line in numbered_lines(stream):
            if not line.strip():
                continue
            try:
                text = LABEL.sub("", checked(line)).strip()
                if not text:
                    raise Unreadable("no text")
            except Unreadable as error:
                yield BadRow(file.name, number, *error.args)
                continue
            article = Article(
                source=file.source,
                external_id=content_id(None, text),
                text=text,
                language=options.language,
                keywords=tuple(LABEL.findall(line)),
            )
            yield Found(article, file.name, number)
