import random

import pytest

from rubrika.classify.keywords.clusters import cluster_keywords
from rubrika.classify.keywords.variants import merge_variants

SUBJECTS = {
    "transport": "tram railway bridge tunnel timetable driver ticket platform traffic junction",
    "health": "hospital nurse vaccine surgeon clinic patient pharmacy ambulance doctor therapy",
    "schools": "teacher pupil exam lesson classroom homework textbook diploma lecture grammar",
    "bees": "hive honey pollen swarm wax apiary nectar drone keeper comb",
}
FILLER = "city report week people said plan year council money october"


@pytest.fixture
def cluster():
    rng = random.Random(0)

    def run(extra, **options):
        articles = [(subject, [subject], "") for subject in ("transport", "health", "schools") * 40] + extra
        texts = [
            " ".join(
                [*rng.choices(SUBJECTS[subject].split(), k=15), *rng.choices(FILLER.split(), k=15), more]
            )
            for subject, _, more in articles
        ]
        return cluster_keywords(texts, [keywords for _, keywords, _ in articles], language="en", **options)

    return run


def test_a_rare_keyword_joins_its_subject_and_an_accidental_one_joins_none(cluster):
    topics = cluster([("transport", ["tram"], ""), ("health", ["vaccines"], ""), ("bees", ["october"], "")])
    assert (topics["tram"], topics["vaccines"], topics["october"]) == ("transport", "health", "")
    assert topics["schools"] == "schools"


def test_rare_keywords_of_a_subject_without_a_common_one_make_a_new_group(cluster):
    topics = cluster([("bees", [keyword], "") for keyword in ["honey"] * 6 + ["hive", "wax"] * 3])
    assert {topics["honey"], topics["hive"], topics["wax"]} == {"honey"}


def test_a_subject_does_not_join_the_person_who_writes_about_it(cluster):
    by_author = [("bees", ["Ada Quill"], "says Ada Quill")] * 20
    topics = cluster([*by_author, ("bees", ["honey"], "says Ada Quill"), ("bees", ["Quill"], "says Quill")])
    assert (topics["honey"], topics["Quill"]) == ("", "Ada Quill")


def test_the_users_map_is_kept_and_its_topics_take_in_others(cluster):
    extra = [("transport", ["tram"], ""), ("transport", ["Tunnel"], "")]
    topics = cluster(extra, fixed={"transport": "getting about", "tunnel": "", "health": "care"})
    assert (topics["tram"], topics["Tunnel"], topics["health"]) == ("getting about", "", "care")


def test_next_to_nothing_is_no_error():
    assert cluster_keywords([], [], language=None) == {}
    assert cluster_keywords(["", "?"], [["a"], ["!"]], language=None) == {"a": "", "!": ""}


@pytest.mark.parametrize(
    ("best", "variant"),
    [
        ("životní prostředí", "Zivotni-prostredi"),
        ("životní prostředí", "životní prostedí"),
        ("covid 19", "COVID19"),
        ("الإمارات", "الامارات"),
        ("رياضة", "ريـاضه"),
    ],
)
def test_spellings_merge(best, variant):
    assert merge_variants({best: 30, variant: 1}) == {best: best, variant: best}


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("C", "C++"),
        ("15", "1.5"),
        ("Slovensko a svět", "Slovinsko a svět"),
        ("městská část 11", "městská část 1"),
    ],
)
def test_other_words_do_not(common, rare):
    assert merge_variants({common: 30, rare: 1}) == {common: common, rare: rare}
