"""Finds a text's lines, whatever became of its line ends, and makes their characters plain."""

import html
import re
from collections import Counter
from collections.abc import Set
from itertools import pairwise

import regex
from xxhash import xxh3_64_intdigest

from rubrika.text.newsroom import has_stop

RULE = "-----"
_RULES = re.compile(r"-----+|=====+|_____+|—{3,}")
# Joiners stay, since Persian and Indic scripts are spelt with them.
_INVISIBLE = regex.compile(r"(?V1)[[\p{Cf}\p{Cc}\p{Co}\ufffd]--[\s\u200c\u200d]]+")
_ODD_SPACE = re.compile(r"[^\S \t] ?| [^\S \t]")
# What KenLM and Kaldi keep for themselves.
_RESERVED = re.compile(r"(?i)</?s>|<unk>|<eps>|#(?=\d)")
_SHORTCODE = re.compile(r"\[(author|caption)\b[^\]\n]{0,500}\][^\[\n]{0,500}\[/\1\]")
# What an embedded post leaves: the links to its pictures, and the line that signs it.
_EMBED = re.compile(
    r" ?(?:(?:https?://)?pic\.(?:twitter|x)\.com|https?://t\.co)/[A-Za-z0-9]+"
    r"| ?[—–] ?[^—–()]{1,60}\(@\w{1,30}\) [^\W\d]* ?\d\d?[^()]{0,14}? \d{4}\b"
)
_WIDE_GAP = re.compile(r"    *+(?=\S)")
_DANGLING = re.compile(" [a-z]$")
_ENTITY = re.compile(r"&?(#\d{2,5};)|&((?:amp|quot|nbsp|lt|gt);)")
_TAIL = 200


def line_keys(text: str) -> set[int]:
    """Hashes of a text's lines, and of its last sentence, where a footer hides when line ends were lost."""
    lines = split_lines(text)
    return set(map(_key, lines + [lines[-1][start:] for start in _last_sentence(lines)]))


def _key(line: str) -> int:
    """A long line is told by its length and its ends."""
    ends = line if len(line) <= 2 * _TAIL else line[:_TAIL] + line[-_TAIL:]
    return xxh3_64_intdigest(ends.encode("utf-16-le"), len(line))


def _last_sentence(lines: list[str]) -> list[int]:
    stop = lines[-1].rfind(".", -_TAIL, -20) if lines else -1
    return [stop + 1] if stop > 0 and len(lines) == 1 else []


def split_lines(text: str) -> list[str]:
    """A rule of dashes, wherever it stands, becomes the line `RULE`."""
    if "\n" in text:
        text = _unwrapped(text)
    # Looking for one character is many times faster than for several.
    if any(sign in text and sign * 3 in text for sign in "-=_—"):
        text = _RULES.sub(f"\n{RULE}\n", text)
    if "   " in text:
        # Wire copy that has lost its line ends still has the indents. A gap within a sentence is just a gap.
        text = _WIDE_GAP.sub(lambda gap: gap[0] if _runs_on(gap) else "\n", text)
    return [line for line in map(str.strip, text.split("\n")) if line]


def _unwrapped(text: str) -> str:
    """Joins the lines of a sentence that was broken to fit a column."""
    lines = text.split("\n")
    pieces = [lines[0]]
    for above, line in pairwise(lines):
        broken = len(above) > 40 and (above[-1].isalpha() or above.endswith((",", ",“", ',"', ",”")))
        runs_on = line[:1].islower() and (len(line) > 20 or has_stop(line))
        pieces += (" " if broken and (runs_on or _DANGLING.search(above[-3:])) else "\n", line)
    return "".join(pieces)


def _runs_on(gap: re.Match[str]) -> bool:
    before, after = gap.string[gap.start() - 1], gap.string[gap.end()]
    return (before.isalpha() or before == ",") and after.isalpha() and not after.isupper()


def without_repeated(lines: list[str], repeated: Set[int], dropped: Counter[str]) -> list[str]:
    if not repeated:
        return lines
    kept = [line for line in lines if line == RULE or _key(line) not in repeated]
    # An article of nothing but repeated lines is a formula, such as a forecast, and has no footer to lose.
    if not kept:
        return lines
    if len(kept) < len(lines):
        dropped["repeated by the source"] += len(lines) - len(kept)
    for start in _last_sentence(lines):
        if _key(kept[0][start:]) in repeated:
            dropped["repeated by the source"] += 1
            return [kept[0][:start]]
    return kept


def plain(line: str, dropped: Counter[str]) -> str:
    """Without invisible characters or reserved symbols. Tabs and double spaces stay, as signs of a table."""
    if "#" in line or "&" in line:
        line = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1] or entity[2]}"), line)
    if "\xa0" in line:
        line = line.replace("\xa0 ", " ").replace(" \xa0", " ").replace("\xa0", " ")
    if "\ufffd" in line or not line.replace("\t", " ").isprintable():
        line = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", line))
    if "/" in line or "@" in line:
        if "[/" in line:
            line = _cut(_SHORTCODE, " ", line, "credit", dropped)
        if "pic." in line or "t.co/" in line or "(@" in line:
            line = _cut(_EMBED, "", line, "embedded post", dropped)
    if "<" in line or "#" in line:
        line = _cut(_RESERVED, " ", line, "reserved symbol", dropped)
    return line.strip()


def _cut(pattern: re.Pattern[str], gap: str, line: str, reason: str, dropped: Counter[str]) -> str:
    line, found = pattern.subn(gap, line)
    dropped[reason] += found
    return line


def spaced(line: str) -> str:
    return " ".join(line.split()) if "  " in line or "\t" in line else line
