"""FastWARC and Resiliparse, from WARC files to JSON Lines: python -m benchmarks.resiliparse_peer FILE...

Each file gets a process of its own, which is how the pair is spread over cores.
"""

import json
import sys
from multiprocessing import Pool
from pathlib import Path

from fastwarc.warc import ArchiveIterator, WarcRecordType
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import detect_encoding
from resiliparse.parse.html import HTMLTree


def extract(name: str) -> None:
    with Path(name).open("rb") as warc, Path(f"{name}.jsonl").open("w", encoding="utf-8") as out:
        for record in ArchiveIterator(warc, record_types=WarcRecordType.response):
            body = record.reader.read()
            tree = HTMLTree.parse_from_bytes(body, record.http_charset or detect_encoding(body))
            text = extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False)
            row = {"url": record.headers["WARC-Target-URI"], "title": tree.title, "text": text}
            out.write(json.dumps(row, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    with Pool(len(sys.argv) - 1) as pool:
        pool.map(extract, sys.argv[1:])
