"""Splitting a page of many articles: a menu, then headline, body and a marker word, again and again.

No tag or class is assumed. A story between two markers is whole, and shows how this page sets headlines
and bodies. That, with the text, separates the first story from the menu and the last from the footer.
"""

import re
from dataclasses import replace

from turbohtml import Element

from rubrika.crawler.extract.lines import Line, lines_of
from rubrika.crawler.extract.multistory.edges import Edges
from rubrika.crawler.extract.multistory.looks import Looks
from rubrika.crawler.extract.multistory.menu import Menu
from rubrika.crawler.extract.multistory.story import Story, story_of
from rubrika.crawler.extract.page import Page
from rubrika.crawler.extract.wording import bare

_LONGEST_MARKER = 100


def page_lines(page: Page, marker: str) -> list[Line]:
    """The page's lines, with a link to its top on a line of its own wherever it stands."""
    for link in page.tree.select("a[href*='#'], a[href^=javascript i]"):
        if _is_marker(link.text.strip(), marker):
            link.insert_before(Element("br"))
            link.insert_after(Element("br"))
    body = page.tree.find("body")
    return lines_of(body) if body else []


def split_stories(lines: list[Line], marker: str, menu: Menu, language: str | None) -> list[Story]:
    first, *others = _pieces(lines, marker)
    looks = Looks()
    stories = list(filter(None, (story_of(piece, looks) for piece in others[:-1])))
    edges = Edges(stories, looks, menu, language)
    if not others:
        return list(filter(None, [edges.only_story(first)]))
    if opening := edges.first_story(first):
        stories = [opening, *stories]
    closing = Edges(stories, looks, menu, language).last_story(others[-1])
    return [*stories, closing] if closing else stories


def _is_marker(text: str, marker: str) -> bool:
    return len(text) < _LONGEST_MARKER and bare(text) == bare(marker)


def _pieces(lines: list[Line], marker: str) -> list[list[Line]]:
    """What stands before, between and after the markers."""
    marks = {line for line in lines if _is_marker(line.text, marker)}
    # Where the marker is a link, the plain word is something else, such as the head of a column of prices.
    if links := {line for line in marks if line.linked}:
        marks = links if len(links) > 1 or len(marks) <= 2 else marks
    pieces: list[list[Line]] = [[]]
    for line in lines:
        if line in marks:
            pieces.append([])
        elif not marks and (end := _marker_after_stop(line.text, marker)):
            pieces[-1].append(replace(line, text=line.text[:end]))
            pieces.append([])
        else:
            pieces[-1].append(line)
    return pieces


def _marker_after_stop(text: str, marker: str) -> int | None:
    """Where the last sentence ends, if nothing but the marker follows it."""
    stop = re.search(r"[.!؟?](?=[^.!؟?]+$)", text[-_LONGEST_MARKER:])
    if stop and _is_marker(tail := stop.string[stop.end() :], marker):
        return len(text) - len(tail)
    return None
