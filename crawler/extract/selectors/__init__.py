"""Extraction by a profile's selectors."""
