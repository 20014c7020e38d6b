"""The record that flows from spiders and importers into the store."""

import unicodedata
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

Kind = Literal["article", "press_release", "paid", "paywalled", "excluded"]
EXCLUDED: Kind = "excluded"
"""Stored as an article, but no longer one by its site's profile. It has no labels and no copies."""

EDITOR = "editor"
USER = "user"
MODEL = "model"
ORIGINS = (USER, EDITOR, MODEL)
"""Where a label can come from, in order of precedence."""
MAX_ARTICLE_CHARACTERS = 2_000_000
MAX_TITLE_CHARACTERS = 10_000
# These are indexed, and an entry in one of PostgreSQL's indexes holds 2,704 bytes.
MAX_ID_BYTES = 2000
MAX_NAME_BYTES = 500


@dataclass(frozen=True, slots=True, kw_only=True)
class Article:
    source: str
    external_id: str
    text: str
    """A paragraph a line, without the headline."""
    title: str | None = None
    url: str | None = None
    language: str | None = None
    section: str | None = None
    keywords: tuple[str, ...] = ()
    """The publisher's own labels, in the publisher's order."""
    published_on: date | None = None
    """The publisher's local day."""
    published_at: datetime | None = None
    """With a time zone; None where only the day is known."""
    kind: Kind = "article"
    """Every kind is stored and labelled; exports take only `article`."""
    page_id: int | None = None
    """The stored page that it was extracted from."""


def storable(text: str) -> str:
    """NFC, and without what PostgreSQL refuses: NUL and lone surrogates."""
    try:
        text.encode("utf-16-le")
    except UnicodeEncodeError:
        text = text.encode(errors="ignore").decode()
    return unicodedata.normalize("NFC", text.replace("\0", ""))
