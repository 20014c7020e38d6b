from collections import defaultdict

import pytest

from tests.exports.conftest import news, out

__all__ = ["news", "out"]


@pytest.fixture(scope="session")
def filled(news, tmp_path_factory):
    db = tmp_path_factory.mktemp("filled") / "store.db"
    news.fill(db, 600, ("sport", "kultura", "věda"))
    news.add(db, [news.article(600, source="daily", section="drobné")])
    return db


class Arpa:
    """An ARPA file read by the format's definition, with dictionaries."""

    def __init__(self, path):
        self.probability, self.backoff = {}, {}
        for line in path.read_text(encoding="utf-8").splitlines():
            if "\t" in line:
                probability, words, *backoff = line.split("\t")
                self.probability[tuple(words.split(" "))] = 10 ** float(probability)
                self.backoff[tuple(words.split(" "))] = 10 ** float(*backoff or [0])
        self.words = {ngram[0] for ngram in self.probability if len(ngram) == 1}

    def p(self, ngram):
        if ngram in self.probability:
            return self.probability[ngram]
        return self.backoff.get(ngram[:-1], 1) * self.p(ngram[1:])

    def check(self):
        """Every context sums to 1, and every n-gram's context and suffix are there."""
        followers = defaultdict(list)
        for ngram in self.probability:
            followers[ngram[:-1]].append(ngram)
            assert len(ngram) == 1 or (ngram[:-1] in self.probability and ngram[1:] in self.probability)
        sums = {(): sum(map(self.p, followers[()]))}
        for context in self.probability:
            own, lower = (sum(self.p(ngram[n:]) for ngram in followers[context]) for n in (0, 1))
            sums[context] = own + self.backoff[context] * (sums[context[1:]] - lower)
        assert max(abs(total - 1) for total in sums.values()) < 1e-5


@pytest.fixture
def read_arpa():
    return Arpa
