"""Grouping a publisher's keywords into topics."""
