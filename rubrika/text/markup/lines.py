"""The lines of text that a browser would show for an element."""
# ruff: noqa: SIM905

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from turbohtml import Element, Node, Text

from rubrika.errors import RubrikaError
from rubrika.text.markup.styles import Styles, is_variant
from rubrika.text.phrases import squeezed

MAX_NESTING = 500

BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main
    marquee menu nav ol p pre section summary table tbody td tfoot th thead tr ul""".split()
)
_BREAKING = BLOCKS | {"br"}
UNSEEN = frozenset(
    """audio button canvas datalist head iframe noembed noframes noscript object rp rt script
    select style svg template textarea title video""".split()
)
HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\ufeff "
_LEVELS_OF_STYLE = 8
_LEAST_REPEAT = 30
"""Characters. A shorter line, such as a speaker's name, may well be meant twice."""


class NestingError(RubrikaError):
    """The markup is nested past the limit."""


@dataclass(slots=True, eq=False)
class Line:
    text: str
    block: Element
    """The nearest block around it."""
    runs: list[Text]
    linked: float
    """The share of it that is inside links."""
    gap: int
    """How many line breaks and edges of blocks lie between it and the line before."""

    def is_in(self, node: Node) -> bool:
        return self.block == node or is_under(self.block, node)


def is_under(node: Node, holder: Node) -> bool:
    ancestors: Iterator[Node] = node.ancestors
    return holder in ancestors


def holder_of(elements: Sequence[Element]) -> Node:
    """The nearest node that holds them all."""
    shared = set.intersection(*({element, *element.ancestors} for element in elements))
    return next(node for node in (elements[0], *elements[0].ancestors) if node in shared)


def text_lines(element: Element) -> list[str]:
    if len(element) == 1 and type(element[0]) is Text and element.tag != "pre":
        return [text] if (text := squeezed(element.text)) else []
    return [line.text for line in without_repeats(lines_of(element))]


def lines_of(root: Element, skip: Callable[[Element, str, str | None], bool] | None = None) -> list[Line]:
    """In reading order. `skip` is given each element, its tag and its class, and leaves it out."""
    lines: list[Line] = []
    runs: list[Text] = []
    parts: list[str] = []
    block, styles = root, Styles(root)
    gap = linked = links_open = 0

    def end_line() -> None:
        nonlocal runs, parts, gap, linked
        whole = "".join(parts)
        preformatted = "\n" in whole and block.tag == "pre"
        for part in whole.splitlines() if preformatted else (whole,):
            if (text := squeezed(part)).strip(_INVISIBLE):
                lines.append(Line(text, block, runs, linked and min(1, linked / len(text)), gap))
                gap = 0
            gap += preformatted
        runs, parts, linked = [], [], 0

    # A loop, since unclosed tags nest deeper than Python recurses.
    children: Iterator[Node] = iter(root)
    stack: list[tuple[Iterator[Node], Element, int]] = []
    while True:
        for node in children:
            if type(node) is Text:
                data = node.data
                if data and not data.isspace():
                    if parts and not (data[0].isspace() or parts[-1][-1].isspace()):
                        if _is_repeat(runs[-1], node):
                            continue
                        if styles.part(runs[-1], node):
                            parts.append(" ")
                    runs.append(node)
                    parts.append(data)
                    if links_open:
                        linked += len(data.strip())
                elif parts and data:
                    parts.append(data)
            elif type(node) is Element and (tag := node.tag) not in UNSEEN:
                if is_block := tag in _BREAKING:
                    if parts:
                        end_line()
                    gap += 1
                if not len(node):
                    continue
                names = node.attr("class")
                if (skip and skip(node, tag, names)) or (names and is_variant(node, names)):
                    continue
                stack.append((children, block, links_open))
                if len(stack) > MAX_NESTING and is_block:
                    raise NestingError(f"nested more than {MAX_NESTING} deep")
                children = iter(node)
                if is_block:
                    block = node
                elif tag == "a" and node.attr("href") is not None:
                    links_open += 1
                break
        else:
            if not stack:
                break
            children, outer, links_open = stack.pop()
            if outer is not block:
                if parts:
                    end_line()
                gap += 1
                block = outer
    if parts:
        end_line()
    return lines


def _is_repeat(before: Text, after: Text) -> bool:
    """Whether two inline elements of different classes say the same, as for two sizes of screen."""
    return before.data == after.data and len(after.data) > 2 and _classes(before) != _classes(after)


def without_repeats(lines: list[Line]) -> list[Line]:
    """Drops a line that the page has had already in another style: a copy for small screens, a pull quote."""
    first: dict[str, Line] = {}
    return [
        line
        for line in lines
        if len(line.text) < _LEAST_REPEAT
        or (earlier := first.setdefault(line.text, line)) is line
        or _classes(earlier.runs[0]) == _classes(line.runs[0])
    ]


def _classes(run: Text) -> list[str | None]:
    return [
        node.attr("class") for node in islice(run.ancestors, _LEVELS_OF_STYLE) if isinstance(node, Element)
    ]
