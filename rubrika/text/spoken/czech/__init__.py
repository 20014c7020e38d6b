"""Czech as it is spoken: abbreviations, acronyms and Roman numerals here, and numbers in `numbers`."""

import re
from typing import Any

import regex

from rubrika.text.spoken.czech.agreement import Agreement
from rubrika.text.spoken.czech.forms import Form, Nouns, Numerals, adjective
from rubrika.text.spoken.czech.numbers import Numbers
from rubrika.text.spoken.speaker import (
    ROMAN,
    Speaker,
    any_of,
    roman_value,
    text_after,
    text_before,
    word_lists,
)

_CAPITAL = "[A-ZÁČĎÉĚÍŇÓŘŠŤÚŮÝŽ]"
_DASHED = re.compile(r"(?<![\w.,:/-])((\d{1,9})[\d,.:]{0,9}(?: ?%)?)( ?)[-–] ?(?=(\d{1,9})(?![\d,:]*[-/]\d))")
# As in `D1` and `4K`. Alone, some of them would be prepositions.
_LETTERS_IN_CODE = re.compile(rf"(?<![^\W\d]){_CAPITAL}{{1,2}}(?=-?\d)|(?<=\d)[AIKOSUVZ](?!\w)")
_ROMAN_END = re.compile(r"[IVX]\b")
_HAS_SYLLABLE = re.compile(r"(?i)[^bcčdďfghjkmnňpqřsštťvwxzž]")
_VOWELS = "AEIOUYÁÉĚÍÓÚŮÝ"
# Syllables that a Czech word could have.
_PRONOUNCEABLE = re.compile(
    rf"(?:[SŠZ]?[PTK][RLŘV]?|[BDGFVH][RLŘ]|CH[RL]?|[SŠZ][LMNV]|Z[DB]|[^{_VOWELS}])?[{_VOWELS}]{{1,2}}"
    rf"(?:(?:CH|[^{_VOWELS}]){{1,3}}[{_VOWELS}]{{1,2}})*(?:CH|[^{_VOWELS}]|[NRLS][TDKG]|[PKM]S|CT)?"
)


class Czech(Speaker):
    script = regex.compile(r"[\p{Latin}\p{M}]+")

    def __init__(self, table: dict[str, Any]) -> None:
        self._nouns, self._words = Nouns(table), word_lists(table)
        self._numerals, self._agreement = Numerals(table, self._nouns), Agreement(table, self._nouns)
        super().__init__(table, Numbers(table, self._nouns, self._numerals, self._agreement).readers)
        capitalised = {short.capitalize(): long for short, long in table["dotted"].items() if short[1] != "."}
        self._dotted: dict[str, str] = capitalised | table["dotted"]
        dotted = re.sub(r"\\\.(?=\w)", r"\\. ?", any_of(self._dotted))
        self._phrase = re.compile(
            rf"(?<![\w.])(?:(?P<roman>{ROMAN})\b\.?|{dotted}|(?P<initial>{_CAPITAL})\.)"
        )

    def before_numbers(self, sentence: str) -> str:
        if "-" in sentence or "–" in sentence:
            sentence = _DASHED.sub(_range, sentence)
        return _LETTERS_IN_CODE.sub(lambda letters: self.spell(letters[0]), sentence)

    def phrases(self, sentence: str) -> str:
        if sentence.isupper() and sentence.count(" ") > 1:
            return sentence.lower()  # a headline, not a row of acronyms
        if "." in sentence[:-1] or sentence.rpartition(" ")[2] in self._dotted or _ROMAN_END.search(sentence):
            return self._phrase.sub(lambda found: f" {self._abbreviation(found)} ", sentence)
        return sentence

    def is_spelt(self, word: str) -> bool:
        if not word.isupper():
            return len(word) > 1 and not _HAS_SYLLABLE.search(word)
        if word in self._words["said_as_words"] or len(word) > 6:
            return False
        return len(word) <= 3 or not _PRONOUNCEABLE.fullmatch(word)

    def _abbreviation(self, found: re.Match[str]) -> str:
        if found["roman"]:
            return self._roman(found)
        if found["initial"]:
            return self.spell(found["initial"])
        long = self._dotted[found[0].replace(" ", "")]
        if not long.startswith("~"):
            return long
        *adjectives, head = long[1:].split()
        governor = self._agreement.governor(found)
        form = self._agreement.of_adjective(
            governor, self._agreement.noun(" " + text_after(found).lstrip(' „"'))
        )
        if head not in self._nouns.genders:
            return adjective(head, form)
        # A title stands before a name, whose ending says little.
        case = form.case if adjectives else "L" if governor.cases == "AL" else governor.case
        opening = adjective(" ".join(adjectives), Form(case, self._nouns.genders[head]))
        return f"{opening} {self._nouns.form(head, case)}"

    def _roman(self, found: re.Match[str]) -> str:
        letters, after = found["roman"], text_after(found)
        if not found[0].endswith("."):
            return letters if len(letters) == 1 else self._numerals.cardinal(roman_value(letters))
        name, noun = (text_before(found).split() or [""])[-1], self._agreement.noun(after)
        is_name = name.istitle() and name.isalpha() and name.lower() not in self._agreement.prepositions
        following = after.lstrip()[:1]
        if len(letters) == 1 and (following.isupper() or not (is_name or following.islower())):
            return self.spell(letters)  # an initial
        if is_name and noun.word not in self._words["after_romans"]:
            return self._numerals.ordinal(roman_value(letters), self._form_of_name(name))
        form = self._agreement.of_adjective(self._agreement.governor(found), noun)
        return self._numerals.ordinal(roman_value(letters), form)

    def _form_of_name(self, name: str) -> Form:
        gender = "f" if name.startswith(tuple(self._words["queens"])) else "a"
        endings = self.table["name_endings"][gender]
        return Form(next((case for ending, case in endings if name.endswith(ending)), "N"), gender)


def _range(found: re.Match[str]) -> str:
    """With spaces around it, a dash may also be a pause, as in `v roce 2010 - 25 lidí`."""
    is_pause = found[3] and int(found[2]) > int(found[4]) and not found[1].endswith(".")
    return found[0] if is_pause else f"{found[1]} až "
