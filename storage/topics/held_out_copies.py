"""Finding the stored copies of a test file's articles, so that a model is not tested on what it learnt."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter

from sqlalchemy import Connection, func, select

from rubrika.storage.bulk import among, integers, prefer_indexes
from rubrika.storage.duplicates.copies import shared_words, wordings
from rubrika.storage.duplicates.fingerprints import fingerprints
from rubrika.storage.tables.articles import articles
from rubrika.storage.tables.index import duplicate_keys
from rubrika.text.folded_words import FoldedWords, in_pieces

_MOST_COMPARISONS = 8


def stored_copies(connection: Connection, texts: Sequence[tuple[str | None, str]]) -> set[int]:
    """The groups, by their first ids, that hold a copy of one of these pairs of a title and a text."""
    prefer_indexes(connection)
    groups: set[int] = set()
    for piece in in_pieces(texts, itemgetter(1)):
        keys = [
            own.keys for own in fingerprints(FoldedWords([part or "" for pair in piece for part in pair]))
        ]
        wanted = among(connection, duplicate_keys.c.key, set().union(*keys))
        owners = dict(integers(connection, duplicate_keys.c["key", "article_id"], wanted).tolist())
        met = (Counter(owners[key] for key in own if key in owners) for own in keys)
        suspects = [[id_ for id_, _ in each.most_common(_MOST_COMPARISONS)] for each in met]
        query = select(
            articles.c.id, func.coalesce(articles.c.duplicate_of, articles.c.id), *articles.c["title", "text"]
        )
        rows = connection.execute(query.where(among(connection, articles.c.id, set().union(*suspects)))).all()
        worded = wordings((row.title, row.text) for row in rows)
        stored = {row[0]: (row[1], wording) for row, wording in zip(rows, worded, strict=True)}
        for wording, ids in zip(wordings(piece), suspects, strict=True):
            groups.update(
                stored[id_][0] for id_ in ids if id_ in stored and shared_words(wording, stored[id_][1])
            )
    return groups
