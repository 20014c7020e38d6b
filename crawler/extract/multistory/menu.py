"""Finding sections by the words of a site's menu."""

import re
from collections.abc import Mapping

from rubrika.crawler.extract.addresses import path_of, resolved
from rubrika.crawler.extract.lines import Line
from rubrika.crawler.extract.page import Page
from rubrika.crawler.extract.wording import bare


class Menu:
    def __init__(self, page: Page, sections: Mapping[str, str]) -> None:
        self._url = page.url
        self._sections = {bare(label): section for label, section in sections.items()}
        self.links: dict[str, str] = {}
        """The address that each item leads to, and its section."""
        base = page.tree.base_url(page.url)
        for item in page.tree.select("a[href], area[href], option[value]"):
            picture = item.select_one("img[alt]") or item
            section = self._sections.get(bare(item.text) or bare(picture.attr("alt") or ""))
            if section and (url := resolved(base, item.attr("href") or item.attr("value"))):
                self.links.setdefault(url, section)

    def named_in(self, line: Line) -> set[str]:
        """The sections of which a line is the item, or among the items."""
        if len(line.text) > 400:
            return set()
        names = {bare(line.text), *map(bare, re.split("[|•·]", line.text))}
        items = {bare(run.data) for run in line.runs} & self._sections.keys()
        # One such word in a sentence may be bold or a link, and is still no menu.
        return {
            self._sections[name]
            for name in names | (items if len(items) > 1 else set())
            if name in self._sections
        }

    def own_section(self, lines: list[Line], reached_as: str | None) -> str | None:
        """The item that leads to this page, else the one that led here, else the only one without a link."""
        here = path_of(self._url).lower()
        linked = (section for url, section in self.links.items() if path_of(url).lower() == here)
        if section := next(linked, reached_as):
            return section
        unlinked = {section for line in lines for section in self.named_in(line)} - set(self.links.values())
        return unlinked.pop() if len(unlinked) == 1 else None
