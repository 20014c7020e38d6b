"""What the two papers' experiments share: a corpus as matrices, for a classifier without calibration."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from benchmarks.inputs import records
from rubrika.classify.features import Features, Recipe
from rubrika.classify.vocabulary import Vocabulary
from rubrika.text.stems import word_rules


class Matrices(NamedTuple):
    train: csr_array
    members: csr_array
    """A row for each topic of the training file."""
    test: csr_array
    truth: np.ndarray
    """A row for each test article."""


def labelled(name: str) -> tuple[list[str], list[list[str]]]:
    articles = list(records(name))
    return [f"{a.get('title', '')}\n{a['text']}" for a in articles], [a["labels"] for a in articles]


def matrices(corpus: str, language: str, recipes: set[Recipe]) -> dict[Recipe, Matrices]:
    (train, train_topics), (test, test_topics) = labelled(f"{corpus}.train"), labelled(f"{corpus}.test")
    names = sorted({topic for topics in train_topics for topic in topics})
    members, truth = (
        np.array([[name in own for name in names] for own in map(set, topics)], np.float32)
        for topics in (train_topics, test_topics)
    )
    vocabulary, tokens = Vocabulary.learn(train, word_rules(language))
    new = vocabulary.tokens(test)
    learnt = {recipe: Features.learn(tokens, len(vocabulary.terms), recipe) for recipe in recipes}
    return {
        recipe: Matrices(articles, csr_array(members.T), features.matrix(new), truth)
        for recipe, (features, articles) in learnt.items()
    }


def plot_path(description: str | None) -> Path | None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--plot", type=Path, help="draw the result into this PNG or SVG file")
    return parser.parse_args().plot
