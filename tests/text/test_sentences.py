import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rubrika.text.sentences import LONGEST_SENTENCE, split_sentences


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("cs", "Most otevřou 5. března v poledne. |Stál 12 mil. Kč a vede přes řeku."),
        ("cs", "Pomohla např. Plzeň. |Přijel i doc. MUDr. Jan Malý, tzv. Bílý doktor."),
        ("cs", "Knihu napsal J. K. Veselý. |Vyšla 3. 4. 2019 v Brně."),
        ("cs", "Hrad založil Karel IV. |Poté chátral."),
        ("cs", "Domácí porazili 1. FC Lhota 3:1. |Trenér chválil obranu."),
        ("cs", "Škola stojí v Praze 5. |Radnice ji opraví v roce 2031. |Peníze už má."),
        ("cs", "Rozhodla Rada hl. m. Prahy. |Zaplatí 40 Kč. |ČTK to potvrdila."),
        ("cs", "Vezou mléko, sýry atd. |Řidiči spěchají."),
        ("cs", "„Kdo to byl?“ ptal se. |„Nevím.“ |Odešel."),
        ("cs", "Zápas skončil.|Diváci odešli na web example.com a platili 3.5 eura."),
        ("cs", "Hrál zápas Silva (Portug.) - Berg (Švéd.) 6:2. |(Potlesk.) |Pak pršelo."),
        ("cs", "Sloup měří 12 m. |Stojí na návsi."),
        ("ar", "بلغت الكلفة ألف درهم.|وفي سياق آخر افتتح السوق."),
        ("ar", "ارتفع السعر 3.5 في المائة حسب موقع example.com أمس . |وتراجع اليوم ."),
        ("ar", "هل انتهى العمل؟ |قال د. سالم إنه انتهى.|وأكد د.خالد و د . منى ذلك."),
        ("ar", "بدأ البناء عام 2015.|وانتهى عام 2018 م. |ثم افتتح."),
        ("ar", "نقلت أ.ف.ب الخبر . . ثم نفته."),
        ("ar", "قال: «انتهى الأمر».|ثم غادر!|ولم يعد"),
        ("en", "Mr. Hill left the U.S. Senate on Jan. 5. |He runs ASP.NET courses."),
        (None, "Eins ist hier. |Zwei ist dort! |Drei?"),
        ("cs", "Výstava skončí 5. 6. |Vstup je volný do 7.6. |Platí se hotově."),
        ("ar", "نقلت قناة (سي.ان.ان ترك) الخبر.|ثم نفته."),
        (
            "de",
            "Das Fest ist am 3. Oktober. |Es beginnt Freitag 2. Oktober mit Dr. Weiß. |Gut.",
        ),
        ("de", "Es kostet ca. 5 Mio. Euro, z. B. Strom. |Das 20. Jahrhundert kannte das nicht."),
        ("sk", "Začal sa 3. Svetový kongres. |Potrvá týždeň."),
        (
            "fr",
            "Il a dit : « Nous attendons encore. » |La mairie se tait. |« Pourquoi ? » demande M. Roux.",
        ),
        ("zh", "今天下雨。|明天天晴。"),
    ],
)
def test_sentences_end_at_the_marks(language, marked):
    assert split_sentences(marked.replace("|", ""), language) == [s.strip() for s in marked.split("|")]


def test_a_very_long_arabic_sentence_is_cut_where_clauses_begin():
    clause = "وقال المدير إن العمل في المشروع الجديد يسير حسب الخطة الموضوعة"
    parts = split_sentences("، ".join([clause] * 30) + ".", "ar")
    assert max(map(len, parts)) <= 400
    assert all(part.startswith("وقال") for part in parts)


@pytest.mark.parametrize("piece", ["slovo ", "a, ", ". ", ".", "1. ", '."', "A. ", "؟"])
def test_a_long_run_of_one_piece(piece):
    text = (piece * (200_000 // len(piece))).strip()
    parts = split_sentences(text, "cs")
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")
    assert " " not in piece or max(map(len, parts)) <= LONGEST_SENTENCE


PIECES = st.sampled_from([*'.!?؟…"„“()-,:  ', "a", "A", "Kč", "mil", "5", "د", "قال", "Poté", "IV", "_", "²"])


@given(st.lists(PIECES | st.characters()).map("".join), st.sampled_from(["cs", "ar", "en", None]))
@example(". . A", "cs")
def test_splitting_loses_and_invents_nothing(text, language):
    text = " ".join(text.split())
    parts = split_sentences(text, language)
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")
    assert not text or all(part and part == part.strip() for part in parts)
