"""WordPress's XML export and its API's JSON as readers for `import`.

A post gets the source and id that a crawl of its site would give it, so that the two make one article.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from rubrika.crawler.hosts import host_of
from rubrika.crawler.page_rules import PageRules
from rubrika.crawler.wordpress.export_file import Unusable, read_export
from rubrika.crawler.wordpress.posts import PROTECTED, Post
from rubrika.errors import RubrikaError
from rubrika.readers.jsonl import json_rows
from rubrika.readers.lines import numbered_lines, text_of
from rubrika.readers.records import BadRow, File, Found, Item, Options, Skipped
from rubrika.text.decoding import UNICODE


def read_export_file(file: File, options: Options) -> Iterator[Item]:
    with text_of(file, options, UNICODE) as text:
        for line, post in read_export(numbered_lines(text)):
            if not isinstance(post, Unusable):
                yield _item(post, file, line, options)
            elif post.damaged:
                yield BadRow(file.name, line, str(post))
            else:
                yield Skipped(file.name, str(post))


def read_api_file(file: File, options: Options) -> Iterator[Item]:
    lacking = 0
    for row in json_rows(file, options):
        if isinstance(row, BadRow):
            yield row
            continue
        try:
            post = msgspec.convert({"id": 0, "link": ""} | row.values, Post, strict=False)
        except msgspec.ValidationError as error:
            yield BadRow(file.name, row.line, "not a post of WordPress's API", str(error))
        else:
            lacking += any(post.unnamed_terms.values())
            yield _item(post, file, row.line, options)
    if lacking:
        logging.getLogger("rubrika.import").warning(
            "%s: %d posts give categories or tags only by number, and are stored without those; "
            "ask the API with ?_embed=wp:term for their names",
            *(file.name, lacking),
        )


def _item(post: Post, file: File, line: int, options: Options) -> Item:
    if post.status != "publish":
        return Skipped(file.name, "not published")
    if post.content.protected:
        return Skipped(file.name, PROTECTED)
    if not (host := host_of(post.link)):
        if not post.id:
            return BadRow(file.name, line, "a post without an id or a link")
        post.link = f"/?p={post.id}"
    try:
        article = post.article(options.source or host or file.source, PageRules(language=options.language))
    except RubrikaError as error:
        return BadRow(file.name, line, str(error))
    if not article.text:
        return Skipped(file.name, "a post without text")
    lost_date = None if article.published_on else post.date
    return Found(article if host else replace(article, url=None), file.name, line, lost_date=lost_date)
