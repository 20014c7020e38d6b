"""The case and gender of an Arabic numeral, and whether it is an ordinal, from the words around it."""

import re
from typing import Any, NamedTuple

from rubrika.text.spoken.speaker import text_before, word_lists

LETTER = "[\u0621-\u064a]"
_CLITICS = re.compile(r"[وف]?(?:[بك]?ال|لل|[بلك])?")
_ARTICLE = re.compile(r"^[وف]?(?:[بك]?ال|لل)")
_OPENERS = "([«\"'-:،"
_JOINER = r" ?(?:و|أو|او|إلى|الى|حتى|،) ?(?:ال)?"
_EARLIER_NUMBERS = re.compile(rf"(?:ال)?(?:\d[\d.,:+]*+%?(?:{_JOINER}| ?- ?))+\Z")
_FURTHER_NUMBERS = re.compile(rf"^(?:{_JOINER}\d[\d.,،]*)*\)?")
_NEXT_WORD = re.compile(rf" ?({LETTER}{{2,}})")
_DEFINITE = re.compile(r"ال\w+|(?P<possessed>\w+)(?:ه|ها|هم)")


class Before(NamedTuple):
    clitic: str
    """What is written in one word with the number, such as `و` or `بال`."""
    words: list[str]
    """The last few before it, and before any list of numbers that it belongs to."""
    in_list: bool

    @property
    def word(self) -> str:
        """The nearest, without a conjunction or preposition before its article."""
        return _ARTICLE.sub("ال", self.words[-1]) if self.words else ""

    @property
    def has_article(self) -> bool:
        return self.clitic.endswith(("ال", "لل"))

    def attach(self, words: str) -> str:
        """The words as they are written after the clitic."""
        if self.has_article:
            return words.removeprefix("ال")
        if self.clitic.endswith("ل") and words.startswith("ال"):
            return words[1:]
        return words if self.clitic else f" {words}"


def words_before(found: re.Match[str]) -> Before:
    text = text_before(found)
    clitic = text[text.rfind(" ") + 1 :].lstrip(_OPENERS)
    clitic = clitic if _CLITICS.fullmatch(clitic) else ""
    earlier = _EARLIER_NUMBERS.search(text) if any(map(str.isdigit, text[-9:])) else None
    text = text[: earlier.start() if earlier else len(text) - len(clitic)]
    return Before(clitic, text.rstrip(" " + _OPENERS).split()[-3:], bool(earlier))


def past_numbers(text: str) -> str:
    """In `بين 5 و10 سنوات` the noun stands after the last number."""
    return _FURTHER_NUMBERS.sub("", text, 1)


class Agreement:
    def __init__(self, table: dict[str, Any]) -> None:
        self._words = word_lists(table)

    def is_oblique(self, before: Before) -> bool:
        """Most numbers are objects or follow a preposition, so it is the nominative that needs a sign."""
        if before.clitic.lstrip("وف") not in ("", "ال"):
            return True
        word = before.word
        if not word or not self._words["before_nominative"].isdisjoint((word, word.lstrip("وف"))):
            return False
        # `قيمته 20` is a clause of its own, unless a verb makes the number its object: `بلغت قيمته 20`.
        possessed = _DEFINITE.fullmatch(word.removeprefix("و"))
        is_measure = possessed and possessed["possessed"] in self._words["measures"]
        return not is_measure or any(root in " ".join(before.words[:-1]) for root in self._words["reaching"])

    def noun(self, text: str) -> str:
        """The indefinite noun that opens the text, if one does."""
        word = found[1] if (found := _NEXT_WORD.match(text)) else ""
        is_other = word in self._words["not_nouns"] or word.startswith(("ال", "بال", "لل", "و"))
        return "" if is_other and word not in self._words["nouns_like_particles"] else word

    def is_counted(self, noun: str) -> bool:
        """Whether it is surely a noun of the kind that follows a cardinal, and not a verb or a name."""
        has_ending = noun.endswith(("ات", "ا")) and noun not in self._words["adverbs"]
        return has_ending or noun in self._words["common_nouns"]

    def is_feminine(self, noun: str) -> bool:
        """A plural has the gender of its singular."""
        forms = (noun, noun.removeprefix("ال"))
        if not self._words["feminine"].isdisjoint(forms):
            return True
        return noun.endswith(("ة", "ات", "تين", "تان", "ته", "تها")) and self._words["masculine"].isdisjoint(
            forms
        )

    def ranked_gender(self, before: Before, after: str) -> str | None:
        """Where the number is an ordinal, as in `الدقيقة 63` or `هدفه الـ12`, its gender: `m` or `f`."""
        noun = before.word
        if noun not in self._words["numbered"]:
            if not before.has_article:
                return None
            if noun in self._words["ages"] or after.startswith((" من عمر", " من العمر")):
                return "f"
            if after.startswith(" عالميا"):
                return "f" if noun.endswith("ة") else "m"
            definite = _DEFINITE.fullmatch(noun)
            stem = definite and (definite["possessed"] or noun)
            if (
                not stem
                or noun in self._words["plurals"]
                or stem.endswith(("ات", "ين", "ون"))
                or noun.endswith("يه")
            ):
                return None
        return "f" if self.is_feminine(noun) else "m"
