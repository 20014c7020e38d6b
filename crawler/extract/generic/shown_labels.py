"""The categories and tags that a page shows beside its article, told from those of its menus and teasers."""

import re
from functools import cached_property
from itertools import islice

from turbohtml import Element, Node

from rubrika.crawler.extract.addresses import label_kind, may_name_label, resolved
from rubrika.crawler.extract.generic.article import Analysis
from rubrika.crawler.extract.generic.bylines import listed_after_label
from rubrika.crawler.extract.page import host
from rubrika.text.markup.lines import is_under
from rubrika.text.markup.prose import is_mostly_linked
from rubrika.text.phrases import squeezed

MOST = {"category": 6, "tag": 30}
"""A longer list is the site's, and not one article's."""
# Sizes are in characters.
LONGEST_LABEL = 60
_LONGEST_CLASSES = 500
_LEAST_HEADLINE = 25
_LEAST_SENTENCE = 100
"""Of a paragraph outside its links. With less, the paragraph may be a row of labels."""
_LINES_AROUND = 6
_LEVELS_OF_A_TEASER = 3
_MOST_LINKS = 300
_MOST_ELEMENTS = 30

_ELSEWHERE = (
    "nav, aside, article, .widget, .sidebar, #sidebar, .wp-block-query, .wp-block-categories, "
    "[class*=related i], [class*=cloud], [class*=menu i], #comments, body > header, body > footer"
)
_MAY_BE_NAMED = {
    "category": "[class*=categor], [class*=rubrik], [itemprop=genre], [itemprop=articleSection]",
    "tag": "[class*=tag], [class*=keywords], [itemprop=keywords], .p-category",
}
# `post-tags` and `tag-list` hold tags. `tag-sport` and `tagline` do not.
_CLASS_NAME = r"(?<!\S)(?!has-|no-)(?:\S*[-_])?(?:{})(?:[-_]+(?:list|links?|name|item))?(?!\S)"
_NAMED = {
    "category": re.compile(_CLASS_NAME.format("(?<!p-)category|categories|rubrik[ay]|genre|articleSection")),
    "tag": re.compile(_CLASS_NAME.format("tags?|keywords|p-category")),
}
# The heading of a form for comments has a link too, to a place on the page.
_HEADLINE = ":is(h2, h3, h4) a:not([href*='#']), a :is(h2, h3, h4)"
_CATEGORY_LIST = ".taxonomy-category, .cat-links, .post-categories, .p-category[href*=categor]"


class ShownLabels:
    """A `kind` is `category` or `tag`."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._page = analysis, analysis.page
        self._headlines: dict[Node, Element | None] = {}
        """The first linked headline in each element that was searched for one."""

    def linked(self, kind: str) -> list[str]:
        """The names on the links to the article's categories, or to its tags."""
        if not (box := self._analysis.box):
            return []
        # SPIP lists an article's keywords in the side column, where other software lists the site's.
        if kind == "tag" and "page_article" in self._page.body_classes:
            return [link.text for link in self._page.tree.select("a[rel~=tag]")]
        names = [
            link.text for link in self._candidates if self.kind_of(link) == kind and self._is_own(link, box)
        ]
        return names if len(set(names)) <= MOST[kind] else []

    @cached_property
    def _candidates(self) -> list[Element]:
        """The links marked as labels anywhere, and those near the article that lead to a category or tag."""
        near = self._analysis.surroundings.iter_elements("a") if self._analysis.surroundings else ()
        marked = self._page.tree.select("a:is([rel~=tag], [rel~=category])")
        found = [link for link in near if may_name_label(link.attr("href") or "")]
        return list(dict.fromkeys(marked + found))[:_MOST_LINKS]

    def named(self, kind: str) -> list[str]:
        """The names in an element whose class or `itemprop` says what they are, or after a word that does."""
        near, box = self._analysis.surroundings, self._analysis.box
        for element in near.select(_MAY_BE_NAMED[kind])[:_MOST_ELEMENTS] if near and box else ():
            if box and _NAMED[kind].search(
                f"{element.attr('class')} {element.attr('itemprop')}"[:_LONGEST_CLASSES]
            ):
                items = [item for holder in _with_alike(element) for item in _items(holder)]
                names = [item.text for item in items[: MOST[kind]] if self._may_be_name(item, box)]
                if names and len(items) <= MOST[kind]:
                    return names
        outline = self._analysis.outline
        around = outline.lines[max(0, outline.headline - _LINES_AROUND) : outline.body.stop + _LINES_AROUND]
        return next(filter(None, (listed_after_label(line, kind) for line in around)), [])

    def _may_be_name(self, item: Element, box: Element) -> bool:
        if item.tag == "a" and not self._on_site(item):
            return False
        return (
            len(name := squeezed(item.text)) <= LONGEST_LABEL and ":" not in name and self._is_own(item, box)
        )

    def kind_of(self, link: Element) -> str | None:
        rel = (link.attr("rel") or "").split()
        if "category" in rel:
            return "category"
        if (url := self._on_site(link)) and (kind := label_kind(url)):
            return kind
        if "tag" in rel:
            return "category" if link.closest(_CATEGORY_LIST) else "tag"
        return None

    def _on_site(self, link: Element) -> str | None:
        """Where it leads, if that is on the page's own site."""
        url = resolved(self._page.base_url, link.attr("href"))
        return url if url and host(url) == host(self._page.url) else None

    def _is_own(self, link: Element, box: Element) -> bool:
        """Whether it labels this article: it is not in a menu, a teaser or a sentence."""
        apart, outline = link.closest(_ELSEWHERE), self._analysis.outline
        text = outline.lines[outline.core[0]].block if outline.core else box
        if apart and apart != text and not is_under(text, apart):
            # A box of labels may be an `aside` or `nav` inside the article.
            article = box.closest("article")
            is_inside = article and apart.tag in ("aside", "nav") and is_under(apart, article)
            if not is_inside or apart.select_one("img, h2 a, h3 a"):
                return False
        if self._is_in_teaser(link, box):
            return False
        paragraph = link.closest("p, li")
        if not paragraph or link.attr("rel"):
            return True
        linked = sum(len(other.text) for other in paragraph.iter_elements("a"))
        return len(squeezed(paragraph.text)) - linked < _LEAST_SENTENCE and not any(
            line.block == paragraph and not is_mostly_linked(line) for line in self._analysis.lines
        )

    def _is_in_teaser(self, link: Element, box: Element) -> bool:
        """Whether it is the kicker of another story, whose linked headline stands beside it."""
        heading = self._analysis.heading
        for holder in islice(link.ancestors, _LEVELS_OF_A_TEASER):
            if holder not in self._headlines:
                if holder == box or is_under(box, holder) or (heading and is_under(heading, holder)):
                    break
                self._headlines[holder] = holder.select_one(_HEADLINE)
            headline = self._headlines[holder]
            if headline and headline != link and len(headline.text) > _LEAST_HEADLINE:
                return True
        return False


def _with_alike(element: Element) -> list[Element]:
    """It and the later siblings of its class, since each name may have an element of its own."""
    others = (node for node in element.next_siblings if isinstance(node, Element))
    return [element, *(e for e in others if (e.tag, e.attr("class")) == (element.tag, element.attr("class")))]


def _items(holder: Element) -> list[Element]:
    return next(filter(None, map(holder.select, ("a[href]", "li", "span", ":scope > div"))), [holder])
