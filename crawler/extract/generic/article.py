"""Reading a page without selectors: its text if it is an article, and the reason if it is not."""

from functools import cached_property

from turbohtml import Element

from rubrika.crawler.extract.generic.body import Outline, content_element, outline_of, remove_next_stories
from rubrika.crawler.extract.generic.embedded import Embedded
from rubrika.crawler.extract.generic.fallback import by_trafilatura
from rubrika.crawler.extract.generic.headline import find_heading, find_title
from rubrika.crawler.extract.generic.listings import LISTING, declared_otherwise, is_listing
from rubrika.crawler.extract.generic.notices import declares_closed, is_stub
from rubrika.crawler.extract.generic.trimming import article_lines, leads
from rubrika.crawler.extract.page import Page, Rejection
from rubrika.text.detection import detect_language, language_code
from rubrika.text.markup import content_lines
from rubrika.text.markup.lines import Line, holder_of
from rubrika.text.markup.prose import size
from rubrika.text.phrases import squeezed

# Sizes are in characters.
_LEAST_TEXT = 80
_LEAST_POST = 20
"""Where the site's software marks the text, less will do."""
_CONFIRMING_SAMPLE = 150
_LONGEST_EXCERPT = 3000
_SHORT_TEXT = 500
_LEAST_SHARE_OF_CONTAINER = 0.5
_LEAST_SHARE_OF_PROSE = 0.3


class Analysis:
    """Each part is worked out when it is first needed, so a profile pays only for what it leaves open."""

    def __init__(self, page: Page, language: str | None) -> None:
        self.page, self._language = page, language
        self.lines: list[Line] = []
        """The article's own, once `text_lines` has found them on the page."""
        self.embedded: Embedded | None = None
        """What the page's scripts say, where `text_lines` had reason to look."""

    @cached_property
    def heading(self) -> Element | None:
        return find_heading(self.page)

    @cached_property
    def title(self) -> str | None:
        return find_title(self.page, self.heading)

    @cached_property
    def content(self) -> Element | None:
        return content_element(self.page, self.heading)

    @cached_property
    def outline(self) -> Outline:
        remove_next_stories(self.page, self.heading)
        return outline_of(self.page, self.heading)

    @cached_property
    def box(self) -> Element | None:
        """The smallest element around the headline and the text."""
        outline = self.outline
        ends = [outline.lines[n].block for n in outline.core[:1] + outline.core[-1:]]
        ends = [element for element in (self.heading, self.content, *ends) if element]
        box = holder_of(ends) if ends else None
        return box if isinstance(box, Element) else None

    @cached_property
    def surroundings(self) -> Element | None:
        """Where the links to the article's own categories and tags can stand."""
        if not self.box or not isinstance(self.box.parent, Element):
            return self.box
        return (
            self.box.closest("article, .hentry, .h-entry, .type-post")
            or self.box.closest("main")
            or self.box.parent
        )

    @cached_property
    def language(self) -> str | None:
        """Of the core of the text; None where there is none."""
        if self._language or not self.outline.core:
            return self._language
        core = " ".join(self.outline.lines[n].text for n in self.outline.core)
        # Detection takes time by the letter, so a few words may confirm what the page says.
        declared, middle = language_code(self.page.locale), len(core) // 2
        if declared and detect_language(core[middle : middle + _CONFIRMING_SAMPLE]) == declared:
            return declared
        return detect_language(core, declared)

    def require_article(self) -> None:
        """Raises `Rejection` for a listing, a login page and the like."""
        if reason := declared_otherwise(self.page):
            raise Rejection(reason)
        if not self.content and is_listing(self.page, self.outline, self.heading):
            raise Rejection(LISTING)

    def text_lines(self, may_be_short: bool = False) -> list[str]:
        page, outline = self.page, self.outline
        self.lines = content_lines(self.content) if self.content else article_lines(outline)
        texts = [line.text for line in self.lines]
        texts[:0] = leads(outline, self.lines, squeezed(page.meta("og:description", "description") or ""))
        in_doubt = not (self.content and texts) and not may_be_short and self._is_in_doubt(_size(texts))
        if in_doubt or _size(texts) <= _LONGEST_EXCERPT:
            self.embedded = Embedded(page, self.title, in_doubt)
        if self.embedded and (longer := self.embedded.text(texts)) and not self._withholds(texts):
            texts, self.lines = longer, []
        elif in_doubt:
            texts = max(texts, by_trafilatura(page), key=_size)
        if texts and texts[0] in (self.title, self.heading and squeezed(self.heading.text)):
            del texts[0]
        return texts if may_be_short or _size(texts) >= (_LEAST_POST if self.content else _LEAST_TEXT) else []

    @property
    def is_closed(self) -> bool:
        """Whether the page says that its article is for subscribers."""
        return declares_closed(self.page) or bool(self.embedded and self.embedded.is_closed)

    def _withholds(self, texts: list[str]) -> bool:
        """What a page keeps from its readers is not taken from its scripts."""
        return self.is_closed or is_stub(texts, self.lines, False, self.language)

    def _is_in_doubt(self, found: int) -> bool:
        """Whether the page has much more running text than was found."""
        outline = self.outline
        if found < max(_LEAST_TEXT, _LEAST_SHARE_OF_CONTAINER * outline.largest_container):
            return True
        after = range(outline.headline + 1, len(outline.lines))
        return found < _SHORT_TEXT and found < _LEAST_SHARE_OF_PROSE * sum(
            outline.weights[n] for n in after if n not in outline.teasers
        )


def _size(lines: list[str]) -> int:
    return sum(map(size, lines))
