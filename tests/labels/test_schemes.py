"""A scheme's topics beside each source's own, from training to export."""

import pytest

import rubrika
from rubrika import RubrikaError, UsageError
from rubrika.api.labels.schemes import refresh_schemes

SCHEME = """
[topics]
hry = "hokej, brankář, zápas, trenér"
"příroda" = "bouřka, mráz, teplota, vichr"
finance = "banka, inflace, úroky, akcie"
"""
MEANS = {"sport": "hry", "počasí": "příroda", "peníze": "finance"}


@pytest.fixture
def scheme(tmp_path):
    (tmp_path / "moje.toml").write_text(SCHEME, "utf-8")
    return tmp_path / "moje.toml"


def fill(archive):
    """Articles 1 to 90 have labels that say nothing by their names, and 91 to 120 have none."""
    codes = {"sport": "a1", "počasí": "b2", "peníze": "c3"}
    archive.store(
        *(archive.article(topic, keywords=(codes[topic],), section="web") for topic in [*MEANS] * 30)
    )
    archive.add(30, source="blog", labelled=False)


def mapping(archive):
    return {each.label: each.topics for each in rubrika.topics(scheme="moje", db=archive.db).mapping}


def outcomes(archive, *arguments):
    return [each.outcome for each in refresh_schemes(*arguments, db=archive.db)]


def test_a_scheme_labels_every_source_beside_its_own_topics(archive, scheme, tmp_path):
    fill(archive)
    rubrika.train(db=archive.db)
    rubrika.label(db=archive.db)
    own = archive.current()
    [trained] = rubrika.train(scheme=scheme, db=archive.db)
    assert (trained.name, trained.method, trained.articles) == ("moje-cs", "linear", 120)
    assert mapping(archive) == {"a1": ["hry"], "b2": ["příroda"], "c3": ["finance"], "web": []}
    labelled = [(r.source, r.model, r.scheme, r.articles) for r in rubrika.label(db=archive.db) if r.articles]
    assert labelled == [("blog", "moje-cs", "moje", 30), ("noviny", "moje-cs", "moje", 90)]
    expected = {id_: [topic] for id_, topic in enumerate([*MEANS.values()] * 40, 1)}
    assert archive.check_agreement(tmp_path / "out", "moje") == archive.labels("moje-cs") == expected
    assert archive.check_agreement(tmp_path / "out") == own
    assert len(rubrika.articles(topics="hry", scheme=str(scheme), db=archive.db)) == 40
    assert rubrika.explain(1, scheme="moje", db=archive.db).model == "moje-cs"
    rubrika.delete_model("moje-cs", db=archive.db)
    assert (archive.current("moje"), archive.current()) == ({}, own)
    with pytest.raises(RubrikaError, match="rubrika train --scheme moje"):
        rubrika.search("hokej", scheme="moje", db=archive.db)


def test_a_correction_for_a_scheme_leaves_the_sources_topics_alone(archive, scheme, tmp_path):
    fill(archive)
    rubrika.train(scheme=scheme, db=archive.db)
    rubrika.label(scheme="moje", db=archive.db)
    [doubt] = rubrika.least_certain("noviny", scheme="moje", limit=1, db=archive.db)
    own = archive.current()
    assert rubrika.correct(doubt.article_id, "PRIRODA, hry", scheme="moje", db=archive.db).topics == [
        "příroda",
        "hry",
    ]
    assert archive.check_agreement(tmp_path / "out", "moje")[doubt.article_id] == ["příroda", "hry"]
    assert (archive.current(), archive.labels("user")) == (own, {})
    assert doubt not in rubrika.least_certain(scheme="moje", limit=200, db=archive.db)
    with pytest.raises(UsageError, match="no topic 'a1'; it has finance, hry"):
        rubrika.correct(1, "a1", scheme="moje", db=archive.db)
    assert outcomes(archive) == ["retrained moje-cs, as there are new corrections"]
    assert len(archive.current("moje")) == 120


def test_the_mapping_is_read_edited_and_kept(local, scheme, cli, tmp_path):
    fill(local)
    assert "3 of the publishers' 4 labels" in cli("train", "--scheme", "moje.toml").stdout
    assert "run `rubrika label`" in cli("topics", "--scheme", "moje.toml", "--write-map", "map.csv").stdout
    path = tmp_path / "map.csv"
    written = path.read_text("utf-8-sig")
    assert "noviny,a1,hry,30," in written and "noviny,web,-,90," in written
    path.write_text(
        written.replace("c3,finance", "c3,Hry").replace("b2,příroda", "b2,").replace(",", ";"), "cp1250"
    )
    cli("train", "--scheme", "moje", "--topic-map", "map.csv")
    rubrika.train(scheme=scheme, method="nb", db=local.db)
    assert mapping(local) == {"a1": ["hry"], "b2": ["příroda"], "c3": ["hry"], "web": []}
    rubrika.label(scheme="moje", db=local.db)
    assert local.current("moje")[3] == ["hry"]
    assert "hry (yours)" in cli("topics", "--scheme", "moje").stdout
    with pytest.raises(UsageError, match="no topic 'sport'"):
        rubrika.train(scheme=scheme, topic_map={"a1": "sport"}, db=local.db)
    rubrika.train(scheme=scheme, topic_map={}, db=local.db)
    assert mapping(local)["c3"] == ["finance"]


def test_scheduled_runs_keep_a_scheme_up_to_date(local, scheme):
    fill(local)
    assert outcomes(local) == []
    assert outcomes(local, scheme) == ["trained moje-cs on 120 articles"]
    local.add(19)
    assert outcomes(local) == ["moje-cs is up to date"]
    local.add(1)
    assert outcomes(local) == ["retrained moje-cs, as there are many new articles"]
    scheme.write_text(SCHEME + '"umění" = "divadlo, opera"', "utf-8")
    assert outcomes(local, "moje") == ["retrained moje-cs, as the scheme has changed"]
    scheme.unlink()
    local.add(3, source="denník", language="sk")
    assert outcomes(local)[0].splitlines()[0] == "moje-cs is up to date [cs]"
    assert "no model yet: Too few articles" in outcomes(local)[0]


def test_a_large_store_is_sampled_evenly_by_source(local, scheme):
    fill(local)
    local.add(300)
    [trained] = rubrika.train(scheme=scheme, max_articles=80, db=local.db)
    assert (trained.articles, trained.labelled) == (80, 50)


def test_a_schemes_model_and_a_sources_keep_their_names(local, scheme):
    fill(local)
    rubrika.train("noviny", name="moje-cs", db=local.db)
    with pytest.raises(RubrikaError, match="another model is named moje-cs"):
        rubrika.train(scheme=scheme, db=local.db)
    rubrika.train(scheme="iptc", db=local.db)
    with pytest.raises(UsageError, match="model of a scheme"):
        rubrika.train("noviny", name="iptc-cs", db=local.db)


def test_a_source_borrows_the_model_that_fits_it_and_else_gets_the_built_in_scheme(archive, tmp_path):
    archive.add(90, topics=["počasí", "peníze"], source="velký")
    archive.add(60, topics=["sport", "kultura"], source="malý")
    archive.add(60, topics=["sport", "kultura"], source="blog", labelled=False)
    rubrika.train("velký", db=archive.db)
    [result] = rubrika.label("blog", db=archive.db)
    assert (result.model, result.articles) == ("iptc-cs", 60)
    assert "velký-nb has" in result.reason
    current = archive.check_agreement(tmp_path / "out")
    assert (current[151], current[152]) == (["sport"], ["arts"])

    archive.store(*(archive.article("sport", source="blog", keywords=(name,)) for name in "ab"))
    assert "so iptc-cs labels it" in rubrika.refresh("blog", db=archive.db).outcome
    rubrika.train("malý", db=archive.db)
    assert "so malý-nb labels it: that fits its text best" in rubrika.refresh("blog", db=archive.db).outcome
    assert archive.current().items() >= current.items()
    rubrika.label(db=archive.db)
    assert archive.check_agreement(tmp_path / "out")[152] == ["kultura"]
    [blog] = [each for each in rubrika.source_models(db=archive.db) if each.borrowed]
    assert (blog.source, blog.model, blog.schemes) == ("blog", "malý-nb", {"iptc": "iptc-cs"})
