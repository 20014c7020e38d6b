"""The publisher's categories and keywords, on a page that no profile describes."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from html import unescape
from itertools import islice, takewhile
from typing import Any
from urllib.parse import unquote, urlsplit

from turbohtml import Element

from rubrika.crawler.extract.addresses import label_kind, may_name_label, resolved
from rubrika.crawler.extract.generic.article import Analysis
from rubrika.crawler.extract.generic.bylines import listed_after_label
from rubrika.crawler.extract.page import Page, host
from rubrika.text.markup.lines import is_under
from rubrika.text.markup.prose import is_mostly_linked
from rubrika.text.phrases import bare, is_general_section, squeezed

_LONGEST = 60
_MOST_WORDS_IN_A_SECTION = 4
_MOST_CATEGORIES = 6
_MOST_TAGS = 30
_MOST = {"category": _MOST_CATEGORIES, "tag": _MOST_TAGS}
_LINES_AROUND = 6
_LONGEST_CLASSES = 500
_LEVELS_OF_A_TEASER = 3
_LEAST_HEADLINE = 25
_MOST_CANDIDATES = 300
_NODES_ABOVE_HEADLINE = 60
_LEAST_SENTENCE = 100
"""Characters of a paragraph outside its links. With fewer, the paragraph may be a row of labels."""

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
_CATEGORY_LIST = ".taxonomy-category, .cat-links, .post-categories, .p-category[href*=categor]"
_BREADCRUMBS = "[class*=readcrumb], #breadcrumb, #breadcrumbs"
_CURRENT_ITEM = "li:is(.active, .current-post-parent), a:is([aria-current], .active)"
_CRUMB_MARK = re.compile(r"\s*[>»›/→←«‹]+\s*")
_FOLDER_NAME = re.compile(r"[^\W\d_]{3,}(?:[-_ ][^\W\d_]+)?")


class Labels:
    def __init__(self, analysis: Analysis, language: str | None) -> None:
        self._analysis, self._page, self.language = analysis, analysis.page, language

    def keywords(self) -> list[str]:
        """From the first place that has any. `meta keywords` is last: some sites have one list throughout."""
        for values in self._keyword_lists():
            parts = (part.strip(" #") for name in _names(values) for part in re.split("[,،;、]", name))
            if keywords := [
                k for k in parts if 0 < len(k) <= _LONGEST and bare(k) not in self._page.site_names
            ]:
                return keywords
        return []

    def _keyword_lists(self) -> Iterator[Iterable[Any]]:
        metas = self._page.metas
        yield metas.get("article:tag", ())
        yield self._page.declared("keywords")
        yield metas.get("news_keywords", ())
        yield self._linked("tag")
        yield self._named("tag")
        yield metas.get("tags") or metas.get("keywords", ())

    def sections(self, listed: str | None) -> Iterator[str]:
        """What the section may be called, the surest first. `listed` is what a feed or listing said."""
        yield from self.categories
        yield from next(filter(None, map(self.real_sections, self._section_lists())), [])[:1]
        if listed and not is_general_section(listed, self.language):
            yield listed
        yield from self.real_sections(_folders(self._page.url))[:1]

    @cached_property
    def categories(self) -> list[str]:
        """Those that the page declares, or links to beside the article."""
        page = self._page
        declared = [*page.metas.get("article:section", ()), *page.declared("articleSection")]
        names = self.real_sections(declared[:_MOST_CATEGORIES])
        if page.is_wordpress or not names:
            linked = self.real_sections(self._linked("category"), any_length=True)
            # Nikola keeps tags under /categories/.
            tags = () if page.is_wordpress else page.metas.get("article:tag", ())
            # Plugins for WordPress declare only the first category, or join them all with commas.
            names = [name for name in names if "," not in name or not linked]
            names += [name for name in linked if name not in tags]
        return [name for n, name in enumerate(names) if bare(name) not in map(bare, names[:n])]

    def _section_lists(self) -> Iterator[Iterable[Any]]:
        page = self._page
        yield [page.meta("articlesection", "parsely-section", "section", "category")]
        yield _declared_breadcrumbs(page)
        yield self._named("category")
        yield self._categories_in_classes()
        if trail := page.tree.select_one(_BREADCRUMBS):
            yield self._after_home(trail.select("a[href]"))
        yield self._unmarked_breadcrumbs()
        current = page.tree.select(_CURRENT_ITEM)[:_MOST_CATEGORIES]
        links = (item if item.tag == "a" else item.select_one("a") for item in current)
        yield (link.text for link in links if link and self._kind(link) == "category")

    def real_sections(self, values: Iterable[Any], any_length: bool = False) -> list[str]:
        """The names among them that are neither general, nor the site's, nor as long as a headline."""
        return [
            name
            for name in _names(values)
            if 0 < len(name) <= _LONGEST
            and (any_length or name.count(" ") < _MOST_WORDS_IN_A_SECTION)
            and not is_general_section(name, self.language)
            and bare(name) not in self._page.site_names
        ]

    def _linked(self, kind: str) -> list[str]:
        """The names on the links to the article's categories, or to its tags."""
        if not (box := self._analysis.box):
            return []
        # SPIP lists an article's keywords in the side column, where other software lists the site's.
        if kind == "tag" and "page_article" in self._page.body_classes:
            return [link.text for link in self._page.tree.select("a[rel~=tag]")]
        names = [
            link.text for link in self._candidates if self._kind(link) == kind and self._is_own(link, box)
        ]
        return names if len(set(names)) <= _MOST[kind] else []

    @cached_property
    def _candidates(self) -> list[Element]:
        """The links marked as labels anywhere, and those near the article that lead to a category or tag."""
        near = self._analysis.surroundings.iter_elements("a") if self._analysis.surroundings else ()
        marked = self._page.tree.select("a:is([rel~=tag], [rel~=category])")
        found = [link for link in near if may_name_label(link.attr("href") or "")]
        return list(dict.fromkeys(marked + found))[:_MOST_CANDIDATES]

    def _named(self, kind: str) -> list[str]:
        """The names in an element whose class or `itemprop` says what they are, or after a word that does."""
        near, box = self._analysis.surroundings, self._analysis.box
        for element in near.select(_MAY_BE_NAMED[kind])[:_MOST_TAGS] if near and box else ():
            if box and _NAMED[kind].search(
                f"{element.attr('class')} {element.attr('itemprop')}"[:_LONGEST_CLASSES]
            ):
                items = [item for holder in _with_alike(element) for item in _items(holder)]
                names = [item.text for item in items[: _MOST[kind]] if self._may_be_name(item, box)]
                if names and len(items) <= _MOST[kind]:
                    return names
        outline = self._analysis.outline
        around = outline.lines[max(0, outline.headline - _LINES_AROUND) : outline.body.stop + _LINES_AROUND]
        return next(filter(None, (listed_after_label(line, kind) for line in around)), [])

    def _may_be_name(self, item: Element, box: Element) -> bool:
        if item.tag == "a" and host(resolved(self._page.base_url, item.attr("href")) or "") != host(
            self._page.url
        ):
            return False
        return len(name := squeezed(item.text)) <= _LONGEST and ":" not in name and self._is_own(item, box)

    def _kind(self, link: Element) -> str | None:
        rel = (link.attr("rel") or "").split()
        if "category" in rel:
            return "category"
        url = resolved(self._page.base_url, link.attr("href"))
        kind = label_kind(url) if url and host(url) == host(self._page.url) else None
        if kind:
            return kind
        if "tag" in rel:
            return "category" if link.closest(_CATEGORY_LIST) else "tag"
        return None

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
        if _is_in_teaser(link, box, self._analysis.heading):
            return False
        paragraph = link.closest("p, li")
        if not paragraph or link.attr("rel"):
            return True
        linked = sum(len(other.text) for other in paragraph.iter_elements("a"))
        return len(squeezed(paragraph.text)) - linked < _LEAST_SENTENCE and not any(
            line.block == paragraph and not is_mostly_linked(line) for line in self._analysis.lines
        )

    def _categories_in_classes(self) -> Iterator[str]:
        """WordPress gives a post the class `category-SLUG`, and a link elsewhere may give the name."""
        entry = self._analysis.surroundings if self._page.is_wordpress else None
        classes = (entry and entry.attr("class")) or ""
        for slug in re.findall(r"(?<!\S)category-([\w-]*[a-z][\w-]*)", classes, re.A):
            link = self._page.tree.select_one(f"a[href$='/{slug}/'], a[href$='/{slug}']")
            yield link.text if link else slug.replace("-", " ")

    def _unmarked_breadcrumbs(self) -> list[str]:
        """A row of links above the headline, parted by arrows, of which the first leads to the front page."""
        heading = self._analysis.heading
        for link in islice(heading.preceding, _NODES_ABOVE_HEADLINE) if heading else ():
            if type(link) is Element and link.tag == "a" and link.parent and (after := link.next_sibling):
                is_crumb = len(after) < 2 and _CRUMB_MARK.fullmatch(after.text)
                if is_crumb and self._is_home(link):
                    return self._after_home(link.parent.select("a[href]"))
        return []

    def _after_home(self, crumbs: list[Element]) -> list[str]:
        """The first crumb is the front page, unless it leads to a category. The last may be the article."""
        skipped = 0 if crumbs and self._kind(crumbs[0]) == "category" else 1
        title = bare(self._analysis.title or "")
        return [link.text for link in crumbs[skipped : skipped + 2] if bare(link.text) != title]

    def _is_home(self, link: Element) -> bool:
        url = resolved(self._page.base_url, link.attr("href"))
        return url is not None and re.fullmatch(r"/?(?:\w\w/?|index\.\w+)?", urlsplit(url).path) is not None


def _with_alike(element: Element) -> list[Element]:
    """It and the later siblings of its class, since each name may have an element of its own."""
    others = (node for node in element.next_siblings if isinstance(node, Element))
    return [element, *(e for e in others if (e.tag, e.attr("class")) == (element.tag, element.attr("class")))]


def _items(holder: Element) -> list[Element]:
    return holder.select("a[href]") or holder.select("li") or holder.select("span") or [holder]


def _is_in_teaser(link: Element, box: Element, heading: Element | None) -> bool:
    """Whether it is the kicker of another story, whose linked headline stands beside it."""
    for holder in islice(link.ancestors, _LEVELS_OF_A_TEASER):
        if holder == box or is_under(box, holder) or (heading and is_under(heading, holder)):
            break
        headline = holder.select_one(":is(h2, h3, h4) a, a :is(h2, h3, h4)")
        if headline and headline != link and len(headline.text) > _LEAST_HEADLINE:
            return True
    return False


def _folders(url: str) -> Iterable[str]:
    """`news` and `sport` in /en/news/sport/2019/a-story."""
    folders = unquote(urlsplit(url).path).strip("/").split("/")[:-1] if host(url) else []
    return filter(_FOLDER_NAME.fullmatch, takewhile(lambda folder: not folder.isdigit(), folders[:3]))


def _declared_breadcrumbs(page: Page) -> list[Any]:
    """Without the first, which is the front page."""
    for thing in page.linked_data:
        crumbs = thing.get("itemListElement")
        if thing.get("@type") == "BreadcrumbList" and isinstance(crumbs, list):
            inner = crumbs[1 : max(2, len(crumbs) - 1)]
            names = _names(c.get("name") or c.get("item") for c in inner if isinstance(c, dict))
            return [name for name in names if name not in page.titles]
    return []


def _names(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(name := value.get("name") if isinstance(value, dict) else value, str):
            yield squeezed(unescape(name))
