import pytest

from rubrika.classify.metrics import calibration_error, count_topics, macro_f1, micro, precision_at


def test_f1_overall_and_by_topic():
    topics = count_topics([["a", "b"], ["a"], ["b"]], [["a"], ["a", "c"], []])
    total = micro(topics.values())
    assert (total.precision, total.recall, total.f1) == pytest.approx((2 / 3, 1 / 2, 4 / 7))
    assert {name: counts.f1 for name, counts in topics.items()} == {"a": 1, "b": 0, "c": 0}
    assert macro_f1(topics.values()) == 0.5, "c is true of no article"


def test_precision_at_k_counts_a_short_ranking_as_wrong():
    assert precision_at(2, [["a", "b"], ["a"]], [["b", "c", "a"], ["a"]]) == 0.5


def test_calibration_error_weighs_bins_by_their_labels():
    assert calibration_error([1, 0.9, 0.25, 0.25], [True, False, True, False]) == pytest.approx(
        (0.9 + 0.5) / 4
    )


def test_nothing_scores_zero():
    assert micro([]).f1 == macro_f1([]) == precision_at(1, [], []) == calibration_error([], []) == 0
