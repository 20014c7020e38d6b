"""The language of each article, judged together with the rest of its file.

Alone, a table of hockey results looks Finnish, and a short Czech text may look Slovak. So a sample is
detected first, and it takes evidence to depart from its languages. In a file of one language, most articles
are known by their opening words, which is many times faster than detecting them.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from rubrika.text.detection import detect_language, in_script_of

_SAMPLE = 50
_GLANCE, _OPENING = 250, 2000
# Shares of the sample that make a language one of the main ones, and the only one to expect.
_MAIN_SHARE, _SOLE_SHARE = 0.1, 0.99
_VOCABULARY = 30_000
# Shares of an article's distinct words that a language's sample has too.
_FAMILIAR, _FOREIGN = 0.33, 0.2
# Distinct words that it takes to believe the detector about foreign words, and about any words.
_SOME_PROSE, _MUCH_PROSE = 10, 30


class Languages:
    """Learns from every batch of one file or folder."""

    def __init__(self) -> None:
        self.evidence: Counter[str] = Counter()
        self.words: defaultdict[str, set[str]] = defaultdict(set)

    def of(self, texts: Sequence[str]) -> list[str | None]:
        for text in texts[:: -(-len(texts) // _SAMPLE) or 1]:
            prose = _prose(text)
            if language := detect_language(" ".join(prose)):
                self.evidence[language] += min(len(set(prose)), 100)
                if len(self.words[language]) < _VOCABULARY:
                    self.words[language].update(prose)
        enough = max(_MAIN_SHARE * self.evidence.total(), _SOME_PROSE)
        main = [
            code for n, (code, count) in enumerate(self.evidence.most_common()) if not n or count >= enough
        ]
        sole = main and self.evidence[main[0]] >= _SOLE_SHARE * self.evidence.total()
        return [
            main[0]
            if sole and self._share(set(text[:_GLANCE].split()), main[0]) >= _FAMILIAR
            else self._choose(text, main)
            for text in texts
        ]

    def _choose(self, text: str, main: list[str]) -> str | None:
        prose = _prose(text)
        words, found = set(prose), detect_language(" ".join(prose))
        if found in main:
            return found
        fitting = [code for code in main if in_script_of(text, code)]
        if not fitting:
            return found or detect_language(text)
        likeliest = max(fitting, key=lambda code: self._share(words, code))
        foreign = self._share(words, likeliest) < _FOREIGN
        return found if found and len(words) >= (_SOME_PROSE if foreign else _MUCH_PROSE) else likeliest

    def _share(self, words: set[str], language: str) -> float:
        return len(words & self.words[language]) / max(len(words), 1)


def _prose(text: str) -> list[str]:
    """The opening words, less the names and numbers, which belong to no language."""
    opening = unicodedata.normalize("NFC", text[:_OPENING])
    return [word for word in opening.split() if word.isalpha() and not word[0].isupper()]
