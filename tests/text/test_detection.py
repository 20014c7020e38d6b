import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.text.detection import detect_language, in_script_of, language_code

TEXTS = {
    "cs": "Zastupitelé ve středu rozhodli, že se starý most přes řeku po dvou letech znovu otevře.",
    "sk": "Poslanci v stredu rozhodli, že sa starý most cez rieku po dvoch rokoch opäť otvorí pre ľudí.",
    "ar": "قرر مجلس المدينة يوم الأربعاء إعادة فتح الجسر القديم أمام الحافلات بعد عامين.",
    "he": "מועצת העיר החליטה ביום רביעי לפתוח מחדש את הגשר הישן אחרי שנתיים של עבודות.",
    "ja": "市議会は水曜日、古い橋を二年ぶりにバスに開放することを決めました。",
    "en": "The council decided on Wednesday that the old bridge would open again after two years.",
}


@pytest.mark.parametrize(("language", "text"), TEXTS.items())
def test_the_text_outranks_the_declaration(language, text):
    assert detect_language(text) == detect_language(f"\0\x7f\ud800{text}", "de-DE") == language
    assert in_script_of(text, language)


def test_the_declaration_settles_what_the_text_leaves_open():
    assert detect_language("3:2 (1:0)") is None
    assert detect_language("3:2 (1:0)", "cs-CZ") == "cs"


def test_scripts():
    assert not in_script_of(TEXTS["ar"].encode("cp1256").decode("latin-1"), "ar")
    assert not in_script_of(TEXTS["ar"], "cs")
    assert in_script_of("Beograd", "sr") and in_script_of("Београд", "sr")


def test_codes():
    assert [language_code(tag) for tag in ("cs-CZ", "CS", "ces", "ar_OM", "iw")] == [
        "cs",
        "cs",
        "cs",
        "ar",
        "he",
    ]
    assert [language_code(tag) for tag in (None, "", "und", "Czech", "{{lang}}")] == [None] * 5


@given(st.text(), st.none() | st.text(max_size=5))
def test_any_text_gives_a_code_or_none(text, declared):
    found = detect_language(text, declared)
    assert found == language_code(found)
