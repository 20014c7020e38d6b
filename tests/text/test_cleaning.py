from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.text.cleaning import clean_article
from rubrika.text.lines import line_keys

BODY = "Radnice letos opraví dva mosty přes řeku."
ARABIC = "أكد المدير أن العمل في الجسر الجديد سينتهي هذا العام."
RULE = "-" * 20


def sentences(text, language="cs", title=None, repeated=frozenset(), dropped=None):
    paragraphs = clean_article(
        title, text, language, repeated, Counter() if dropped is None else dropped
    ).paragraphs
    return [sentence for paragraph in paragraphs for sentence in paragraph]


@pytest.mark.parametrize("gap", ["   ", "\n", " "])
def test_the_desk_leaves_nothing_in_a_wire_text(gap):
    lines = ["Lhota opraví mosty", RULE, "Ke zpravodajství: FOTO ve Fotobance  ID foto: F1", RULE]
    dropped = Counter()
    text = gap.join([*lines, f"Lhota nad Řekou 4. ledna (ČTK) - {BODY}", "abc kš"])
    assert sentences(text, dropped=dropped) == ["Lhota opraví mosty", BODY]
    assert +dropped == {"desk note": 1, "dateline": 1, "credit": 1}


def test_a_note_between_headline_and_rule_goes():
    text = f"Lhota opraví mosty  Přidali jsme slova starosty.   {RULE}    "
    text += f"Brno 2. května (zpravodaj ČTK) - {BODY}   Eva Malá xyz"
    assert sentences(text) == ["Lhota opraví mosty", BODY]


@pytest.mark.parametrize(
    "dateline",
    [
        "Praha - ",
        "Lhota v Orlických horách (Rychnovsko) 5. ledna (ČTK) ",
        "Paříž/Praha - ",
        "Pusan (Jižní Korea) - ",
        "Ústí nad Labem, 3. února 2022 – ",
    ],
)
def test_czech_datelines(dateline):
    assert sentences(dateline + BODY, title="Mosty se opraví") == ["Mosty se opraví", BODY]


@pytest.mark.parametrize(
    "dateline",
    [
        'دبي - "الصحيفة":',
        "أبوظبي «الصحيفة»: ",
        "مسقط ـ العمانية: ",
        "الشارقة: سالم خميس ",
        "كتب ـ سالم خميس: ",
        "لندن (رويترز) - ",
    ],
)
def test_arabic_datelines_and_agencies(dateline):
    assert sentences(f"{dateline}{ARABIC} (أ.ف.ب)", "ar") == [ARABIC]


@pytest.mark.parametrize(
    ("language", "prose"),
    [
        ("cs", "Praha - jak známo - leží na řece."),
        ("cs", "Domácí vyhráli 3:1 a po 12 kolech mají 25 bodů."),
        ("cs", "Mike Smith a John Brown jsou hosty festivalu Rock for the People."),
        ("cs", "Starosta řekl: Mosty opravíme do roku 2030."),
        ("ar", "قال المدير: سينتهي العمل هذا العام."),
        ("ar", "تقرير «الصحيفة» يكشف أن العمل سينتهي هذا العام."),
        ("ar", "دبي تستضيف المعرض في شهر مارس."),
        ("de", "Die Stadt Berlin baut im Sommer zwei Brücken."),
    ],
)
def test_prose_that_resembles_clutter_stays(language, prose):
    assert sentences(prose, language) == [prose]


@pytest.mark.parametrize("gap", ["  ", "   ", "\n", " "])
def test_a_cut_off_headline_is_parted_from_the_first_sentence(gap):
    assert sentences(f"Lhota dostane od kraje peníze na dva mo...{gap}{BODY}") == [
        "Lhota dostane od kraje peníze na dva mo...",
        BODY,
    ]


def test_a_headline_is_not_repeated():
    assert sentences(f"Radnice letos opraví dva mo...   {BODY}") == [BODY]
    assert sentences(f"Mosty se opraví\n{BODY}", title="Mosty se opraví") == ["Mosty se opraví", BODY]
    assert sentences(BODY, title="Radnice letos opraví") == ["Radnice letos opraví", BODY]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("1.  Lhota  7  5  2  18:6  15", "table or list"),
        ("země  měna  množství  kurz", "table or list"),
        ("Lhota - Ves 3:0 (1:0), Dvůr - Újezd 2:2.", "table or list"),
        ("Rozhodčí: Malý, Velký. Diváci: 100.", "table or list"),
        ("Foto: Eva Malá", "credit"),
        ("Eva Malá, mluvčí, eva@example.org", "credit"),
        ("The town hall will repair two of the bridges over the river this year.", "another language"),
        ("Podľa starostu sa mosty opravia, pretože obec už má peniaze.", "another language"),
        (ARABIC, "another language"),
    ],
)
def test_what_is_dropped_is_counted(line, reason):
    dropped = Counter()
    assert sentences(f"{BODY}\n{line}\n{BODY}", dropped=dropped) == [BODY, BODY]
    assert +dropped == {reason: 1}


@pytest.mark.parametrize(
    "text",
    [
        f"OPRAVA: {BODY}",
        f"OPRAVA: Radnice letos opraví dva mo...   OPRAVA: {BODY}",
        f"{BODY}\nEva Malá, Jan Velký šeb",
        f"{BODY}   Eva Malá a Jan Velký-Starý abc kš",
        f"{BODY} pic.twitter.com/aB3dE",
        f"{BODY} https://t.co/aB3dE pic.twitter.com/aB3dE— Eva Malá (@evamala) March 3, 2021",
        f"{BODY}\nPodrobnosti připravujeme.",
    ],
)
def test_only_the_report_is_left(text):
    assert sentences(text) == [BODY]


def test_a_text_pasted_twice_is_kept_once():
    assert sentences(f"{ARABIC} {ARABIC}", "ar") == [ARABIC]


def test_a_wrapped_sentence_is_joined():
    text = "Radnice podle svého starosty opraví oba nové\n"
    text += "mosty a také starou kamennou lávku přes řeku v\nPodhradí."
    assert sentences(text) == [text.replace("\n", " ")]


def test_repeated_lines_go_unless_they_are_all_there_is():
    footer = "Předplaťte si naše noviny ještě dnes."
    repeated = line_keys(f"Něco jiného.\n{footer}") & line_keys(f"Zase něco.\n{footer}")
    assert sentences(f"{BODY}\n{footer}", repeated=repeated) == [BODY]
    assert sentences(footer, repeated=repeated) == [footer]
    repeated = line_keys(f"Něco jiného. {footer}") & line_keys(f"Zase něco. {footer}")
    assert sentences(f"{BODY} {footer}", repeated=repeated) == [BODY]


PIECES = st.sampled_from(
    [
        *"\n\t\xa0\u200b\u2028 .#<>0-:",
        "   ",
        "<s>",
        "</s>",
        "<unk>",
        "#0",
        "&#60;",
        "s>",
        RULE,
        "...",
        "slovo ",
        BODY,
        ARABIC,
        "Praha - ",
    ]
)
TEXTS = st.lists(PIECES | st.characters(codec="utf-8"), max_size=30).map("".join)


@given(st.none() | TEXTS, TEXTS, st.sampled_from(["cs", "ar", "en", None]))
def test_any_text_gives_plain_lines(title, text, language):
    for sentence in sentences(text, language, title):
        assert sentence and sentence == " ".join(sentence.split())
        assert not any(symbol in sentence for symbol in ("<s>", "</s>", "<unk>", "#0"))


@pytest.mark.parametrize(
    "piece", ["Aa ", " ", "-", "(", "a\n", "[author ", "#", "a@", "دبي - ", "\xa0", "Foto: "]
)
@pytest.mark.parametrize("language", ["cs", "ar"])
def test_a_long_run_of_one_piece_ends(piece, language):
    text = f"{BODY} {piece * (200_000 // len(piece))} [/ konec)"
    assert len("".join(sentences(text, language))) <= len(text)


@pytest.mark.parametrize("ending", ["…", "...", " […]", "… Číst dál", "... Celý článek »"])
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_teaser_loses_the_sentence_in_which_it_breaks_off(ending, gap):
    dropped = Counter()
    text = f"{BODY}{gap}Starosta v pondělí řekl, že oprava bude{ending}"
    assert sentences(text, title="Mosty", dropped=dropped) == ["Mosty", BODY]
    assert +dropped == {"broken off": 1}


def test_an_ellipsis_within_the_text_or_a_quotation_stays():
    for ending in ("Starosta váhal… a pak oba mosty zavřel.", "Starosta k tomu řekl jen: „Uvidíme…“"):
        assert len(sentences(f"{BODY} {ending}")) == 2
