"""What the training of sources' models and of schemes' has in common."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from rubrika.storage.topics.model_store import StoredModel

DEFAULT_SCHEME = "iptc"
"""For a source that has neither labels nor a model that fits it."""
FEWEST_NEW = 20
NEW_SHARE = 0.1
"""A scheduled run trains again once the new articles number this share of the model's, and `FEWEST_NEW`."""


@dataclass(frozen=True, kw_only=True)
class Trained:
    name: str
    source: str
    """Empty for a scheme's model, which learns from every source."""
    language: str | None
    method: str
    articles: int
    """Those that it learnt from."""
    labelled: int
    """Those that have labels: more, where a sample was taken or a topic map left some without a topic."""
    topics: int
    keywords: int | None
    """How many keywords its topics were made of, where they were grouped or mapped to a scheme's."""
    quality: dict[str, Any]
    """Cross-validated: `micro_f1`, `macro_f1`, `calibration_error`, `better_method` and more.

    A scheme's model has no true labels to be tested on, so its figures are not accuracy.
    """
    scheme: str | None = None


@dataclass
class Refreshed:
    source: str
    """The name of the source, or of the scheme."""
    outcome: str = ""
    """What was done and why, in words: a line for each language, or several that fared alike."""
    trained: list[Trained] = field(default_factory=list)

    def describe(self, outcomes: dict[str | None, str]) -> None:
        """Set `outcome` from that of each language."""
        languages: dict[str, list[str]] = {}
        for language, outcome in outcomes.items():
            languages.setdefault(outcome, []).append(language or "unknown language")
        self.outcome = "\n".join(
            f"{outcome} [{', '.join(own)}]" if len(outcomes) > 1 else outcome
            for outcome, own in languages.items()
        )


def training_time(others: list[StoredModel]) -> datetime:
    """Now, or later: the latest model must be the last one trained, even after the clock was set back."""
    return max([datetime.now(UTC), *(model.trained_at + timedelta(microseconds=1) for model in others)])
