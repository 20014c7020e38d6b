"""Publishers' saved pages with their reference values, and the measures of an extractor on them."""

import gzip
import json
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from rubrika.crawler.extract import extract_page
from rubrika.crawler.page_rules import PageRules

SETS = ("scrapinghub", "fundus", "arabic")


class Found(NamedTuple):
    text: str = ""
    title: str | None = None
    day: str | None = None


class Saved(NamedTuple):
    folder: str
    gold: dict[str, Any]
    body: bytes

    @property
    def held_out(self) -> bool:
        """A third of the publishers, whose pages were not looked at while the rules were written."""
        host = (urlsplit(self.gold["url"]).hostname or "").removeprefix("www.")
        return zlib.crc32(host.encode()) % 3 == 0


Results = Sequence[tuple[Saved, Found]]


def saved_pages(data: Path) -> Iterator[Saved]:
    for name in SETS:
        folder = data / "pages" / name
        for gold in map(json.loads, (folder / "gold.jsonl").read_bytes().splitlines()):
            yield Saved(name, gold, gzip.decompress((folder / f"{gold['id']}.html.gz").read_bytes()))


def by_rubrika(page: Saved) -> Found:
    """A rejected page counts as an empty answer."""
    found = extract_page(
        page.body, page.gold["url"], "text/html; charset=utf-8", {}, PageRules(), "pages", has_rights=True
    )
    for article in found.articles:
        return Found(article.text, article.title, str(article.published_on))
    return Found()


def comparable(text: str | None) -> str:
    visible = (c for c in unicodedata.normalize("NFC", text or "") if unicodedata.category(c) != "Cf")
    return " ".join("".join(visible).split())


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", comparable(text))
    return Counter(tuple(words[n : n + 4]) for n in range(max(bool(words), len(words) - 3)))


def precision_and_recall(gold: str, text: str) -> tuple[float, float]:
    wanted, got = shingles(gold), shingles(text)
    right = (wanted & got).total()
    return right / max(1, got.total()), right / max(1, wanted.total())


def text_f1(results: Results, folder: str) -> float:
    """Word 4-grams: precision and recall are each averaged over the pages."""
    pairs = [precision_and_recall(p.gold["text"], found.text) for p, found in results if p.folder == folder]
    precision, recall = map(fmean, zip(*pairs, strict=True))
    return 2 * precision * recall / (precision + recall)


def right_days(results: Results, folders: Sequence[str] = SETS) -> float:
    dated = [(page, found) for page, found in results if page.gold.get("date") and page.folder in folders]
    return fmean(page.gold["date"][:10] == found.day for page, found in dated)


def exact_titles(results: Results) -> float:
    titled = [(page.gold["title"], found.title) for page, found in results if page.gold.get("title")]
    return fmean(comparable(gold) == comparable(title) for gold, title in titled)
