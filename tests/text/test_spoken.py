import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.text.presets import merge_letters
from rubrika.text.spoken import speak
from rubrika.text.tokens import tokenise


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Přišlo 1 234 lidí.", "přišlo tisíc dvě stě třicet čtyři lidí"),
        ("Stálo 50.000 Kč", "stálo padesát tisíc korun"),
        ("1 Kč, 2 Kč, 5 Kč", "jedna koruna dvě koruny pět korun"),
        ("Dá 2 mld. Kč a $3", "dá dvě miliardy korun a tři dolary"),
        ("o 1 %, 25 % a 3,5 %", "o jedno procento dvacet pět procent a tři celé pět procenta"),
        ("2,05 mil. EUR", "dvě celé nula pět milionu eur"),
        ("5. března 2019", "pátého března dva tisíce devatenáct"),
        ("Dne 05.03.2019.", "dne pátého března dva tisíce devatenáct"),
        ("k 21. 12.", "k dvacátému prvnímu prosince"),
        ("v roce 1989", "v roce devatenáct set osmdesát devět"),
        ("ve 3. kole v 88. minutě", "ve třetím kole v osmdesáté osmé minutě"),
        ("do 5 let", "do pěti let"),
        ("v 19:00 a v 08:15", "v devatenáct hodin a v osm patnáct"),
        ("5-10 km při -5 °C", "pět až deset kilometrů při minus pět stupňů celsia"),
        ("Např. prof. Malý atd.", "například profesor malý a tak dále"),
        ("Vyhráli 3:1.", "vyhráli tři jedna"),
    ],
)
def test_czech(written, said):
    assert speak(written, "cs") == said


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("حضر 25 طالباً.", "حضر خمسة وعشرون طالبا"),
        ("أكثر من ٢٥ طالبا", "أكثر من خمسة وعشرين طالبا"),
        ("3 سنوات و3 أيام", "ثلاث سنوات وثلاثة أيام"),
        ("101,000 درهم", "مائة وواحد ألف درهم"),
        ("عام 2019م", "عام ألفين وتسعة عشر ميلادية"),
        ("3.5% و ٪٧", "ثلاثة فاصلة خمسة في المائة وسبعة في المائة"),
        ("سعره 25 .3 درهم", "سعره ثلاثة فاصلة خمسة وعشرون درهم"),
        ("ب200 $", "بمائتين دولار"),
        ("في ٠٥/٠٣/٢٠١٩", "في الخامس من مارس عام ألفين وتسعة عشر"),
        ("يوم 21 آذار", "يوم الحادي والعشرين من آذار"),
        ("قَالَ د. سالـــم: «نعم»؟", "قال الدكتور سالم نعم"),
    ],
)
def test_arabic(written, said):
    assert speak(written, "ar") == said


def test_a_language_without_rules_keeps_digits_and_apostrophes():
    assert speak("It's 25 Years, OK?", "en") == "it's 25 years ok"


@pytest.mark.parametrize("language", ["cs", "ar"])
def test_no_two_numbers_sound_alike(language):
    numbers = [*range(1200), *range(1200, 3_000_000, 997)]
    assert len({speak(str(number), language) for number in numbers}) == len(numbers)


PIECES = st.sampled_from(
    [*"0123456789٠٥.,:-/% $²", "Kč", " mil.", "ledna", " مارس", "م", "roce ", "9" * 5000]
)


@given(st.lists(PIECES | st.characters(), max_size=25).map("".join), st.sampled_from(["cs", "ar"]))
def test_only_words_are_left(text, language):
    said = speak(text, language)
    assert said == " ".join(said.split())
    assert not {unicodedata.category(character)[0] for character in said} & {"N", "P", "S"}


def test_tokens():
    assert tokenise("„E-mail“ stojí 3,5 Kč (example.com)...") == "„ e-mail “ stojí 3,5 kč ( example.com ) ..."
    assert tokenise("قَالَ أحمـــد:نعم،لا") == "قال أحمد : نعم ، لا"


def test_letter_variants_are_merged_only_on_request():
    assert speak("أحمد إلى مدرسة", "ar") == "أحمد إلى مدرسة"
    assert merge_letters("أحمد إلى مدرسة", "ar") == "احمد الي مدرسه"
