"""Trafilatura's reading of a page on which the text that was found is in doubt."""

import warnings
from copy import deepcopy

from rubrika.crawler.extract.page import Page
from rubrika.text.markup.lines import lines_of
from rubrika.text.markup.prose import is_sentence, weight
from rubrika.text.phrases import squeezed

# Trafilatura takes seconds past this, and an article's page has a tenth as many.
_MOST_ELEMENTS = 20_000


def by_trafilatura(page: Page) -> list[str]:
    """It is given a copy of the tree. Never set its `deduplicate`, which remembers earlier pages."""
    body = page.body
    if not body or len(body.select("*")) > _MOST_ELEMENTS:
        return []
    if not any(weight(line) and is_sentence(line.text) for line in lines_of(body)):
        return []
    # On import it warns that a proxy library, which it does not use here, is missing.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import extract
    from turbohtml.etree import ElementView, to_lxml_html

    root = deepcopy(page.tree.root or body)
    # It would read the JSON-LD's text, even on a closed page.
    root.remove("script")
    # It fills out each cell's span, whatever number the page gives.
    for cell in root.select("[colspan], [rowspan]"):
        cell.attrs.pop("colspan", None)
        cell.attrs.pop("rowspan", None)
    text = extract(to_lxml_html(ElementView(root)), include_comments=False, fast=True)
    lines = list(filter(None, map(squeezed, (text or "").splitlines())))
    # Where there is no article, it answers with the menu and the footer.
    return lines if any(map(is_sentence, lines)) else []
