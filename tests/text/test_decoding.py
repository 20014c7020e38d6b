import pytest

from rubrika.text.decoding import decode

CZECH = 'name = "Příliš žluťoučký kůň"\nsection = "Zprávy z domova a ze světa"\n'
ARABIC = 'name = "جريدة الوطن"\nsection = "الأخبار المحلية والدولية"\n'


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[(CZECH, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "windows-1250")],
        *[(ARABIC, name) for name in ("utf-8", "utf-16", "windows-1256")],
        ("", "utf-8"),
    ],
)
def test_a_file_saved_on_windows(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


def test_a_named_encoding_is_believed():
    assert decode("č".encode("cp852"), "cp852") == "č"
