"""Replaces e-mail addresses and telephone, account, card and identity numbers with placeholders.

Names and postal addresses are not looked for.
"""

import re
from collections import Counter
from functools import lru_cache

from rubrika.text.languages import rules
from rubrika.text.personal_numbers import ACCOUNT, CARD, DIGIT_RUN, IDENTITY, PHONE, Numbers

EMAIL = "[EMAIL]"
REASONS = {
    EMAIL: "e-mail address",
    PHONE: "telephone number",
    ACCOUNT: "account number",
    CARD: "card number",
    IDENTITY: "identity number",
}
_PLACEHOLDER = re.compile("|".join(map(re.escape, REASONS)))

# Latin letters only, because Arabic text often runs straight into an address.
_LATIN = "A-Za-z0-9À-ÖØ-öø-ž"
_LOCAL = rf"(?<![{_LATIN}])[{_LATIN}][{_LATIN}._%+'-]{{0,63}}"
_LABEL = rf"[{_LATIN}][{_LATIN}_-]{{0,62}}+"
# A top-level domain after a stray space, which must not be the first word of what follows.
_SHORT_WORDS = "se|je|na|to|do|ve|ze|po|in|is|at|as|it|by|so|no|me|my|us|am|be|or|on|of|we|he|if|an"
_TOP = rf"(?:com|org|net|info|edu|gov|biz|(?!{_SHORT_WORDS})[a-z]{{2}})(?![{_LATIN}])"
_AT = r"(?: ?[(\[{<] ?(?i:at|zavin[áa][čc]|@) ?[)\]}>] ?| (?i:zavin[áa][čc]) )"
_DOT = r"(?: ?[(\[{<] ?(?i:dot|te[čc]ka|\.) ?[)\]}>] ?| (?i:dot|te[čc]ka) )"
_EMAIL = re.compile(
    # As it should be, with the name's spelled-out dots; with stray spaces; spelled out.
    rf"(?:{_LOCAL}{_DOT}){{0,3}}{_LOCAL}(?:"
    rf"(?:[@＠]|%40|{_AT}){_LABEL}(?:(?:\.|{_DOT}){_LABEL}|(?: \. ?|\. |,)(?={_TOP}){_LABEL}){{1,6}}"
    rf"|(?: [@＠] ?|[@＠] )(?:{_LABEL} ?\. ?){{1,5}}{_TOP}"
    rf"| (?i:at) (?:{_LABEL}{_DOT}){{1,5}}{_TOP})"
    # In Arabic letters, and backwards, as some Arabic editors left it.
    r"|(?<!\w)[\w.-]{1,64}@[ء-ي-]{2,63}\.[ء-ي]{2,20}|moc ?\.[a-z]{2,20}@[\w.]{1,64}"
)

_BRACKETED_AT = re.compile(r"[(\[{<] ?(?:at|AT|At) ?[)\]}>]")

_SERIAL = re.compile("[0-9a-f]+")


def redact(text: str, language: str | None, found: Counter[str] | None = None) -> str:
    """`found` counts what was replaced."""
    return _redact(text, _regions(language), False, Counter() if found is None else found)


@lru_cache(1 << 14)
def redact_name(name: str, language: str | None) -> str:
    """For keywords and sections, which recur."""
    found = Counter[str]()
    redacted = redact(" ".join(name.split()), language, found)
    return redacted if found else name


def redact_address(address: str) -> str:
    """For URLs and ids. They are full of numbers, so one goes only if it is plainly personal."""
    return address if _SERIAL.fullmatch(address) else _redact(address, (), True, Counter())


def has_placeholder(text: str) -> bool:
    return "[" in text and bool(_PLACEHOLDER.search(text))


def _redact(text: str, regions: tuple[str, ...], in_address: bool, found: Counter[str]) -> str:
    if _may_hold_address(text):
        text, count = _EMAIL.subn(EMAIL, text)
        if count:
            found[REASONS[EMAIL]] += count
    if not (first := DIGIT_RUN.search(text)):
        return text
    pieces, done = list[str](), 0
    for start, end, placeholder in Numbers(text, regions, in_address).find(first.start()):
        pieces += (text[done:start], placeholder)
        found[REASONS[placeholder]] += 1
        done = end
    return "".join([*pieces, text[done:]])


def _may_hold_address(text: str) -> bool:
    """Most texts hold none, and looking for a character is many times faster than a pattern."""
    if "@" in text or "＠" in text or ("%" in text and "%40" in text):
        return True
    if "v" in text and "zavin" in text:
        return True
    if "t" not in text and "T" not in text:
        return False
    has_bracket = any(bracket in text for bracket in "([{<")
    return " dot " in text or " DOT " in text or (has_bracket and bool(_BRACKETED_AT.search(text)))


def _regions(language: str | None) -> tuple[str, ...]:
    """The countries whose numbers are written without a country code."""
    return tuple(rules(language).get("personal_data", {}).get("regions", "").split())
