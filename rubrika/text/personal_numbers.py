"""Tells telephone, account, card and identity numbers from dates, sums and scores.

A number is judged by its layout and check digits, and by the words around it, which are in each language's
`[personal_data]` table.
"""

import re
from collections.abc import Iterator
from functools import cache

from rubrika.text.languages import CODES, rules

PHONE, ACCOUNT, CARD, IDENTITY = "[PHONE]", "[ACCOUNT]", "[CARD]", "[ID]"
# Called a telephone number, but not a valid one. A valid part of it is the better reading.
_UNCONFIRMED = f"{PHONE}?"
_NAMED = {"identity": IDENTITY, "account": ACCOUNT, "card": CARD}

_DIGIT = "[0-9٠-٩۰-۹０-９]"
_GAP = r"[ ./()‐‑‒–−-]"
DIGIT_RUN = re.compile(rf"{_DIGIT}(?:{_GAP}{{0,3}}+{_DIGIT}){{5,}}+")
# The parts of a run between spaces and slashes.
_WORD = re.compile(rf"{_DIGIT}+(?:[.)‐‑‒–−-]{_DIGIT}+)*+")
_TO_ASCII = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹０１２３４５６７８９‐‑‒–−", "0123456789" * 3 + "-----")
_MOST_WORDS, _CONTEXT = 12, 48

_IBAN = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]{2} ?\d\d(?:[ -]?[A-Z\d]){11,31}")
_NATIONAL_INSURANCE = re.compile(r"\b[A-CEGHJ-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b")
_YEAR = r"(?:1[3-9]|20)\d\d"
_DATE = (
    rf"[0-3]?\d ?[./-] ?[0-3]?\d ?[./-] ?{_YEAR}|{_YEAR} ?[./-] ?[01]?\d ?[./-] ?[0-3]?\d"
    rf"|[0-3]?\d\. ?[01]?\d\. ?- ?[0-3]?\d\. ?[01]?\d|[0-3]\d[01]\d(?:19|20)\d\d"
)
_HOURS = r"[012]?\d\.[0-5][05] ?- ?[012]?\d\.[0-5][05]"
# Dates, spans of years or hours, and the numbers of laws and files, which end or begin with their year.
_CALENDAR = re.compile(
    rf"(?:{_DATE})(?:\D.*)?|.*\D(?:{_DATE})|{_HOURS}|{_YEAR}(?:\D{{0,3}}{_YEAR})+"
    rf"|[\d/ -]+/ ?{_YEAR}(?:[/-]\d+)?|{_YEAR} ?/ ?[\d/]+"
)
_PLAIN_DATE = re.compile(rf"{_DATE}|{_YEAR} ?[/–-] ?{_YEAR}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[ .]\d{3})+|\d{3}(?: ?\. ?\d{1,3})+|\d+ ?\. ?\d{1,3}")
_AMOUNT = re.compile(r"[1-9]\d{0,13}|[1-9]\d{0,2}(?:[ .]\d{1,3})+|[\d .]* \.[\d .]*|[1-9][\d .]*- ?[\d .]+")
_CZECH_ACCOUNT = re.compile(r"(?:\d{1,6} ?- ?)?\d{4,10} ?/ ?(\d{4})")
_CZECH_BIRTH_NUMBER = re.compile(r"\d\d[0-35-8]\d[0-3]\d( ?/ ?| )?\d{3,4}")
# The United States, the Emirates, and Egypt or Kuwait, whose numbers begin with the day of birth.
_IDENTITY = re.compile(
    r"\d{3}-\d\d-\d{4}|784[ -]?(?:19|20)\d\d[ -]?\d{7}[ -]?\d|[23]\d\d(?:0\d|1[012])[0-3]\d\d{5}(?:\d\d)?"
)
_CARD = re.compile(r"[2-6]\d{3}([ .-]?)(?:\d{4}\1\d{4}\1(?:\d{4}(?:\1\d{3})?|\d{3}|\d)|\d{6}\1\d{4,5})")
# With a trunk prefix, as in most countries; as in North America; and right to left, as old editors left it.
_DIALLED = re.compile(
    r"0[1-9]\d{0,3}\)?(?: ?[/-] ?| )?\d{2,8}(?:[ -]\d{2,4}){0,3}|0[1-9](?:\.\d\d){4}"
    r"|(?:1[ .-]\(?)?[2-9]\d\d(?:\)[ -]?\d{3}[ -]|-\d{3}-|\.\d{3}\.| \d{3}[ -])\d{4}|\d{7} ?[/-] ?0\d\d?"
)
_GROUPED = re.compile(r"\d+|\d{2,4}([ .-])\d{2,4}(?:\1\d{2,4}){0,2}|\d{2,4}[ -]\d{5,7}|\d{3} \d\d \d\d \d\d")
_LIKE_YEARS = re.compile(rf"(?:1|{_YEAR}).*|.*{_YEAR}|\d{{4}}-.*")
_VOWEL_SIGNS = re.compile("[\u064b-\u0652\u0640]")
# A cue does not reach past another number, the end of a sentence, or a line with words of its own.
_CLAUSE_END = re.compile(r"\d|(?<=[^\W\d]{4})[.!?؟]\s+(?=\w)|\n(?=.*\w)")
# These cues tell little, and only within so many characters.
_WEAK = {"number": 16, "amount": 12, "other": 8}
_LIST_GOES_ON = re.compile(r"[\s,;،/)(–-]*(?:\w{1,4}\s+|و)?\(?")


def _listed(kind: str) -> str:
    """The words of all languages, since a text may quote another and its own may be unknown."""
    listed = " ".join(rules(code).get("personal_data", {}).get(kind, "") for code in CODES)
    return "|".join(listed.split()).replace("_", " ?")


@cache
def _cues() -> re.Pattern[str]:
    """The words that tell what the number after them is, in lower case. The group's name is their kind."""
    kinds = ("identity", "other", "account", "card", "phone", "amount", "number")
    groups = "|".join(f"(?P<{kind}>{_listed(kind)})" for kind in kinds)
    return re.compile(rf"(?<![^\W\d_])(?=\w)(?:{groups})(?![^\W\d_])")


@cache
def _units() -> re.Pattern[str]:
    """What follows an amount, in lower case: its decimals, a sign or a unit."""
    return re.compile(rf"[,،٫.]\d\d?(?!\d)|,[-–]| ?(?:[%٪$€£]|(?:{_listed('unit')})(?!\w))")


class Numbers:
    """Finds the personal numbers of one text."""

    def __init__(self, text: str, regions: tuple[str, ...], in_address: bool) -> None:
        self._text, self._regions, self._in_address = text, regions, in_address
        self._done, self._last = 0, ""

    def find(self, first: int) -> Iterator[tuple[int, int, str]]:
        """Start, end and placeholder, in order."""
        for run in DIGIT_RUN.finditer(self._text, first):
            if run.end() > self._done and not self._is_plainly_harmless(run):
                for start, end, placeholder in self._with_letters(run) or self._in_run(run):
                    self._done, self._last = end, placeholder
                    yield start, end, placeholder

    def _is_plainly_harmless(self, run: re.Match[str]) -> bool:
        """Most runs are dates and amounts, which need no closer look."""
        if _PLAIN_DATE.fullmatch(run[0]):
            return True
        is_amount = _THOUSANDS.fullmatch(run[0]) and _units().match(self._after(run.end()))
        # Not after `+`, `tel.` or `tel:`.
        before = self._text[max(0, run.start() - 3) : run.start()].rstrip()
        return bool(is_amount) and not before.endswith(("+", ":", "."))

    def _after(self, end: int) -> str:
        return self._text[end : end + _CONTEXT].lower()

    def _with_letters(self, run: re.Match[str]) -> list[tuple[int, int, str]]:
        """An IBAN or a British national insurance number around the digits."""
        window = (max(self._done, run.start() - 16), run.start() + _CONTEXT)
        found = _IBAN.search(self._text, *window)
        if found and found.start() < run.start() and (length := _iban_length(found[0])):
            return [(found.start(), found.start() + length, ACCOUNT)]
        found = _NATIONAL_INSURANCE.search(self._text, *window)
        return [(*found.span(), IDENTITY)] if found and found.start() < run.start() < found.end() else []

    def _in_run(self, run: re.Match[str]) -> Iterator[tuple[int, int, str]]:
        """A run of digits may hold several numbers, or a number beside a date. The longest reading wins."""
        words = _WORD.finditer(self._text, max(self._done, run.start()), run.end())
        spans, misses = [word.span() for word in words], 0
        for first, (start, _) in enumerate(spans):
            if start < self._done or run.end() - start < 7:
                continue
            # A long run that gives nothing is a row of a table.
            if (misses := misses + 1) > _MOST_WORDS:
                return
            before = _VOWEL_SIGNS.sub("", self._text[max(self._done, start - _CONTEXT) : start])
            cue, found = self._nearest_cue(before, start), None
            for _, end in reversed(spans[first : first + _MOST_WORDS]):
                is_part = (first > 0 and spans[first - 1][1] > self._done) or end < run.end()
                if placeholder := self._judge(start, end, before, cue, is_part):
                    found = end, placeholder
                    if placeholder != _UNCONFIRMED:
                        break
            if found:
                misses = 0
                yield self._with_prefix(start, found[0]), found[0], found[1].removesuffix("?")

    def _with_prefix(self, start: int, end: int) -> int:
        prefix = re.search(r"\(?\+ ?\(?$|\($", self._text[max(self._done, start - 4) : start])
        if not prefix:
            return start
        encloses = prefix[0][0] == "(" and ")" not in self._text[start:end]
        return start - len(prefix[0]) + encloses

    def _judge(
        self, start: int, end: int, before: str, nearest: tuple[str, int], is_part: bool
    ) -> str | None:
        """The placeholder for a stretch of digits, which `is_part` of a longer run or is all of it."""
        number = self._text[start:end].translate(_TO_ASCII)
        digits = re.sub(r"\D", "", number)
        if not 7 <= len(digits) <= 24:
            return None
        after, (cue, distance) = self._after(end), nearest
        named = distance <= 4 and cue not in _WEAK
        is_plus = before.rstrip(" (").endswith("+") or (after[:1] == "+" and not is_part)
        if (
            (not named or " ." in number)
            and _AMOUNT.fullmatch(number)
            and _units().match(after)
            and not (is_plus and len(digits) > 10)
        ):
            return None
        has_code = number.startswith("00") and (cue == "phone" or not (cue in _NAMED or self._in_address))
        international = "+" + digits.removeprefix("00")
        by_length = is_plus and not is_part
        if (is_plus or has_code) and _is_valid_phone(international, (None,), by_length=by_length):
            return PHONE
        if self._in_address and not named:
            return None
        # The tail of a code or of a decimal fraction, or a part of a web address.
        if not named and re.search(r"(?:[A-Za-z#_=]|\d[,،]|[A-Za-z]\S*[/-]|[$€£] ?)$", before):
            return None
        if kind := _by_check_digits(number, digits, cue, is_part, self._regions):
            return kind
        if _CALENDAR.fullmatch(number):
            return None
        is_told = not is_part and (named or not _THOUSANDS.fullmatch(number))
        if is_told and cue in _NAMED and (cue != "card" or len(digits) >= 13):
            return _NAMED[cue]
        if self._is_telephone(number, digits, cue, is_part):
            return PHONE
        is_called_so = is_told and cue == "phone" and len(digits) <= 13 and number.count("/") < 3
        return _UNCONFIRMED if is_called_so else None

    def _is_telephone(self, number: str, digits: str, cue: str, is_part: bool) -> bool:
        """The weaker the cue, the more is asked of the number."""
        if cue == "other" or len(digits) > 15:
            return False
        if 9 <= len(digits) <= 11 and _DIALLED.fullmatch(number) and not _THOUSANDS.fullmatch(number):
            return True
        layout = _GROUPED.fullmatch(number)
        if cue == "phone":
            is_likely = " ." not in number
        elif cue == "number":
            is_likely = bool(layout) and len(digits) > 7
        else:
            # Eight digits are as often two years, a date or a screen's size.
            is_distinct = len(digits) > 8 or not _LIKE_YEARS.fullmatch(number)
            is_round = cue == "amount" or "." in number or digits.endswith("000")
            is_likely = bool(layout) and len(digits) > 7 and is_distinct and not (is_round or is_part)
        return is_likely and _is_valid_phone(digits, self._regions)

    def _nearest_cue(self, before: str, start: int) -> tuple[str, int]:
        """The kind of the last telling word before a number, and how many characters lie between them."""
        if self._last == PHONE and start - self._done < 12 and _LIST_GOES_ON.fullmatch(before):
            return "phone", 5
        start_of_clause = max((found.end() for found in _CLAUSE_END.finditer(before)), default=0)
        words = before[start_of_clause:].lower()
        kind, distance = "", _CONTEXT
        for found in _cues().finditer(words):
            gap = len(words) - found.end()
            if found.lastgroup == "number" and kind and distance - gap < 12:
                # `account number` tells what `account` does.
                distance = gap
            elif found.lastgroup not in _WEAK or (
                gap < _WEAK[found.lastgroup] and not (kind and found.lastgroup == "number")
            ):
                kind, distance = found.lastgroup or "", gap
        return kind, distance


def _by_check_digits(
    number: str, digits: str, cue: str, is_part: bool, regions: tuple[str, ...]
) -> str | None:
    """The kinds whose layout or check digits tell them without a cue."""
    from stdnum import luhn
    from stdnum.cz import bankaccount, rc

    if cue == "other":
        return None
    if _IDENTITY.fullmatch(number):
        return IDENTITY
    if card := _CARD.fullmatch(number):
        is_grouped = card[1] and len(digits) == 16 and not is_part
        if (luhn.is_valid(digits) or is_grouped) and not _CALENDAR.fullmatch(number):
            return CARD
    birth, account = _CZECH_BIRTH_NUMBER.fullmatch(number), _CZECH_ACCOUNT.fullmatch(number)
    if birth and cue not in ("account", "phone"):
        has_slash = "/" in number
        if (has_slash and cue == "identity") or (rc.is_valid(digits) and (has_slash or len(digits) == 10)):
            return None if is_part and not has_slash else IDENTITY
    if account and cue != "phone":
        # A bank's code can look like the year of a file number: 2010 is Fio's.
        is_year = re.fullmatch(_YEAR, account[1])
        if cue == "account" or (len(digits) >= 10 and not is_year):
            return IDENTITY if birth and cue != "account" and account[1][0] != "0" else ACCOUNT
        if len(digits) >= 13 and (cue == "number" or bankaccount.is_valid(number.replace(" ", ""))):
            return ACCOUNT
    # Saudi identity and residence numbers.
    is_saudi = "SA" in regions and re.fullmatch(r"[12]\d{9}", number) and luhn.is_valid(digits)
    if is_saudi and cue != "phone" and not is_part:
        return IDENTITY
    return None


def _iban_length(candidate: str) -> int:
    """The candidate may run on into what follows. One with a wrong check digit still tells an account."""
    from stdnum import iban

    ends = [sign.end() for sign in re.finditer(r"\w", candidate)][14:]
    for end in ends:
        if iban.is_valid(candidate[:end], check_country=False):
            return end
    mistyped = re.match(r"[A-Z]{2}\d\d ?(?:[A-Z]{4} ?)?\d(?: ?\d){11,25}", candidate)
    return mistyped.end() if mistyped else 0


def _is_valid_phone(number: str, regions: tuple[str | None, ...], *, by_length: bool = False) -> bool:
    """Whether it is in a range that one of the regions uses, or `by_length` only as long as those."""
    import phonenumbers

    test = phonenumbers.is_possible_number if by_length else phonenumbers.is_valid_number
    for region in regions:
        try:
            if test(phonenumbers.parse(number, region)):
                return True
        except phonenumbers.NumberParseException:
            continue
    return False
