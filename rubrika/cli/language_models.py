"""`lm` and `perplexity`."""

from typing import TYPE_CHECKING, Any

import click

import rubrika
from rubrika.cli import options
from rubrika.cli.group import command
from rubrika.cli.output import reasons, show, table

if TYPE_CHECKING:
    from rubrika.api.language_models import LanguageModel


@command()
@click.argument("path", metavar="OUT.arpa", type=click.Path())
@click.option("--lang", "language", metavar="CODE", help="The language, if the store has several.")
@click.option("--preset", default="tokens", metavar="PRESET", help="tokens (the default) or spoken.")
@click.option("--order", type=int, default=3, metavar="N", help="From 2 to 5.  [default: 3]")
@click.option(
    "--topic", "topics", multiple=True, metavar="TOPIC", help="Adapt to this topic; may be repeated."
)
@click.option("--like", type=click.Path(), metavar="FILE", help="Adapt to this transcript or sample.")
@click.option("--test", type=click.Path(), metavar="FILE", help="Score this text, beside the general model.")
@click.option("--vocabulary", type=int, metavar="N", help="Keep this many words, the domain's commonest.")
@click.option("--max-ngrams", type=int, metavar="N", help="Prune to this many n-grams of all orders.")
@options.scheme
@options.sources
@options.dates
@options.label_filters
@click.option("--model", metavar="MODEL", help="Whose labels to use.  [default: each source's latest]")
@click.option(
    "--exclude",
    type=click.Path(),
    multiple=True,
    metavar="FILE",
    help="Leave out articles that share a long run of words with this test set; may be repeated.",
)
@click.option("--keep-low-quality", is_flag=True, help="Keep what the quality filters would drop.")
@click.option(
    "--merge-letters", is_flag=True, help="Merge letter variants, such as the forms of Arabic alef."
)
def lm(path: str, **settings: Any) -> None:
    """Write one n-gram language model: general, or adapted to topics or to a sample."""
    written = rubrika.lm(path, keep=False, **settings)
    show(written, _describe(written))


def _describe(written: "LanguageModel") -> str:
    sizes = ", ".join(f"{count:,} {n}-grams" for n, count in enumerate(written.ngrams, 1))
    cut = f"; {written.words_cut:,} rarer words did not fit" if written.words_cut else ""
    lines = [
        f"Wrote {written.path}: {sizes}.",
        f"Its {written.vocabulary:,} words are listed in {written.word_list}{cut}.",
        f"Trained on {written.articles:,} articles and {written.words:,} words "
        f"({written.language or 'unknown language'}, {written.preset}).",
    ]
    if written.left_out:
        lines.append(f"Articles left out: {reasons(written.left_out)}.")
    if written.new_words:
        lines.append(f"Words of the sample that no article has: {written.new_words:,}.")
    if len(written.parts) > 1:
        rows = [(part.name, part.articles or None, part.words, part.weight) for part in written.parts]
        lines += ["", table(("part", "articles", "words", "weight"), rows), ""]
        lines.append(
            f"The weights are fitted on {written.held_out_tokens:,} held-out tokens."
            if written.held_out_tokens
            else "No unseen sentence could be held out, so the weights are those that suit news at large."
        )
    if test := written.test:
        scores = [
            (name, f"{value:.1f}", f"{unknown:,} ({unknown / test.words:.1%})")
            for name, value, unknown in (
                ("general", test.general_perplexity, test.general_unknown_words),
                ("adapted", test.perplexity, test.unknown_words),
            )
        ]
        adapted = len(written.parts) > 1
        lines += ["", table(("model", "perplexity", "unknown words"), scores[: 1 + adapted]), ""]
        fall = f"; perplexity {'falls' if test.fall >= 0 else 'rises'} by {abs(test.fall):.1%}" * adapted
        lines.append(f"Scored {test.words:,} words{fall}.")
        if test.seen_sentences:
            lines.append(
                f"Sentences not scored, since the model was trained on them: {test.seen_sentences:,}."
            )
    return "\n".join(lines)


@command()
@click.argument("directory", metavar="DIR", type=click.Path())
@click.option("--topic", "topics", multiple=True, metavar="TOPIC", help="Only this topic; may be repeated.")
@click.option(
    "--arpa",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Also write the models here, as ARPA files.",
)
def perplexity(directory: str, db: str | None, **settings: Any) -> None:
    """Measure how much each topic of an export improves a trigram model."""
    measured = rubrika.perplexity(directory, **settings)
    rows = [
        (
            t.language,
            t.topic,
            t.train_words,
            t.test_words,
            f"{t.general:.1f}",
            f"{t.adapted:.1f}",
            f"{t.fall:.1%}",
            t.weight,
        )
        for t in measured.topics
    ]
    headers = ("language", "topic", "train words", "test words", "general", "adapted", "fall", "weight")
    lines = [table(headers, rows), "", f"Mean fall in perplexity: {measured.mean_fall:.1%}."]
    if measured.skipped:
        lines.append(
            f"Topics that lack train, dev or test text, and are not measured: {len(measured.skipped):,}."
        )
    show(measured, "\n".join(lines))
