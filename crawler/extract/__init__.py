"""One page's bytes into articles."""

from rubrika.crawler.extract.extraction import NOT_ARTICLES, TDM_RESERVED, Extracted, extract_page
from rubrika.crawler.extract.fields import FURTHER_PAGE
from rubrika.crawler.extract.generic.listings import LISTING
from rubrika.crawler.extract.page import MAX_PAGE_BYTES

__all__ = [
    "FURTHER_PAGE",
    "LISTING",
    "MAX_PAGE_BYTES",
    "NOT_ARTICLES",
    "TDM_RESERVED",
    "Extracted",
    "extract_page",
]
