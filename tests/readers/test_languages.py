import json
import unicodedata
from collections import Counter

import pytest

from rubrika.readers import Found, read

CZECH = [
    "Vláda ve středu schválila návrh rozpočtu na příští rok, který počítá s vyšším schodkem, než se čekalo.",
    "Zemědělci na jižní Moravě začali sklízet ječmen a podle svazu bude letošní úroda spíše průměrná.",
    "Město otevřelo nové divadlo, které stavělo šest let a které nakonec přišlo na více než miliardu korun.",
    "Řidiči musejí od pondělí počítat s objížďkou, protože silničáři začnou opravovat most přes řeku.",
]
SLOVAK = [
    (
        "Vláda v stredu schválila návrh rozpočtu na budúci rok, ktorý počíta s vyšším schodkom, "
        "ako sa čakalo, pretože príjmy štátu sú nižšie a výdavky ešte rastú."
    ),
    (
        "Vodiči musia od pondelka počítať s obchádzkou, pretože cestári začnú opravovať "
        "most cez rieku, ktorý je podľa odborníkov vo veľmi zlom stave."
    ),
]
ENGLISH = (
    "The council said on Monday that the old bridge would stay "
    "closed until engineers have finished their work on it."
)
ARABIC = "أقرت الحكومة أمس مشروع الموازنة العامة للسنة المقبلة بعد نقاش طويل في مجلس الوزراء"
HOCKEY = (
    "Kärpät Oulu - Tappara Tampere 3:2, Jokerit Helsinki - Lukko Rauma "
    "1:4, Ässät Pori - Ilves 2:2, KalPa Kuopio - Jyväskylä 0:1"
)


def languages(reading, texts, **options):
    return reading("a.jsonl", "\n".join(json.dumps({"text": text}) for text in texts), **options).field(
        "language"
    )


def test_results_in_a_czech_file_stay_czech(reading):
    assert set(languages(reading, [HOCKEY, *CZECH, "3:2 1:4"])) == {"cs"}


def test_decomposed_accents_change_nothing(reading):
    assert set(languages(reading, [unicodedata.normalize("NFD", text) for text in CZECH])) == {"cs"}


def test_one_foreign_article_among_many_keeps_its_language(reading):
    assert languages(reading, [*CZECH * 100, ENGLISH, ARABIC, HOCKEY])[-4:] == ["cs", "en", "ar", "cs"]


def test_a_mixed_file(reading):
    found = languages(reading, [*CZECH, *SLOVAK, ENGLISH, ARABIC] * 3)
    assert found == (["cs"] * 4 + ["sk", "sk", "en", "ar"]) * 3


def test_a_file_that_changes_language_late(reading):
    found = languages(reading, CZECH * 1500 + [ENGLISH] * 300)
    assert found == ["cs"] * 6000 + ["en"] * 300


def test_a_stated_language_wins(reading):
    assert languages(reading, [ENGLISH], language="cs") == ["cs"]
    assert reading("a.csv", f"lang,text\nsk-SK,{ENGLISH}\n,{ENGLISH}\n").field("language") == ["sk", "en"]


@pytest.mark.parametrize(
    ("name", "expected"), [("ctdc", {"cs": 1177}), ("pirati", {"cs": 940, "en": 2}), ("ant", {"ar": 1935})]
)
def test_real_corpora(shared_data, name, expected):
    items = read(shared_data / "corpora" / f"{name}.test.jsonl.gz")
    assert (
        Counter(item.article.language if isinstance(item, Found) else str(item) for item in items) == expected
    )
