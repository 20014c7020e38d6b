import random

import pytest

import rubrika
from rubrika.storage.duplicates import groups as duplicates
from tests.planted_copies import COPIES, score


def marks(store):
    return [
        row.duplicate_of for row in rubrika.sql("SELECT duplicate_of FROM articles ORDER BY id", db=store)
    ]


def changed(text, *places):
    return " ".join("jinak" if n in places else word for n, word in enumerate(text.split()))


@pytest.mark.parametrize("length", [25, 60, 400])
def test_the_kinds_of_copy_are_marked_across_sources_and_runs(store, add, prose, length):
    text = prose(length)
    add({"title": "Původní titulek", "text": text}, prose(length))
    result = add(
        text.upper().replace(" ", ", "),
        changed(text, *range(10, length, 50)),
        f"{text}\n{prose(60)}",
        f"{prose(60)}\n{text}",
        {"title": "Něco jiného", "text": text},
        source="other",
        language=None,
    )
    assert marks(store) == [None, None, 1, 1, 1, 1, 1]
    assert result.duplicates == 5


def test_a_headline_inside_the_text_may_be_replaced(store, add, prose):
    body = prose(30)
    add(f"{prose(8)} {body}", f"{prose(10)} {body}")
    assert marks(store) == [None, 1]


def test_a_copy_of_a_copy_points_to_the_first(store, add, prose):
    text = prose(200)
    for _ in range(4):
        add(text := f"{text}\n{prose(150)}")
    assert marks(store) == [None, 1, 1, 1]


@pytest.mark.parametrize(
    "template", ["Index vzrostl o {} procenta na {} bodů. ", "ارتفع المؤشر {} نقطة إلى {} نقطة. "]
)
def test_reports_with_other_figures_stay_apart(store, add, prose, template):
    rest = prose(300)
    add(
        *(template.format(*figures) + rest for figures in [("1,2", "1234"), ("2,1", "1260"), ("١٫٢", "١٢٣٤")])
    )
    assert marks(store) == [None, None, 1]


def test_a_corrected_figure_makes_a_copy_of_a_story_but_not_of_a_flash(store, add, prose):
    story, flash = prose(200), prose(25)
    add(f"5 {story}", f"7 {story}", f"5 {flash}", f"7 {flash}")
    assert marks(store) == [None, 1, None, None]


def test_a_story_is_no_copy_of_its_flash_or_its_footer(store, add, prose):
    flash, footer = prose(30), prose(30)
    add(
        flash,
        f"{flash} {prose(400)}",
        {"title": "Fotografie", "text": footer},
        {"title": "Vláda jedná", "text": f"{prose(80)} {footer}"},
    )
    assert marks(store) == [None] * 4


def test_a_placeholder_is_a_copy_only_under_the_same_title(store, add):
    add(
        *({"title": title, "text": "Podrobnosti připravujeme."} for title in ("Požár", "Volby", "Požár")),
        "***",
        "!",
    )
    assert marks(store) == [None, None, 1, None, None]


def test_edits_join_and_leave_groups(store, add, prose):
    text, other = prose(100), prose(100)
    add(text, text, text, other)
    add({"external_id": "1", "text": changed(text, 5)}, revise=True)
    assert marks(store) == [None, 1, 1, None]
    add({"external_id": "1", "text": prose(100)}, revise=True)
    assert marks(store) == [None, None, 2, None]
    add({"external_id": "3", "text": other}, text, revise=True)
    assert marks(store) == [None, None, 4, None, 2]


def test_a_template_that_many_share_costs_each_a_few_comparisons(store, add, prose, monkeypatch):
    compared = []
    compare = duplicates.shared_words
    monkeypatch.setattr(duplicates, "shared_words", lambda *pair: compared.append(1) or compare(*pair))
    rng, parts = random.Random(0), [prose(30) for _ in range(5)]
    reports = [" ".join(f"{part} {rng.randrange(10**6)}" for part in parts) for _ in range(1000)]
    add(*reports[:500])
    add(*reports[500:])
    add(reports[700], changed(reports[800], 3, 50, 100), f"{reports[900]} {prose(40)}")
    assert marks(store) == [None] * 1000 + [701, 801, 901]
    assert len(compared) <= 4 * 1003


@pytest.mark.parametrize("corpus", ["ctdc", "ant"])
def test_recall_and_precision_on_real_articles(shared_data, corpus):
    found = score(shared_data / "corpora", corpus, 1200)
    assert min(found[change.__name__] for change in COPIES) >= 0.98
    assert found["precision"] >= 0.99
