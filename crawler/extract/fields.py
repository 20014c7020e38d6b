"""The fields of a page of one article: each by its selector or, without one, as on any site."""

import re
from datetime import date, datetime
from zoneinfo import ZoneInfo

from rubrika.crawler.extract.addresses import id_in, own_address, path_of
from rubrika.crawler.extract.generic.article import Reading
from rubrika.crawler.extract.generic.labels import find_keywords, find_sections, section_in_address
from rubrika.crawler.extract.generic.notices import is_stub, notice_in
from rubrika.crawler.extract.generic.published import day_in_address, day_of, find_published
from rubrika.crawler.extract.page import Page, Rejection
from rubrika.crawler.extract.selectors.picks import picked, picked_lines
from rubrika.crawler.page_rules import PageRules
from rubrika.storage.articles.record import Article, Kind
from rubrika.text.dates import parse_date
from rubrika.text.detection import detect_language, in_script_of

_DESCRIPTIVE = ("title", "keywords", "section", "published", "updated")


class Fields:
    def __init__(self, page: Page, rules: PageRules) -> None:
        self._page, self._rules, self.reading = page, rules, Reading(page, rules.language)
        self.missing: list[str] = []
        self.updated_at: datetime | None = None

    def article(self, source: str, reached_as: str | None) -> Article:
        page, rules, selected = self._page, self._rules, bool(self._rules.text)
        # These are read first, since `remove` may take away what they select.
        found = {name: self._picked(name) for name in _DESCRIPTIVE}
        kind = self._marked_kind()
        lines = self._text_lines()
        title = self.reading.title if rules.title == () else next(iter(found["title"]), None)
        if rules.title and not title:
            raise Rejection("no title")
        text = "\n".join(lines)
        check_script(text, rules.language)
        known = rules.language if selected else self.reading.language
        language = known or detect_language(text, page.locale)
        published = self._published(found["published"], language)
        self.updated_at = _moment(self._local(self._date_in(found["updated"], language)))
        if not selected and (notice := notice_in(lines, title, published is not None, language)):
            raise Rejection(f"only {notice}")
        if kind == "article" and rules.paywalled == () and is_stub(page, lines, language, selected=selected):
            kind = "paywalled"
        keywords = find_keywords(page) if rules.keywords == () else found["keywords"]
        address = own_address(page)
        return Article(
            source=source,
            external_id=self._id(address),
            url=address,
            title=title,
            text=text,
            language=language,
            section=self._section(found["section"], reached_as, language),
            keywords=tuple(dict.fromkeys(word for word in keywords if word not in rules.ignore_keywords)),
            published_on=published and day_of(published),
            published_at=_moment(published),
            kind=kind,
        )

    def _picked(self, name: str) -> list[str]:
        picks = getattr(self._rules, name)
        values = list(filter(None, picked(self._page.tree, picks)))
        if picks and not values:
            self.missing.append(name)
        return values

    def _marked_kind(self) -> Kind:
        kinds: tuple[Kind, ...] = ("press_release", "paid", "paywalled")
        return next(
            (kind for kind in kinds if picked(self._page.tree, getattr(self._rules, kind))), "article"
        )

    def _text_lines(self) -> list[str]:
        rules, tree = self._rules, self._page.tree
        if rules.remove:
            tree.remove(rules.remove)
        lines = picked_lines(tree, rules.text) if rules.text else self.reading.text_lines()
        if not (lines := without_leaks(lines, rules)):
            self.missing += ["text"] if rules.text else []
            raise Rejection("no text")
        return lines

    def _id(self, address: str) -> str:
        pattern = self._rules.id_pattern
        return (pattern and (id_in(self._page.url, pattern) or id_in(address, pattern))) or path_of(address)

    def _section(self, found: list[str], reached_as: str | None, language: str | None) -> str | None:
        rules, page = self._rules, self._page
        names = [*found[:1], reached_as]
        if rules.section == ():
            names = [*find_sections(page, language), reached_as, *section_in_address(page, language)]
            names.sort(key=lambda name: name not in rules.sections and name not in rules.sections.values())
        name = next(filter(None, names), None)
        return name and rules.sections.get(name, name)

    def _published(self, found: list[str], language: str | None) -> date | None:
        rules = self._rules
        when = self._date_in(found, language)
        if found and not when:
            self.missing.append("published")
        if not when and rules.date_pattern:
            when = day_in_address(self._page.url, rules.date_pattern)
        if not when and rules.published == ():
            when = find_published(self.reading, language)
        return self._local(when)

    def _date_in(self, texts: list[str], language: str | None) -> date | None:
        return next(filter(None, (parse_date(text[:1000], language) for text in texts)), None)

    def _local(self, when: date | None) -> date | None:
        if not isinstance(when, datetime) or not self._rules.timezone:
            return when
        zone = ZoneInfo(self._rules.timezone)
        return when.astimezone(zone) if when.tzinfo else when.replace(tzinfo=zone)


def without_leaks(lines: list[str], rules: PageRules) -> list[str]:
    if not rules.remove_text:
        return lines
    return list(filter(None, map(str.strip, re.sub(rules.remove_text, "", "\n".join(lines)).split("\n"))))


def check_script(text: str, language: str | None) -> None:
    if language and not in_script_of(text, language):
        raise Rejection(f"the text is not in the script of the profile's language ({language})")


def _moment(when: date | None) -> datetime | None:
    """A time without a zone could be anywhere's, so only its day is kept."""
    return when if isinstance(when, datetime) and when.tzinfo else None
