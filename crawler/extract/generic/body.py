"""Finding an article's text on a page that no profile describes.

Paragraphs that are reached through the same tags and classes are a family, and the heaviest family is the
core of the article, even where adverts cut it into several boxes. The text is what stands in the element
around the core, or in a wider one if that adds more prose than noise.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from turbohtml import Element, Node

from rubrika.crawler.extract.generic.clutter import Clutter
from rubrika.crawler.extract.lines import Line, holder_of, lines_of
from rubrika.crawler.extract.page import Page
from rubrika.crawler.extract.prose import is_link, teasers, weight


@dataclass
class Outline:
    """A page's lines without its clutter, and which of them are what."""

    lines: list[Line] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    teasers: set[int] = field(default_factory=set)
    headline: int = -1
    core: list[int] = field(default_factory=list)
    body: range = range(0)
    largest_heap: float = 0


def outline_of(page: Page, heading: Element | None) -> Outline:
    root = page.tree.find("body")
    if not root:
        return Outline()
    clutter = Clutter(root, heading)
    lines = lines_of(root, clutter)
    weights = list(map(weight, lines))
    outline = Outline(lines, weights, teasers(lines, weights), largest_heap=clutter.largest_heap)
    if heading:
        inside = {heading, *heading.iter_elements()}
        places = [n for n, line in enumerate(lines) if line.runs[0].parent in inside]
        outline.headline = places[-1] if places else -1
    end = _end_of_article(outline, heading)
    outline.core = _core(outline, end)
    if outline.core:
        outline.body = _widened(outline, end if outline.core[0] < end else len(lines))
    return outline


def _end_of_article(outline: Outline, heading: Element | None) -> int:
    """Where the headline's `article` ends or a headline like it begins: pages go on with the next story."""
    lines, start = outline.lines, outline.headline + 1
    if not heading or not start:
        return len(lines)
    article, seen = heading.closest("article"), 0.0
    inside = {article, *article.iter_elements()} if article else set()
    for n in range(start, len(lines)):
        block = lines[n].block
        if seen > 400 and article and block not in inside:
            return n
        if (
            seen > 400
            and block.tag == "h1"
            and block.attr("class") == heading.attr("class")
            and block.parent != heading.parent
        ):
            return n
        seen += outline.weights[n] if not article or block in inside else 0
    return len(lines)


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
        place = 0.3 if n < outline.headline else 0.15 if n >= end else 1
        return outline.weights[n] * place * (0.3 if n in outline.teasers else 1)

    def nearness(family: list[int]) -> float:
        """Few links stand between a headline and its text."""
        between = links_before[family[0]] - links_before[outline.headline + 1]
        return max(0.4, 8 / (8 + between)) if outline.headline >= 0 and between > 0 else 1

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
        inside = {holder, *holder.iter_elements()}
        while start > 0 and start - 1 != outline.headline and lines[start - 1].block in inside:
            start -= 1
        while stop < end and stop != outline.headline and lines[stop].block in inside:
            stop += 1
        return range(start, stop)

    def gain(n: int) -> float:
        if weights[n]:
            return 0 if n in outline.teasers else weights[n]
        return -20 - len(lines[n].text) * lines[n].linked

    inner = holder_of([lines[core[0]].block, lines[core[-1]].block])
    holders = [node for node in (inner, *inner.ancestors) if isinstance(node, Element) and node.tag != "p"]
    body = wider = span(holders[0], core[0], core[-1] + 1)
    for within, holder in pairwise(holders[:7]):
        if within.tag in ("article", "main", "body"):
            break
        wider = span(holder, wider.start, wider.stop)
        if sum(gain(n) for n in wider if n not in body) > 0.15 * sum(weights[body.start : body.stop]):
            body = wider
    return body
