"""The fields of a page of one article: each by its selector or, without one, as on any site."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from turbohtml import Element

from rubrika.crawler.extract.addresses import day_in_address, id_in, own_address, path_of
from rubrika.crawler.extract.generic.article import Analysis
from rubrika.crawler.extract.generic.labels import Labels
from rubrika.crawler.extract.generic.listings import LISTING, is_declared_listing
from rubrika.crawler.extract.generic.notices import is_stub, notice_in
from rubrika.crawler.extract.generic.published import day_of, find_published, local_day
from rubrika.crawler.extract.page import Page, Rejection
from rubrika.crawler.extract.pagination import MAX_PAGES, first_page, next_page
from rubrika.crawler.extract.selectors.picks import picked, picked_lines
from rubrika.crawler.page_rules import PageRules
from rubrika.storage.articles.record import Article, Kind
from rubrika.text.dates import parse_date
from rubrika.text.detection import detect_language, in_script_of
from rubrika.text.phrases import bare

FURTHER_PAGE = "a further page of an article"

_MOST_VALUES = {"title": 1, "keywords": None, "section": 1, "published": None}
_LONGEST_DATE = 1000
_LEAST_LEAD = 60


class Fields:
    def __init__(self, page: Page, rules: PageRules) -> None:
        self._page, self._rules, self.analysis = page, rules, Analysis(page, rules.language)
        self.missing: list[str] = []
        self.further_pages: list[str] = []
        # All this is read first, since `remove` may take away what it rests on.
        self._found = {name: self._picked(name) for name in _MOST_VALUES}
        self._kind = self._marked_kind()
        self._is_listing = not (rules.text and rules.id_pattern) and is_declared_listing(page)
        self.first_page = None if self._is_listing else first_page(page)
        self.next_page: str | None = None

    def article(
        self,
        source: str,
        listed_section: str | None = None,
        listed_keywords: Sequence[str] = (),
        further: Iterable[Page] = (),
    ) -> Article:
        page, rules, selected = self._page, self._rules, bool(self._rules.text)
        if self._is_listing:
            raise Rejection(LISTING)
        if self.first_page:
            raise Rejection(FURTHER_PAGE)
        address = own_address(page)
        if not selected:
            self.analysis.require_article()
        self.next_page = self._next_page([page.url, address])
        lines = self._text_lines(may_be_short=bool(self.next_page))
        if not lines:
            self.missing += ["text"] if selected else []
            raise Rejection("no text")
        title = self._title()
        if rules.title and not title:
            raise Rejection("no title")
        last = self._join(further, lines, [page.url, address])
        text = "\n".join(lines)
        check_script(text, rules.language)
        known = rules.language if selected else self.analysis.language
        language = known or detect_language(text, page.locale)
        day, moment = self._published(language)
        if not selected and (notice := notice_in(page, title or "", lines, day is not None, language)):
            raise Rejection(f"only {notice}")
        kind = self._kind
        if kind == "article" and any(fields._is_stub(lines, language) for fields in {self, last}):
            kind = "paywalled"
        labels = Labels(self.analysis, language)
        section = self._section(labels, listed_section)
        keywords = self._keywords(labels, section, listed_keywords, last)
        return Article(
            source=source,
            external_id=self._id(address),
            url=address,
            title=title,
            text=text,
            language=language,
            section=section,
            keywords=tuple(dict.fromkeys(word for word in keywords if word not in rules.ignore_keywords)),
            published_on=day,
            published_at=moment,
            kind=kind,
        )

    def _join(self, further: Iterable[Page], lines: list[str], first_urls: list[str]) -> "Fields":
        """Adds the text of each further page to `lines`, and returns the last page of the article."""
        last = self
        for page in further:
            other, self.next_page = Fields(page, self._rules), None
            following = other._next_page(first_urls)
            if not self._is_continued_by(other):
                break
            # Each page may repeat the lead. One that repeats everything pages the comments, and not the text.
            known, own = set(lines), other._text_lines(may_be_short=True)
            if own and known.issuperset(own):
                break
            lines += [line for line in own if len(line) < _LEAST_LEAD or line not in known]
            last = other
            self.further_pages.append(page.url)
            self.next_page = following if len(self.further_pages) + 1 < MAX_PAGES else None
        return last

    def _next_page(self, first_urls: list[str]) -> str | None:
        near = None if self._rules.text else self.analysis.surroundings
        if near and near.tag != "main" and isinstance(near.parent, Element):
            near = near.parent
        return next_page(self._page, first_urls, near)

    def _is_continued_by(self, other: "Fields") -> bool:
        """Whether the other page has this one's headline and day, or names this one as canonical."""
        if path_of(own_address(other._page)) == path_of(own_address(self._page)):
            return True
        (day, _), (other_day, _) = (fields._published(self._rules.language) for fields in (self, other))
        if day and other_day and day != other_day:
            return False
        titles = (other._title() or "", other._page.title_tag)
        return not any(titles) or any(bare(self._title() or "") in bare(title) for title in titles)

    def _picked(self, name: str) -> list[str]:
        picks = getattr(self._rules, name)
        values = (
            list(islice(filter(None, picked(self._page.tree, picks)), _MOST_VALUES[name])) if picks else []
        )
        if picks and not values:
            self.missing.append(name)
        return values

    def _marked_kind(self) -> Kind:
        kinds: tuple[Kind, ...] = ("press_release", "paid", "paywalled")
        marked = (kind for kind in kinds if list(picked(self._page.tree, getattr(self._rules, kind))))
        return next(marked, "article")

    def _is_stub(self, lines: list[str], language: str | None) -> bool:
        shown = None if self._rules.text else self.analysis.lines
        return self._rules.paywalled == () and is_stub(lines, shown, self.analysis.is_closed, language)

    def _title(self) -> str | None:
        return self.analysis.title if self._rules.title == () else next(iter(self._found["title"]), None)

    def _text_lines(self, may_be_short: bool) -> list[str]:
        rules, tree = self._rules, self._page.tree
        if rules.remove:
            tree.remove(rules.remove)
        lines = picked_lines(tree, rules.text) if rules.text else self.analysis.text_lines(may_be_short)
        return without_leaks(lines, rules)

    def _id(self, address: str) -> str:
        pattern = self._rules.id_pattern
        return (pattern and (id_in(self._page.url, pattern) or id_in(address, pattern))) or path_of(address)

    def _section(self, labels: Labels, listed: str | None) -> str | None:
        rules = self._rules
        names = [*self._found["section"], listed]
        if rules.section == ():
            names = list(labels.sections(listed) if rules.sections else islice(labels.sections(listed), 1))
            names.sort(key=lambda name: name not in rules.sections and name not in rules.sections.values())
        name = next(filter(None, names), None)
        return name and rules.sections.get(name, name)

    def _keywords(
        self, labels: Labels, section: str | None, listed: Sequence[str], last: "Fields"
    ) -> list[str]:
        """Of several categories, all but the section come first. Tags may stand on the `last` page alone."""
        rules = self._rules
        if rules.keywords != ():
            return self._found["keywords"] or last._found["keywords"]
        tags = labels.keywords(rules.site_keywords)
        if not tags and last is not self:
            tags = Labels(last.analysis, labels.language).keywords(rules.site_keywords)
        categories = labels.categories if rules.section == () else []
        if rules.section == () and not categories and section in labels.named_categories[:1]:
            categories = labels.named_categories
        # A feed mixes categories and tags. They add nothing where the page has both.
        others = [
            *categories,
            *(() if tags and categories else labels.real_sections(listed, any_length=True)),
        ]
        others = [name for other in others if (name := rules.sections.get(other, other)) != section]
        known = set(map(bare, [section or "", *tags])) if others else ()
        return [*(name for name in others if bare(name) not in known), *tags]

    def _published(self, language: str | None) -> tuple[date | None, datetime | None]:
        """The publisher's own day, and the moment where its time zone is known."""
        rules, texts = self._rules, self._found["published"]
        when = next(filter(None, (parse_date(text[:_LONGEST_DATE], language) for text in texts)), None)
        if texts and not when and "published" not in self.missing:
            self.missing.append("published")
        if not when and rules.date_pattern:
            when = day_in_address(self._page.url, rules.date_pattern)
        if not when and rules.published == ():
            when = find_published(self.analysis, language)
        if isinstance(when, datetime) and rules.timezone:
            zone = ZoneInfo(rules.timezone)
            when = when.astimezone(zone) if when.tzinfo else when.replace(tzinfo=zone)
            return when.date(), when
        if isinstance(when, datetime) and when.tzinfo:
            return local_day(when, self._page, language), when
        # A time without a zone could be anywhere's, so only its day is kept.
        return when and day_of(when), None


def without_leaks(lines: list[str], rules: PageRules) -> list[str]:
    """Without what `remove_text` matches, such as a shortcode that the site failed to expand."""
    if not rules.remove_text:
        return lines
    return list(filter(None, map(str.strip, re.sub(rules.remove_text, "", "\n".join(lines)).split("\n"))))


def check_script(text: str, language: str | None) -> None:
    if language and not in_script_of(text, language):
        raise Rejection(f"the text is not in the script of the profile's language ({language})")
