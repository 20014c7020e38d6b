"""Brings a user's text, transcript or subtitles into the form of the training text."""

import re

from rubrika.text.presets import PRESETS, merge_letters
from rubrika.text.sentences import split_sentences

# A cue's number and times in SRT or WebVTT, and the header of the latter.
_CUE = re.compile(r"^(?:\d+\n)?[\d:.,]+ *--> *[\d:.,]+.*$|\AWEBVTT.*", re.M)
# `<s>`, `<unk>`, `<i>`, `[noise]` and `++breath++`, and the `(2)` of a second pronunciation.
_NOT_WORDS = re.compile(
    r"</?[^\W\d][^<>\s]{0,20}>|\[[a-z_-]{1,20}\]|\[NOISE\]|\+\+\w{1,20}\+\+|(?<=\w)\(\d\)"
)
# Kaldi's `text` opens each line with an id, such as `spk1_0042`.
_UTTERANCE_ID = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z_-])[!-~]+(?: |$)")


def transcript_sentences(text: str, language: str | None, preset: str, *, merge: bool = False) -> str:
    """A sentence a line. No sentence runs over a line end, since a transcript has no other mark for it."""
    text = _NOT_WORDS.sub(" ", _CUE.sub("", "\n".join(text.splitlines())))
    lines = [line for line in (" ".join(line.split()) for line in text.split("\n")) if line]
    if len(lines) > 1 and all(map(_UTTERANCE_ID.match, lines)):
        lines = [line.partition(" ")[2] for line in lines]
    form = PRESETS[preset]
    text = "\n".join(form(s, language) for line in lines if line for s in split_sentences(line, language))
    return merge_letters(text, language) if merge else text
