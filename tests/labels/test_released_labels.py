"""Corrections, topic maps and borrowed labels from before there were current topics."""

from datetime import UTC, datetime

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, insert

import rubrika
from rubrika.storage import migrate
from rubrika.storage.database import locate
from tests.labels.conftest import Archive

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def article(id_, source, revision, **fields):
    unused = {
        "words": 1,
        "digest": 0,
        "details_digest": 0,
        "stored_at": NOW,
        "kind": "article",
        "text": "text",
    }
    names = {"id": id_, "external_id": str(id_), "source": source, "language": "cs"}
    return unused | names | {"revision": revision, "duplicate_of": None} | fields


def model(name, source, size, day, **fields):
    unused = {"method": "nb", "topics": 2, "through_revision": 1, "checked_revision": 1, "payload": b""}
    names = {"name": name, "source": source, "language": "cs", "trained_at": NOW.replace(day=day)}
    return unused | names | {"articles": size, "quality": {}, "plan": {}, "topic_map": {}} | fields


LABELS = [
    *((1, "hokej", "editor", 1), (2, "b", "user", 1), (2, "a", "user", 2), (3, "c", "user", 1)),
    *((4, "sport", "large", 1), (4, "jiné", "small", 1)),
]
ROWS = {
    "sources": [{"name": name, "has_keywords": name == "noviny"} for name in ("noviny", "blog")],
    "articles": [
        *(article(1, "noviny", 1), article(2, "noviny", 6)),
        *(article(3, "noviny", 5, duplicate_of=2), article(4, "blog", 4)),
    ],
    "article_topics": [
        dict(zip(("article_id", "topic", "origin", "rank", "score"), (*row, 1.0), strict=True))
        for row in LABELS
    ],
    "models": [model("large", "noviny", 900, 1, topic_map={"hokej": "sport"}), model("small", "jiný", 20, 2)],
    "labellings": [{"model": name, "source": "blog", "through_revision": 4} for name in ("large", "small")],
}


def test_they_count_as_they_did(db):
    engine, tables = create_engine(locate(db)), MetaData()
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrate.SCRIPTS))
        command.upgrade(config, "0001")
        tables.reflect(connection, only=list(ROWS))
        for name, rows in ROWS.items():
            connection.execute(insert(tables.tables[name]), rows)
    engine.dispose()
    assert Archive(db).current() == {1: ["sport"], 2: ["b", "a"], 3: ["b", "a"], 4: ["sport"]}
    assert [(each.article_id, each.in_force) for each in rubrika.corrections(db=db)] == [
        (2, True),
        (3, False),
    ]
    assert [each.model for each in rubrika.source_models(db=db)] == ["large", "large"]
