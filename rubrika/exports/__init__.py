"""Exports: choosing articles, and writing them as corpus files."""
