"""Texts that stand in for an article: a consent notice, an error, a sales pitch, a stub before a paywall."""

import re
from itertools import islice

from turbohtml import Element

from rubrika.crawler.extract.page import Page
from rubrika.text.markup.lines import UNSEEN, Line
from rubrika.text.phrases import lower_case_phrases, phrases, squeezed

SALES_PITCH = "an offer of subscription"

# Sizes are in characters.
_LONGEST_STUB = 1500
"""Many pages that are declared closed carry the whole article, which is longer."""
_LONGEST_NOTICE = 3000
_LONGEST_ERROR = 750
_LONGEST_PLEA = 400
_LEAST_SHARE_OF_CONSENT = 1 / 3
_MOST = 1 / 2
_NODES_AFTER_A_STUB = 25

_NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?(?:https?://schema.org/)?(?i:false)')
_CUT_OFF = re.compile(r"(?:…|\.\.\.)[\])]?$")
_BARRIER = re.compile("paywall|subscri|premium|log-?in|sign-?in|regwall|locked|predplat|prihlas", re.I)


def notice_in(page: Page, title: str, lines: list[str], dated: bool, language: str | None) -> str | None:
    """What the text is, if it is no article."""
    length = sum(map(len, lines))
    if length > _LONGEST_NOTICE:
        return None

    lower = [line.lower() for line in lines]

    def share(kind: str) -> float:
        return sum(len(line) for line in lower if lower_case_phrases(kind, language).search(line)) / length

    is_the_subject = dated and phrases("consent", language).search(title)
    if not is_the_subject and share("consent") > _LEAST_SHARE_OF_CONSENT:
        return "a consent notice"
    # Many sites answer 200 for a page that they do not have.
    if not dated and length < _LONGEST_ERROR and phrases("not_found", language).search(title):
        return "an error message"
    if length < _LONGEST_ERROR and _asks_for_password(page, lines[0], share("password") > _MOST):
        return "a password form"
    # News of a rise in the price of subscriptions has a date, and does not address its reader.
    if (not dated or share("offer") > _MOST) and share("sales") > _MOST:
        return SALES_PITCH
    return None


def _asks_for_password(page: Page, opening: str, speaks_of_one: bool) -> bool:
    """Whether the text is part of a form with a password field, or asks for the password beside one."""
    fields = page.tree.select("input[type=password i]")
    forms = filter(None, {field.closest("form:not(:has(h1))") for field in fields})
    return bool(fields) and (speaks_of_one or any(opening in squeezed(form.text) for form in forms))


def declares_closed(page: Page) -> bool:
    tier = page.meta("article:content_tier", "isaccessibleforfree") or ""
    return tier.lower() in ("locked", "false") or any(map(_NOT_FREE.search, page.linked_data_texts))


def is_stub(lines: list[str], shown: list[Line] | None, closed: bool, language: str | None) -> bool:
    """Whether the text breaks off at a paywall.

    `shown` is None where a profile selected the lines. A plea alone is then no sign.
    """
    length = sum(map(len, lines))
    if length > _LONGEST_NOTICE:
        return False
    short = length <= _LONGEST_STUB
    if closed and short:
        return True
    if closed or (short and shown is not None):
        plea = phrases("plea", language)
        pleads = any(plea.search(line) for line in lines[-3:] if len(line) < _LONGEST_PLEA)
        return pleads or _ends_at_barrier(shown or [], language)
    return False


def _ends_at_barrier(shown: list[Line], language: str | None) -> bool:
    """Whether a closing paragraph trails off, and what follows asks the reader to sign in or pay."""
    cut = next((line for line in shown[-3:] if _CUT_OFF.search(line.text[-5:])), None)
    pleas = [phrases(kind, language) for kind in ("plea", "sign_in")]
    for node in islice(cut.runs[-1].following, _NODES_AFTER_A_STUB) if cut else ():
        if isinstance(node, Element):
            if node.matches("footer, aside, nav, [id*=comment i], [class*=comment i], #respond"):
                break
            if node.tag not in UNSEEN and _BARRIER.search(f"{node.attr('class')} {node.attr('href')}"):
                return True
        elif len(text := node.text) < _LONGEST_PLEA and any(plea.search(text) for plea in pleas):
            return True
    return False
