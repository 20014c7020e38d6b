"""The posts in the XML file (WXR) of WordPress's Tools > Export. A damaged item costs only itself."""

import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from rubrika.crawler.wordpress.posts import Embedded, Post, Rendered, Term

MAX_ITEM_CHARACTERS = 16_000_000

_BOUNDARY = re.compile(r"(<!\[CDATA\[|\]\]>|</?item>)")
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PREFIX = re.compile(r"<(\w{1,20}):")
# What these enclose is a caption, an address or a player.
_MEDIA = re.compile(r"\[(caption|wp_caption|embed|video|audio|playlist)\b[^][]*\][^[]*\[/\1\]")
_SHORTCODE = re.compile(r"\[(/?)([a-z][\w-]*)(\s[^][]*)?/?\]")
_BARE_SHORTCODES = ("gallery", "video", "audio", "playlist")
_LONE_ADDRESS = re.compile(r"^[ \t]*https?://\S+[ \t]*$", re.M)


class Unusable(Exception):
    """Why an item gives no post."""

    def __init__(self, reason: str, damaged: bool = False) -> None:
        super().__init__(reason)
        self.damaged = damaged


def read_export(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Post | Unusable]]:
    """Takes numbered lines, and gives each item with the number of its first."""
    item: list[str] | None = None
    start, size, in_cdata, ended = 0, 0, False, False
    for number, line in lines:
        for piece in _BOUNDARY.split(line):
            if in_cdata or piece == "<![CDATA[":
                in_cdata = piece != "]]>"
            elif piece == "<item>":
                if item is not None:
                    yield start, Unusable("an item without its end", damaged=True)
                item, start, size = [], number, 0
                continue
            elif piece == "</item>" and item is not None:
                too_long = Unusable(f"an item longer than {MAX_ITEM_CHARACTERS:,} characters", damaged=True)
                yield start, _post("".join(item)) if size <= MAX_ITEM_CHARACTERS else too_long
                item = None
            if item is not None and (size := size + len(piece)) <= MAX_ITEM_CHARACTERS:
                item.append(piece)
        ended = ended or line.rstrip().endswith("</rss>")
    if item is not None or not ended:
        yield start, Unusable("an export that is cut short", damaged=True)


def _post(xml: str) -> Post | Unusable:
    # Each prefix stands for itself, since the address of `wp` changes with the version.
    prefixes = "".join(f' xmlns:{name}="{name}"' for name in set(_PREFIX.findall(xml)) - {"xml"})
    try:
        item = ElementTree.fromstring(f"<item{prefixes}>{_CONTROL.sub('', xml)}</item>")
    except (ElementTree.ParseError, UnicodeError):
        return Unusable("an item that is not well-formed XML", damaged=True)

    def value(path: str) -> str:
        return (item.findtext(path) or "").strip()

    terms = [
        Term(name=term.text or "", taxonomy=term.get("domain", "")) for term in item.iterfind("category")
    ]
    kind = value("{wp}post_type")
    # A site's own kind of post, such as `news`, is known by being filed like one.
    if kind != "post" and (
        kind in ("page", "attachment") or not any(t.taxonomy in ("category", "post_tag") for t in terms)
    ):
        return Unusable(f"not a post ({kind[:30]})")
    content = _rendered(value("{content}encoded"))
    return Post(
        id=int(number) if (number := value("{wp}post_id")[:18]).isdecimal() else 0,
        link=value("link"),
        title=Rendered(value("title")),
        content=Rendered(content, protected=bool(value("{wp}post_password"))),
        status=value("{wp}status"),
        date=value("{wp}post_date"),
        date_gmt=value("{wp}post_date_gmt"),
        embedded=Embedded([terms]),
    )


def _rendered(content: str) -> str:
    """The file holds posts as they were typed: with shortcodes, bare addresses to embed, and line breaks."""
    content = _LONE_ADDRESS.sub("", _MEDIA.sub("\n", content))
    closed = {name for closing, name, _ in _SHORTCODE.findall(content) if closing}

    def without_shortcode(found: re.Match[str]) -> str:
        """`[sic]` and `[the mayor]` are text."""
        name, attributes = found[2], found[3] or ""
        return (
            "" if name in closed or name in _BARE_SHORTCODES or "_" in name or "=" in attributes else found[0]
        )

    content = _SHORTCODE.sub(without_shortcode, content)
    # As in WordPress, only a post of the classic editor keeps its line breaks.
    return (
        content
        if "<!-- wp:" in content
        else re.sub(r"(<[^<>]*>)|\n", lambda found: found[1] or "<br>", content)
    )
