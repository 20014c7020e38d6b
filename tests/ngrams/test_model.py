import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rubrika.ngrams import mixture
from rubrika.ngrams.arpa import write_arpa
from rubrika.ngrams.counts import END, START, UNKNOWN
from rubrika.ngrams.model import kneser_ney, perplexity_of
from rubrika.ngrams.pruning import commonest_words, limit_vocabulary, prune
from rubrika.ngrams.vocabulary import Vocabulary
from rubrika.text.tokens import tokenise

SIZE = 200
WORDS = ["<unk>", "<s>", "</s>", *(f"ř{n}" for n in range(3, SIZE))]


def zipf_sentences(count, seed, size=SIZE):
    rng = random.Random(seed)
    weights = [1 / rank**1.3 for rank in range(1, size - 2)]
    return [[START, *rng.choices(range(3, size), weights, k=rng.randint(1, 9)), END] for _ in range(count)]


def literal_model(sentences, highest):
    """Chen and Goodman's formulas, with dictionaries."""
    seen = Counter(
        tuple(s[at : at + n])
        for s in sentences
        for n in range(1, highest + 1)
        for at in range(len(s) - n + 1)
    )
    preceded = Counter(gram[1:] for gram in seen)
    adjusted = {
        g: n if len(g) == highest or g[0] == START else preceded[g] for g, n in seen.items() if g != (START,)
    }
    followers = defaultdict(dict)
    for gram, count in adjusted.items():
        followers[gram[:-1]][gram[-1]] = count
    times = Counter((len(gram), count) for gram, count in adjusted.items())

    def discount(order, count):
        k, y = min(count, 3), times[order, 1] / (times[order, 1] + 2 * times[order, 2])
        return k and k - (k + 1) * y * times[order, k + 1] / times[order, k]

    def probability(context, word):
        lower = probability(context[1:], word) if context else 1 / (SIZE - 1)
        if not (counts := followers.get(context)):
            return lower
        order, own = len(context) + 1, counts.get(word, 0)
        taken = sum(discount(order, count) for count in counts.values())
        return (own - discount(order, own) + taken * lower) / sum(counts.values())

    return probability


def model_of(sentences, order=3, size=SIZE):
    return kneser_ney(np.concatenate(sentences), order, size)


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_agrees_with_the_literal_formulas(order):
    train, test = zipf_sentences(600, 1), zipf_sentences(100, 2)
    literal = literal_model(train, order)
    expected = [
        literal(tuple(s[max(0, at - order + 1) : at]), s[at]) for s in test for at in range(1, len(s))
    ]
    assert model_of(train, order).probabilities(np.concatenate(test)) == pytest.approx(expected)


@pytest.mark.parametrize("sentences", [1, 600])
@pytest.mark.parametrize("context", [[], [3], [3, 4], [SIZE - 1, UNKNOWN]])
def test_probabilities_sum_to_one(sentences, context):
    model = model_of(zipf_sentences(sentences, 1))
    chances = [
        model.probabilities(np.array([START, *context, word]))[-1] for word in range(SIZE) if word != START
    ]
    assert min(chances) > 0
    assert sum(chances) == pytest.approx(1)


def components(order):
    """The general text, a part of it, and a sample with words and n-grams of its own."""
    text, rng = zipf_sentences(300, 1, SIZE - 20), np.random.default_rng(0)
    return [
        mixture.Component(model_of(text, order, SIZE - 20), rng.lognormal(size=SIZE)),
        mixture.Component(model_of(text[:50], order, SIZE - 20), rng.lognormal(size=SIZE)),
        mixture.Component(model_of([*zipf_sentences(40, 3), [START, SIZE - 1, 3, END]], order), None),
    ]


LOG_WEIGHTS = np.array([[0, -1, 0.5], [0, 1, 2], [1, 0, 2]])


def mixed(order):
    parts = components(order)
    return mixture.mix(parts, LOG_WEIGHTS, parts[-1].model.frequencies)


@pytest.mark.parametrize("order", [2, 3, 5])
@pytest.mark.parametrize("kind", ["plain", "mixed", "pruned", "pruned to nothing", "fewer words"])
def test_the_arpa_file_is_normalised_and_kenlm_agrees(tmp_path, read_arpa, order, kind):
    model = model_of(zipf_sentences(300, 1), order) if kind == "plain" else mixed(order)
    if kind == "fewer words":
        model = limit_vocabulary(model, commonest_words(model, 30))
    elif kind.startswith("pruned"):
        size = SIZE + (300 if kind == "pruned" else 1)
        model = prune(model, size)
        assert sum(len(level.keys) for level in model.trie) == size
    write_arpa(model, WORDS[: model.size], tmp_path / "model.arpa")
    read_arpa(tmp_path / "model.arpa").check()
    loaded = pytest.importorskip("kenlm").Model(str(tmp_path / "model.arpa"))
    test = zipf_sentences(100, 2, model.size)
    scores = [score for s in test for score, _, _ in loaded.full_scores(" ".join(WORDS[w] for w in s[1:-1]))]
    assert np.log10(model.probabilities(np.concatenate(test))) == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("order", [2, 4])
def test_fitting_finds_the_best_weights_for_the_model_that_is_written(order):
    parts, held_out = components(order), np.concatenate(zipf_sentences(200, 4))
    observed = mixture.observe(parts, held_out)
    best = mixture.fit(observed, SIZE, LOG_WEIGHTS, 100)

    def perplexity(log_weights):
        return perplexity_of(mixture.mix(parts, log_weights, np.ones(SIZE)).probabilities(held_out))

    steps = np.random.default_rng(0).normal(0, 0.3, (20, *best.shape))
    assert all(perplexity(best) < perplexity(other) for other in [LOG_WEIGHTS, *(best + steps)])
    assert mixture.shares(observed, SIZE, best).sum() == pytest.approx(1)


def test_pruning_keeps_the_phrases_that_matter():
    phrase = [START, 150, 160, 170, END]
    model = prune(model_of(zipf_sentences(2000, 1) + 30 * [phrase]), SIZE + 20)
    assert model.probabilities(np.array(phrase))[1:].min() > 0.5


def test_words_that_are_cut_leave_their_probability_to_the_unknown_word():
    tokens = np.concatenate(zipf_sentences(2000, 1))
    model = kneser_ney(tokens, 3, SIZE)
    kept = commonest_words(model, 40)
    unigrams = next(limit_vocabulary(model, kept).ngram_probabilities())
    assert unigrams[UNKNOWN] > (~kept[tokens]).mean()


def test_only_training_text_adds_words():
    vocabulary = Vocabulary("cs", raw=True)
    assert vocabulary.learn(["Ano, ano\n\n", "ne"]).tolist() == [START, 3, 4, 3, END, START, 5, END]
    assert vocabulary.encode(["NE možná\n"]).tolist() == [START, 5, UNKNOWN, END]
    assert vocabulary.words[3:] == ["ano", ",", "ne"]


@given(
    st.text([*"aΣ .,-'1\n\t\u00a0中(«،\u064e", "و", "ب", "ل", "ـ", "ا", "ی", "\ufefb", "\ufdfa"], max_size=40)
)
@example("قال و قد لـ الخليج\nو قد (و بـ أنه")
def test_raw_text_gets_the_tokens_of_the_preset(text):
    vocabulary = Vocabulary("ar", raw=True)
    ids = vocabulary.learn([text])
    lines = filter(None, (tokenise(line, "ar") for line in text.split("\n")))
    assert " ".join(vocabulary.words[n] for n in ids) == " ".join(f"<s> {line} </s>" for line in lines)
