"""`--mix`: one shuffled stream of a given size, with given shares of topics, languages or sources."""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import partial
from itertools import product
from math import isfinite
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from rubrika.errors import RubrikaError
from rubrika.exports.manifest import UNKNOWN_LANGUAGE, MixResult, Share
from rubrika.exports.rendering import Rendered, render
from rubrika.exports.spool import Stash
from rubrika.text.folding import fold
from rubrika.text.toml_files import read_toml

REST = "*"
"""The share of the articles that no other share names."""
_TOLERANCE = 0.01
# A share is full when the gap is this part of it, or so many articles were too long for the gap.
_CLOSE_ENOUGH, _MOST_MISSES = 0.0005, 500
_MEASURED_AT_ONCE = 128

_By = Literal["topic", "language", "source"]
_Budget = Annotated[int, Meta(ge=1, le=10**15)]
_Numbers = NDArray[np.int64]


class MixFile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    words: _Budget | None = None
    tokens: _Budget | None = None
    tokenizer: str | None = None
    by: _By | Annotated[tuple[_By, ...], Meta(min_length=1)] = "topic"
    shares: dict[str, Annotated[float, Meta(ge=0)]] = {}
    temperature: Annotated[float, Meta(gt=0)] | None = None
    repeats: Annotated[int, Meta(ge=1, le=100)] = 1
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0

    def __post_init__(self) -> None:
        if (self.words is None) == (self.tokens is None):
            raise ValueError("give the budget as either `words` or `tokens`")
        if (self.tokens is None) != (self.tokenizer is None):
            raise ValueError("`tokens` and `tokenizer`, the path of a tokenizer.json, go together")
        if self.shares and self.temperature:
            raise ValueError("give either [shares] or `temperature`")
        if self.shares and not (isfinite(total := sum(self.shares.values())) and total):
            raise ValueError("the shares must add up to a number above 0")


class Mix:
    """Offer it the training articles, then draw from them."""

    def __init__(self, path: Path) -> None:
        path = path.expanduser()
        if not path.is_file():
            raise RubrikaError(f"there is no file {path}; --mix takes a TOML file with a budget and shares")
        self._path, self._file = path, read_toml(path, MixFile)
        self._by = (self._file.by,) if isinstance(self._file.by, str) else self._file.by
        self.identity: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self._file))
        self._count_tokens = None
        if self._file.tokenizer:
            tokenizer = path.parent / Path(self._file.tokenizer).expanduser()
            self._count_tokens = _token_counter(tokenizer)
            self.identity["tokenizer"] = hashlib.sha256(tokenizer.read_bytes()).hexdigest()
        # Of the articles offered, by their number in the stash.
        self._words, self._lots = array("q"), array("Q")
        self._members: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self._names: set[str] = set()

    def offer(self, article: Rendered, stash: Stash) -> bool:
        """Whether any share can take it."""
        if not (shares := self._shares_of(article)):
            return False
        assert article.document
        for name in shares:
            self._members[name].append(len(stash))
        self._words.append(article.words)
        self._lots.append(xxh3_64_intdigest(article.document.article.group.encode(), self._file.seed + 1))
        stash.append(replace(article, data=b""))
        return True

    def draw(self, stash: Stash, format: str) -> tuple[MixResult, Iterator[Rendered]]:
        words, lots = np.asarray(self._words), np.asarray(self._lots)
        members = {name: np.asarray(numbers) for name, numbers in sorted(self._members.items())}
        members = {name: numbers[lots[numbers].argsort(kind="stable")] for name, numbers in members.items()}
        supply = {name: int(words[numbers].sum()) for name, numbers in members.items()}
        asked, budget = self._asked(supply), self._file.words or self._file.tokens or 0
        sizes = _Sizes(words, stash, self._count_tokens)
        # An article with several topics fills one share, so the scarcest topic chooses first.
        order = sorted(asked, key=lambda name: (supply.get(name, 0) / asked[name], name))
        queues = {name: members.get(name, np.zeros(0, np.int64)) for name in order}
        targets = {name: round(asked[name] * budget) for name in order}
        drawn = _allot(queues, targets, sizes, self._file.repeats)
        shares = [
            Share(
                name=name,
                asked=targets[name],
                written=(written := int(sizes.of(numbers).sum())),
                articles=len(numbers),
                filled=abs(written - targets[name]) <= _TOLERANCE * targets[name],
            )
            for name, numbers in sorted(drawn.items())
        ]
        if not any(share.articles for share in shares):
            raise RubrikaError(f"{self._path}: no article fits the mix; check its budget, `by` and shares")
        result = MixResult(unit="tokens" if self._file.tokens else "words", budget=budget, shares=shares)
        return result, _shuffled(drawn, lots, stash, format)

    def _shares_of(self, article: Rendered) -> list[str]:
        language = article.language or UNKNOWN_LANGUAGE
        values = {"topic": article.topics, "language": [language], "source": [article.source]}
        names = list(map("/".join, product(*(values[field] for field in self._by))))
        if not (shares := self._file.shares):
            return names
        if self._by == ("topic",):
            names += [f"{language}/{topic}" for topic in article.topics]
        self._names.update(names)
        named = [name for name in names if name in shares] or [REST]
        return named if all(shares.get(name) for name in named) else []

    def _asked(self, supply: dict[str, int]) -> dict[str, float]:
        """Each share's part of the budget. At temperature T it follows its words to the power 1/T."""
        weights = {name: share for name, share in self._file.shares.items() if share}
        for name in sorted(weights.keys() - supply.keys()):
            # A share that is merely empty is reported as short, but a slip of the pen is an error.
            known = {fold(known): known for known in sorted(self._names - self._file.shares.keys())}
            if match := get_close_matches(fold(name), known, 1, cutoff=0.85):
                raise RubrikaError(
                    f"{self._path}: no article is under {name!r}; did you mean {known[match[0]]!r}?"
                )
        if not weights:
            power, most = 1 / (self._file.temperature or 1), max(supply.values(), default=1)
            weights = {name: weight for name, n in supply.items() if (weight := (n / most) ** power)}
        total = sum(weights.values())
        return {name: weight / total for name, weight in weights.items()}


class _Sizes:
    """Articles' sizes in the budget's unit. Tokens are counted only for articles that come up in the draw."""

    def __init__(
        self, words: _Numbers, stash: Stash, count_tokens: Callable[[list[str]], list[int]] | None
    ) -> None:
        self._stash, self._count_tokens = stash, count_tokens
        self._sizes = np.full(len(words), -1) if count_tokens else words

    def __len__(self) -> int:
        return len(self._sizes)

    def of(self, numbers: _Numbers) -> _Numbers:
        if self._count_tokens and len(new := numbers[self._sizes[numbers] < 0]):
            documents = (self._stash[number].document for number in new.tolist())
            self._sizes[new] = self._count_tokens([d.spaced_text for d in documents if d])
        return self._sizes[numbers]

    def each(self, numbers: _Numbers) -> Iterator[tuple[int, int]]:
        """Pairs of number and size, measured as they are asked for."""
        for start in range(0, len(numbers), _MEASURED_AT_ONCE):
            part = numbers[start : start + _MEASURED_AT_ONCE]
            yield from zip(part.tolist(), self.of(part).tolist(), strict=True)


def _allot(
    queues: dict[str, _Numbers], targets: dict[str, int], sizes: _Sizes, repeats: int
) -> dict[str, _Numbers]:
    """The articles of each share. Where one stays short, the others draw again and spare its articles."""
    spared = np.zeros(len(sizes), bool)
    while True:
        uses, drawn, needed = np.zeros(len(sizes), np.int64), {}, spared.copy()
        for name, queue in queues.items():
            ordered = queue[spared[queue].argsort(kind="stable")]
            drawn[name], gap = _fill(ordered, targets[name], sizes, uses, repeats)
            if gap > _TOLERANCE * targets[name]:
                needed[queue] = True
        if (needed == spared).all():
            return drawn
        spared = needed


def _fill(queue: _Numbers, gap: int, sizes: _Sizes, uses: _Numbers, repeats: int) -> tuple[_Numbers, int]:
    """Takes the articles that fit, in order, and every one once before any twice. Also gives the gap left."""
    taken, missed, enough = array("q"), list[int](), _CLOSE_ENOUGH * gap
    for used in range(1, repeats + 1):
        first = len(taken)
        for number, size in sizes.each(queue[uses[queue] < used]):
            if gap <= enough or len(missed) == _MOST_MISSES:
                break
            if size > gap:
                missed.append(number)
            else:
                taken.append(number)
                uses[number] += 1
                gap -= size
        if missed or gap <= enough:
            break
    numbers = np.array(taken)
    if missed and gap > enough:
        gap = _swap(numbers[first:][-_MOST_MISSES:], np.array(missed), gap, sizes, uses)
    return numbers, gap


def _swap(taken: _Numbers, spare: _Numbers, gap: int, sizes: _Sizes, uses: _Numbers) -> int:
    """Narrows a gap that no article fits, by exchanging articles in `taken` for longer spare ones."""
    while len(taken):
        gaps = gap - (sizes.of(spare) - sizes.of(taken)[:, None])
        old, new = np.unravel_index(np.abs(gaps).argmin(), gaps.shape)
        if abs(gaps[old, new]) >= abs(gap):
            break
        gap, taken[old], spare[new] = int(gaps[old, new]), spare[new], taken[old]
        uses[taken[old]] += 1
        uses[spare[new]] -= 1
    return gap


def _shuffled(
    drawn: dict[str, _Numbers], lots: NDArray[np.uint64], stash: Stash, format: str
) -> Iterator[Rendered]:
    """In the order of a hash, which no library's version changes as it might a random generator."""
    names = list(drawn)
    numbers = np.concatenate([np.zeros(0, np.int64), *drawn.values()])
    shares = np.repeat(np.arange(len(names)), [len(own) for own in drawn.values()])
    places = (xxh3_64_intdigest(lot.tobytes(), n) for n, lot in enumerate(lots[numbers].astype("<u8")))
    listed = np.zeros(len(stash), bool)
    for n in np.fromiter(places, np.uint64).argsort(kind="stable"):
        article = stash[numbers[n]]
        assert article.document
        article.document.share = names[shares[n]]
        # The ledger has an article once, however often it is repeated.
        line, listed[numbers[n]] = b"" if listed[numbers[n]] else article.ledger_line, True
        yield replace(render(article.document, format), ledger_line=line)


def _token_counter(path: Path) -> Callable[[list[str]], list[int]]:
    try:
        from tokenizers import Tokenizer
    except ImportError:
        raise RubrikaError(
            'a budget in tokens needs the extra "tokens": pip install ".[tokens]" in the checkout'
        ) from None
    try:
        tokenizer: Any = Tokenizer.from_str(path.read_text("utf-8-sig"))
    except Exception as error:  # The library raised nothing narrower before version 1.
        raise RubrikaError(f"cannot read the tokenizer {path}: {error}") from error
    if hasattr(tokenizer, "compile"):
        encode = partial(tokenizer.compile().encode_batch, padding=None, truncation=None)
    else:  # Before version 1, which `transformers` still requires.
        tokenizer.no_padding()
        tokenizer.no_truncation()
        encode = tokenizer.encode_batch
    return lambda texts: [len(encoding.ids) for encoding in encode(texts, add_special_tokens=False)]
