import socket

import pytest

import rubrika
from rubrika.errors import RubrikaError, UsageError
from rubrika.storage.database import open_store
from rubrika.web import create_app, serve

TOKEN = "žluťoučký kůň"


@pytest.fixture
def client(filled_file):
    with open_store(filled_file) as store:
        yield lambda **options: create_app(store, **options).test_client()


@pytest.mark.parametrize(
    ("host", "without_token", "with_token"),
    [
        *[(host, 200, 200) for host in ("localhost:8000", "127.0.0.1:8000", "[::1]:8000", "LOCALHOST")],
        ("192.0.2.7:8000", 403, 200),
        ("news.example", 403, 200),
        *[(host, 403, 403) for host in ("other.example", "localhost.other.example", "a@localhost", "[")],
    ],
)
def test_host(client, host, without_token, with_token):
    assert client().get("/health", headers={"Host": host}).status_code == without_token
    guarded = client(token="secret", hosts=["News.example"])
    assert guarded.get("/health", headers={"Host": host}).status_code == with_token


@pytest.mark.parametrize(
    "headers",
    [
        *[{"Origin": origin} for origin in ("http://other.example", "http://localhost:9", "null", "")],
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_site_cannot_correct(client, filled_file, headers):
    assert client().post("/articles/1", data={"topic": "planted"}, headers=headers).status_code == 403
    assert not rubrika.articles(topics=["planted"], db=filled_file)


def test_every_answer_has_the_policy(client):
    for path in ("/", "/missing", "/static/base.css"):
        with client().get(path) as response:
            assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_the_token_guards_all_but_health(client):
    visitor = client(token=TOKEN)
    for path in (
        "/",
        "/search?q=hokej",
        "/articles/1",
        "/review",
        "/corrections",
        "/topic?name=sport",
        "/models",
        "/crawls",
    ):
        response = visitor.get(path)
        assert response.status_code == 401 and "news-cs" not in response.text
    assert visitor.post("/articles/1", data={"topic": "planted"}).status_code == 401
    assert visitor.get("/health").json == {"status": "ok"}
    assert visitor.post("/login", data={"token": "wrong"}).status_code == 401

    admitted = visitor.post("/login", data={"token": TOKEN, "next": "/models"})
    assert admitted.location == "/models" and "HttpOnly" in admitted.headers["Set-Cookie"]
    assert visitor.get("/models").status_code == 200
    for target in ("//other.example", "/\\other.example", "/\t/other.example", "https://other.example"):
        assert visitor.post("/login", data={"token": TOKEN, "next": target}).location == "/"


def test_a_program_sends_the_token_and_cannot_guess_for_long(client):
    program = client(token="secret")
    guesses = ["secret", *map(str, range(21)), "secret"]
    statuses = [program.get("/models", headers={"Authorization": f"Bearer {g}"}).status_code for g in guesses]
    assert statuses == [200, *[401] * 20, 429, 429]


@pytest.mark.parametrize(
    "options", [{"host": "0.0.0.0"}, {"host": "::", "token": " "}, {"allow_hosts": "news.example"}]
)
def test_other_machines_need_a_token(tmp_path, options):
    # With no store there, nothing could listen even if the check were gone.
    with pytest.raises(UsageError, match="RUBRIKA_TOKEN"):
        serve(db=tmp_path / "none.db", **options)


def test_no_store_and_a_taken_port(cli, tmp_path, filled_file):
    assert "no store" in cli("serve", "--port", "0", status=1).stderr
    assert not (tmp_path / "rubrika.db").exists()
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(RubrikaError, match="--port"):
        serve(port=taken.getsockname()[1], db=filled_file)
