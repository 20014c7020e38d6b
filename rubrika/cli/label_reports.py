"""The results of the labelling commands as text."""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict
from itertools import groupby
from typing import TYPE_CHECKING

from rubrika.cli.output import shelf_name, table

if TYPE_CHECKING:
    from rubrika.api.labels.evaluation import Evaluation
    from rubrika.api.labels.explanation import Explanation
    from rubrika.api.labels.labelling import Labelled
    from rubrika.api.labels.review import Corrected, Correction, Uncertain
    from rubrika.api.labels.stored_models import SourceModel
    from rubrika.api.labels.topic_sizes import KeywordGroup, SourceLabels, Topics, TopicSize
    from rubrika.api.labels.training import Trained
    from rubrika.storage.topics.model_store import LabelMeaning, StoredModel

MOST_BAD_LINES = 1000
_KEYWORDS_SHOWN = 8


def _shelf(
    result: Trained
    | Labelled
    | Evaluation
    | TopicSize
    | KeywordGroup
    | SourceLabels
    | LabelMeaning
    | StoredModel,
) -> str:
    return shelf_name(result.source, result.language)


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _figures(headers: list[str], rows: list[list[str]], texts: int = 1) -> str:
    """A table whose columns after the first few hold figures."""
    from tabulate import tabulate

    aligned = ["left"] * texts + ["right"] * (len(headers) - texts)
    return tabulate(rows, headers, disable_numparse=True, colalign=aligned if rows else None)


def trained(model: Trained) -> str:
    if model.scheme:
        return _trained_scheme(model)
    articles = f"{model.articles:,}" + (
        f" of the {model.labelled:,} labelled" if model.labelled > model.articles else ""
    )
    made_of = f" made of {model.keywords:,} keywords" if model.keywords else ""
    quality = model.quality
    lines = [
        f"Trained {model.name} on {articles} articles of {_shelf(model)}: {model.topics:,} topics{made_of}.",
        f"Expect F1 of about {_percent(quality['micro_f1'])} overall and {_percent(quality['macro_f1'])} "
        "for the average topic (cross-validated).",
    ]
    if better := quality["better_method"]:
        own, other = (_percent(quality["comparison"][method]) for method in (model.method, better))
        lines.append(
            f"--method {better} would do better: {other} % right on the largest topics, against {own} %."
        )
    elif "comparison" in quality:
        lines.append(
            "A quick trial found no method that does clearly better; `rubrika evaluate` compares them all."
        )
    return "\n".join(lines)


def _trained_scheme(model: Trained) -> str:
    quality = model.quality
    sources = f"{quality['sources']:,} source{'s' * (quality['sources'] > 1)}"
    lines = [
        f"Trained {model.name} on {model.articles:,} articles of {sources}: {model.topics:,} topics. "
        f"About {quality['without_topic']:.0%} of the articles fit none."
    ]
    if quality["labels"]:
        lines.append(
            f"{model.keywords:,} of the publishers' {quality['labels']:,} labels mean a topic; "
            f"`rubrika topics --scheme {shlex.quote(str(model.scheme))}` shows which."
        )
    return "\n".join(lines)


def labelled(result: Labelled) -> str:
    why = f"\n  Why {result.model or 'none'}: {result.reason}." if result.reason else ""
    if result.model is None:
        return f"{_shelf(result)}: skipped {result.skipped:,} articles, for want of a model.{why}"
    if not result.articles:
        return f"{_shelf(result)}: nothing new for {result.model}.{why}"
    doubtful = f"; {result.without_topic:,} are too doubtful to get a topic" if result.without_topic else ""
    return f"{_shelf(result)}: labelled {result.articles:,} articles with {result.model}{doubtful}.{why}"


def evaluation(result: Evaluation, limit: int) -> str:
    best = result.best
    overall = _figures(
        [
            "method",
            "precision",
            "recall",
            "micro F1",
            "macro F1",
            *(f"P@{k}" for k in best.precision_at),
            "ECE",
        ],
        [
            [
                each.method,
                *map(
                    _percent,
                    (each.precision, each.recall, each.micro_f1, each.macro_f1, *each.precision_at.values()),
                ),
                f"{each.calibration_error:.3f}",
            ]
            for each in result.methods
        ],
    )
    by_topic = _figures(
        [
            "topic",
            "articles",
            *(f"{each.method} {part}" for each in result.methods for part in ("P", "R", "F1")),
        ],
        [
            [
                row[0].topic,
                f"{row[0].articles:,}",
                *(_percent(x) for t in row for x in (t.precision, t.recall, t.f1)),
            ]
            for row in zip(*(each.topics[:limit] for each in result.methods), strict=True)
        ],
    )
    parts = [
        f"{_shelf(result)}: {result.description}",
        overall,
        result.verdict,
        by_topic + _more(len(best.topics) - limit),
    ]
    if best.confusions:
        rows = [[c.expected, c.chosen, f"{c.articles:,}"] for c in best.confusions[:10]]
        parts.append(_figures(["missed topic", f"{best.method} chose instead", "articles"], rows, texts=2))
    return "\n\n".join(parts)


def _more(count: int) -> str:
    return f"\n… and {count:,} more; see --limit or --json" if count > 0 else ""


def explanation(result: Explanation) -> str:
    lines = [f"Article {result.article_id}" + (f": {result.title}" if result.title else "")]
    for whose, names in (("Editor's", result.editor_topics), ("Corrected", result.user_topics)):
        if names:
            lines.append(f"{whose} topics: {', '.join(names)}")
    if not result.topics:
        lines.append(f"{result.model} knows none of its words, and gives it no topic.")
    for topic in result.topics:
        verdict = "chooses" if topic.chosen else "does not choose"
        lines.append(f"\n{result.model} {verdict} {topic.topic} (probability {topic.score:.2f})")
        lines += [f"{each.weight:>10.3g}  {each.words}" for each in topic.evidence]
    return "\n".join(lines)


def topics(result: Topics, limit: int) -> str:
    parts = []
    for shelf, of_shelf in groupby(result.topics, _shelf):
        parts.append(f"{shelf}\n{_sizes(list(of_shelf), limit)}")
        parts[-1] += "".join(_label_notes(own) for own in result.sources if _shelf(own) == shelf)
        if groups := [group for group in result.groups if _shelf(group) == shelf]:
            lines = [_group(group) for group in groups if group.topic]
            dropped = [_group(group) for group in groups if not group.topic]
            parts.append(
                "\n".join(["Groups of keywords", *lines[:limit], *dropped]) + _more(len(lines) - limit)
            )
    if result.mapping and not parts:
        parts.append("No article has this scheme's topics yet; run `rubrika label`.")
    for shelf, meanings in groupby(result.mapping, _shelf):
        parts.append(f"What the labels of {shelf} mean\n{_mapping(list(meanings), limit)}")
    return (
        "\n\n".join(parts)
        or "No topics. Import labelled articles, or run `rubrika train` and `rubrika label`."
    )


def _sizes(sizes: list[TopicSize], limit: int) -> str:
    """Each topic's total, and its articles from each origin."""
    words: Counter[str] = Counter()
    by_origin: dict[str, Counter[str]] = defaultdict(Counter)
    for size in sizes:
        words[size.topic] += size.words
        by_origin[size.origin][size.topic] = size.articles
    origins = [origin for origin in ("editor", "model", "user") if origin in by_origin]
    rows = [
        [
            topic,
            *(f"{n:,}" if n else "" for n in (total, words[topic], *(by_origin[o][topic] for o in origins))),
        ]
        for topic, total in sum(by_origin.values(), Counter[str]()).most_common(limit)
    ]
    headers = ["topic", "articles", "words", *(f"by {origin}" for origin in origins)]
    return _figures(headers, rows) + _more(len(words) - limit)


def _mapping(meanings: list[LabelMeaning], limit: int) -> str:
    rows = [
        [
            each.label,
            (", ".join(each.topics) or "-") + " (yours)" * each.edited,
            f"{each.articles:,}",
            f"{each.share:.0%}" if each.topics else "",
        ]
        for each in meanings[:limit]
    ]
    return _figures(["label", "topic", "articles", "share"], rows, texts=2) + _more(len(meanings) - limit)


def _label_notes(labels: SourceLabels) -> str:
    notes = (
        [] if labels.use == "both" else [f"Only its {labels.use} serve as topics; --use both changes that."]
    )
    if labels.rare_keywords:
        notes.append(f"{labels.rare_keywords:,} keywords are too rare to be topics; --write-map lists them.")
    if labels.common_keywords:
        notes.append(f"On most articles, and so no topics: {', '.join(labels.common_keywords)}.")
    return "".join(f"\n{note}" for note in notes)


def corrected(result: Corrected) -> str:
    names = (name + " (a new topic)" * (name in result.new_topics) for name in result.topics)
    return f"Article {result.article_id}: {', '.join(names) or 'no correction'}"


def _group(group: KeywordGroup) -> str:
    shown = [f"{keyword} ({count:,})" for keyword, count in list(group.keywords.items())[:_KEYWORDS_SHOWN]]
    rest = f" and {len(group.keywords) - len(shown):,} more" if len(group.keywords) > len(shown) else ""
    name = f"{group.topic}, {group.articles:,} articles" if group.topic else "without a topic"
    return f"  {name}: {', '.join(shown)}{rest}"


def uncertain(articles: list[Uncertain]) -> str:
    rows = [(each.article_id, each.score, each.topic, each.source, each.title or "") for each in articles]
    return (
        table(("id", "score", "topic", "source", "title"), rows)
        if rows
        else "No model's labels; run `rubrika label`."
    )


def corrections(made: list[Correction]) -> str:
    rows = [
        (
            each.article_id,
            f"{each.corrected_at:%Y-%m-%d %H:%M}" if each.corrected_at else "",
            ", ".join(each.topics) + ("" if each.in_force else " (a copy was corrected later)"),
            each.scheme or "",
            each.source,
            each.title or "",
        )
        for each in made
    ]
    return (
        table(("id", "made (UTC)", "topics", "scheme", "source", "title"), rows)
        if rows
        else "No corrections."
    )


def models(stored: list[StoredModel], sources: list[SourceModel]) -> str:
    rows = [
        [
            *(
                model.name,
                shelf_name(model.source or "all sources", model.language),
                model.method,
                f"{model.trained_at:%Y-%m-%d %H:%M}",
            ),
            *(f"{model.articles:,}", f"{model.topics:,}"),
            *("" if model.scheme else _percent(model.quality[name]) for name in ("micro_f1", "macro_f1")),
        ]
        for model in stored
    ]
    headers = ["model", "source", "method", "trained (UTC)", "articles", "topics", "micro F1", "macro F1"]
    if not rows:
        return "No models; make one with `rubrika train`."
    notes = [
        f"{shelf_name(each.source, each.language)} "
        + (f"is labelled by {each.model}" if each.model else "has no model")
        + (f": {each.reason}." if each.reason else ".")
        for each in sources
        if each.borrowed or not each.model
    ]
    return "\n\n".join(filter(None, (_figures(headers, rows, texts=4), "\n".join(notes))))
