import pytest

import rubrika
from rubrika.ngrams.model import kneser_ney, known_probabilities, perplexity_of
from rubrika.ngrams.vocabulary import Vocabulary


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1250"])
def test_like_finds_a_domain_that_no_topic_covers(sqlite_db, news, out, tmp_path, encoding):
    news.add(sqlite_db, [news.article(n, "ab"[n % 2], about=f"obor {n % 5}") for n in range(200)])
    sample = tmp_path / "sample.txt"
    sample.write_text("\r\n".join(news.article(n, about="obor 3").text for n in range(900, 910)), encoding)
    exported = rubrika.export(out, like=sample, max_words=40 * 47, db=sqlite_db)
    assert [corpus.topic for corpus in exported.corpora] == [None, "like"]
    assert news.numbers(out / "cs/like") == list(range(3, 200, 5))


def test_like_beats_a_random_pick_of_the_same_size(db, news, out, tmp_path):
    news.add(db, [news.article(n, "vše", about=f"obor {n % 5}") for n in range(400)])
    sample = tmp_path / "sample.txt"
    sample.write_text("\n".join(news.article(n, about="obor 3").text for n in range(900, 910)))
    rubrika.export(out, like=sample, topics="vše", max_words=3000, db=db)
    vocabulary = Vocabulary("cs", raw=True)
    vocabulary.learn([(out / "cs/train.txt").read_text()])
    test = vocabulary.encode(news.article(n, about="obor 3").text for n in range(910, 930))
    picks = (vocabulary.encode([(out / "cs" / topic / "train.txt").read_text()]) for topic in ("like", "vše"))
    liked, chance = (known_probabilities(kneser_ney(pick, 3, len(vocabulary)), test) for pick in picks)
    assert perplexity_of(liked) < 0.8 * perplexity_of(chance)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not plain text"),
        (b"PK\x03\x04\0\0word/\0\x81", "not plain text"),
        (b"qqq www", "no word in common"),
    ],
)
def test_a_useless_sample_is_refused(sqlite_db, news, out, tmp_path, content, message):
    news.fill(sqlite_db)
    (tmp_path / "sample").write_bytes(content)
    with pytest.raises(rubrika.RubrikaError, match=message):
        rubrika.export(out, like=tmp_path / "sample", db=sqlite_db)
