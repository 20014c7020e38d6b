"""Extraction from pages that no profile describes."""
