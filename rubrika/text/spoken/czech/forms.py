"""Czech morphology, as far as numbers need it: the forms of numerals, and what a noun's form can be.

Cases are the letters N, G, D, A, L and I. Genders are m (inanimate), a (masculine animate), f and n.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

CASES = "NGDALI"
_SOFTENED = {"k": "c", "h": "z", "g": "z", "r": "ř", "l": "l", "s": "s", "z": "z"}
_SCALES = ((10**12, "bilion"), (10**9, "miliarda"), (10**6, "milion"), (1000, "tisíc"))
# Hard, then soft. The plural has no gender here but for the neuter nominative.
_ADJECTIVE = {
    "m": ("ý ého ému ý ém ým", "í ího ímu í ím ím"),
    "a": ("ý ého ému ého ém ým", "í ího ímu ího ím ím"),
    "f": ("á é é ou é ou", "í í í í í í"),
    "n": ("é ého ému é ém ým", "í ího ímu í ím ím"),
    "plural": ("é ých ým é ých ými", "í ích ím í ích ími"),
}


class Form(NamedTuple):
    case: str = "N"
    gender: str = "m"
    plural: bool = False


class Nouns:
    """The listed nouns by all their forms, and a guess from the ending for any other word."""

    def __init__(self, table: dict[str, Any]) -> None:
        self._readings: defaultdict[str, list[Form]] = defaultdict(list)
        self._forms: dict[str, list[str]] = {}
        self.genders: dict[str, str] = {}
        for paradigm in table["paradigms"]:
            endings = paradigm["endings"].replace("-", "").split(" ")
            for entry in paradigm["nouns"].split():
                self._add(paradigm["gender"], _declined(entry, endings, paradigm["gender"]))
        for gender, nouns in table["irregular"].items():
            for forms in nouns:
                self._add(gender, forms.split())
        self._guesses = [(re.compile(rf".(?:{end})$"), _parsed(forms)) for end, forms in table["guesses"]]
        self.readings = lru_cache(1 << 15)(self._read)

    def __contains__(self, word: str) -> bool:
        return word in self._readings

    def form(self, lemma: str, case: str, plural: bool = False) -> str:
        """More words may follow the noun: `metr čtvereční`, `kilometr za hodinu`."""
        noun, _, rest = lemma.partition(" ")
        word = self._forms[noun][CASES.index(case) + 6 * plural]
        return f"{word} {adjective(rest, Form(case, self.genders[noun], plural))}" if rest else word

    def counted(self, lemma: str, number: int, case: str) -> str:
        """The form that follows a number."""
        if (case in "NA" and not 1 <= number <= 4) or not number % 1000:
            return self.form(lemma, "G", True)
        return self.form(lemma, case, number != 1)

    def _add(self, gender: str, forms: list[str]) -> None:
        first = [variants.partition("/")[0] for variants in forms]
        self._forms[first[0]], self.genders[first[0]] = first, gender
        for n, variants in enumerate(forms):
            for word in variants.split("/"):
                self._readings[word].append(Form(CASES[n % 6], gender, n >= 6))

    def _read(self, word: str) -> tuple[Form, ...]:
        if word in self._readings:
            return tuple(self._readings[word])
        return next((forms for ending, forms in self._guesses if ending.search(word)), ())


def _parsed(forms: str) -> tuple[Form, ...]:
    """`NAf Gm+` is the nominative or accusative of a feminine, or the genitive plural of a masculine."""
    parts = re.findall(r"([A-Z]+)([a-z])(\+?)", forms)
    return tuple(Form(case, gender, bool(plural)) for cases, gender, plural in parts for case in cases)


def _declined(entry: str, endings: list[str], gender: str) -> list[str]:
    """An entry is a lemma, and after a colon its other stem: `zápas`, `snímek:snímk`, `libra:liber`."""
    lemma, _, other = entry.partition(":")
    stem = lemma.removesuffix(endings[0])
    bare = other or stem if endings[0] else lemma
    stem = stem if endings[0] else other or stem

    def attach(ending: str) -> str:
        if ending == "ě" and gender == "f" and stem[-1] in _SOFTENED:
            return f"{stem[:-1]}{_SOFTENED[stem[-1]]}e"
        if ending[:1] in ("e", "ě") and endings[0] != "a":
            # Whether it is written with a caron depends on the letter before it.
            return "/".join(stem + vowel + ending[1:] for vowel in dict.fromkeys([ending[0], "e", "ě"]))
        if ending in ("ech", "i") and gender == "a" and stem[-1] in "khr":
            return stem[:-1] + _SOFTENED[stem[-1]] + ending.replace("ech", "ích")
        return stem + ending if ending else bare

    return ["/".join(map(attach, variants.split("/"))) for variants in endings]


def adjective(lemma: str, form: Form) -> str:
    """Declines each word of `dvacátý první` that is an adjective."""
    endings = [
        each.split()[CASES.index(form.case)] for each in _ADJECTIVE["plural" if form.plural else form.gender]
    ]
    if form.plural and form.gender == "n" and form.case in "NA":
        endings[0] = "á"
    return " ".join(
        word[:-1] + endings[word[-1] == "í"] if word[-1] in "ýí" else word for word in lemma.split()
    )


class Numerals:
    def __init__(self, table: dict[str, Any], nouns: Nouns) -> None:
        self._nouns = nouns
        self._cardinals = {int(number): forms.split() for number, forms in table["cardinals"].items()}
        self._ones = {gender: forms.split() for gender, forms in table["one"].items()}
        self._ordinals = {int(number): word for number, word in table["ordinals"].items()}
        self.cardinal = lru_cache(1 << 14)(self._cardinal)

    def _cardinal(self, number: int, case: str = "N", gender: str | None = None) -> str:
        """Without a gender, as when counting: `jedna`, `dva`."""
        if number == 1:
            return self._ones[gender or "f"][CASES.index(case)]
        if number == 2 and case in "NA" and gender in ("f", "n"):
            return "dvě"
        if forms := self._cardinals.get(number):
            # Most have one form for the nominative and accusative, and one for all other cases.
            return forms[CASES.index(case)] if len(forms) > 2 else forms[-(case not in "NA")]
        if number < 100:
            head, rest = self.cardinal(number // 10 * 10, case), number % 10
        elif number < 1000:
            count, rest = divmod(number, 100)
            hundreds = "stě" if count == 2 and case in "NA" else self._nouns.counted("sto", count, case)
            head = "sto" if count == 1 else f"{self.cardinal(count, case, 'n')} {hundreds}"
        else:
            size, name = next(scale for scale in _SCALES if number >= scale[0])
            count, rest = divmod(number, size)
            head = self._nouns.counted(name, count, "N" if count == 1 and rest else case)
            head = head if count == 1 else f"{self.cardinal(count, case, self._nouns.genders[name])} {head}"
        return f"{head} {'jedna' if rest == 1 else self.cardinal(rest, case)}" if rest else head

    def counted(self, number: int, lemma: str, case: str) -> str:
        """A number with a listed noun."""
        gender = self._nouns.genders[lemma.partition(" ")[0]]
        return f"{self.cardinal(number, case, gender)} {self._nouns.counted(lemma, number, case)}"

    def decimal(self, whole: str, fraction: str, case: str = "N") -> str:
        number = int(whole)
        case = case if number else "N"
        point = adjective("celý", Form("G" if case in "NA" and number > 4 else case, "f", number > 1))
        rest = self.digits(fraction, case if len(fraction) < 3 else "N")
        return f"{self.cardinal(number, case, 'f')} {point} {rest}"

    def year(self, number: int) -> str:
        """`devatenáct set osmdesát devět`, in any case."""
        century, rest = divmod(number, 100)
        if not 11 <= century <= 19:
            return self.cardinal(number)
        return f"{self.cardinal(century)} set" + (f" {self.cardinal(rest)}" if rest else "")

    def ordinal(self, number: int, form: Form) -> str:
        return adjective(self._ordinal(number), form)

    def _ordinal(self, number: int) -> str:
        if number in self._ordinals:
            return self._ordinals[number]
        size = 10 if number < 100 else 100 if number < 1000 else 1000 if number < 10**6 else 10**6
        count, rest = divmod(number, size)
        if not rest:
            return self.prefix(count) + self._ordinals[size]
        head = self._ordinal(number - rest) if size < 1000 else self.cardinal(number - rest)
        return f"{head} {self._ordinal(rest)}"

    def prefix(self, number: int, case: str = "G") -> str:
        """As the first part of a compound: `pětadvaceti` in `pětadvacetiletý`, and in the nominative
        `pětadvacet` in `pětadvacetkrát`."""
        if case == "G" and number in (0, 1, 100, 1000):
            return {0: "nula", 1: "jedno", 100: "sto", 1000: "tisíci"}[number]
        tens, ones = divmod(number, 10)
        if 20 < number < 100 and ones:
            return f"{self.cardinal(ones, 'N', 'm')}a{self.cardinal(10 * tens, case)}"
        if case == "G" and number > 1000 and number % 1000 == 0 and number < 10**6:
            return f"{self.prefix(number // 1000)}tisíci"
        return self.cardinal(number, case, "m").replace(" ", "")

    def digits(self, digits: str, case: str = "N") -> str:
        """With its leading zeros."""
        zeros = len(digits) - len(str(int(digits)))
        return "nula " * zeros + self.cardinal(int(digits), "N" if zeros or int(digits) == 1 else case)

    def code(self, digits: str) -> str:
        """A telephone or reference number, in threes or twos."""
        size = 3 if len(digits) % 3 == 0 else 2
        first = len(digits) % size and 3
        groups = [digits[:first], *(digits[n : n + size] for n in range(first, len(digits), size))]
        return " ".join(map(self.digits, filter(None, groups)))
