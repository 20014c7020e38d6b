"""Ranked search. The database's index finds the articles; they are scored here, alike for both databases."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection, select

from rubrika.storage.articles.selection import Selection
from rubrika.storage.bulk import among, prefer_indexes
from rubrika.storage.search.index import parts
from rubrika.storage.search.matching import Matches, Wanted
from rubrika.storage.search.snippets import snippet
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.index import article_terms, indexed_languages
from rubrika.text.query import Clause, clauses, parse_query

# Fewer matches are all ranked. Of more, the latest so many are, and the latest about the words.
_ALL_RANKED = 1000
_RANKED = 300
# Topics and phrases are checked article by article, which costs more for each one found.
_RANKED_IF_CHECKED = 100
# BM25's constants, with a usual article's length in place of the store's mean.
_K1, _B, _USUAL_WORDS = 1.2, 0.75, 300
_TITLE_USES = 3
_OTHER_FORM = 0.5


@dataclass(frozen=True)
class Hit:
    id: int
    external_id: str
    source: str
    url: str | None
    title: str | None
    language: str | None
    published_on: date | None
    duplicate_of: int | None
    snippet: str
    marks: list[tuple[int, int]]
    """Where the words found start and end in the snippet."""
    score: float


def find(connection: Connection, query: str, selection: Selection, limit: int, offset: int) -> list[Hit]:
    """A page of the matches: the ranked ones, the best first, and then the rest, the latest first.

    Which are ranked does not depend on the page, so the pages hold each match once.
    """
    if not (phrases := parse_query(query)):
        return []
    wanted = _wanted(connection, phrases, selection)
    matches = Matches(connection, wanted, selection)
    if matches.are_fewer_than(_ALL_RANKED):
        ranked, complete = set(matches.latest(_ALL_RANKED)), True
    else:
        checked = selection.topics or any(len(words) > 1 for words in phrases)
        most = _RANKED_IF_CHECKED if checked else _RANKED
        ranked = set(matches.latest(most))
        complete = len(ranked) < most
        ranked.update(() if complete else matches.latest_about(most))
    rest = []
    if not complete and (beyond := offset + limit - len(ranked)) > 0:
        rest = [id_ for id_ in matches.latest(offset + limit) if id_ not in ranked]
        rest = rest[max(0, offset - len(ranked)) : beyond]
    ids = [*(ranked if offset < len(ranked) else ()), *rest]

    # Having the words side by side, as typed, counts like one more word.
    together = [[word for words in phrases for word in words]] if len(phrases) > 1 else []
    scored = {code: [*wanted[code], *(own[:1] for own in clauses(together, code or None))] for code in wanted}
    entries = select(articles.c.id, articles.c.language, articles.c.words, article_terms.c.terms)
    entries = entries.join_from(articles, article_terms, articles.c.id == article_terms.c.article_id)
    entries = entries.where(among(connection, articles.c.id, ids))
    scores = {
        id_: (_score(*parts(terms), words, scored[language or ""]), id_, terms)
        for id_, language, words, terms in connection.execute(entries)
    }
    following = [scores.pop(id_) for id_ in rest]
    best = sorted(scores.values(), reverse=True)[offset : offset + limit] + following

    shown = select(*articles.c["id", "external_id", "source", "url", "title", "language", "published_on"])
    shown = shown.add_columns(articles.c.duplicate_of, articles.c.text)
    shown = shown.where(among(connection, articles.c.id, (id_ for _, id_, _ in best)))
    rows = {row.id: row._asdict() for row in connection.execute(shown)}
    hits = []
    for score, id_, terms in best:
        row = rows[id_]
        passage, marks = snippet(row.pop("text"), parts(terms)[1], scored[row["language"] or ""])
        hits.append(Hit(**row, snippet=passage, marks=marks, score=round(score, 4)))
    return hits


def count_matches(connection: Connection, query: str, selection: Selection, most: int | None = None) -> int:
    """Its time grows with the number, so it can stop at `most`."""
    phrases = parse_query(query)
    return (
        Matches(connection, _wanted(connection, phrases, selection), selection).count(most) if phrases else 0
    )


def _wanted(connection: Connection, phrases: list[list[str]], selection: Selection) -> Wanted:
    prefer_indexes(connection)
    codes = connection.scalars(select(indexed_languages)).all()
    return {
        code: clauses(phrases, code or None)
        for code in codes
        if not selection.languages or code in selection.languages
    }


def _score(head: str, body: str, words: int, query: Sequence[Clause]) -> float:
    """BM25 without inverse document frequency, which would take a pass over all the articles with a word."""
    damping = _K1 * (1 - _B + _B * words / _USUAL_WORDS)
    score = 0.0
    for own, *others in query:
        uses = _uses(head, body, own) or _OTHER_FORM * sum(_uses(head, body, other) for other in others)
        score += uses * (_K1 + 1) / (uses + damping)
    return score


def _uses(head: str, body: str, spelling: str) -> int:
    padded = f" {spelling} "
    uses = body.count(padded)
    # Two uses in a row share a space, and `count` sees only the first.
    if uses > 1:
        uses += body.count(f" {spelling}{padded}")
    return uses + _TITLE_USES * (padded in head)
