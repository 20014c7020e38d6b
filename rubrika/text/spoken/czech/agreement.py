"""The case and gender of a Czech numeral or adjective, from the word that governs it and from its noun."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from rubrika.text.spoken.czech.forms import Form, Nouns
from rubrika.text.spoken.speaker import text_before, word_lists

# In `5 až 10 let` and `od 6. do 12. ledna` the noun stands after the last number.
_FURTHER_NUMBERS = re.compile(
    r"^(?:(?:,| až| až do| a| nebo| či| do| na| ku) (?:minus )?(?:\d[\d,.]*(?: \d{3})*|[IVX]+\.))+"
)
_NEXT_WORDS = re.compile(r" ([^\W\d]+)(?: ([^\W\d]+))?(?: ([^\W\d]+))?")
_ADJECTIVE = re.compile(
    r"..(?:ý|ých|ými?|ého|ému?|[^cl]ké|ové|[^e]né|ká|ová|ná|[kvn]ou|(?:[^áeě]n|š|jíc)í(?:ho|mu|mi?|ch)?)$"
)
_OBLIQUE_ADJECTIVE = re.compile(r"..(?:ých|ými?|é(?:ho|mu?)|[šč]ní(?:ho|mu?|ch|mi))$")
# Their object is in the genitive: `zrušení 20 míst`.
_VERBAL_NOUN = re.compile(r"...(?:[aáeě]ním?|[iu]tím?|ac[eií])$")
_NOUN_ENDINGS = ("ů", "ům", "ech", "ách", "ám", "mi", "ých")


class Governor(NamedTuple):
    """The word that decides a number's case or, if there is none, just the word before it."""

    word: str
    cases: str = ""
    """Those that it allows, the likeliest first."""
    is_preposition: bool = False

    @property
    def case(self) -> str:
        return self.cases[:1] or "N"


class Noun(NamedTuple):
    word: str = ""
    forms: Sequence[Form] = ()
    is_certain: bool = False
    """It is listed, or has an ending that a verb cannot have."""


class Agreement:
    def __init__(self, table: dict[str, Any], nouns: Nouns) -> None:
        self._nouns, self._words = nouns, word_lists(table)
        self._modifiers = self._words["adverbs"] | self._words["adjectives"]
        self._genitive_months = {nouns.form(month, "G") for month in table["months"].split()}
        self.prepositions = {
            word: cases for cases, words in table["prepositions"].items() for word in words.split()
        }

    def governor(self, found: re.Match[str]) -> Governor:
        words, nearest = text_before(found).lower().split(), ""
        while words:
            word = words.pop().lstrip('(„"')
            nearest = nearest or word
            if word in self._words["conjunctions"] and words and words[-1][0].isdigit():
                while words and words[-1][0].isdigit():
                    words.pop()
            elif word == "se":  # more often the reflexive pronoun than the preposition
                return Governor(word, "NI")
            elif word in self.prepositions:
                return Governor(word, self.prepositions[word], is_preposition=True)
            elif word in self._words["genitive_after"] or (
                nearest not in self._words["adverbs"]
                and _VERBAL_NOUN.search(word)
                and word not in self._nouns
            ):
                return Governor(word, "G")
            elif word not in self._modifiers and not _OBLIQUE_ADJECTIVE.search(word):
                break
        return Governor(nearest)

    def noun(self, text: str) -> Noun:
        """The one at the start of the text, past further numbers and adjectives."""
        found, noun = _NEXT_WORDS.match(past_numbers(text)), Noun()
        for word in map(str.lower, filter(None, found.groups() if found else ())):
            if word in self._words["not_nouns"] or word in self.prepositions:
                break
            forms = self._nouns.readings(word)
            if agreed := {(form.case, form.plural) for form in noun.forms}:
                forms = tuple(form for form in forms if (form.case, form.plural) in agreed)
                if not forms:
                    break
            noun = Noun(word, forms, word in self._nouns or word.endswith(_NOUN_ENDINGS))
            if word in self._nouns or not _ADJECTIVE.search(word):
                break
        return noun

    def of_cardinal(self, number: int, governor: Governor, noun: Noun) -> tuple[str, str | None]:
        """The case, and the gender if the noun shows one."""
        is_few = 1 <= number <= 4
        genders: dict[str, str] = {}
        for form in reversed(noun.forms):
            if form.plural == (number == 1):
                continue
            if form.case == "G" and not is_few:  # `pět korun`, `za pět korun`, `do pěti korun`
                genders |= dict.fromkeys("NGA", form.gender)
            elif form.case not in "NA" or is_few or (number % 100 > 20 and 2 <= number % 10 <= 4):
                genders[form.case] = form.gender
        if governor.case == "I" and not number % 100:
            return "I", None
        if case := next((case for case in governor.cases if case in genders), None):
            return case, genders[case]
        if governor.is_preposition:
            # In `s 5000 lidí` the noun depends on `tisíc`, and not on the preposition.
            return governor.case, next(iter(genders.values()), None)
        case = next((case for case in ("NALDIG" if noun.is_certain else "NA") if case in genders), "N")
        return case, genders.get(case)

    def of_adjective(self, governor: Governor, noun: Noun) -> Form:
        """Ordinals are adjectives."""
        cases = governor.cases
        if noun.word in self._genitive_months and (noun.word != "září" or governor.case not in "DIL"):
            return Form("D" if cases == "D" else "G")
        if governor.word in ("v", "ve") or (cases == "AL" and noun.word not in self._words["spans"]):
            cases = "LA"
        elif not cases and (noun.word == "století" or governor.word in self._nouns):
            cases = "G"
        is_plural = noun.word in self._words["plurals"]
        for plural in is_plural, not is_plural:
            for case in cases if governor.is_preposition else cases + "NGALDI":
                for form in noun.forms:
                    if (form.case, form.plural) == (case, plural):
                        return form
        return Form(
            cases[0] if governor.is_preposition else "N", noun.forms[0].gender if noun.is_certain else "m"
        )


def past_numbers(text: str) -> str:
    return _FURTHER_NUMBERS.sub("", text, 1)
