from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.storage.database import open_store


def test_postgresql_knows_the_size_of_a_table_as_soon_as_it_has_grown(postgresql_db):
    keywords = ("sport", "kultura", "počasí", "doprava")
    batch = [
        Article(source="wire", external_id=str(n), text=f"zpráva {n}", keywords=keywords) for n in range(5000)
    ]
    with open_store(postgresql_db, create=True) as store:
        with store.write() as connection:
            ingest(connection, batch)
        with store.read() as connection:
            sizes = dict(connection.exec_driver_sql("SELECT relname, reltuples FROM pg_class").all())
    assert (sizes["articles"], sizes["article_topics"]) == (5000, 20_000)
