"""What `check` found."""

from dataclasses import dataclass, field

from rubrika.storage.articles.record import Article


@dataclass
class CheckedPage:
    url: str
    articles: list[Article]
    rejected: str | None
    missing: list[str]
    """The fields whose selectors found nothing."""
    leads_to: list[str]
    """On an archive's page for a day, the sections or the articles that it links to."""


@dataclass
class Part:
    name: str
    """As in the profile."""
    found: str
    pages: list[CheckedPage] = field(default_factory=list)


@dataclass
class Checked:
    source: str
    parts: list[Part] = field(default_factory=list)
    draft: str | None = None
    """For a URL, a profile in TOML."""
    error: str | None = None
