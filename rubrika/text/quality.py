"""Quality filters for news: the articles that are not worth training on, even cleaned.

A one-sentence flash is good prose, so no filter goes by length alone.
"""

import re
from functools import cache

from rubrika.text.cleaning import CleanText
from rubrika.text.lines import split_lines
from rubrika.text.newsroom import has_stop, newsroom

_SHORT_BODY = 40
"""Words. A longer text is never a stub."""
_SAMPLE = 240
_WORDS_PER_FAULT = 25
_FEWEST_ENTRIES = 6
# UTF-8 read as a Western, Central European, Arabic or Cyrillic code page; one of the last two read as
# Western; and letters that were replaced.
_MISDECODED = (
    "[ÂÃÄÅÐÑØÙĂĹ][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•˜™š›œžŸˇ˘˝ŤťŚśŻľĽ]|â€|[طظ][§¨©ª¬®¯°±²³´µ¶·¸¹£„†‡ˆ‚ƒ]"
    r"|[РС][°µ±ѕЅ‚ЃЂ]|[À-ÿ]{4}|\ufffd|\?\?\? \?|[a-z]\?[a-z](?![\w]*=)"
)
# A sample of such text holds one of these. One class of characters is found many times faster.
_SUSPECT = re.compile("[\x80-\x9f¡-ª¬-º¼-ÀÂ-ÈÊ-ÌÎ-ÙãäåèìøùĂĹąľ€†‡ˆ‚ƒѕЅЃЂ?\ufffd]")
# Events are set for round minutes, unlike the entries of a live report.
_ENTRY = re.compile(r"(?:\W*|[A-Z]{2,3}\.+ )[012]?\d[:.][0-5][05]\b(?![,:.]\d)")
_MINUTES = re.compile(":[0-5][05]")
_DOTTED_ENTRY = re.compile(r"\n[012]?\d\.[0-5][05]\b")


def why_unfit(text: str, clean: CleanText, language: str | None) -> str | None:
    """`text` is the article as stored. None for an article that is fit, or that has no clean text at all."""
    if _is_misdecoded(text, language):
        return "wrongly decoded"
    if _is_diary(text, clean, language):
        return "event diary"
    body = clean.prose
    if _is_repetitive(body, clean.repeated):
        return "repetition"
    return "stub" if (body or clean.headline) and _is_stub(text, body, clean) else None


def _is_misdecoded(text: str, language: str | None) -> bool:
    start = max(0, (len(text) - _SAMPLE) // 2)
    if not _SUSPECT.search(text, start, start + _SAMPLE):
        return False
    return len(_faults(language).findall(text)) >= max(4, len(text.split()) / _WORDS_PER_FAULT)


@cache
def _faults(language: str | None) -> re.Pattern[str]:
    own = newsroom(language).misdecoded
    return re.compile(f"{_MISDECODED}|{own}" if own else _MISDECODED)


def _is_diary(text: str, clean: CleanText, language: str | None) -> bool:
    """By its heading, or as a list of times."""
    heading = newsroom(language).diary
    if heading.match(text) or (clean.headline and heading.match(clean.headline[0])):
        return True
    if len(_MINUTES.findall(text)) < _FEWEST_ENTRIES and not ("\n" in text and _DOTTED_ENTRY.search(text)):
        return False
    lines = split_lines(text)
    entries = [line for line in lines if _ENTRY.match(line)]
    return len(entries) >= _FEWEST_ENTRIES and 3 * sum(map(len, entries)) > 2 * sum(map(len, lines))


def _is_repetitive(body: str, repeated: int) -> bool:
    """Cleaning has taken out `repeated` characters of whole sentences, which mends a text pasted twice."""
    if repeated > 2 * len(body) and body.count(" ") < _SHORT_BODY:
        return True
    # Where most of a text is repeated, so is its middle. That spares counting in every article.
    middle = len(body) // 2
    if len(body) < 100 or body.count(body[middle : middle + 16], middle) < 3:
        return False
    words = body.split()
    return len(set(zip(words, words[1:], words[2:], strict=False))) < 0.3 * (len(words) - 2)


def _is_stub(text: str, body: str, clean: CleanText) -> bool:
    """A headline alone, a few words, a teaser that breaks off, or the captions of a table."""
    if len(body) > 10 * _SHORT_BODY or (words := len(body.split())) >= _SHORT_BODY:
        return False
    # Some scripts have no spaces.
    if words < (6 if clean.headline else 4) and len(body) < (40 if words > 1 else 15):
        return True
    sentences = [sentence for paragraph in clean.body for sentence in paragraph]
    if any(has_stop(s) and not s.endswith(("...", "…")) and s.count(" ") > 2 for s in sentences):
        return False
    is_remnant = 2 * len(body) < len(text) - sum(map(len, clean.headline)) or text.count("  ") > 5
    return is_remnant or body.endswith(("...", "…", "…]", "...]"))
