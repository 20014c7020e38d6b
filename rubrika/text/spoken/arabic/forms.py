"""Arabic numerals. Unvowelled, the accusative and the genitive look alike, and are called oblique here."""

from functools import lru_cache
from typing import Any

_SCALES = ((10**12, "تريليون"), (10**9, "مليار"), (10**6, "مليون"), (1000, "ألف"))


class Numerals:
    def __init__(self, table: dict[str, Any]) -> None:
        self._ones = {gender: words.split() for gender, words in table["ones"].items()}
        self._tens, self._hundreds = table["tens"].split(), table["hundreds"].split()
        self._ordinals = table["ordinals"].split()
        self.nouns: dict[str, list[str]] = {
            forms.partition("|")[0]: forms.split("|") for forms in table["nouns"]
        }
        self.cardinal = lru_cache(1 << 14)(self._cardinal)

    def _cardinal(
        self, number: int, oblique: bool = True, feminine: bool = False, construct: bool = False
    ) -> str:
        """`feminine` is the gender of what is counted. In the `construct` state a noun follows at once."""
        dual = ("ي" if oblique else "ا") + ("" if construct else "ن")
        ones = self._ones["feminine" if feminine else "masculine"]
        if number in (2, 12):
            two = ones[2] + ("ي" if oblique else "ا")
            return f"{two}ن" if number == 2 else f"{two} عشر{'ة' * feminine}"
        if number <= 10:
            return ones[number]
        if number < 20:
            return f"{ones[11 if number == 11 else number - 10]} عشر{'ة' * feminine}"
        if number < 100:
            tens = self._tens[number // 10 - 2] + ("ين" if oblique else "ون")
            unit = "إحدى" if feminine and number % 10 == 1 else self.cardinal(number % 10, oblique, feminine)
            return f"{unit} و{tens}" if number % 10 else tens
        if number < 1000:
            count, rest = divmod(number, 100)
            head = self._hundreds[count - 1] + (dual + "ن" * bool(construct and rest)) * (count == 2)
        else:
            size, name = next(scale for scale in _SCALES if number >= scale[0])
            count, rest = divmod(number, size)
            head = self.counted(count, name, oblique, construct and not rest)
        return f"{head} و{self.cardinal(rest, oblique, feminine, construct)}" if rest else head

    def counted(self, number: int, noun: str, oblique: bool = True, construct: bool = False) -> str:
        """A number with a listed noun, such as `ألف` or `دقيقة`, each in the form that the other asks for."""
        singular, plural, accusative = self.nouns[noun]
        first, _, rest = singular.partition(" ")
        feminine = first.endswith("ة")
        if number == 1:
            return (
                singular if any(noun == name for _, name in _SCALES) else f"{singular} واحد{'ة' * feminine}"
            )
        if number == 2 and plural != singular and not rest:
            stem = first[:-1] + "ت" if feminine else first
            return stem + ("ي" if oblique else "ا") + ("" if construct else "ن")
        last = number % 100
        form = plural if 3 <= last <= 10 else accusative if last > 10 and not construct else singular
        return f"{self.cardinal(number, oblique, feminine, True)} {form}"

    def ordinal(self, number: int, oblique: bool = True, feminine: bool = False) -> str:
        """With the article."""
        if not number:
            return "صفر"
        if number == 1:
            return "الأولى" if feminine else "الأول"
        if number > 100 and number % 100:
            hundreds = definite(self.cardinal(number // 100 * 100))
            return f"{self.ordinal(number % 100, oblique, feminine)} بعد {hundreds}"
        if number >= 20 and not number % 10:
            return definite(self.cardinal(number, oblique))
        unit = self._ordinals[(number - 1) % 10] + "ة" * feminine
        if number < 20:
            return unit if number <= 10 else f"{unit} عشر{'ة' * feminine}"
        return f"{unit} و{definite(self.cardinal(number // 10 * 10, oblique))}"

    def digits(self, digits: str, oblique: bool = True) -> str:
        """With its leading zeros."""
        zeros = len(digits) - len(str(int(digits)))
        return "صفر " * zeros + self.cardinal(int(digits), oblique)

    def decimal(self, whole: int, fraction: str, oblique: bool) -> str:
        fraction = fraction.rstrip("0") if len(fraction) > 2 else fraction
        return f"{self.cardinal(whole, oblique)} فاصلة {self.digits(fraction, oblique)}"

    def code(self, digits: str) -> str:
        """A telephone or reference number, digit by digit."""
        return " ".join(self.cardinal(int(digit), False) for digit in digits)


def definite(numeral: str) -> str:
    """Each part that is joined by `و` takes the article."""
    return "ال" + numeral.replace(" و", " وال")
