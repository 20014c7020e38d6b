"""Where the first story of a page of many begins, and where a last one without a marker ends."""

from turbohtml import Element

from rubrika.crawler.extract.lines import HEADINGS, RULE, Line, holder_of
from rubrika.crawler.extract.multistory.looks import Looks
from rubrika.crawler.extract.multistory.menu import Menu
from rubrika.crawler.extract.multistory.story import (
    MENU_WORDS,
    Story,
    ends_sentence,
    is_prose,
    is_short,
    split_at_new_look,
    story_of,
    without_navigation,
    words,
)
from rubrika.crawler.extract.wording import wording
from rubrika.text.dates import parse_date


class Edges:
    """`known` are the page's stories whose bounds are certain."""

    def __init__(self, known: list[Story], looks: Looks, menu: Menu, language: str | None) -> None:
        self._known, self._looks, self._menu, self._language = known, looks, menu, language
        self._bodies = {looks.prevailing(story.body) for story in known}
        ends = [story.body[-1].block for story in known]
        self._column = holder_of([ends[0], ends[-1]]) if len(ends) > 1 else None
        self._headlines = {looks.of(line) for story in known for line in story.headline}

    def first_story(self, lines: list[Line]) -> Story | None:
        if self._column:
            inside = [line for line in lines if line.is_in(self._column)]
            lines = inside if len(inside) > 1 and inside[-1] is lines[-1] else lines
        return self._story(self._from_headline(self._after_menu(lines)))

    def last_story(self, lines: list[Line]) -> Story | None:
        story = self._story(self._before_footer(without_navigation(lines)))
        if not story or not self._known:
            return story
        if not any(is_short(other.body[-1]) for other in self._known):
            while len(story.body) > 1 and is_short(story.body[-1]):
                story.body.pop()
        headline, body = self._looks.of(story.headline[-1]), self._looks.prevailing(story.body)
        return story if headline in self._headlines or (body in self._bodies and headline != body) else None

    def only_story(self, lines: list[Line]) -> Story | None:
        """Without a marker, a page with the menu may hold one story, but must not pass several as one."""
        menu = next((n for n, line in enumerate(lines) if self._menu.named_in(line)), None)
        prose = [n for n, line in enumerate(lines) if is_prose(line)]
        if menu is None or not prose:
            return None
        end = next((n for n in prose if n > menu), prose[0]) + 1
        story = self._story(
            self._before_footer(self._from_headline(self._after_menu(lines[:end])) + lines[end:])
        )
        if not story:
            return None
        look = self._looks.of(story.headline[0])
        return (
            None
            if any(is_short(line) and self._looks.of(line) == look for line in story.body[1:-1])
            else story
        )

    def _story(self, lines: list[Line]) -> Story | None:
        """A story only if it reads like one, or is set like the others."""
        story = story_of(lines, self._looks)
        if not story or not story.headline:
            return None
        set_alike = self._looks.of(story.headline[0]) in self._headlines - self._bodies
        set_alike &= self._looks.prevailing(story.body) in self._bodies
        return (
            story if set_alike or any(is_prose(line) or ends_sentence(line) for line in story.body) else None
        )

    def _after_menu(self, lines: list[Line]) -> list[Line]:
        """Drops all down to the menu, the list of the page's headlines and the day's date."""
        if not lines:
            return []
        longest = max(range(len(lines)), key=lambda n: words(lines[n]) * (lines[n].linked < 0.5))
        named = [self._menu.named_in(line) for line in lines]
        listed = {line.text for story in self._known for line in story.headline}
        listed |= {" ".join(line.text for line in story.headline) for story in self._known}
        start = 0
        for n, line in enumerate(lines):
            # A section's name may also stand in a story, but a whole menu does not.
            whole_menu = len(named[n]) > 1 or (n and named[n] and named[n - 1] and named[n] != named[n - 1])
            if whole_menu or (n < longest and (named[n] or (line.text in listed and line.linked > 0.5))):
                start = n + 1
        before, lines = lines[start - 1 : start], without_navigation(lines[start:])
        if before and lines:
            menu, end = before[0].block, lines[-1].block
            nearer = (_shared_depth(line.block, end) >= _shared_depth(line.block, menu) for line in lines)
            first = next(n for n, is_nearer in enumerate(nearer) if is_nearer)
            lines = lines[first:]
        for n in range(_first_prose(lines) - 2, -1, -1):
            if all(map(is_short, lines[n : n + 2])) and parse_date(lines[n].text, self._language):
                return lines[n + 1 :]
        return lines

    def _from_headline(self, lines: list[Line]) -> list[Line]:
        if len(lines) < 2:
            return lines
        last = self._set_like_a_headline(lines)
        if last is None:
            body = _first_prose(lines)
            if not body or len(split_at_new_look(lines[body], self._looks)) > 1:
                return lines[body:]
            last = self._above_body(lines, body)
        return lines[last - 1 if last and self._is_upper_line(*lines[last - 1 : last + 2]) else last :]

    def _set_like_a_headline(self, lines: list[Line]) -> int | None:
        """The first place where the look of the known headlines gives way to that of their bodies."""
        headlines = self._headlines - self._bodies
        looks = [self._looks.of(line) for line in lines]
        for n in range(len(lines) - 1):
            gives_way = looks[n] in headlines and looks[n + 1] not in headlines
            if gives_way and not self._bodies.isdisjoint(looks[n + 1 : n + 4]):
                is_byline = n and lines[n].text.endswith(":") and looks[n - 1] in headlines
                return n - 1 if is_byline else n
        return None

    def _above_body(self, lines: list[Line], body: int) -> int:
        """The headline's last line. A body can open with short lines, such as a byline."""
        look, block, n = self._looks.of(lines[body]), lines[body].block, body - 1
        own_blocks = self._known and all(
            story.headline and story.headline[-1].block != story.body[0].block for story in self._known
        )
        while n and self._looks.of(lines[n]) == look:
            is_body = ends_sentence(lines[n]) or (own_blocks and lines[n].block == block)
            under_menu = n > 1 and words(lines[n - 1]) <= MENU_WORDS and self._looks.of(lines[n - 1]) == look
            if under_menu or not is_body:
                break
            n -= 1
        return n

    def _is_upper_line(self, upper: Line, lower: Line, body: Line) -> bool:
        """Whether `upper` belongs to the headline, and is not the end of the menu."""
        if upper.text == lower.text or upper.linked > lower.linked + 0.5:
            return False
        look = self._looks.of(upper)
        alike, set_apart = look == self._looks.of(lower), look != self._looks.of(body)
        usual_gaps = [story.headline[1].gap for story in self._known if len(story.headline) > 1]
        if lower.gap > max(body.gap, 4 if alike and set_apart else 2, *usual_gaps):
            return False
        own_block = upper.block == lower.block != body.block
        if not is_prose(upper) and ((alike and set_apart) or (own_block and upper.gap > lower.gap)):
            return words(upper) > MENU_WORDS or upper.gap > lower.gap or lower.gap < body.gap
        kicker = set_apart and (look in self._headlines or upper.block.tag in HEADINGS - {"h1"})
        return words(upper) > MENU_WORDS and is_short(upper) and (alike or own_block or kicker)

    def _before_footer(self, lines: list[Line]) -> list[Line]:
        copyright_ = wording("copyright", self._language)
        usual = {self._looks.of(line) for story in self._known for line in story.body}
        paragraph = None
        for n, line in enumerate(lines):
            if (self._column and not line.is_in(self._column)) or self._menu.named_in(line):
                return lines[:n]
            if words(line) < 40 and copyright_.search(line.text):
                return lines[:n]
            if paragraph:
                set_otherwise = self._looks.of(line) not in usual
                outside = _shared_depth(line.block, paragraph.block) < _shared_depth(
                    lines[0].block, paragraph.block
                )
                if line.gap >= RULE or line.linked > 0.9 or outside or (set_otherwise and is_short(line)):
                    return lines[:n]
            elif n and is_prose(line):
                paragraph = line
                usual |= {self._looks.of(paragraph), self._looks.of(lines[0])}
        return lines


def _first_prose(lines: list[Line]) -> int:
    return next((n for n, line in enumerate(lines) if is_prose(line)), len(lines) - 1)


def _shared_depth(one: Element, other: Element) -> int:
    return len({one, *one.ancestors} & {other, *other.ancestors})
