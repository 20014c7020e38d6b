"""The peer of `import` plus `export`: datatrove's quality filters, deduplication and PII formatter.

Run as `python -m benchmarks.datatrove_peer INPUT_FOLDER OUTPUT_FOLDER`. The settings are its defaults,
except that Gopher's rule on English stop words is off. It writes text by topic and split. Sentences are split
by one regular expression, and no line is cleaned, which is less work than Rubrika does.
"""

import re
import sys
import zlib
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup.minhash import (
    MinhashConfig,
    MinhashDedupBuckets,
    MinhashDedupCluster,
    MinhashDedupFilter,
    MinhashDedupSignature,
)
from datatrove.pipeline.filters import GopherQualityFilter, GopherRepetitionFilter
from datatrove.pipeline.formatters import PIIFormatter
from datatrove.pipeline.readers import JsonlReader
from xxhash import xxh64_intdigest

WORKERS = 2
LANGUAGE = "arb_Arab"
_SENTENCE_END = re.compile(r"(?<=[.!؟])\s+")


def write_text(out: Path, documents: Iterable[Any], rank: int = 0, world_size: int = 1) -> None:
    with ExitStack() as stack:
        files = {}
        for document in documents:
            split = {0: "test", 1: "dev"}.get(zlib.crc32(document.id.encode()) % 20, "train")
            lines = _SENTENCE_END.sub("\n", document.text) + "\n"
            for topic in ("", *document.metadata["labels"]):
                if (path := out / topic / f"{split}-{rank}.txt") not in files:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    files[path] = stack.enter_context(path.open("w", encoding="utf-8"))
                files[path].write(lines)


def main(inputs: str, out: str) -> None:
    signatures = MinhashDedupSignature(f"{out}/signatures", language=LANGUAGE)
    # The same hash as its own, which passes `str` to an xxhash that since version 4 takes only bytes.
    signatures._hash_func = lambda shingle: xxh64_intdigest(shingle.encode())
    stages = (
        (WORKERS, [JsonlReader(inputs), signatures]),
        (MinhashConfig().num_buckets, [MinhashDedupBuckets(f"{out}/signatures", f"{out}/buckets")]),
        (1, [MinhashDedupCluster(f"{out}/buckets", f"{out}/remove")]),
        (
            WORKERS,
            [
                JsonlReader(inputs),
                MinhashDedupFilter(f"{out}/remove"),
                GopherRepetitionFilter(language=LANGUAGE),
                GopherQualityFilter(language=LANGUAGE, min_stop_words=None),
                PIIFormatter(),
                partial(write_text, Path(out, "text")),
            ],
        ),
    )
    for number, (tasks, steps) in enumerate(stages):
        # Forking spares each worker the imports.
        LocalPipelineExecutor(
            steps, tasks, min(tasks, WORKERS), f"{out}/logs/{number}", start_method="fork"
        ).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
