"""Telling an edit from an outage or a paywall, by comparing a page's text with the one that is stored."""

import re
from typing import NamedTuple

import numpy as np

from rubrika.storage.articles.record import Article
from rubrika.storage.articles.stubs import SHORT_WORDS, is_named_by_address, is_on_topic, share_of_terms
from rubrika.storage.duplicates.copies import kept_words, wordings
from rubrika.storage.duplicates.fingerprints import FEWEST_WORDS

PAYWALLED = "now behind a paywall"
UNRELATED = "shares little with the stored text"
TEASER = "only the beginning of the stored text"

# Shares of the stored text that the new one has kept.
_LITTLE = 0.25
_TEASER = 0.5
_CUT = 0.75
_NEARLY_ALL = 0.9
# A text in other words is the same story if it has this share of the stored one's terms.
_SAME_STORY = 0.35
_FEWEST_NOTICE_WORDS = 4
_ELLIPSIS = re.compile(r"\s*[\[(]?(…|\.\.\.)[\])]?.{0,40}$")


class Change(NamedTuple):
    worse: str | None = None
    """Why the new text must not replace the stored one."""
    replacement: str | None = None
    """What came in place of much of the stored text. It is a stub if it does so at other addresses too."""
    follows_teaser: bool = False
    """The replacement comes after the stored text's beginning."""
    same_story: bool = True


def compare(old: Article, new: Article) -> Change:
    closed = PAYWALLED if new.kind == "paywalled" and old.kind != "paywalled" else None
    if old.text == new.text:
        return Change(closed)
    before, after = wordings([(None, old.text), (None, new.text)])
    kept, taken = kept_words(before, after), kept_words(after, before)
    if len(kept) < FEWEST_WORDS:
        undated = old.published_on and not new.published_on
        return Change(closed or (UNRELATED if undated else None), same_story=old.title == new.title)
    share, growth = float(kept.mean()), len(taken) / len(kept)
    if share >= _NEARLY_ALL:
        return Change(closed)
    # Most of what is kept opens the text. The rest may be a byline or a footer.
    opening = int(kept[: int(1.2 * kept.sum())].sum())
    is_beginning = opening >= max(_FEWEST_NOTICE_WORDS, 0.7 * kept.sum())
    added = _added_lines(old.text, new.text)

    if is_beginning and share <= _CUT:
        notice = added if len(added.split()) >= _FEWEST_NOTICE_WORDS else None
        off_topic = share <= 0.8 * _TEASER and share_of_terms(added, old.text) < 0.1
        cut = (share <= _TEASER and growth < 0.8) or off_topic or _breaks_off(old.text, new.text)
        return Change(closed or (TEASER if cut else None), notice, follows_teaser=True)
    if is_beginning:
        return Change(closed or (TEASER if _breaks_off(old.text, new.text) else None))
    is_abridged = share >= _LITTLE / 2 and np.count_nonzero(taken) >= 0.8 * len(taken)
    if share >= _LITTLE or is_abridged:
        return Change(closed)
    if growth >= 0.5 and share_of_terms(old.text, new.text) >= _SAME_STORY:
        return Change(closed, None if old.title == new.title else new.text)
    better = _is_better(old, new, len(kept), growth)
    return Change(closed or (None if better else UNRELATED), new.text, same_story=False)


def _is_better(old: Article, new: Article, old_words: int, growth: float) -> bool:
    """Of two unrelated texts, whether the stored one is the likelier to be a stub or a first flash."""
    for evidence in (
        lambda a: a.published_on is not None,
        lambda a: a.kind != "paywalled",
        is_named_by_address,
    ):
        if evidence(old) != evidence(new):
            return evidence(new) and (growth >= 0.5 or old_words <= SHORT_WORDS / 2)
    return growth >= 2 and old_words <= SHORT_WORDS and (is_on_topic(new) or not is_on_topic(old))


def _added_lines(old: str, new: str) -> str:
    """The new text's paragraphs that do not open as one of the old did."""
    openings = {line[:30] for line in old.split("\n")}
    return "\n".join(line for line in new.split("\n") if line[:30] not in openings)


def _breaks_off(old: str, new: str) -> bool:
    """Whether a paragraph now ends in an ellipsis or in the middle of a sentence, as no editor leaves it."""
    paragraphs = {line[:30]: line for line in old.split("\n")}
    for line in new.split("\n"):
        if (whole := paragraphs.get(line[:30])) and whole != line:
            start = _ELLIPSIS.sub("", line)
            if whole.startswith(start) and (
                start != line or (line[-1].isalnum() and " " in whole[len(line) :])
            ):
                return True
    return False
