"""Reading a page without selectors: its text if it is an article, and the reason if it is not."""

from functools import cached_property

from turbohtml import Element

from rubrika.crawler.extract.generic.body import Outline, outline_of
from rubrika.crawler.extract.generic.fallbacks import by_trafilatura, declared_text
from rubrika.crawler.extract.generic.headline import find_heading, find_title
from rubrika.crawler.extract.generic.listings import is_listing
from rubrika.crawler.extract.generic.trimming import article_lines
from rubrika.crawler.extract.page import Page, Rejection
from rubrika.crawler.extract.prose import size
from rubrika.crawler.extract.wording import squeezed
from rubrika.text.detection import detect_language, language_code

LISTING = "a listing, not an article"
_LEAST_TEXT = 80


class Reading:
    """Each part is worked out when it is first needed, so a profile pays only for what it leaves open."""

    def __init__(self, page: Page, language: str | None) -> None:
        self.page, self._language = page, language

    @cached_property
    def heading(self) -> Element | None:
        return find_heading(self.page)

    @cached_property
    def title(self) -> str | None:
        return find_title(self.page, self.heading)

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.page, self.heading)

    @cached_property
    def language(self) -> str | None:
        """Of the core of the text; None where there is none."""
        if self._language or not self.outline.core:
            return self._language
        return detect_language(
            " ".join(self.outline.lines[n].text for n in self.outline.core), self.page.locale
        )

    def text_lines(self) -> list[str]:
        if is_listing(self.page, self.outline):
            raise Rejection(LISTING)
        description = squeezed(self.page.meta("og:description", "description") or "")
        lines = article_lines(self.outline, description, self.language or language_code(self.page.locale))
        if self._is_in_doubt(_size(lines)):
            lines = max(lines, declared_text(self.page) or by_trafilatura(self.page), key=_size)
        if lines and lines[0] in (self.title, self.heading and squeezed(self.heading.text)):
            del lines[0]
        return lines if _size(lines) >= _LEAST_TEXT else []

    def _is_in_doubt(self, found: int) -> bool:
        """Whether the page has much more running text than was found."""
        outline = self.outline
        others = sum(
            w for n, w in enumerate(outline.weights) if n > outline.headline and n not in outline.teasers
        )
        return found < _LEAST_TEXT or found < 0.5 * outline.largest_heap or found < min(500, 0.3 * others)


def _size(lines: list[str]) -> int:
    return sum(map(size, lines))
