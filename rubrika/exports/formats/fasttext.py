"""An article a line after its labels, as fastText trains classifiers on."""

import re
from urllib.parse import quote

from rubrika.exports.formats.base import Document, Format

_PREFIX = "__label__"
_ESCAPED = re.compile(r"[%_]|[^\S ]")


def label(topic: str) -> str:
    """Spaces become `_`. A topic's own `_` and `%` are escaped as in a URL, so labels stay distinct."""
    return _PREFIX + _ESCAPED.sub(lambda sign: quote(sign[0]).replace("_", "%5F"), topic).replace(" ", "_")


def encode(document: Document) -> bytes:
    if not (document.topics and document.paragraphs):
        return b""
    text = document.text.replace("\n", " ").replace(_PREFIX, "label ")
    return f"{' '.join(map(label, document.topics))} {text}\n".encode()


FORMAT = Format(name="{}.txt", preset="tokens", encode=encode, sentences=None, by_topic=False)
