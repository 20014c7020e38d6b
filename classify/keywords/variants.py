"""Keywords that are one keyword written in several ways."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from rubrika.text.folding import fold_each

# Between digits a space or a stop carries meaning: "1.5" is not "15". So do the signs of "C++" and "C#".
_SEPARATORS = re.compile(r"(?<!\d)[\s\-–_.]+|[\s\-–_.]+(?!\d)|[\"'’„“”«»!?]|^#")
_SHORTEST_WITH_TYPO = 10
_TYPOS_ARE_RARER = 10


def spellings(keywords: Sequence[str]) -> list[str]:
    """What is left of each without letter case, diacritics, spaces and hyphens."""
    return [_SEPARATORS.sub("", folded) or folded for folded in fold_each(keywords)]


def merge_variants(counts: Mapping[str, int]) -> dict[str, str]:
    """Each keyword's best spelling: the commonest of those that keep their diacritics, if any do."""
    keywords = sorted(
        counts, key=lambda keyword: (keyword.isascii(), -counts[keyword], -len(keyword), keyword)
    )
    spelt = dict(zip(keywords, spellings(keywords), strict=True))
    best: dict[str, str] = {}
    sizes: Counter[str] = Counter()
    for keyword, spelling in spelt.items():
        best.setdefault(spelling, keyword)
        sizes[spelling] += counts[keyword]
    for spelling, size in sizes.most_common():
        if size >= _TYPOS_ARE_RARER and len(spelling) >= _SHORTEST_WITH_TYPO:
            best |= {
                typo: best[spelling]
                for typo in _typos(spelling)
                if 0 < sizes[typo] * _TYPOS_ARE_RARER <= size
            }
    return {keyword: best[spelling] for keyword, spelling in spelt.items()}


def _typos(spelling: str) -> Iterator[str]:
    """An inner letter lost, doubled or swapped. A changed one is often another word: Slovensko, Slovinsko."""
    for at in range(1, len(spelling) - 2):
        if spelling[at : at + 2].isalpha():
            before, letter, following, after = (
                spelling[:at],
                spelling[at],
                spelling[at + 1],
                spelling[at + 2 :],
            )
            for middle in (following, 2 * letter + following, following + letter):
                yield before + middle + after


def with_variants(topic_map: Mapping[str, str], keywords: Sequence[str]) -> dict[str, str]:
    """A user's map, extended to those keywords that it lists only in another spelling."""
    by_spelling = dict(zip(spellings(list(topic_map)), topic_map.values(), strict=True))
    spelt = zip(keywords, spellings(keywords), strict=True)
    return {keyword: by_spelling[spelling] for keyword, spelling in spelt if spelling in by_spelling} | dict(
        topic_map
    )


def unused_keywords(topic_map: Mapping[str, str], keywords: Sequence[str]) -> list[str]:
    """The keywords of a user's map that are not among these in any spelling."""
    used = set(spellings(keywords)) if topic_map else set()
    listed = list(topic_map)
    return [k for k, spelling in zip(listed, spellings(listed), strict=True) if spelling not in used]
