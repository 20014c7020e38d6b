"""The command line. A command parses options, calls one function of the API and prints."""

<<<<<<< ours
from rubrika.cli import corpora, crawls, imports, jobs, labels, queries, undo, web
from rubrika.cli.group import main

__all__ = ["corpora", "crawls", "imports", "jobs", "labels", "main", "queries", "undo", "web"]
=======
from rubrika.cli import corpora, crawls, imports, jobs, labels, language_models, queries, web
from rubrika.cli.group import main

__all__ = ["corpora", "crawls", "imports", "jobs", "labels", "language_models", "main", "queries", "web"]
>>>>>>> theirs
