import os
import shlex
import time

import pytest
from parsel import Selector

import rubrika
from rubrika.storage.articles.ingest import ingest
from rubrika.storage.articles.record import Article
from rubrika.web import create_app
from rubrika.web.charts import Timeline


@pytest.fixture
def client(filled):
    return create_app(filled).test_client()


def page(client, path, status=200, **query):
    response = client.get(path, query_string=query or None, follow_redirects=True)
    assert response.status_code == status, response.text
    return Selector(response.text)


def texts(found, css):
    return [" ".join(each.xpath("string()").get().split()) for each in found.css(css)]


def sizes(client, **query):
    rows = page(client, "/", **query).css(".topics tbody tr")
    return {texts(row, "th")[0]: int(texts(row, "td")[0]) for row in rows}


def corrections(store, id_):
    return [label.topic for label in rubrika.articles(ids=id_, db=store)[0].labels if label.origin == "user"]


def test_topics_and_search(client):
    assert sizes(client, source="news-ar") == {"اقتصاد": 20, "رياضة": 20}
    assert "2024-03: 4, رياضة" in texts(page(client, "/", source="news-ar"), ".chart title")

    found = page(client, "/search", q="hokeje", topic="sport", since="2024-05-01")
    assert set(texts(found, "mark")) == {"hokej"}
    assert {day[:7] for day in texts(found, "time")} == {"2024-05"}

    first = page(client, "/search", source="news-ar")
    second = page(client, "/search" + first.css("[rel=next]::attr(href)").get())
    links = [link for each in (first, second) for link in each.css(".results h2 a::attr(href)").getall()]
    assert sorted(links) == [f"/articles/{n}" for n in range(41, 81)]
    assert not second.css("[rel=next]")


def test_correcting_the_least_certain_first(client, filled):
    before = sizes(client, source="news-cs")
    start = page(client, "/review", source="news-cs").css("a.primary::attr(href)").get()
    action = page(client, start).css("form[method=post]::attr(action)").get()
    assert action.startswith("/articles/81?")

    assert "Nothing was saved" in client.post(action, data={"topic": " "}).text
    following = client.post(action, data={"topic": ["zima", "počasí", ""]}, follow_redirects=True)
    assert corrections(filled, 81) == ["zima", "počasí"]
    assert following.request.path.startswith("/articles/") and following.request.path != "/articles/81"
    assert sizes(client, source="news-cs") == {"počasí": 21, "sport": 20, "zima": 1}
    assert page(client, "/articles/81").css(":checked::attr(value)").getall() == ["zima", "počasí"]

    client.post("/articles/81", data={"topic": "zima", "withdraw": ""})
    assert (corrections(filled, 81), sizes(client, source="news-cs")) == ([], before)


def test_an_article_its_models_and_crawls(client, filled):
    article, explained = page(client, "/articles/41"), rubrika.explain(41, db=filled)
    words = [each.words for each in explained.topics[0].evidence]
    assert texts(article, ".evidence li")[: len(words)] == words
    assert set(texts(article, ".story [dir=rtl][lang=ar] mark")) == {
        w for each in words for w in each.split()
    }

    listed = page(client, "/models")
    assert {"news-ar-nb in use", "news-cs-nb in use", "news-cs-tr superseded"} <= set(
        texts(listed, ".heading")
    )
    assert {each.source for each in rubrika.stats(db=filled).sources} == set(texts(listed, ".results b"))
    assert "Micro F1" in texts(page(client, "/models"), "dt")

    crawls = page(client, "/crawls")
    assert texts(crawls, ".heading:has(h2)")[:3] == ["z failed", "y degraded", "paper0 healthy"]
    assert texts(crawls, ".problem") == ["no page had text", "a listing is down"]
    rejected, failed = (texts(part, "li span") for part in crawls.css(".causes section"))
    assert (len(rejected), failed) == (7, ["26 × HTTP 500"])
    assert [url[:20] for url in crawls.css(".causes a::attr(href)").getall()] == ["https://example.org/"]
    assert texts(page(client, "/crawls/site", source="z"), ".status") == ["failed", "healthy"]


def test_paging_shows_each_match_once(client, filled):
    more = [
        Article(
            source="more",
            external_id=str(n),
            text=f"tramvaj {'tramvaj ' * (n % 7)}linka {n} " * 3,
            language="cs",
        )
        for n in range(626)
    ]
    with filled.write() as connection:
        ingest(connection, more)
    found, links = page(client, "/search", q="tramvaj"), []
    assert texts(found, ".total")[0].startswith("626 articles")
    while True:
        links += found.css(".results h2 a::attr(href)").getall()
        if not (following := found.css("[rel=next]::attr(href)").get()):
            break
        found = page(client, "/search" + following)
    assert links == [f"/articles/{hit.id}" for hit in rubrika.search("tramvaj", limit=1000, db=filled)]
    assert len(set(links)) == 626


def test_the_second_half_of_a_double_keystroke_saves_nothing(client, filled):
    form = {"topic": "sport", "shown": time.time() + 60}
    assert "double click" in client.post("/articles/1?review=0.5", data=form).text
    assert corrections(filled, 1) == []


def test_a_topics_page_and_its_export_command(client, tmp_path, cli, db):
    assert sizes(client, name="POCAS") == {"počasí": sizes(client)["počasí"]}
    topic = page(client, "/topic", name="رياضة")
    assert texts(topic, ".figures dd")[0] == "20" and texts(topic, "tbody tr")[0].startswith(
        "news-ar ar the editor 20"
    )
    assert "مباراة" in texts(topic, ".chips a")
    cli(*shlex.split(texts(topic, "pre")[0])[1:], env=os.environ | {"RUBRIKA_DB": db})
    assert [path.name for path in (tmp_path / "corpus/ar").iterdir() if path.is_dir()] == ["رياضة"]


def test_a_scheme_is_browsed_and_corrected_beside_the_publishers_topics(client, filled):
    own = sizes(client, source="news-cs")
    rubrika.train(scheme="iptc", db=filled)
    rubrika.label(db=filled)
    assert {"sport", "weather"} <= set(sizes(client, scheme="iptc", source="news-cs"))
    link = page(client, "/search", topic="weather", scheme="iptc").css(".results h2 a::attr(href)").get()
    article = page(client, link)
    assert (len(article.css(".choice")), article.css(":checked::attr(value)").getall()) == (17, ["weather"])
    action = article.css("form[method=post]::attr(action)").get()
    assert "has no topic" in client.post(action, data={"topic": "zima"}).text
    client.post(action, data={"topic": "disaster"})
    assert sizes(client, scheme="iptc")["disaster"] == 1 and sizes(client, source="news-cs") == own
    assert "scheme iptc" in texts(page(client, "/corrections"), ".facts")[0]
    assert "There is no scheme" in page(client, "/", 404, scheme="none").get()


def test_text_stays_text_and_odd_requests_get_an_answer(client, markup):
    paths = ["/", "/search", "/review", "/articles/82"]
    for shown in [page(client, path, source=markup, q=markup, topic=markup) for path in paths]:
        assert not shown.css("script, main img, a[href^=javascript]")
        assert markup in texts(shown, "main")[0]
    for query in ({"q": '"\0(*'}, {"topic": "\0"}, {"page": "-1"}, {"page": "9" * 30}):
        assert page(client, "/search", **query).css("h1")
    assert page(client, "/review/after/999", review="7").css("h1::text").get() == "Review"
    assert "2025-03-31" in page(client, "/search", 400, since="yesterday").get()
    for path in ("/articles/0", f"/articles/{10**30}", "/?source=none%00"):
        assert "There is no" in page(client, path, 404).get()
    assert client.post("/articles/1", data={"topic": "a\0"}).status_code == 400
    assert client.post("/articles/999", data={"topic": "a"}).status_code == 404


def test_an_empty_store_says_what_to_do(store):
    client = create_app(store).test_client()
    for path in ("/", "/review", "/models", "/crawls"):
        assert texts(page(client, path), ".empty code")[0].startswith("rubrika ")


def test_a_chart_keeps_empty_months_and_goes_over_to_years():
    timeline = Timeline(["2024-11", "2025-02"])
    assert timeline.periods == ["2024-11", "2024-12", "2025-01", "2025-02"]
    chart = timeline.chart([{"2024-11": 30}, {"2024-11": 7, "2025-02": 10}])
    assert [count for count, _ in chart.levels] == [0, 10, 20, 30, 40]
    assert [(bar.y, bar.height) for bar in chart.bars] == [(25, 75), (7.5, 17.5), (75, 25)]
    long = Timeline(["2004-01", "2025-02"]).chart([{"2004-01": 1, "2004-12": 2}])
    assert (long.unit, [(bar.period, bar.count) for bar in long.bars]) == ("year", [("2004", 3)])
