"""The lines of text that a browser would show for an element."""
# ruff: noqa: SIM905

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from turbohtml import Element, Node, Text

from rubrika.crawler.extract.page import Rejection
from rubrika.crawler.extract.wording import squeezed

MAX_NESTING = 500

BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main
    marquee menu nav ol p pre section summary table tbody td tfoot th thead tr ul""".split()
)
UNSEEN = frozenset(
    """audio button canvas datalist head iframe noembed noframes noscript object rp rt script
    select style svg template textarea title video""".split()
)
HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
RULE = 100
"""What a horizontal rule adds to a line's gap."""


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
    return [line.text for line in lines_of(element)]


def lines_of(root: Element, skip: Callable[[Element], bool] | None = None) -> list[Line]:
    """In reading order, without what is in the elements to `skip`."""
    lines: list[Line] = []
    runs: list[Text] = []
    parts: list[str] = []
    blocks = [root]
    gap = linked = links_open = 0

    def end_line(width: int) -> None:
        nonlocal runs, parts, gap, linked
        if parts:
            whole = "".join(parts)
            for part in whole.splitlines() if blocks[-1].tag == "pre" else (whole,):
                if (text := " ".join(part.split())).strip("\u200b\u200c\u200d\u200e\u200f\ufeff "):
                    lines.append(Line(text, blocks[-1], runs, min(1, linked / len(text)), gap))
                    gap = 0
                gap += blocks[-1].tag == "pre"
            runs, parts, linked = [], [], 0
        gap += width

    # A loop, since unclosed tags nest deeper than Python recurses.
    stack: list[tuple[Iterator[Node], bool, bool]] = [(iter(root), False, False)]
    while stack:
        for node in stack[-1][0]:
            if type(node) is Text:
                data = node.data
                if not data.isspace():
                    runs.append(node)
                    parts.append(data)
                    if links_open:
                        linked += len(data.strip())
                elif parts:
                    parts.append(data)
            elif type(node) is Element and (tag := node.tag) not in UNSEEN:
                if tag == "br" or tag == "hr":
                    end_line(1 if tag == "br" else RULE)
                    continue
                if skip and skip(node):
                    if tag in BLOCKS:
                        end_line(1)
                    continue
                is_block, is_link = tag in BLOCKS, tag == "a" and node.attr("href") is not None
                if is_block:
                    end_line(1)
                    blocks.append(node)
                    if len(blocks) > MAX_NESTING:
                        raise Rejection(f"nested more than {MAX_NESTING} deep")
                links_open += is_link
                stack.append((iter(node), is_block, is_link))
                break
        else:
            _, is_block, is_link = stack.pop()
            links_open -= is_link
            if is_block:
                end_line(1)
                blocks.pop()
    end_line(0)
    return lines
