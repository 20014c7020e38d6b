"""Storing and reading articles."""
