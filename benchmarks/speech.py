"""Word errors of PocketSphinx on synthetic English news, before and after adapting to its own first pass.

Needs flite, and the corpus `abc` or `reuters` of NLTK's data: `python -m benchmarks.speech corpora/abc`.
"""

import random
import re
import subprocess
import tempfile
import wave
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import numpy as np
from num2words import num2words
from pocketsphinx import Decoder, get_model_path

import rubrika
from benchmarks.measure import report
from benchmarks.perplexity import make_store
from rubrika.ngrams.transcripts import transcript_sentences

VOICES = ("slt", "rms", "awb")
# The first hundred are for testing, and the next for choosing settings.
_UNSEEN = 200
_WIRE = {
    "mln": "million",
    "dlr": "dollar",
    "dlrs": "dollars",
    "cts": "cents",
    "pct": "percent",
    "stg": "sterling",
    "bpd": "barrels per day",
}


@dataclass
class Recording:
    sentences: list[str]
    audio: list[bytes]
    passes: dict[str, list[str]] = field(default_factory=dict)

    def errors(self, name: str) -> int:
        return sum(map(edit_distance, self.sentences, self.passes[name]))


def read_abc(folder: Path) -> Iterator[dict[str, Any]]:
    for topic in ("rural", "science"):
        for n, text in enumerate(re.split(r"\n\s*\n", (folder / f"{topic}.txt").read_text("latin-1"))):
            title, _, text = text.strip().partition("\n")
            yield {"id": f"{topic}-{n}", "title": title, "text": text, "labels": [topic]}


def read_reuters(folder: Path) -> Iterator[dict[str, Any]]:
    """Without its tables and ticker symbols, and with the wire's abbreviations written out."""
    for name, *labels in map(str.split, (folder / "cats.txt").read_text().splitlines()):
        title, _, text = (folder / name).read_text("latin-1").partition("\n")
        text = re.sub(r"&lt;([^<>]*)>", lambda tag: tag[1] if " " in tag[1] else "", text)
        paragraphs = [
            re.sub(r"\w+", lambda word: _WIRE.get(word[0].lower(), word[0]), " ".join(paragraph.split()))
            for paragraph in re.split(r"\n {6}", text)
            if re.search(r'[a-z]\."?\s*$', paragraph) and not re.search(r"\S {3}| vs ", paragraph)
        ]
        yield {"id": name, "title": title.title(), "text": "\n".join(paragraphs), "labels": labels}


def read_corpus(folder: Path) -> list[dict[str, Any]]:
    """Its articles of three lines or more, shuffled. Numbers are spelt here, as `spoken` has no English."""

    def spell(number: re.Match[str]) -> str:
        is_year = re.fullmatch(r"(19|20)\d\d", number[0])
        return f" {num2words(number[0].replace(',', ''), to='year' if is_year else 'cardinal')} "

    def spelt(text: str) -> str:
        text = re.sub(r"\$([\d,.]*\d(?: [mb]illion)?)", r"\1 dollars", text).replace("%", " per cent")
        return re.sub(r"\d+(?:,\d{3})*(?:\.\d+)?", spell, text)

    articles = []
    for article in (read_reuters if (folder / "cats.txt").exists() else read_abc)(folder):
        title, text = spelt(article["title"]), spelt(article["text"])
        if transcript_sentences(f"{title}\n{text}", "en", "raw").count("\n") >= 3:
            articles.append(article | {"title": title, "text": text})
    random.Random(0).shuffle(articles)
    return articles


def write_dictionary(words: set[str], path: Path) -> None:
    """PocketSphinx's own pronunciations and, for the words that it lacks, flite's letter-to-sound rules."""
    with Path(get_model_path("en-us/cmudict-en-us.dict")).open(encoding="utf-8") as file:
        entries = [entry for entry in file if re.split("[ (]", entry)[0] in words]
    for word in sorted(words - {entry.split()[0] for entry in entries}):
        phones = subprocess.check_output(["t2p", word], text=True) if word.isascii() else ""
        if phones := re.sub(r"pau|\d", "", phones).upper().replace("AXR", "ER").replace("AX", "AH").strip():
            entries.append(f"{word} {phones}\n")
    path.write_text("".join(entries), encoding="utf-8")


def synthesise(sentence: str, voice: str, folder: Path) -> bytes:
    subprocess.run(["flite", "-voice", voice, "-t", sentence, "-o", folder / "speech.wav"], check=True)
    with wave.open(str(folder / "speech.wav")) as file:
        return file.readframes(file.getnframes())


def recognise(decoder: Decoder, recording: Recording) -> list[str]:
    lines = []
    # Each pass starts with the same estimate of the channel.
    decoder.reinit_feat()
    for audio in recording.audio:
        decoder.start_utt()
        decoder.process_raw(audio, full_utt=True)
        decoder.end_utt()
        lines.append(hypothesis.hypstr if (hypothesis := decoder.hyp()) else "")
    return lines


def edit_distance(reference: str, hypothesis: str) -> int:
    row = list(range(len(hypothesis.split()) + 1))
    for n, word in enumerate(reference.split(), 1):
        above, row = row, [n]
        for at, heard in enumerate(hypothesis.split()):
            row.append(min(above[at + 1] + 1, row[at] + 1, above[at] + (word != heard)))
    return row[-1]


def record(unseen: list[dict[str, Any]], trained: str, words: int, folder: Path) -> Iterator[Recording]:
    """Whole articles, less the sentences that the training text has, until there are enough words."""
    for n, article in enumerate(unseen):
        lines = transcript_sentences(article["text"], "en", "spoken").splitlines()
        sentences = [line for line in lines if line and not (line.count(" ") >= 7 and line in trained)]
        if sentences and words > 0:
            words -= sum(len(sentence.split()) for sentence in sentences)
            yield Recording(sentences, [synthesise(s, VOICES[n % len(VOICES)], folder) for s in sentences])


def fewer_errors(before: list[int], after: list[int]) -> str:
    """With a 95 % interval, by a paired bootstrap over articles."""
    draws = np.random.default_rng(0).integers(len(before), size=(10_000, len(before)))
    falls = 1 - np.array(after)[draws].sum(axis=1) / np.array(before)[draws].sum(axis=1)
    low, high = np.percentile(falls, [2.5, 97.5])
    return f"{1 - sum(after) / sum(before):.1%} ({low:.1%} to {high:.1%})"


@click.command()
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--words", default=12_000, help="How much to speak.")
def main(corpus: Path, words: int) -> None:
    articles = read_corpus(corpus)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        db = make_store(folder / "store", articles[_UNSEEN:], "en")
        trained = "\n".join(transcript_sentences(a["text"], "en", "spoken") for a in articles[_UNSEEN:])
        general = rubrika.lm(folder / "general.arpa", preset="spoken", db=db)
        write_dictionary(set(general.word_list.read_text(encoding="utf-8").split()), folder / "news.dict")

        def decoder(model: Path) -> Decoder:
            return Decoder(lm=str(model), dict=str(folder / "news.dict"), fwdflat=False, loglevel="FATAL")

        recordings, first = list(record(articles[:100], trained, words, folder)), decoder(general.path)
        for n, recording in enumerate(recordings):
            recording.passes["general"] = recognise(first, recording)
            (folder / "first.txt").write_text("\n".join(recording.passes["general"]))
            adapted = rubrika.lm(folder / "adapted.arpa", preset="spoken", like=folder / "first.txt", db=db)
            second, other = decoder(adapted.path), recordings[n - 1]
            recording.passes["adapted to its first pass"] = recognise(second, recording)
            other.passes["adapted to another article's"] = recognise(second, other)
            click.echo(
                f"{n + 1}/{len(recordings)} {[recording.errors(p) for p in recording.passes]}", err=True
            )

    spoken = sum(len(sentence.split()) for recording in recordings for sentence in recording.sentences)
    errors = {name: [recording.errors(name) for recording in recordings] for name in recordings[0].passes}
    report(
        f"Word errors in {len(recordings)} unseen articles and {spoken:,} words, with models of "
        f"{general.words:,} words",
        ("model", "errors", "word error rate", "fewer errors (95 % interval)"),
        [
            (name, sum(own), f"{sum(own) / spoken:.1%}", fewer_errors(errors["general"], own))
            for name, own in errors.items()
        ],
    )


if __name__ == "__main__":
    main()
