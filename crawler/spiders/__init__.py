"""Scrapy spiders: one for each way of finding articles, one that reads them, and one that runs the rest."""
