"""Floors a little under the figures in docs/methods.md, so that a loss of quality fails."""

import pytest

from benchmarks.papers import labelled
from rubrika.classify.metrics import calibration_error, count_topics, micro
from rubrika.classify.model import train


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize(
    ("corpus", "language", "method", "floor"),
    [("ctdc", "cs", "linear", 0.87), ("ant", "ar", "tr", 0.78), ("sanad", "ar", "nb", 0.965)],
)
def test_quality_on_test_files(corpus, language, method, floor):
    model = train(*labelled(f"{corpus}.train"), language=language, method=method)
    texts, topics = labelled(f"{corpus}.test")
    predictions = list(map(dict, model.predict(texts)))
    assert micro(count_topics(topics, predictions).values()).f1 > floor
    labels = [
        (p, topic in true) for own, true in zip(predictions, topics, strict=True) for topic, p in own.items()
    ]
    assert calibration_error(*zip(*labels, strict=True)) < 0.03
