"""How much planted personal data cleaning removes."""

import random
import re
from collections import Counter

import click
import phonenumbers
from stdnum import iban, luhn

from benchmarks.inputs import records
from benchmarks.measure import report
from rubrika.text.cleaning import clean_article
from rubrika.text.personal_data import redact

REGIONS = {"cs": ["CZ"], "ar": ["AE", "SA", "EG", "TN", "OM"], "en": ["US", "GB"]}
CUES = {
    "cs": {
        "e-mail": "e-mail:",
        "telephone": "na čísle",
        "account": "účet",
        "card": "karta",
        "identity": "r. č.",
    },
    "ar": {
        "e-mail": "البريد",
        "telephone": "على الرقم",
        "account": "حساب",
        "card": "بطاقة",
        "identity": "الهوية",
    },
    "en": {"e-mail": "at", "telephone": "on", "account": "account", "card": "card", "identity": "ID"},
}
IBANS = {"cs": "CZ000800" + "#" * 16, "ar": "AE00033" + "#" * 16, "en": "GB00NWBK" + "#" * 14}
IDENTITIES = {
    "cs": ["7#0#1#/###"],
    "ar": ["784-198#-#######-#", "29#0#1#01#####"],
    "en": ["1##-4#-####", "AB ## ## ## C"],
}
ADDRESSES = ["jan.novak#@example.cz", "A_b#@mail.example.co.uk", "eva#(at)example.com", "salem#@example .ae"]
ENGLISH = ["The council said on Monday that the old bridge would stay closed until the repairs are done."]
ARABIC_DIGITS = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")


def invent(kind, language, rng):
    def filled(pattern):
        return re.sub("#", lambda _: str(rng.randint(1, 9)), pattern)

    if kind == "e-mail":
        return filled(rng.choice(ADDRESSES))
    if kind == "identity":
        written = filled(rng.choice(IDENTITIES[language]))
        return written + str(int(written.replace("/", "")) % 11 % 10) if language == "cs" else written
    if kind == "account":
        written = filled(IBANS[language])
        written = written[:2] + iban.calc_check_digits(written) + written[4:]
        return rng.choice([written, iban.format(written), *[filled("##########/0800")] * (language == "cs")])
    if kind == "card":
        digits = filled(rng.choice("45") + "#" * 14)
        written = rng.choice(["", " ", "-"]).join(re.findall("....", digits + luhn.calc_check_digit(digits)))
    else:
        line = rng.choice([phonenumbers.PhoneNumberType.MOBILE, phonenumbers.PhoneNumberType.FIXED_LINE])
        number = phonenumbers.example_number_for_type(rng.choice(REGIONS[language]), line)
        number.national_number = int(filled(str(number.national_number)[:-4] + "####"))
        written = phonenumbers.format_number(number, rng.randrange(3))
        written = rng.choice(
            [written, written.replace(" ", ""), written.replace(" ", "-"), written.replace("+", "00")]
        )
    return written.translate(ARABIC_DIGITS) if language == "ar" and rng.random() < 0.3 else written


def recall(kind, language, sentences, count, rng):
    """Each is planted between two words of a real sentence, half of them after a telling word."""
    gone = 0
    for _ in range(count):
        words, planted = rng.choice(sentences).split(), invent(kind, language, rng)
        words.insert(rng.randrange(2, len(words)), rng.choice([planted, f"{CUES[language][kind]} {planted}"]))
        text = " ".join(words)
        cleaned = clean_article(None, text, language, frozenset(), Counter()).prose
        # Both, so that a sentence dropped for another reason does not count as a find.
        gone += all(
            planted[-6:] not in each and planted[:6] not in each for each in (cleaned, redact(text, language))
        )
    return gone / count


def real_sentences(name):
    found = (s for record in records(name) for s in re.split(r"(?<=\.)\s+", record["text"]))
    return [s for s in found if 8 < len(s.split()) < 30][:5000]


@click.command()
@click.option("--count", default=300, help="Of each kind in each language.")
def main(count):
    rng = random.Random(0)
    sentences = {"cs": real_sentences("pirati.test"), "ar": real_sentences("ant.test"), "en": ENGLISH}
    rows = [
        (kind, *(f"{recall(kind, language, own, count, rng):.3f}" for language, own in sentences.items()))
        for kind in CUES["cs"]
    ]
    report("Recall of planted personal data", ("", *sentences), rows)


if __name__ == "__main__":
    main()
