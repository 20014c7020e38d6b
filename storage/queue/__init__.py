"""The crawl queue, fetched pages and crawl runs."""
