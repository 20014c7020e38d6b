"""One answer to which topics an article has, whatever happens to the store."""

import random
from dataclasses import replace

import pytest
from sqlalchemy import select

import rubrika
from rubrika.api.labels import labelling
from rubrika.api.labels.review import CorrectionConflict, corrections, offered_topics
from rubrika.api.labels.topic_sizes import choose_labels
from rubrika.storage.database import open_store
from rubrika.storage.tables.topics import assigned_topics, keyword_counts
from rubrika.storage.topics.current import rebuild_topics, review_keywords

TOPICS = ("sport", "počasí", "peníze")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "corpus"


def add_sections(archive, count, **fields):
    archive.store(*(archive.article(t, labelled=False, section=t, **fields) for t in TOPICS * (count // 3)))


def folders(archive, out):
    return {corpus.topic: corpus.articles for corpus in rubrika.export(out, db=archive.db).corpora}


def test_one_tagged_article_leaves_the_sections_as_they_were(archive, out):
    add_sections(archive, 30)
    before = archive.current()
    archive.store(archive.article("sport", section="sport", keywords=("nhl", "hokej")))
    assert archive.check_agreement(out) == before | {31: ["nhl", "hokej", "sport"]}


def test_sections_and_keywords_both_serve_until_the_user_chooses(local, cli, out):
    for topic in TOPICS:
        local.store(*(local.article(topic, section=topic, keywords=(f"{topic} {n % 2}",)) for n in range(10)))
    local.store(local.article("sport", section="sport", keywords=("sport",)))
    both, given = local.check_agreement(out), local.labels("editor")
    assert (both[1], both[31]) == (["sport 0", "sport"], ["sport"])
    assert "Only its sections" in cli("topics", "--source", "noviny", "--use", "sections").stdout
    assert local.check_agreement(out) == {id_: topics[-1:] for id_, topics in both.items()}
    assert rubrika.refresh("noviny", db=local.db).trained[0].topics == 3
    choose_labels("noviny", "keywords", db=local.db)
    assert local.check_agreement(out) == {id_: both[id_][:1] for id_ in range(1, 31)}
    assert rubrika.refresh("noviny", db=local.db).trained[0].topics == 7
    choose_labels("noviny", "both", db=local.db)
    assert (local.check_agreement(out), local.labels("editor")) == (both, given)
    assert "--source" in cli("topics", "--use", "both", status=2).stderr


def test_one_article_never_changes_which_keywords_are_topics(archive, out):
    archive.add(78)
    archive.add(2, topics=["sport"], keywords=("hokej",))
    before = archive.current()
    assert before[80] == ["hokej"]
    # With 81 tagged articles a keyword needs three.
    archive.add(1)
    assert archive.check_agreement(out) == before | {81: ["sport"]}
    archive.add(2)
    assert 80 not in archive.check_agreement(out)
    assert [a.id for a in rubrika.articles(topics="hokej", db=archive.db)] == [80, 79]
    archive.add(1, topics=["sport"], keywords=("hokej",))
    assert 80 not in archive.current()
    with open_store(archive.db) as store, store.write() as connection:
        review_keywords(connection, "noviny")
    assert archive.check_agreement(out)[80] == ["hokej"]


def test_a_keyword_on_about_half_of_the_articles_does_not_come_and_go(local):
    def add(count, first):
        local.store(
            *(local.article("sport", keywords=(first or f"a{n % 3}", f"b{n % 3}")) for n in range(count))
        )

    add(50, None)
    add(50, "ČR")
    add(4, "ČR")
    assert "ČR" in local.current()[100]
    add(30, "ČR")
    assert "ČR" not in local.current()[100]


@pytest.mark.parametrize("method", ["nb", "linear"])
def test_old_labels_count_until_new_ones_replace_them(archive, out, monkeypatch, method):
    archive.add(60)
    archive.add(9, labelled=False)
    archive.add(9, labelled=False, source="blog")
    rubrika.train(db=archive.db)
    rubrika.label(db=archive.db)
    before, doubts = archive.current(), rubrika.least_certain(db=archive.db)
    assert len(before) == 78
    archive.add(30, topics=["kultura"])
    rubrika.train(method=method, db=archive.db)
    assert archive.check_agreement(out).items() >= before.items()
    assert rubrika.least_certain(db=archive.db) == doubts

    write_labels = labelling.write_labels

    def interrupted(connection, model, shelf, batch, labels):
        if batch.ids[-1] > 65:
            raise KeyboardInterrupt
        return write_labels(connection, model, shelf, batch, labels)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(labelling, "_BATCH", 13)
        patch.setattr(labelling, "write_labels", interrupted)
        rubrika.label("noviny", db=archive.db)
    assert archive.check_agreement(out).items() >= before.items()
    rubrika.label(db=archive.db)
    origins = rubrika.sql("SELECT DISTINCT origin FROM current_topics", db=archive.db)
    assert {row.origin for row in origins} == {"editor", f"noviny-{method}"}


def test_the_latest_of_several_models_is_in_force_and_deleting_it_brings_back_the_last(archive):
    archive.add(30)
    archive.add(1, labelled=False)
    for name in "bac":
        rubrika.train(name=name, db=archive.db)
        rubrika.label(db=archive.db)

    def origins():
        return [label.origin for label in rubrika.articles(ids=31, db=archive.db)[0].topics]

    assert origins() == ["c"]
    rubrika.delete_model("c", db=archive.db)
    assert origins() == ["a"]
    rubrika.train(name="b", db=archive.db)
    assert origins() == ["a"]


def test_a_topic_map_stays_until_it_is_dropped(local, cli, out):
    local.add(60)
    local.add(3, labelled=False)
    cli("train")
    cli("label")
    rubrika.train(topic_map={"sport": "hry"}, db=local.db)
    cli("train", "--method", "linear")
    current = local.check_agreement(out)
    assert current[1] == current[61] == ["hry"]
    cli("train", "--no-topic-map")
    assert local.check_agreement(out)[1] == ["sport"]


def test_clusters_give_one_answer_and_stay_until_dropped(archive, out):
    archive.add(90)
    archive.add(2, topics=["sport"], keywords=("brankář", "Sport"))
    rubrika.train(clusters=True, db=archive.db)
    rubrika.train(db=archive.db)
    assert archive.check_agreement(out)[92] == ["sport"]
    rubrika.train(clusters=False, db=archive.db)
    assert 92 not in archive.check_agreement(out)


def test_saving_the_current_topics_changes_no_folder(local, out):
    local.add(90)
    local.store(*(local.article("sport", keywords=("sport", f"jméno {n}")) for n in range(3)))
    local.add(1, topics=["počasí"], keywords=("vzácné",))
    rubrika.train(topic_map={"sport": "hry"}, db=local.db)
    rubrika.label(db=local.db)
    before = local.current(), folders(local, out)
    for article in rubrika.articles(ids=[1, 91, 92, 93, 94], db=local.db):
        rubrika.correct(article.id, [label.topic for label in article.topics], db=local.db)
    assert (local.check_agreement(out), folders(local, out)) == before


@pytest.mark.parametrize(
    ("typed", "stored", "new"),
    [
        ("usa", ["USA"], []),
        ("sport\u200f", ["sport"], []),
        ("POCASI, peníze", ["počasí", "peníze"], []),
        ("věda، sport", ["věda", "sport"], ["věda"]),
        ("dům, zahrada", ["Dům, zahrada"], []),
        (["C++", "c++", "C#", "\u200eNové"], ["C++", "C#", "Nové"], ["C++", "C#", "Nové"]),
    ],
)
def test_a_correction_means_the_existing_topics(local, typed, stored, new):
    local.add(3)
    local.add(1, keywords=("USA", "Dům, zahrada"))
    local.add(1, source="jiný", keywords=("usa",))
    corrected = rubrika.correct(1, typed, db=local.db)
    assert (corrected.topics, corrected.new_topics, local.current()[1]) == (stored, new, stored)
    assert set(offered_topics(2, db=local.db)) == {*TOPICS, "USA", "Dům, zahrada", *new}


def test_the_later_correction_counts_for_all_copies(archive, out):
    archive.add(30)
    release = archive.article("sport", kind="press_release")
    archive.store(release, *(replace(release, external_id=name, kind="article") for name in "ab"))
    rubrika.train(db=archive.db)
    rubrika.label(db=archive.db)
    assert {d.article_id for d in rubrika.least_certain(limit=99, db=archive.db)} == {*range(1, 31), 32}
    for id_, topic in ((32, "počasí"), (33, "peníze"), (31, "kultura")):
        rubrika.correct(id_, topic, db=archive.db)
        current = archive.check_agreement(out)
        assert current[31] == current[32] == current[33] == [topic]
    assert [(c.article_id, c.in_force) for c in corrections(db=archive.db)] == [
        (31, True),
        (33, False),
        (32, False),
    ]
    assert len(rubrika.least_certain(limit=99, db=archive.db)) == 30
    archive.store(replace(release, external_id="c", source="jiný"))
    assert archive.current()[34] == ["kultura"]
    rubrika.correct(34, "sport", db=archive.db)
    archive.store(archive.article("sport", external_id="c", source="jiný"), revise=True)
    assert (archive.current()[32], archive.current()[34]) == (["kultura"], ["sport"])
    for id_ in (33, 34):
        rubrika.correct(id_, [], db=archive.db)
    assert (archive.current()[32], corrections(db=archive.db)) == (["sport"], [])


def test_a_correction_made_meanwhile_is_not_overwritten(archive):
    archive.add(3)
    [opened] = rubrika.articles(ids=1, db=archive.db)
    rubrika.correct(1, "počasí", seen=opened.correction, db=archive.db)
    # The same form sent twice is no conflict.
    rubrika.correct(1, "počasí", seen=opened.correction, db=archive.db)
    for topics in ("peníze", []):
        with pytest.raises(CorrectionConflict, match="now has the topics počasí"):
            rubrika.correct(1, topics, seen=opened.correction, db=archive.db)
    [opened] = rubrika.articles(ids=1, db=archive.db)
    assert rubrika.correct(1, "peníze", seen=opened.correction, db=archive.db).topics == ["peníze"]


def derived(connection):
    counts = select(*keyword_counts.c["source", "topic", "articles", "sections"]).where(
        keyword_counts.c.articles > 0
    )
    return set(connection.execute(select(assigned_topics).where(assigned_topics.c.topic != ""))), set(
        connection.execute(counts)
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_the_topics_kept_up_step_by_step_are_those_of_a_rebuild(archive, out, seed):
    chance, stored = random.Random(seed), []

    def article(**fields):
        topic, source = chance.choice(TOPICS), chance.choice(["a", "a", "b", "blog"])
        keywords = tuple(f"{topic} {chance.randrange(9)}" for _ in range(chance.randrange(3)))
        labels = {"section": chance.choice([topic, None]), "keywords": keywords}
        return archive.article(
            topic, labelled=False, source=source, **(labels if source != "blog" else {}) | fields
        )

    def publish(count=None):
        new = [article() for _ in range(count or chance.choice([1, 12]))]
        archive.store(*new)
        stored.extend(new)

    def edit():
        old = chance.choice(stored)
        text = chance.choice([old, article(), chance.choice(stored)]).text
        archive.store(
            replace(article(), source=old.source, external_id=old.external_id, text=text), revise=True
        )

    def copy():
        stored.append(article(text=chance.choice(stored[:5]).text))
        archive.store(stored[-1])

    def train():
        grouped = chance.choice([None, {}, {"sport 1": "sport", "sport 2": "hry", "počasí": ""}])
        rubrika.train(chance.choice("ab"), name=chance.choice([None, "m"]), topic_map=grouped, db=archive.db)

    def delete_model():
        for model in rubrika.models(db=archive.db)[:1]:
            rubrika.delete_model(model.name, db=archive.db)

    steps = [
        *(publish, edit, copy, train, train, delete_model),
        *[lambda: rubrika.label(chance.choice([None, None, "a"]), db=archive.db)] * 2,
        lambda: rubrika.correct(
            chance.randint(1, 5), chance.sample(TOPICS, chance.randrange(3)), db=archive.db
        ),
        lambda: choose_labels(
            chance.choice("ab"), chance.choice(["both", "sections", "keywords"]), db=archive.db
        ),
    ]
    publish(120)
    for _ in range(40):
        chance.choice(steps)()
        with open_store(archive.db) as store, store.write() as connection:
            for source in "ab":
                review_keywords(connection, source)
            kept = derived(connection)
            rebuild_topics(connection)
            assert derived(connection) == kept
    archive.check_agreement(out)
