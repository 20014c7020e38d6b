"""HTML as plain text."""

import turbohtml
from turbohtml import Element

from rubrika.text.markup.clutter import Clutter
from rubrika.text.markup.inserts import without_inserts
from rubrika.text.markup.lines import Line, lines_of
from rubrika.text.markup.prose import weight


def html_to_text(fragment: str) -> str:
    """The text of an article's HTML, as a CMS exports it or its API answers, a paragraph a line.

    It is the text that the article's page gives. Raises `RubrikaError` if the markup is nested too deeply.
    """
    return "\n".join(line.text for line in content_lines(turbohtml.parse_fragment(fragment)))


def content_lines(content: Element) -> list[Line]:
    """The lines of an element that holds an article's body, without captions, share buttons and teasers."""
    clutter = Clutter(content)
    lines = lines_of(content, clutter.covers)
    holders = {content, *clutter.holders}
    paragraphs = [
        line for line in lines if (line.block.parent in holders or line.block in holders) and weight(line)
    ]
    return without_inserts(lines, paragraphs) if paragraphs else lines
