"""Measuring what an export does for a language model."""

import os
from collections.abc import Sequence
from pathlib import Path

from rubrika.ngrams.perplexity import Perplexities as Perplexities
from rubrika.ngrams.perplexity import measure
from rubrika.storage.articles.selection import Selection


def perplexity(
    directory: str | os.PathLike[str],
    *,
    topics: Sequence[str] = (),
    arpa: str | os.PathLike[str] | None = None,
) -> Perplexities:
    """For each topic of an export, the test perplexity of the general trigram model and the adapted one."""
    return measure(
        Path(directory).expanduser(), Selection(topics=topics).topics, Path(arpa) if arpa else None
    )
