from collections import Counter

import pytest

from rubrika.text.cleaning import clean_article
from rubrika.text.quality import why_unfit

CZECH = "Úřad včera přiznal, že oprava mostu přes řeku potrvá ještě pět měsíců. Řidiči musí objížďkou."
ARABIC = "أكد المدير أن العمل في الجسر الجديد سينتهي هذا العام، وأن الطريق ستفتح بعد ذلك بأسبوعين."
ENGLISH = "The mayor said that the bridge over the river would open next year."


def verdict(text, language, title=None):
    return why_unfit(text, clean_article(title, text, language, frozenset(), Counter()), language)


@pytest.mark.parametrize(
    ("text", "language", "written", "read"),
    [
        *((CZECH, "cs", "utf-8", page) for page in ("cp1252", "cp1250", "latin-1", "iso8859-2", "ascii")),
        *((ARABIC, "ar", "utf-8", page) for page in ("cp1252", "cp1256")),
        (CZECH, "cs", "cp1250", "cp1252"),
        (CZECH, "cs", "cp1250", "utf-8"),
        (ARABIC, None, "cp1256", "cp1252"),
    ],
)
def test_wrongly_decoded_text(text, language, written, read):
    assert verdict(text.encode(written).decode(read, "replace"), language) == "wrongly decoded"


@pytest.mark.parametrize(
    ("language", "title", "text", "reason"),
    [
        ("cs", "Most spadl", "Podrobnosti připravujeme.", "stub"),
        ("cs", "Most spadl", "Městský úřad včera přiznal, že oprava mostu…", "stub"),
        (
            "cs",
            None,
            "Výsledky ligy\nFotbalová liga mužů, sedmé kolo:\n" + "1.  Lhota  7  5  2  18:6  15\n" * 9,
            "stub",
        ),
        ("ar", "سقوط الجسر", "التفاصيل لاحقاً", "stub"),
        ("en", "Bridge falls", "This is a developing story and will be updated.", "stub"),
        ("cs", None, f"Deník krajských událostí na 3. ledna\n{CZECH}", "event diary"),
        ("cs", "Avízo, 3.1.: Tisková konference", CZECH, "event diary"),
        ("en", "DIARY - Top economic events", ENGLISH, "event diary"),
        ("en", None, "\n".join(f"{h}.15 {ENGLISH}" for h in range(8, 18)), "event diary"),
        ("en", None, f"{ENGLISH} " * 10, "repetition"),
        ("en", None, "Buy cheap watches now " * 40, "repetition"),
        ("ar", None, "اشترك الآن. " * 40, "repetition"),
    ],
)
def test_what_is_unfit(language, title, text, reason):
    assert verdict(text, language, title) == reason


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("cs", "Ruská ekonomika loni vzrostla o čtyři procenta."),
        ("cs", "Jednání skončilo bez výsledku, řekl dnes mluvčí vlády"),
        ("cs", f"{CZECH} {CZECH}"),
        ("cs", f"Kalendář událostí se letos rozroste. {CZECH}"),
        ("cs", f"{CZECH} Přijedou Møller z Tromsø a ministr Aragonès."),
        ("en", "\n".join(f"14:{m} Then {m} more people crossed the old bridge." for m in range(11, 30))),
        ("fr", "L'été dernier, à Liège, le maire a déclaré « très sûr » le pont où l'on dîne."),
        ("pt", "A SITUAÇÃO NÃO MUDOU, disse à nação o irmão de João."),
        ("ru", "Россия и США подписали Соглашение о мостах в РСФСР."),
        ("ar", ARABIC),
        ("zh", "市长昨天表示，河上的大桥将于明年五月正式通车。"),
    ],
)
def test_what_is_fit(language, text):
    assert verdict(text, language) is None
