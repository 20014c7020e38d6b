"""How often a score of 0.8 or more is right on short texts, another publisher and text of no known topic."""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.label_quality import LANGUAGES, NAMES
from benchmarks.measure import report
from benchmarks.papers import labelled
from rubrika.classify.methods import METHODS
from rubrika.classify.model import Model, train

HIGH = 0.8
# Training leaves out these topics' articles, which then stand for text that fits no topic.
WITHHELD = {
    "ctdc": {"spo", "kul", "met"},
    "pirati": {"sport", "kultura", "školství"},
    "sanad": {"religion", "tech"},
    "ant": {"sport", "culture"},
}
# Another publisher, and its labels that say the same as the model's. These pairings are model-written.
_CZECH = {"doprava": "dpr", "životní prostředí": "ekl", "školství": "sko", "zdravotnictví": "zdr"}
SAME = {
    "ctdc": ("pirati", _CZECH),
    "pirati": ("ctdc", {ours: theirs for theirs, ours in _CZECH.items()}),
    "sanad": (
        "ant",
        {
            "sport": "sports",
            "politic": "politics",
            "internationalNews": "politics",
            "economy": "finance",
            "culture": "culture",
        },
    ),
    "ant": ("sanad", {"politics": "politic, internationalNews", "finance": "economy", "tech": "technology"}),
}

Case = list[tuple[str, Sequence[str]]]


def cases(corpus: str) -> dict[str, Case]:
    test = list(zip(*labelled(f"{corpus}.test"), strict=True))
    known = [(text, own) for text, own in test if not WITHHELD[corpus].intersection(own)]
    rng = random.Random(0)

    def excerpt(text: str, length: int) -> str:
        words = text.split()
        first = rng.randrange(max(1, len(words) - length))
        return " ".join(words[first : first + length])

    other, same = SAME[corpus]
    theirs = [
        (text, [topic for label in own if label in same for topic in same[label].split(", ")])
        for text, own in zip(*labelled(f"{other}.test"), strict=True)
    ]
    return {
        "whole articles": known,
        "first 8 words": [(" ".join(text.split()[:8]), own) for text, own in known],
        "any 5 words": [(excerpt(text, 5), own) for text, own in known],
        "any 20 words": [(excerpt(text, 20), own) for text, own in known],
        "another publisher": [(text, own) for text, own in theirs if own and not WITHHELD[corpus] & {*own}],
        "no known topic": [(text, own) for text, own in test if WITHHELD[corpus].issuperset(own)],
    }


def cell(model: Model, case: Case, judged: set[str] | None) -> str:
    """Per cent of texts with a high score, of those scores that are right, and of texts with no topic."""
    answers = model.predict([text for text, _ in case])
    high = [[topic for topic, score in labels if score >= HIGH] for labels in answers]
    right = [
        topic in own
        for topics, (_, own) in zip(high, case, strict=True)
        for topic in topics
        if judged is None or topic in judged
    ]
    precision = f"{100 * sum(right) / len(right):.0f}" if len(right) >= 10 else "-"
    sure, silent = (
        100 * sum(flags) / len(case) for flags in (map(bool, high), (not each for each in answers))
    )
    return f"{sure:.0f} / {precision} / {silent:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--uncorrected", action="store_true", help="add rows for calibration alone")
    options = parser.parse_args()
    rows = []
    for corpus in options.corpora:
        articles = zip(*labelled(f"{corpus}.train"), strict=True)
        texts, topics = zip(*((t, own) for t, own in articles if not WITHHELD[corpus] & {*own}), strict=True)
        tests = cases(corpus)
        # A Czech article has several topics, and the other publisher's labels tell of only a few.
        judged = {"another publisher": set(SAME[corpus][1].values())} if LANGUAGES[corpus] == "cs" else {}
        for method in METHODS:
            models = {method: train(texts, topics, language=LANGUAGES[corpus], method=method)}
            if options.uncorrected:
                models[f"{method}, uncorrected"] = replace(models[method], confidence=None)
            rows += [
                [corpus, name, *(cell(model, case, judged.get(kind)) for kind, case in tests.items())]
                for name, model in models.items()
            ]
    title = f"Per cent of texts that score {HIGH} or more / of such scores that are right / with no topic"
    report(title, ["corpus", "method", *tests], rows)


if __name__ == "__main__":
    main()
