import rubrika
from rubrika.storage.database import open_store
from rubrika.storage.topics.examples import Example
from rubrika.storage.topics.model_store import read_plan


def refresh(archive, source="noviny", **options):
    return rubrika.refresh(source, db=archive.db, **options)


def test_it_trains_once_there_is_enough_and_again_once_there_is_enough_more(archive):
    archive.add(5)
    assert "no model yet" in refresh(archive).outcome
    archive.add(55)
    assert [model.articles for model in refresh(archive).trained] == [60]
    archive.add(5)
    assert refresh(archive).outcome == "noviny-nb is up to date"
    archive.add(40, topics=["kultura"])
    [model] = refresh(archive).trained
    assert (model.name, model.articles, model.topics) == ("noviny-nb", 105, 4)
    assert refresh(archive).trained == []


def test_wrong_labels_do_not_displace_a_good_model_nor_are_they_tried_every_night(archive):
    archive.add(150)
    refresh(archive)
    rubrika.label(db=archive.db)
    before = rubrika.models(db=archive.db)[0].trained_at, archive.labels("noviny-nb")
    # Wrong wherever the draw does not hold them out, so that the test articles keep the right labels.
    held = [Example(n, n, 0, None, 0, False, []).lot(150) % 5 == 0 for n in range(151, 400)]
    archive.store(*(archive.article("sport", keywords=("sport" if h else "počasí",)) for h in held))
    assert "made it worse" in refresh(archive).outcome
    assert (rubrika.models(db=archive.db)[0].trained_at, archive.labels("noviny-nb")) == before
    assert "up to date" in refresh(archive).outcome


def test_a_correction_retrains_with_the_same_options(archive):
    archive.add(90)
    rubrika.train(name="můj", lambda_=0.3, topic_map={"peníze": "ekonomika"}, db=archive.db)
    rubrika.correct(1, ["sport"], db=archive.db)
    assert [model.name for model in refresh(archive).trained] == ["můj"]
    with open_store(archive.db) as store, store.read() as connection:
        plan = read_plan(connection, "můj")
    assert (plan["settings"], plan["topic_map"]) == ({"lambda_": 0.3}, {"peníze": "ekonomika"})


def test_another_method_is_trained_only_when_asked_for(local):
    local.add(60)
    rubrika.train(lambda_=0.3, db=local.db)
    assert [model.name for model in refresh(local, method="linear").trained] == ["noviny-linear"]
    assert refresh(local).outcome == refresh(local, method="linear").outcome == "noviny-linear is up to date"


def test_a_few_corrections_do_not_displace_a_borrowed_model(local):
    local.add(15, source="blog", labelled=False)
    assert refresh(local, "blog").outcome.startswith("no editor topics, so iptc-cs labels it: ")
    local.add(60)
    refresh(local)
    for article_id in range(1, 16):
        rubrika.correct(article_id, "ab"[article_id % 2], db=local.db)
    assert refresh(local, "blog").outcome.startswith("no editor topics, so noviny-nb labels it: ")
    assert [model.name for model in rubrika.train("blog", db=local.db)] == ["blog-nb"]


def test_languages_that_fare_alike_share_a_line(local):
    local.add(60)
    for language in ("de", "sk"):
        local.add(2, language=language, labelled=False)
    trained, others = refresh(local).outcome.split("\n")
    assert trained == "trained noviny-nb on 60 articles [cs]"
    assert others.startswith("no topics yet") and others.endswith("[de, sk]")
