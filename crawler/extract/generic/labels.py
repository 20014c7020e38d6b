"""The publisher's categories and keywords, on a page that no profile describes."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from html import unescape
from itertools import islice, takewhile
from typing import Any
from urllib.parse import unquote, urlsplit

from turbohtml import Element

from rubrika.crawler.extract.addresses import resolved
from rubrika.crawler.extract.generic.article import Analysis
from rubrika.crawler.extract.generic.shown_labels import LONGEST_LABEL, MOST, ShownLabels
from rubrika.crawler.extract.page import Page, host
from rubrika.text.phrases import bare, is_general_section, squeezed

KEYWORD_METAS = ("news_keywords", "tags", "keywords")

_MOST_WORDS_IN_A_SECTION = 4
_NODES_ABOVE_HEADLINE = 60

_BREADCRUMBS = "[class*=readcrumb], #breadcrumb, #breadcrumbs"
_CURRENT_ITEM = "li:is(.active, .current-post-parent), a:is([aria-current], .active)"
_CRUMB_MARK = re.compile(r"\s*[>»›/→←«‹]+\s*")
_FOLDER_NAME = re.compile(r"[^\W\d_]{3,}(?:[-_ ][^\W\d_]+)?")


class Labels:
    def __init__(self, analysis: Analysis, language: str | None) -> None:
        self._analysis, self._page, self.language = analysis, analysis.page, language
        self._shown = ShownLabels(analysis)

    def keywords(self, of_site: Container[str]) -> list[str]:
        """From the first place that has any. `meta keywords` is last: some sites have one list throughout."""
        for values in self._keyword_lists(of_site):
            parts = (part.strip(" #") for name in _names(values) for part in re.split("[,،;、]", name))
            if keywords := [
                k for k in parts if 0 < len(k) <= LONGEST_LABEL and bare(k) not in self._page.site_names
            ]:
                return keywords
        return []

    def _keyword_lists(self, of_site: Container[str]) -> Iterator[Iterable[Any]]:
        metas = self._page.metas
        news, tags, plain = (
            [text for text in metas.get(name, ()) if text not in of_site] for name in KEYWORD_METAS
        )
        yield metas.get("article:tag", ())
        yield self._page.declared("keywords")
        yield news
        yield self._shown.linked("tag")
        yield self._shown.named("tag")
        yield tags or plain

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
        names = self.real_sections(declared[: MOST["category"]])
        if page.is_wordpress or not names:
            linked = self.real_sections(self._shown.linked("category"), any_length=True)
            # Nikola keeps tags under /categories/.
            tags = () if page.is_wordpress else page.metas.get("article:tag", ())
            # Plugins for WordPress declare only the first category, or join them all with commas.
            names = [name for name in names if "," not in name or not linked]
            names += [name for name in linked if name not in tags]
        return [name for n, name in enumerate(names) if bare(name) not in map(bare, names[:n])]

    @cached_property
    def named_categories(self) -> list[str]:
        """Those that only a class or a word beside the article marks as such."""
        return self.real_sections(self._shown.named("category"))

    def _section_lists(self) -> Iterator[Iterable[Any]]:
        page = self._page
        yield [page.meta("articlesection", "parsely-section", "section", "category")]
        yield _declared_breadcrumbs(page)
        yield self.named_categories
        yield self._categories_in_classes()
        if trail := page.tree.select_one(_BREADCRUMBS):
            yield self._after_home(trail.select("a[href]"))
        yield self._unmarked_breadcrumbs()
        current = page.tree.select(_CURRENT_ITEM)[: MOST["category"]]
        links = (item if item.tag == "a" else item.select_one("a") for item in current)
        yield (link.text for link in links if link and self._shown.kind_of(link) == "category")

    def real_sections(self, values: Iterable[Any], any_length: bool = False) -> list[str]:
        """The names among them that are neither general, nor the site's, nor as long as a headline."""
        return [
            name
            for name in _names(values)
            if 0 < len(name) <= LONGEST_LABEL
            and (any_length or name.count(" ") < _MOST_WORDS_IN_A_SECTION)
            and not is_general_section(name, self.language)
            and bare(name) not in self._page.site_names
        ]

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
        skipped = 0 if crumbs and self._shown.kind_of(crumbs[0]) == "category" else 1
        title = bare(self._analysis.title or "")
        return [link.text for link in crumbs[skipped : skipped + 2] if bare(link.text) != title]

    def _is_home(self, link: Element) -> bool:
        url = resolved(self._page.base_url, link.attr("href"))
        return url is not None and re.fullmatch(r"/?(?:\w\w/?|index\.\w+)?", urlsplit(url).path) is not None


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
