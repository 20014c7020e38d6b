import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from rubrika.ngrams.arpa import write_arpa
from rubrika.ngrams.kneser_ney import END, START, UNKNOWN, TrigramModel
from rubrika.ngrams.vocabulary import Vocabulary

SIZE = 200


def zipf_sentences(count, seed):
    rng = random.Random(seed)
    weights = [1 / rank**1.3 for rank in range(1, SIZE - 2)]
    return [[START, *rng.choices(range(3, SIZE), weights, k=rng.randint(1, 9)), END] for _ in range(count)]


def literal_model(sentences):
    """Chen and Goodman's formulas, with dictionaries."""
    seen = Counter(
        tuple(s[at : at + n]) for s in sentences for n in (1, 2, 3) for at in range(len(s) - n + 1)
    )
    preceded = Counter(gram[1:] for gram in seen)
    adjusted = {
        g: n if len(g) == 3 or g[0] == START else preceded[g] for g, n in seen.items() if g != (START,)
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


def test_agrees_with_the_literal_formulas():
    train, test = zipf_sentences(600, 1), zipf_sentences(100, 2)
    literal = literal_model(train)
    expected = [literal(tuple(s[max(0, at - 2) : at]), s[at]) for s in test for at in range(1, len(s))]
    assert TrigramModel(np.concatenate(train), SIZE).probabilities(np.concatenate(test)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("sentences", [1, 600])
@pytest.mark.parametrize("context", [[], [3], [3, 4], [SIZE - 1, UNKNOWN]])
def test_probabilities_sum_to_one(sentences, context):
    model = TrigramModel(np.concatenate(zipf_sentences(sentences, 1)), SIZE)
    chances = [
        model.probabilities(np.array([START, *context, word]))[-1] for word in range(SIZE) if word != START
    ]
    assert min(chances) > 0
    assert sum(chances) == pytest.approx(1)


def test_kenlm_reads_the_arpa_file_and_agrees(tmp_path):
    kenlm = pytest.importorskip("kenlm")
    words = ["<unk>", "<s>", "</s>", *(f"ř{n}" for n in range(3, SIZE))]
    model, test = TrigramModel(np.concatenate(zipf_sentences(300, 1)), SIZE), zipf_sentences(100, 2)
    write_arpa(model, words, tmp_path / "model.arpa")
    loaded = kenlm.Model(str(tmp_path / "model.arpa"))
    scores = [score for s in test for score, _, _ in loaded.full_scores(" ".join(words[w] for w in s[1:-1]))]
    assert np.log10(model.probabilities(np.concatenate(test))) == pytest.approx(scores, abs=1e-4)


def test_only_training_text_adds_words():
    vocabulary = Vocabulary(raw=True)
    assert vocabulary.learn(["Ano, ano\n\n", "ne"]).tolist() == [START, 3, 4, 3, END, START, 5, END]
    assert vocabulary.encode(["NE možná\n"]).tolist() == [START, 5, UNKNOWN, END]
    assert vocabulary.words[3:] == ["ano", ",", "ne"]
