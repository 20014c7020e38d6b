"""Finding an article's text on a page that no profile describes.

Paragraphs that are reached through the same tags and classes are a family, and the heaviest family is the
core of the article, even where adverts cut it into several boxes. The text is what stands in the element
around the core, or in a wider one if that adds more prose than noise.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from turbohtml import Element, Node

from rubrika.crawler.extract.page import Page
from rubrika.text.markup.clutter import Clutter
from rubrika.text.markup.lines import Line, holder_of, is_under, lines_of
from rubrika.text.markup.prose import is_link, is_sentence, teasers, weight

_WORDPRESS_CONTENT = ".entry-content, .wp-block-post-content"

# Sizes are in characters.
_CLEAR_CONTAINER = 1000
"""With so much running text in one element, the rest of the page is not read."""
_LEAST_STORY = 400
# What a paragraph is worth by its place, where 1 is under the headline.
_ABOVE_HEADLINE = 0.3
_AFTER_ARTICLE = 0.15
_IN_TEASER = 0.3
_FARTHEST = 0.4
_LINKS_THAT_HALVE = 8
"""So many links between the headline and a family halve its worth."""
_COST_OF_A_LABEL = 20
_LEAST_GAIN = 0.15
"""By what share a wider element must add to the text."""
_WIDEST = 7


@dataclass
class Outline:
    """A page's lines without its clutter. All the whole numbers are places in `lines`."""

    lines: list[Line] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    teasers: set[int] = field(default_factory=set)
    headline: int = -1
    core: list[int] = field(default_factory=list)
    body: range = range(0)
    largest_container: float = 0


def content_element(page: Page, heading: Element | None) -> Element | None:
    """Where WordPress puts a post's text, which is the HTML that its API and its exports give."""
    if not (heading and page.is_wordpress_post):
        return None
    scope = heading.closest("article, main") or page.tree
    found = [e for e in scope.select(_WORDPRESS_CONTENT) if not e.closest("aside, .wp-block-query")]
    if len(found) != 1 or is_under(heading, found[0]) or not found[0].select_one(":scope > p, :scope > form"):
        return None
    return found[0]


def remove_next_stories(page: Page, heading: Element | None) -> None:
    """A page that scrolls on has further `article`s after the first, each with its own `h1`."""
    own = heading.closest("article") if heading and len(page.h1s) > 1 else None
    if own and heading in page.h1s and any(is_sentence(p.text.strip()) for p in own.iter_elements("p")):
        for other in page.h1s[page.h1s.index(heading) + 1 :]:
            if (
                (story := other.closest("article"))
                and story != own
                and not is_under(story, own)
                and not is_under(own, story)
            ):
                story.extract()


def outline_of(page: Page, heading: Element | None) -> Outline:
    if not (root := page.body):
        return Outline()
    clutter = Clutter(root, heading)
    if heading and clutter.largest_container > _CLEAR_CONTAINER:
        holder = holder_of([heading, *clutter.holders])
        root = holder if isinstance(holder, Element) else root
    lines = lines_of(root, clutter.covers)
    weights = list(map(weight, lines))
    outline = Outline(lines, weights, teasers(lines, weights), largest_container=clutter.largest_container)
    if heading:
        inside = set(heading.iter_elements(include_self=True))
        start = next((n for n, line in enumerate(lines) if line.runs[0].parent in inside), None)
        if start is not None:
            after = (n for n in range(start, len(lines)) if lines[n].runs[0].parent not in inside)
            outline.headline = next(after, len(lines)) - 1
    end = _end_of_article(page, outline, heading)
    outline.core = _core(outline, end)
    if outline.core:
        outline.body = _widened(outline, end if outline.core[0] < end else len(lines))
    return outline


def _end_of_article(page: Page, outline: Outline, heading: Element | None) -> int:
    """Where the headline's `article` ends or a headline like it begins: pages go on with the next story."""
    lines, start = outline.lines, outline.headline + 1
    if not heading or not start:
        return len(lines)
    article, seen = heading.closest("article"), 0.0
    if len(page.h1s) < 2 and (not article or lines[-1].is_in(article)):
        return len(lines)
    for n in range(start, len(lines)):
        block = lines[n].block
        is_outside = article is not None and not lines[n].is_in(article)
        if seen > _LEAST_STORY and (is_outside or (block.tag == "h1" and _is_alike(block, heading))):
            return n
        seen += 0 if is_outside else outline.weights[n]
    return len(lines)


def _is_alike(other: Element, heading: Element) -> bool:
    return other.attr("class") == heading.attr("class") and other.parent != heading.parent


def _core(outline: Outline, end: int) -> list[int]:
    paths: dict[Node, int] = {}

    def path(node: Node | None) -> int:
        unknown = []
        while isinstance(node, Element) and node not in paths:
            unknown.append(node)
            node = node.parent
        known = paths.get(node, 0) if node else 0
        for element in reversed(unknown):
            known = paths[element] = hash(
                (known, element.tag, (element.attr("class") or "").partition(" ")[0])
            )
        return known

    def worth(n: int) -> float:
        place = _ABOVE_HEADLINE if n < outline.headline else _AFTER_ARTICLE if n >= end else 1
        return outline.weights[n] * place * (_IN_TEASER if n in outline.teasers else 1)

    def nearness(family: list[int]) -> float:
        """Few links stand between a headline and its text."""
        between = links_before[family[0]] - links_before[outline.headline + 1]
        return (
            max(_FARTHEST, 1 / (1 + between / _LINKS_THAT_HALVE))
            if outline.headline >= 0 and between > 0
            else 1
        )

    links_before = [0, *accumulate(map(is_link, outline.lines))]
    families = defaultdict(list)
    for n, line in enumerate(outline.lines):
        if outline.weights[n]:
            families[path(line.block.parent), line.block.tag, n < outline.headline, n >= end].append(n)
    core = max(families.values(), key=lambda family: nearness(family) * sum(map(worth, family)), default=[])
    # Teasers can be built like the article. Each then has a box of its own.
    sizes = Counter(outline.lines[n].block.parent for n in core)
    shared = [n for n in core if n not in outline.teasers or sizes[outline.lines[n].block.parent] > 1]
    return shared if max(sizes.values(), default=0) > 2 else core


def _widened(outline: Outline, end: int) -> range:
    lines, weights, core = outline.lines, outline.weights, outline.core

    def span(holder: Element, start: int, stop: int) -> range:
        while start > 0 and start - 1 != outline.headline and lines[start - 1].is_in(holder):
            start -= 1
        while stop < end and stop != outline.headline and lines[stop].is_in(holder):
            stop += 1
        return range(start, stop)

    def gain(n: int) -> float:
        if weights[n]:
            return 0 if n in outline.teasers else weights[n]
        return -_COST_OF_A_LABEL - len(lines[n].text) * lines[n].linked

    inner = holder_of([lines[core[0]].block, lines[core[-1]].block])
    holders = [node for node in (inner, *inner.ancestors) if isinstance(node, Element) and node.tag != "p"]
    body = wider = span(holders[0], core[0], core[-1] + 1)
    for within, holder in pairwise(holders[:_WIDEST]):
        if within.tag in ("article", "main", "body") or within.attr("role") == "main":
            break
        narrower, wider = wider, span(holder, wider.start, wider.stop)
        if wider != narrower and sum(gain(n) for n in wider if n not in body) > _LEAST_GAIN * sum(
            weights[body.start : body.stop]
        ):
            body = wider
    return body
