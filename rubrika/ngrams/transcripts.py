"""Brings a user's text, transcript or subtitles into the form of the training text."""

import re
from itertools import pairwise

from rubrika.text.newsroom import has_stop
from rubrika.text.presets import PRESETS, merge_letters
from rubrika.text.sentences import split_sentences

# A cue's number and times in SRT or WebVTT, and the header of the latter.
_CUE = re.compile(r"^(?:\d+\n)?[\d:.,]+ *--> *[\d:.,]+.*$|\AWEBVTT.*", re.M)
# `<s>`, `<unk>`, `<i>`, `[noise]` and `++breath++`, and the `(2)` of a second pronunciation.
_NOT_WORDS = re.compile(
    r"</?[^\W\d][^<>\s]{0,20}>|\[[a-z_-]{1,20}\]|\[NOISE\]|\+\+\w{1,20}\+\+|(?<=\w)\(\d\)"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Kaldi's `text` opens each line with an id, such as `spk1_0042`.
_UTTERANCE_ID = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z_-])[!-~]+(?: |$)")
_STOP = re.compile(r"[^\W\d_]{3}[.!?؟](?!\w)")
_MOST_WORDS_A_STOP = 80
_WIDEST_COLUMN = 160


def transcript_sentences(text: str, language: str | None, preset: str, *, merge: bool = False) -> str:
    """A sentence a line. In a text without punctuation, every line end is taken for a sentence's end."""
    text = _NOT_WORDS.sub(" ", _CUE.sub("", _COLOUR.sub("", "\n".join(text.splitlines()))))
    lines = [" ".join(line.split()) for line in text.split("\n")]
    filled = list(filter(None, lines))
    if len(filled) > 1 and all(map(_UTTERANCE_ID.match, filled)):
        lines = [line.partition(" ")[2] for line in filled]
    elif _is_wrapped(text, filled):
        lines = _unwrapped(lines)
    form = PRESETS[preset]
    text = "\n".join(form(s, language) for line in lines if line for s in split_sentences(line, language))
    return merge_letters(text, language) if merge else text


def _is_wrapped(text: str, lines: list[str]) -> bool:
    """Whether it has sentences, and yet many of its lines end within one, as in a column or in subtitles."""
    is_punctuated = _MOST_WORDS_A_STOP * len(_STOP.findall(text)) > sum(line.count(" ") + 1 for line in lines)
    return is_punctuated and 3 * sum(map(has_stop, lines)) < 2 * len(lines)


def _unwrapped(lines: list[str]) -> list[str]:
    """A line goes on with the one above if it opens in lower case, or its first word would not fit there."""
    width = min(max(map(len, lines)), _WIDEST_COLUMN)
    pieces = lines[:1]
    for above, line in pairwise(lines):
        if line:
            was_full = len(above) <= width <= len(above) + len(line.partition(" ")[0])
            pieces += (" " if was_full or line[0].islower() else "\n", line)
    return "".join(pieces).split("\n")
