import json
import re
from datetime import date, timedelta

import pytest

import rubrika
from rubrika import RubrikaError, UsageError
from rubrika.api.labels.held_out import split
from rubrika.storage.topics.examples import Example


def examples(days, groups=None):
    days = [day if day is None else date(2020, 1, 1) + timedelta(day) for day in days]
    return [Example(n, groups[n] if groups else n, n, day, 1, False, ["a"]) for n, day in enumerate(days)]


def test_the_newest_fifth_is_held_out_but_not_a_copy_of_an_older_article():
    parts = split(examples(range(100), groups=[*range(99), 0]))
    assert parts.kind == "time"
    assert [example.id for example in parts.test] == list(range(79, 99))
    assert parts.since == parts.test[0].day


@pytest.mark.parametrize("day", [None, 5])
def test_without_telling_dates_whole_groups_are_drawn(day):
    parts = split(examples([day] * 100, groups=[n // 2 for n in range(100)]))
    assert (parts.kind, len(parts.test)) == ("random", 20)
    assert not {example.group for example in parts.test} & {example.group for example in parts.training}


def test_methods_stand_side_by_side_and_nothing_is_stored(archive):
    archive.add(100)
    [result] = rubrika.evaluate(lambda_=0.9, db=archive.db)
    assert (result.split, result.training_articles, result.test_articles) == ("time", 80, 20)
    assert [quality.method for quality in result.methods] == ["nb", "tr", "linear"]
    assert min(quality.micro_f1 for quality in result.methods) > 0.9
    assert rubrika.models(db=archive.db) == []
    with pytest.raises(UsageError, match="lambda is not a setting of tr"):
        rubrika.evaluate(methods="tr", lambda_=0.9, db=archive.db)


def test_the_figures_of_a_test_file(local, tmp_path):
    local.add(60)
    leaked = local.article("sport")
    local.store(leaked)
    rows = [
        (leaked.text, ["sport"]),
        (local.text("sport"), ["sport"]),
        (local.text("počasí"), ["počasí"]),
        (local.text("počasí"), ["sport"]),
        (local.text("peníze"), []),
    ]
    path = tmp_path / "test.jsonl"
    path.write_text("\n".join(json.dumps({"text": text, "labels": labels}) for text, labels in rows))
    [result] = rubrika.evaluate(methods="nb", test=path, db=local.db)
    assert (result.training_articles, result.test_articles) == (60, 4)
    assert result.left_out == {"without labels": 1, "training articles that are in the test file too": 1}
    [nb] = result.methods
    assert (nb.micro_f1, nb.precision_at[1], nb.precision_at[3]) == pytest.approx((3 / 4, 3 / 4, 1 / 3))
    assert nb.macro_f1 == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert [(t.topic, t.articles, t.precision, t.recall) for t in nb.topics] == [
        ("sport", 3, 1, 2 / 3),
        ("počasí", 1, 1 / 2, 1),
    ]
    assert [(c.expected, c.chosen, c.articles) for c in nb.confusions] == [("sport", "počasí", 1)]


def test_near_copies_of_test_articles_stay_out_of_training(archive, tmp_path):
    stored = [archive.article(topic, text=archive.text(topic, topic)) for topic in ("sport", "počasí") * 30]
    archive.store(*stored)
    rows = ({"text": f"{a.text} ČTK", "language": "cs", "labels": a.keywords} for a in stored[:10])
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    [result] = rubrika.evaluate(methods="nb", test=tmp_path / "test.jsonl", db=archive.db)
    assert (result.training_articles, result.test_articles) == (50, 10)


def test_too_few_articles_are_explained(local):
    local.add(11)
    with pytest.raises(RubrikaError, match="a fifth held out: Too few"):
        rubrika.evaluate(db=local.db)


def test_the_report_stands_alone_and_keeps_topics_as_text(local, cli, tmp_path):
    local.add(40, topics=["sport"], keywords=("<script>x</script>",))
    local.add(80, topics=["počasí", "peníze"], dated=False)
    printed = cli("evaluate", "--method", "nb", "--report", "out/report.html").stdout
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == page.count("<h3>") == 4
    [verdict] = [line for line in printed.splitlines() if line.startswith("nb reaches")]
    [error] = re.findall(r" (0\.\d{3})$", printed, re.M)
    assert verdict in page and f"<td>{error}" in page
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|src=|href=|url\(", page)
    assert ".html" in cli("evaluate", "--report", "rubrika.db", status=2).stderr
