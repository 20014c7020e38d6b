"""The command line. A command parses options, calls one function of the API and prints."""

# Importing a module registers its commands.
from rubrika.cli import corpora, crawls, imports, jobs, labels, language_models, queries, undo, web  # noqa: F401
from rubrika.cli.group import main

__all__ = ["main"]
