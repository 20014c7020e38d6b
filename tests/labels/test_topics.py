import csv
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update

import rubrika
from rubrika import RubrikaError
from rubrika.api.labels.names import as_stored
from rubrika.api.labels.topic_map import read_topic_map_file, write_topic_map_file
from rubrika.api.labels.topic_pages import describe_topic, find_topics
from rubrika.storage.database import open_store
from rubrika.storage.tables.articles import article_topics
from rubrika.storage.topics.current import rebuild_topics


def sizes(archive, **filters):
    return {
        (size.topic, size.origin): size.articles for size in rubrika.topics(db=archive.db, **filters).topics
    }


def test_sizes_by_origin_count_only_the_latest_model(archive):
    archive.add(40, topics=["sport", "počasí"])
    archive.add(2, topics=["sport"], labelled=False)
    for name in ("old", "new"):
        rubrika.train(name=name, db=archive.db)
        rubrika.label(db=archive.db)
    rubrika.correct(1, "sport", db=archive.db)
    assert sizes(archive, topics="sport") == {
        ("sport", "editor"): 19,
        ("sport", "model"): 2,
        ("sport", "user"): 1,
    }
    assert sizes(archive, topics="sport", origins="model") == {("sport", "model"): 22}
    assert sizes(archive, origins="editor", until=date(2020, 1, 4)) == {
        ("sport", "editor"): 2,
        ("počasí", "editor"): 1,
    }
    assert sizes(archive, languages="ar") == {}
    assert all(size.words == 30 * size.articles for size in rubrika.topics(db=archive.db).topics)


def test_a_least_score_leaves_out_only_the_models_labels(archive):
    archive.add(40, topics=["sport", "počasí"])
    archive.add(4, topics=["sport", "počasí"], labelled=False)
    rubrika.train(db=archive.db)
    rubrika.label(db=archive.db)
    rubrika.correct(1, "sport", db=archive.db)
    with open_store(archive.db) as store, store.write() as connection:
        doubted = article_topics.c.origin == "noviny-nb", article_topics.c.topic == "sport"
        connection.execute(update(article_topics).where(*doubted).values(score=0.2))
        rebuild_topics(connection)
    assert sizes(archive, min_score=0.5) == {
        ("sport", "editor"): 19,
        ("sport", "user"): 1,
        ("počasí", "editor"): 20,
        ("počasí", "model"): 2,
    }


def test_clusters_can_be_written_out_edited_and_supplied(archive, tmp_path):
    archive.add(90)
    archive.add(2, topics=["sport"], keywords=("brankář", "Sport"))
    archive.add(2, topics=["počasí"], keywords=("pocasi",))
    rubrika.train(clusters=True, db=archive.db)
    path = tmp_path / "map.csv"
    groups = rubrika.topics(write_map=path, db=archive.db).groups
    assert {group.topic: (group.articles, group.keywords) for group in groups} == {
        "sport": (32, {"sport": 30, "Sport": 2, "brankář": 2}),
        "počasí": (32, {"počasí": 30, "pocasi": 2}),
    }
    path.write_bytes(path.read_bytes().replace(b",sport,", b",hry,").replace("peníze,30".encode(), b"-,30"))
    with pytest.raises(RubrikaError, match="may hold your edits"):
        rubrika.topics(write_map=path, db=archive.db)
    rubrika.train(topic_map=path, db=archive.db)
    assert sizes(archive) == {("hry", "editor"): 32, ("počasí", "editor"): 32}


def test_the_command_shows_groups_and_warns_of_keywords_that_match_nothing(local, cli, tmp_path):
    local.add(60)
    (tmp_path / "map.csv").write_text("keyword,topic\nPOCASI,příroda\ntenis,sport\n", encoding="utf-8")
    assert "such as 'tenis'" in cli("train", "--topic-map", "map.csv").stderr
    assert "příroda, 20 articles: počasí (20)" in cli("topics").stdout


CLEAN = "keyword,topic\nžehlička,příliš těžké věci\nčerpadlo,příliš těžké věci\nříjen,-\nnevyplněné,\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1250"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        (
            "Moje témata;;\n;;\n"
            + CLEAN.replace(",", " ; ").replace("\n", ";\n;;\n").replace("keyword", "Keyword")
        ).encode("utf-8-sig"),
        "".join('"{1}", "{0}"\n'.format(*line.split(",")) for line in CLEAN.splitlines()).encode(),
    ],
)
def test_a_map_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "map.csv").write_bytes(saved)
    heavy = "příliš těžké věci"
    assert read_topic_map_file(tmp_path / "map.csv") == {"žehlička": heavy, "čerpadlo": heavy, "říjen": ""}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n", "no header"),
        ("keyword,topic\na,b\n\na,c\n", "line 4: 'a' is given 'b' and 'c'"),
        ("keyword,topic\na,b,c\n", "line 2: more cells"),
        ("keyword,topic\n,b\n", "line 2: the topic 'b' has no keyword"),
        ('keyword,topic\n"a,b\n', "line 2"),
        ("PK\3\4", "workbook"),
    ],
)
def test_a_wrong_map_names_its_line(tmp_path, content, message):
    (tmp_path / "map.csv").write_text(content)
    with pytest.raises(RubrikaError, match=message):
        read_topic_map_file(tmp_path / "map.csv")


names = st.text("=+-–@'\",; ažع", min_size=1, max_size=5).map(as_stored).filter(bool)


@given(topic_map=st.dictionaries(names, names | st.just("")))
def test_any_map_survives_the_file_and_none_of_its_cells_is_a_formula(tmp_path_factory, topic_map):
    path = tmp_path_factory.mktemp("maps") / "map.csv"
    write_topic_map_file(path, ((keyword, topic, 1) for keyword, topic in topic_map.items()))
    assert read_topic_map_file(path) == topic_map
    cells = [cell for row in csv.reader(path.read_text("utf-8").splitlines()) for cell in row]
    assert all(cell == "-" or cell[0] not in "=+-@" for cell in cells)


def test_topics_are_found_by_part_of_their_name(archive):
    for name, count in (("Sociální bydlení", 3), ("bydlení", 2), ("الإسكان", 2), ("C++", 2)):
        archive.add(count, keywords=(name,))

    def found(part, **filters):
        return [(match.topic, match.articles) for match in find_topics(part, db=archive.db, **filters)]

    assert found("BYDLENI") == [("bydlení", 2), ("Sociální bydlení", 3)]
    assert found("ydl", until=date(2020, 1, 3)) == [("Sociální bydlení", 2)]
    assert (found("اسكان"), found("++"), found("%")) == ([("الإسكان", 2)], [("C++", 2)], [])


def test_a_topic_is_described(archive):
    archive.add(60)
    archive.add(6, source="deník")
    described = describe_topic("sport", db=archive.db)
    assert (described.articles, described.words) == (22, 660)
    assert [(size.source, size.articles) for size in described.sources] == [("noviny", 20), ("deník", 2)]
    assert [(month.month, month.articles) for month in described.months] == [
        ("2020-01", 10),
        ("2020-02", 10),
        ("2020-03", 2),
    ]
    typical = described.typical_words["cs"]
    assert len(typical) == 12 and "hokej" in typical
    assert describe_topic("sport", since=date(2030, 1, 1), db=archive.db).articles == 0
    with pytest.raises(RubrikaError, match="no topic 'sprot'"):
        describe_topic("sprot", db=archive.db)


def test_the_commands_find_topics_and_list_corrections(local, cli):
    local.add(6)
    found = cli("topics", "--find", "POCAS").stdout
    assert "počasí" in found and "sport" not in found
    assert "věda (a new topic), sport" in cli("correct", 1, "věda, Sport").stdout
    assert "věda, sport" in cli("corrections").stdout
