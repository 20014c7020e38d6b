"""No query on topics does more work for each article as the store grows."""

from datetime import date

import pytest
from sqlalchemy import event

import rubrika
from rubrika.api.queries import count_matches
from rubrika.storage.database import open_store

ARTICLES = 900
FILTERS = [
    {},
    {"sources": "noviny", "languages": "cs", "since": date(2020, 1, 1)},
    {"origins": "model", "min_score": 0.1},
    {"topics": ["sport", "počasí"], "sources": "noviny"},
]


@pytest.mark.parametrize("analysed", [False, True])
def test_sqlite_takes_a_bounded_number_of_steps_for_each_article(local, analysed):
    local.add(ARTICLES)
    rubrika.train(db=local.db)
    rubrika.label(db=local.db)
    thousands = []
    with open_store(local.db) as store:
        if analysed:
            with store.write() as connection:
                connection.exec_driver_sql("ANALYZE")

        @event.listens_for(store.engine, "checkout")
        def count_steps(database, *_):
            database.set_progress_handler(lambda: thousands.append(1), 1000)

        def steps(query, *arguments, **filters):
            thousands.clear()
            query(*arguments, db=store, **filters)
            return 1000 * len(thousands) / ARTICLES

        queries = rubrika.topics, rubrika.stats, rubrika.topic_months, rubrika.articles, count_matches
        assert 0 < max(steps(query, **filters) for query in queries for filters in FILTERS) < 600
        assert steps(rubrika.describe_topic, "sport", sources="noviny") < 600
        assert steps(rubrika.least_certain, "noviny") < 600
        assert (
            steps(rubrika.articles, limit=3)
            + steps(rubrika.least_certain, limit=3)
            + steps(rubrika.correct, 1, "jiné")
            < 20
        )
        event.remove(store.engine, "checkout", count_steps)
