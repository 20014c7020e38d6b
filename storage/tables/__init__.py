"""The schema. `articles` and `article_topics` are public; every other table is private."""

from rubrika.storage.tables import articles, crawl, history, index, models, topics
from rubrika.storage.tables.base import metadata

__all__ = ["articles", "crawl", "history", "index", "metadata", "models", "topics"]
