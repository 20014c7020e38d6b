"""How much each topic's text improves a general trigram model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from scipy.optimize import minimize_scalar
from tqdm import tqdm

from rubrika.errors import RubrikaError
from rubrika.exports.formats import FORMATS
from rubrika.exports.manifest import Corpus, read_manifest
from rubrika.exports.names import on_disk
from rubrika.ngrams.arpa import write_arpa
from rubrika.ngrams.counts import UNKNOWN, Floats, Ids
from rubrika.ngrams.limits import Job
from rubrika.ngrams.model import Model, kneser_ney, known_probabilities, perplexity_of
from rubrika.ngrams.vocabulary import Vocabulary

_ORDER = 3


@dataclass(frozen=True, kw_only=True)
class TopicPerplexity:
    topic: str
    language: str | None
    general: float
    adapted: float
    """Of the general model mixed with the topic's."""
    fall: float
    """1 - adapted / general."""
    weight: float
    """Of the topic's model in the mixture."""
    train_words: int
    test_words: int
    unknown_words: int
    """Test tokens that no training text has. Neither perplexity counts them."""


@dataclass(frozen=True)
class Perplexities:
    topics: list[TopicPerplexity]
    mean_fall: float
    skipped: list[str]
    """Topics that lack train, dev or test text."""


def measure(root: Path, topics: Sequence[str] = (), arpa: Path | None = None) -> Perplexities:
    manifest = read_manifest(root)
    if not manifest:
        raise RubrikaError(f"{root} holds no export; make one with `rubrika export`")
    format_ = FORMATS.get(manifest.options["format"])
    if not (format_ and (sentences := format_.sentences)):
        raise RubrikaError(
            f"a {manifest.options['format']} export has no sentences; export with --format text"
        )
    if unknown := set(topics) - {corpus.topic for corpus in manifest.corpora}:
        raise RubrikaError(f"the export has no topic {min(unknown)!r}; its manifest.json lists them")
    chosen = [
        corpus for corpus in manifest.corpora if corpus.topic and (not topics or corpus.topic in topics)
    ]
    ready = [corpus for corpus in chosen if _has_every_split(corpus)]
    if not chosen:
        raise RubrikaError(
            f"{root} has no topics; run `rubrika train` and `rubrika label`, then export again"
        )
    if not ready:
        raise RubrikaError("no topic has text in all of train, dev and test; a topic needs some 50 articles")

    def read(corpus: Corpus, split: str) -> Iterator[str]:
        for name in corpus.splits[split].files:
            path = on_disk(root, name)
            if not path.is_file() or path.stat().st_size != manifest.files[name].bytes:
                raise RubrikaError(f"{path} is missing or has changed since the export; export again")
            yield from sentences(path)

    results: list[TopicPerplexity] = []
    for general in manifest.corpora:
        if not general.topic and (own := [corpus for corpus in ready if corpus.language == general.language]):
            vocabulary = Vocabulary(general.language, raw=manifest.options["preset"] == "raw")
            results += compare(general, own, read, vocabulary, arpa)
    skipped = [corpus.topic or "" for corpus in chosen if not _has_every_split(corpus)]
    return Perplexities(results, fmean(result.fall for result in results), skipped)


def _has_every_split(corpus: Corpus) -> bool:
    return all(split.words for split in corpus.splits.values())


def compare(
    general: Corpus,
    topics: list[Corpus],
    read: Callable[[Corpus, str], Iterable[str]],
    vocabulary: Vocabulary,
    arpa: Path | None,
) -> Iterator[TopicPerplexity]:
    """`read` gives the text of a corpus's split."""
    Job(_ORDER, derived=False).check(general.splits["train"].words)

    def train(corpus: Corpus, tokens: Ids) -> Model:
        model = kneser_ney(tokens, _ORDER, len(vocabulary))
        if arpa:
            write_arpa(model, vocabulary.words, on_disk(arpa, corpus.folder) / "model.arpa")
        return model

    everything = train(general, vocabulary.learn(read(general, "train")))
    for corpus in tqdm(topics, desc="perplexity", unit=" topics", disable=None, leave=False):
        models = (everything, train(corpus, vocabulary.encode(read(corpus, "train"))))
        dev, test = (vocabulary.encode(read(corpus, split)) for split in ("dev", "test"))
        weight = _best_weight(*(known_probabilities(model, dev) for model in models))
        broad, narrow = (known_probabilities(model, test) for model in models)
        before, after = perplexity_of(broad), perplexity_of(broad + weight * (narrow - broad))
        yield TopicPerplexity(
            topic=corpus.topic or "",
            language=corpus.language,
            general=before,
            adapted=after,
            fall=1 - after / before,
            weight=weight,
            train_words=corpus.splits["train"].words,
            test_words=corpus.splits["test"].words,
            unknown_words=int((test == UNKNOWN).sum()),
        )


def _best_weight(broad: Floats, narrow: Floats) -> float:
    """The likelihood is concave in the weight, so it has one maximum."""
    best = minimize_scalar(lambda weight: perplexity_of(broad + weight * (narrow - broad)), bounds=(0, 1))
    return round(float(best.x), 4)
