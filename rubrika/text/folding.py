"""Folding: letters without case, diacritics or spelling variants, by one rule for every language.

Stored search terms, fingerprints and models rest on this rule. It needs no Numba, whose import would
outlast a search.
"""

import sys
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

# Letters that writers interchange, and which Unicode does not take apart.
_VARIANTS = str.maketrans("ىةٱیکłøđı", "يهايكlodi", "\u0640")
_UNSEEN, _DROPPED, _SEVERAL = 0, 1, 2
# Each code point's folded one, or one of the three marks above; filled as characters are met.
_TABLE = np.zeros(sys.maxunicode + 1, "<u4")


def fold(text: str) -> str:
    """Lower-case letters and ASCII digits. Line ends stay, and whatever else parts words becomes a space."""
    return str(fold_codes(text).data, "utf-32-le")


def fold_each(words: Sequence[str]) -> list[str]:
    """The letters and digits of each word or name folded. Signs and spaces stay: `C++` is `c++`."""
    lines = "\n".join([*words, ""])
    if lines.count("\n") != len(words):
        return fold_each([word.replace("\n", " ") for word in words])
    return lines.translate(_LETTERS).split("\n")[:-1]


class _Letters(dict[int, str]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        folded = _folded(code)
        self[code] = unicodedata.normalize("NFKC", chr(code)) if folded == " " else folded.strip(" ")
        return self[code]


_LETTERS = _Letters()


def fold_codes(text: str) -> NDArray[np.uint32]:
    codes = _codes(text)
    folded = _TABLE.take(codes)
    if not text or (least := folded.min()) > _SEVERAL:
        return folded
    if least == _UNSEEN:
        for code in set(codes[folded == _UNSEEN].tolist()):
            plain = _folded(code)
            _TABLE[code] = ord(plain) if len(plain) == 1 else _SEVERAL if plain else _DROPPED
        return fold_codes(text)
    if (several := folded == _SEVERAL).any():
        spellings = list(map(_folded, codes[several].tolist()))
        lengths = np.ones(len(folded), np.intp)
        lengths[several] = list(map(len, spellings))
        folded = folded.repeat(lengths)
        folded[folded == _SEVERAL] = _codes("".join(spellings))
    return folded[folded != _DROPPED]


def _codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


@cache
def _folded(code: int) -> str:
    character = chr(code)
    category = unicodedata.category(character)
    if character == "\n":
        return character
    if category == "Cf" and character != "\u200b":
        return ""
    if category[0] not in "LMN":
        return " "
    if category == "Nd":
        return str(unicodedata.decimal(character))
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    plain = "".join(
        part if unicodedata.category(part)[0] in "LMN" else " "
        for part in parts.translate(_VARIANTS)
        if not unicodedata.combining(part)
    )
    # Scripts written without spaces: each character counts as a word.
    unspaced = unicodedata.name(character, "").startswith(("CJK", "HIRAGANA", "KATAKANA", "THAI"))
    return f" {plain} " if unspaced else plain
