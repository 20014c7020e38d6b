"""The former name of `metrics`."""

from rubrika.classify.metrics import calibration_error, count_topics, macro_f1, micro, precision_at

__all__ = ["calibration_error", "count_topics", "macro_f1", "micro", "precision_at"]
