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
        ("5-10 km při -5 °C", "pět až deset kilometrů při minus pěti stupních celsia"),
        ("Např. prof. Malý atd.", "například profesor malý a tak dále"),
        ("Vyhráli 3:1.", "vyhráli tři jedna"),
        ("od 6. do 12. ledna", "od šestého do dvanáctého ledna"),
        ("mezi 6. a 12. lednem", "mezi šestým a dvanáctým lednem"),
        ("10. - 13. listopadu", "desátého až třináctého listopadu"),
        ("před 15 lety", "před patnácti lety"),
        ("před 2 lety", "před dvěma lety"),
        ("po 23 letech", "po dvaceti třech letech"),
        ("za 3 roky", "za tři roky"),
        ("v posledních 4 letech", "v posledních čtyřech letech"),
        ("s více než 200 lidmi", "s více než dvěma sty lidmi"),
        ("Sešly se 2 firmy a 2 muži.", "sešly se dvě firmy a dva muži"),
        ("k 5 až 7 rokům", "k pěti až sedmi rokům"),
        ("o 1 korunu", "o jednu korunu"),
        ("ve výši 5 mil. Kč", "ve výši pěti milionů korun"),
        ("před 500 m", "před pěti sty metry"),
        ("ve 2. třetině", "ve druhé třetině"),
        ("po 2. světové válce", "po druhé světové válce"),
        ("v 90. letech 20. století", "v devadesátých letech dvacátého století"),
        ("na 3. místo, na 3. místě", "na třetí místo na třetím místě"),
        ("jeho 1000. zápas", "jeho tisící zápas"),
        ("20letého", "dvacetiletého"),
        ("25-letá s 5% podílem", "pětadvacetiletá s pětiprocentním podílem"),
        ("3x a 3x4", "třikrát a tři krát čtyři"),
        ("od 14:30 do 18:00 hod., po 20:00", "od čtrnácti třiceti do osmnácti hodin po dvacáté hodině"),
        ("v letech 1928-1931", "v letech devatenáct set dvacet osm až devatenáct set třicet jedna"),
        ("ve dnech 16. - 20. 9.", "ve dnech šestnáctého až dvacátého září"),
        ("18.30 - setkání", "osmnáct třicet setkání"),
        ("pro 1500 lidí", "pro tisíc pět set lidí"),
        ("z Prahy 2 po D1", "z prahy dva po dé jedna"),
        ("za Karla IV. i s Alžbětou II.", "za karla čtvrtého i s alžbětou druhou"),
        ("Jan V. Malý, silnice II. třídy", "jan vé malý silnice druhé třídy"),
        ("tel. 601 020 345", "telefon šest set jedna nula dvacet tři sta čtyřicet pět"),
        ("zákon 106/1999 Sb.", "zákon sto šest lomeno devatenáct set devadesát devět sbírky"),
        ("ODS, ČSSD, NATO a ANO", "ó dé es čé es es dé nato a ano"),
        ("v hl. m. Praze o tzv. daních", "v hlavním městě praze o takzvaných daních"),
        ("na www.most.cz", "na vé vé vé tečka most tečka cé zet"),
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
        ("ب200 $", "بمائتي دولار"),
        ("في ٠٥/٠٣/٢٠١٩", "في الخامس من مارس عام ألفين وتسعة عشر"),
        ("يوم 21 آذار", "يوم الحادي والعشرين من آذار"),
        ("-5 درجات", "ناقص خمس درجات"),
        ("الساعة 15:30", "الساعة الخامسة عشرة وثلاثين دقيقة"),
        ("من الساعة 8 إلى 10", "من الساعة الثامنة إلى العاشرة"),
        ("في الدقيقة 63", "في الدقيقة الثالثة والستين"),
        ("في الدقيقتين 1 و21", "في الدقيقتين الأولى والحادية والعشرين"),
        ("الدورة الـ25", "الدورة الخامسة والعشرون"),
        ("سجل هدفه الـ12", "سجل هدفه الثاني عشر"),
        ("خلال الـ24 ساعة", "خلال الأربع والعشرين ساعة"),
        ("في السنوات الـ10", "في السنوات العشر"),
        ("103000 زائر", "مائة وثلاثة آلاف زائر"),
        ("200 ضيف", "مائتا ضيف"),
        ("بقيمة 2 مليون درهم", "بقيمة مليوني درهم"),
        ("قتل 12 شخصا وحجزت 12 سيارة", "قتل اثنا عشر شخصا وحجزت اثنتي عشرة سيارة"),
        ("3 مستشفيات و4 مدن و5 أجهزة", "ثلاثة مستشفيات وأربع مدن وخمسة أجهزة"),
        ("25 كلم/س", "خمسة وعشرون كيلومترا في الساعة"),
        ("AED1.2", "واحد فاصلة اثنان درهم"),
        ("1443/03/06هـ", "السادس من ربيع الأول عام ألف وأربعمائة وثلاثة وأربعين هجرية"),
        ("12.10.2021", "الثاني عشر من أكتوبر عام ألفين وواحد وعشرين"),
        ("يومي 23 و24 اوت", "يومي الثالث والعشرين والرابع والعشرين من اوت"),
        ("فاز 3-1 بعد 5-7 أيام", "فاز ثلاثة واحد بعد خمسة إلى سبعة أيام"),
        ("فاز 5ـــ2", "فاز خمسة اثنين"),
        ("هاتف 0712", "هاتف صفر سبعة واحد اثنان"),
        ("على الرقم 71 123 456", "على الرقم سبعة واحد واحد اثنان ثلاثة أربعة خمسة ستة"),
        ("الملكة مارغريت II", "الملكة مارغريت الثانية"),
        ("منفذ USB", "منفذ يو إس بي"),
        ("قَالَ د. سالـــم: «نعم»؟", "قال الدكتور سالم نعم"),
    ],
)
def test_arabic(written, said):
    assert speak(written, "ar") == said


@pytest.mark.parametrize(
    ("sentence", "language"),
    [
        ("Více na https://most.example/a1.", "cs"),
        ("Platí E = mc².", "cs"),
        ("Řekl спасибо.", "cs"),
        ("بعد 15 د من البداية", "ar"),
    ],
)
def test_a_sentence_that_cannot_be_spoken_rightly_is_left_out(sentence, language):
    assert speak(sentence, language) == ""


@pytest.mark.parametrize("form", [speak, tokenise])
def test_arabic_words_have_one_spelling(form):
    assert form("و قد جاء و \ufefb يزال", "ar") == form("وقد جاء ولا يزال", "ar") == "وقد جاء ولا يزال"
    assert form("من و تو", "fa") == "من و تو"


def test_a_language_without_rules_keeps_digits_and_apostrophes():
    assert speak("It's 25 Years, OK?", "en") == "it's 25 years ok"


@pytest.mark.parametrize("language", ["cs", "ar"])
def test_no_two_numbers_sound_alike(language):
    numbers = [*range(1200), *range(1200, 3_000_000, 997)]
    assert len({speak(str(number), language) for number in numbers}) == len(numbers)


PIECES = st.sampled_from(
    [
        *"0123456789٠٥.,:-/% $²",
        "Kč",
        " mil.",
        "ledna",
        " مارس",
        "ال",
        "الساعة ",
        "ر",
        " .",
        "IV",
        "x",
        "od ",
        "ه",
        "م",
        "roce ",
        "9" * 5000,
    ]
)


@given(st.lists(PIECES | PIECES | st.characters(), max_size=25).map("".join), st.sampled_from(["cs", "ar"]))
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
