"""Extraction from pages that hold many articles."""
