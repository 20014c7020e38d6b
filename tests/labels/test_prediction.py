import gzip
import json
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rubrika
from rubrika import RubrikaError
from rubrika.api.labels import prediction, prediction_input


@pytest.fixture
def predict(local):
    local.add(60)
    rubrika.train(name="m", db=local.db)

    def run(articles, **options):
        found = rubrika.predict(articles, model="m", db=local.db, **options)
        return [(each.id, [scored.topic for scored in each.topics]) for each in found]

    return run


def test_the_command_answers_good_lines_and_reports_bad_ones(local, predict, cli):
    lines = [
        json.dumps({"id": "a", "text": local.text("sport"), "labels": ["x"]}),
        "",
        '{"id": 1, "text": "cut off',
        json.dumps({"id": 7, "text": ""}),
        json.dumps({"id": 8, "body": "hokej"}),
        json.dumps({"title": "Bouřka, mráz a vichr", "text": None}),
        "[" * 100_000,
        '{"id": 9, "title": NaN, "text": "banka \\ud83d úroky"}',
    ]
    done = cli("predict", "--model", "m", "-", input="\n".join(lines), status=1)
    answers = list(map(json.loads, done.stdout.splitlines()))
    assert [(a["id"], [t["topic"] for t in a["topics"]]) for a in answers] == [
        ("a", ["sport"]),
        (7, []),
        (6, ["počasí"]),
        (9, ["peníze"]),
    ]
    assert (list(answers[0]), list(answers[0]["topics"][0])) == (["id", "topics"], ["topic", "score"])
    assert [n for n in range(1, 9) if f"line {n}:" in done.stderr] == [3, 5, 7]


def test_a_line_is_answered_before_the_input_ends(local, predict):
    command = [sys.executable, "-m", "rubrika", "--db", local.db, "predict", "--model", "m", "-"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as process:
        for topic in ("sport", "počasí"):
            print(json.dumps({"text": local.text(topic)}), file=process.stdin)
            assert json.loads(process.stdout.readline())["topics"][0]["topic"] == topic
    assert process.returncode == 0


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: json.dumps(list(map(json.loads, text.splitlines()))).encode(),
        lambda text: json.dumps(list(map(json.loads, text.splitlines())), indent=1).encode("utf-16"),
        lambda text: text.replace('"text"', '"body"').encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1250"),
        lambda text: unicodedata.normalize("NFD", text).encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: b"".join(line.encode("utf-8-sig") for line in text.splitlines(keepends=True)),
    ],
)
def test_a_file_saved_another_way_gives_the_same(local, predict, tmp_path, save):
    topics = ["sport", "počasí", "peníze"] * 4
    path = tmp_path / "articles.jsonl"
    path.write_bytes(
        save("".join(json.dumps({"text": local.text(t)}, ensure_ascii=False) + "\n" for t in topics))
    )
    assert predict(path) == [(number, [topic]) for number, topic in enumerate(topics, 1)]


def test_plain_text_is_one_article_or_one_on_each_line(local, predict, cli, tmp_path):
    texts = [local.text("sport"), "", local.text("sport"), local.text("počasí")]
    (tmp_path / "talks").mkdir()
    (tmp_path / "talks/a.txt").write_text("\n".join(texts[:3]), "cp1250")
    (tmp_path / "talks/b.txt").write_text(texts[3], "utf-8")
    assert predict(tmp_path / "talks/a.txt") == [("a.txt", ["sport"])]
    assert predict(tmp_path / "talks") == [("a.txt", ["sport"]), ("b.txt", ["počasí"])]

    def piped(text, *options):
        lines = cli("predict", "--model", "m", *options, "-", input=text).stdout.splitlines()
        return [(answer["id"], answer["topics"][0]["topic"]) for answer in map(json.loads, lines)]

    assert piped("\n".join(texts[:3])) == [(1, "sport")]
    assert piped("\n".join(texts) + "\n", "--lines") == [(1, "sport"), (3, "sport"), (4, "počasí")]
    assert piped(json.dumps([{"id": 7, "text": texts[0]}, {"id": "b", "text": texts[3]}])) == [
        (7, "sport"),
        ("b", "počasí"),
    ]


def test_a_table_is_read_as_import_reads_it(local, predict, tmp_path):
    path, bad = tmp_path / "table.csv", []
    path.write_text(f"id;titulek;text\n007;Zpráva;{local.text('peníze')}\n8;Prázdná;\n", "utf-8")
    assert predict(path, on_bad_line=bad.append) == [("007", ["peníze"])]
    assert bad == [(3, "no text")]


def test_a_damaged_file_is_named(predict, tmp_path):
    path = tmp_path / "cut.jsonl.gz"
    path.write_bytes(gzip.compress(b'{"text": "hokej"}\n' * 100)[:-12])
    with pytest.raises(RubrikaError, match="cut short"):
        predict(path)


def test_an_overlong_line_costs_only_itself(predict, tmp_path, monkeypatch):
    monkeypatch.setattr(prediction_input, "_BATCH_BYTES", 64)
    for module in (prediction_input, prediction):
        monkeypatch.setattr(module, "MAX_LINE_BYTES", 100)
    path, bad = tmp_path / "long.jsonl", []
    path.write_text(json.dumps({"text": "hokej " * 5000}) + '\n{"text": "banka"}')
    assert predict(path, on_bad_line=bad.append) == [(2, ["peníze"])]
    assert [line for line, _ in bad] == [1]


def test_texts_and_dicts_are_taken_but_not_those_of_another_language(local, predict):
    text = local.text("sport")
    articles = [
        text,
        {"id": "sk", "text": text, "language": "sk"},
        {"id": "cs", "text": text, "language": "cs-CZ"},
    ]
    assert predict(articles) == [(1, ["sport"]), ("sk", []), ("cs", ["sport"])]
    with pytest.raises(RubrikaError, match="line 2"):
        predict([text, {"text": 5}])


def test_any_bytes_give_an_answer_or_a_reason_for_each_line(predict, tmp_path):
    pieces = st.sampled_from(
        [b'{"text":', b'"hokej"', b"}", b'"id":', b",", b"1e999", b"[", b'"\\ud800"', b"\xff", b"null"]
    )

    @given(st.lists(st.lists(pieces, min_size=1, max_size=7).map(b"".join), max_size=10))
    def check(lines):
        path, bad = tmp_path / "fuzz.jsonl", []
        path.write_bytes(b"\n".join([b'{"text": ""}' + b" " * 9000, *lines]))
        assert len(predict(path, on_bad_line=bad.append)) + len(bad) == 1 + len(lines)

    check()
