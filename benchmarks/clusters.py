"""Keyword clusters on pirati, beside dropping the rare keywords and random groups of the same sizes."""

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.inputs import records
from benchmarks.label_quality import f1, predicted
from benchmarks.measure import CORPORA, report, rubrika
from rubrika.api.labels.topic_map import read_topic_map_file, write_topic_map_file
from rubrika.classify.keywords.clusters import MIN_ARTICLES
from rubrika.classify.methods import METHODS
from rubrika.storage.topics.examples import map_keywords


def shuffled(clusters: dict[str, str], sizes: Counter[str], seed: int) -> dict[str, str]:
    """Each group keeps its name's keyword. The others change places with keywords of as many articles."""
    rng = random.Random(seed)
    topic_map = dict(clusters)
    for size in sorted(set(sizes.values())):
        members = [k for k, topic in clusters.items() if sizes[k] == size and topic not in ("", k)]
        topic_map |= zip(members, rng.sample([clusters[k] for k in members], len(members)), strict=True)
    return topic_map


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=METHODS, default="nb")
    parser.add_argument("--groups", action="store_true", help="also print the groups")
    options = parser.parse_args()
    train, test = ([record["labels"] for record in records(f"pirati.{part}")] for part in ("train", "test"))
    sizes = Counter(keyword for keywords in train for keyword in keywords)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        db, written = Path(scratch, "store.db"), Path(scratch, "clusters.csv")
        command = ["--db", db, "train", "--method", options.method, "--name", "tried"]
        rubrika("--db", db, "import", CORPORA / "pirati.train.jsonl.gz", "--lang", "cs")
        rubrika(*command, "--clusters")
        groups = rubrika("--db", db, "topics", "--limit", 1000, "--write-map", written).stdout
        clusters = read_topic_map_file(written)
        topic_maps = {
            "every keyword": {keyword: keyword for keyword in {*sizes, *(k for own in test for k in own)}},
            "rare keywords dropped": {k: k if size >= MIN_ARTICLES else "" for k, size in sizes.items()},
            "random groups": shuffled(clusters, sizes, seed=0),
            "clusters": clusters,
        }
        for name, topic_map in topic_maps.items():
            file = Path(scratch, f"{name}.map.csv")
            write_topic_map_file(
                file, ((keyword, topic, sizes[keyword]) for keyword, topic in topic_map.items())
            )
            [model] = json.loads(rubrika(*command, "--topic-map", file, "--json").stdout)
            chosen = predicted(db, "tried", CORPORA / "pirati.test.jsonl.gz")
            true = [map_keywords([k for k in own if k in topic_map], topic_map) for own in test]
            covered = [n for n, own in enumerate(true) if own]
            rows.append(
                [
                    name,
                    model["topics"],
                    sum(bool(topic_map.get(keyword)) for keyword in sizes),
                    f"{100 * model['articles'] / len(train):.1f} / {100 * len(covered) / len(test):.1f}",
                    "{:.1f} / {:.1f}".format(
                        *f1([true[n] for n in covered], [list(chosen[n]) for n in covered])
                    ),
                ]
            )
    headers = ["", "topics", "keywords in them", "% of articles covered, train / test", "micro / macro F1"]
    report(f"Keyword clusters on pirati, with {options.method}", headers, rows)
    if options.groups:
        print(groups[groups.index("Groups of keywords") :])


if __name__ == "__main__":
    main()
