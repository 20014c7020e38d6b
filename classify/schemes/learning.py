"""Trains one model for a scheme from all of a language's articles, labelled or not.

First each article's topic is inferred from seed words, examples, publishers' labels and corrections. Then an
ordinary classifier learns from these pseudo-labels, so labelling costs what it does with any other model.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from rubrika.classify.candidates import SeedWords
from rubrika.classify.cross_validation import Examples
from rubrika.classify.features import Features, incidence
from rubrika.classify.methods import method_named
from rubrika.classify.model import Model, TooFewLabels
from rubrika.classify.schemes.mapping import Key, MappedLabel, check_topics, label_votes, map_labels
from rubrika.classify.schemes.propagation import Neighbours, form_weights, support_from_text
from rubrika.classify.schemes.pseudo_labels import best_topics, pseudo_labels
from rubrika.classify.schemes.scheme import Scheme
from rubrika.classify.schemes.seeds import Forms, count_seeds, named_topics, seed_texts, term_weights
from rubrika.classify.training import MIN_ARTICLES, learn
from rubrika.classify.vocabulary import Vocabulary
from rubrika.text.stems import word_rules
from rubrika.text.words import Tokens

DEFAULT_METHOD = "linear"
MAX_ARTICLES = 50_000
"""More add little but time and memory, so callers take a sample."""

_MIN_SHARED_WORDS = 0.25


class Document(NamedTuple):
    """What is known of an article besides its text."""

    source: str
    labels: Sequence[str] = ()
    """The publisher's sections and keywords."""
    corrected: Sequence[str] = ()
    """The scheme's topics that the user gave it."""
    group: Hashable | None = None
    """The same for copies of one article."""


def train_scheme(
    scheme: Scheme,
    texts: Iterable[bytes | str],
    documents: Sequence[Document],
    *,
    language: str | None,
    method: str = DEFAULT_METHOD,
    mapping: Mapping[Key, Sequence[str]] | None = None,
    **settings: Any,
) -> tuple[Model, list[MappedLabel]]:
    """The model, and what each publisher's label was taken to mean. `mapping` has the user's own answers.

    The F1 in the model's `quality` is its agreement with the pseudo-labels, and not its accuracy.
    """
    chosen = method_named(method, **settings)
    names, seed_words, edits = list(scheme.topics), scheme.seed_words(language), mapping or {}
    for (source, label), meant in edits.items():
        check_topics(meant, names, f"The mapping of {source}'s label {label!r}")

    # The rows are the store's articles, then the scheme's examples, then texts made of seed words.
    examples, invented = scheme.examples(language), list(map(seed_texts, seed_words))
    vocabulary, tokens, written, words = Vocabulary.learn_with_words(
        chain(texts, *examples, *invented), word_rules(language)
    )
    stored, real = len(documents), len(documents) + sum(map(len, examples))
    usable = np.diff(tokens.starts) > 0
    if (count := int(usable[:stored].sum())) < MIN_ARTICLES:
        raise TooFewLabels(
            f"Too few articles to learn from: {count} have words, and training needs {MIN_ARTICLES}. "
            "Crawl or import more."
        )
    usable[stored:real] = _shares_words(tokens, stored, real)
    # A correction may name a topic that has since left the scheme.
    corrected = [[topic for topic in each.corrected if topic in scheme.topics] for each in documents]
    known = _stacked(incidence(corrected, names), examples, usable[:real])
    labels = [[(each.source, label) for label in each.labels] for each in documents] + [[]] * (real - stored)
    mapped_by_user = incidence(
        [[topic for key in own for topic in edits.get(key, ())] for own in labels], names
    )

    forms = Forms(vocabulary, words)
    found = count_seeds(seed_words, forms, _first(written, real))
    neighbours = Neighbours(_first(tokens, real), len(vocabulary.terms))
    weights = form_weights(found, neighbours, len(names))
    support = support_from_text(found, weights, neighbours, known, mapped_by_user)

    keys = sorted(set(chain.from_iterable(labels)))
    carried = incidence(labels, keys)
    named = named_topics([label for _, label in keys], names, seed_words, vocabulary)
    mapped = map_labels(keys, carried, best_topics(support), named, names, edits)
    pseudo = pseudo_labels(support, label_votes(mapped, carried, names), mapped_by_user.toarray(), known)
    truth, targets = (_stacked(table, invented, usable) for table in pseudo)
    if not targets[:stored, :-1].nnz:
        raise TooFewLabels(
            f"The scheme {scheme.name} fits none of the articles. Give it seed words or examples in "
            f"{language or 'their language'}, or correct some articles."
        )

    classes = np.flatnonzero(targets.sum(axis=0))
    features, articles = Features.learn(tokens, len(vocabulary.terms), chosen.recipe)
    terms = term_weights(found, weights, forms, written, (articles.shape[1], len(names) + 1))
    seeds = SeedWords.scaled(terms[:, classes], articles)
    del written, forms, found, neighbours, support
    groups = [row if each.group is None else (each.group,) for row, each in enumerate(documents)]
    training = Examples(features, articles, truth[:, classes], seeds, tokens, targets[:, classes], real)
    scorer, calibration, confidence, quality = learn(
        None, chosen, training, [*groups, *range(stored, len(usable))]
    )
    without_topic = float(truth[:stored, [-1]].sum() / count)
    quality |= {"articles": count, "without_topic": without_topic, "topics_left_out": 0}
    topics = [names[topic] for topic in classes if topic < len(names)]
    parts = vocabulary, features, scorer, calibration, confidence, seeds
    return Model(topics, language, method, dict(vars(chosen)), quality, *parts), mapped


def _stacked(table: csr_array, texts: Sequence[Sequence[str]], usable: Any) -> csr_array:
    """The table, then a row for each of each topic's texts. Rows that are not usable are emptied."""
    below = incidence([[topic] for topic, own in enumerate(texts) for _ in own], range(table.shape[1]))
    stacked = vstack([table, below], format="csr")
    stacked.data *= usable.repeat(np.diff(stacked.indptr))
    stacked.eliminate_zeros()
    return stacked


def _shares_words(tokens: Tokens, stored: int, real: int) -> list[Any]:
    """Whether each example has words in common with the articles, which one in another language has not."""
    # Terms are numbered as they are met, so the articles' come first.
    last = tokens.ids[: tokens.starts[stored]].max()
    examples = (tokens.ids[begin:end] for begin, end in pairwise(tokens.starts[stored : real + 1]))
    return [np.count_nonzero(terms <= last) > _MIN_SHARED_WORDS * len(terms) for terms in examples]


def _first(tokens: Tokens, count: int) -> Tokens:
    return Tokens(tokens.ids[: tokens.starts[count]], tokens.starts[: count + 1])
