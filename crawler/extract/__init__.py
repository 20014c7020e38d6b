"""One page's bytes into articles."""

from rubrika.crawler.extract.extraction import Extracted, extract_page
from rubrika.crawler.extract.page import MAX_PAGE_BYTES

__all__ = ["MAX_PAGE_BYTES", "Extracted", "extract_page"]
