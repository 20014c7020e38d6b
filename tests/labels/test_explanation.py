import pytest

import rubrika
from rubrika import RubrikaError


@pytest.mark.parametrize("method", ["nb", "linear", "tr"])
def test_the_evidence_is_the_topics_words_as_the_article_writes_them(local, method):
    local.add(90)
    rubrika.train(method=method, db=local.db)
    local.add(1, labelled=False, title="Trenér", text="Brankář včera, lidé; ROZHODČÍ turnaj.")
    best, runner_up = rubrika.explain(91, limit=2, db=local.db).topics
    assert (best.topic, best.chosen, runner_up.chosen) == ("sport", True, False)
    assert len(best.evidence) == 2
    assert set(best.evidence[0].words.split(" → ")) & {"Trenér", "Brankář", "ROZHODČÍ", "turnaj"}
    assert ("→" in best.evidence[0].words) == (method == "tr")


def test_what_cannot_be_explained_says_why(archive):
    archive.add(30)
    with pytest.raises(RubrikaError, match="rubrika train"):
        rubrika.explain(1, db=archive.db)
    rubrika.train(name="m", db=archive.db)
    archive.add(1, text="xylofon")
    archive.add(1, language="sk")
    assert rubrika.explain(31, db=archive.db).topics == []
    with pytest.raises(RubrikaError, match="language"):
        rubrika.explain(32, model="m", db=archive.db)
    with pytest.raises(RubrikaError, match="has not learnt"):
        rubrika.explain(1, topic="vesmír", db=archive.db)


def test_the_command_explains_a_topic_that_was_not_chosen(local, cli):
    local.add(30)
    rubrika.train(name="m", db=local.db)
    text = cli("explain", 1, "--topic", "počasí").stdout
    assert "Editor's topics: sport" in text
    assert "m does not choose počasí" in text
