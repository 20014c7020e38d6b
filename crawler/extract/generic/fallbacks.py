"""Where the text comes from on a hard page."""

import warnings

import turbohtml

from rubrika.crawler.extract.lines import text_lines
from rubrika.crawler.extract.page import Page
from rubrika.crawler.extract.prose import is_sentence
from rubrika.crawler.extract.wording import squeezed

# Trafilatura takes seconds past this, and an article's page has a tenth as many.
_MOST_ELEMENTS = 20_000


def declared_text(page: Page) -> list[str]:
    """A page that a script fills in may still have its text in the JSON-LD, at times as HTML."""
    text = next((value for value in page.declared("articleBody") if isinstance(value, str)), "")
    return text_lines(turbohtml.parse_fragment(text.replace("\n", "<br>")))


def by_trafilatura(page: Page) -> list[str]:
    """It is given the tree as parsed. Never set its `deduplicate`, which remembers earlier pages."""
    body = page.tree.find("body")
    if not body or len(body.select("*")) > _MOST_ELEMENTS or not text_lines(body):
        return []
    # On import it warns that a proxy library, which it does not use here, is missing.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import extract
    from turbohtml.etree import ElementView, to_lxml_html

    # It fills out each cell's span, whatever number the page gives.
    for cell in body.select("[colspan], [rowspan]"):
        cell.attrs.pop("colspan", None)
        cell.attrs.pop("rowspan", None)
    text = extract(to_lxml_html(ElementView(page.tree.root or body)), include_comments=False, fast=True)
    lines = list(filter(None, map(squeezed, (text or "").splitlines())))
    # Where there is no article, it answers with the menu and the footer.
    return lines if any(map(is_sentence, lines)) else []
