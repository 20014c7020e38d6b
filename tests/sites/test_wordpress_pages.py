"""Real WordPress with its API closed, crawled without a profile."""

from dataclasses import replace

import pytest

import rubrika
from tests.sites.posts import invented_posts, mistakes, stored_articles
from tests.sites.wordpress import THEMES

DATED, NAMED, PLAIN = "/%year%/%monthnum%/%postname%/", "/%postname%/", ""


@pytest.fixture(scope="module", params=["cs", "ar"])
def site(request, start_wordpress):
    with start_wordpress(request.param) as site:
        posts = invented_posts(request.param, 14)
        site.publish([replace(posts[0], password="secret"), *posts[1:]])
        yield site


def crawled(site, db, target=None, **options):
    site.take_requests()
    (run,) = rubrika.crawl(target or site.url, delay=0, db=db, **options)
    assert (run.error, run.status) == (None, "done")
    return stored_articles(db), site.take_requests()


@pytest.mark.parametrize(
    ("theme", "permalinks", "sitemap"),
    [
        (THEMES[0], DATED, False),
        (THEMES[1], NAMED, True),
        (THEMES[2], PLAIN, False),
        (THEMES[2], PLAIN, True),
    ],
)
def test_every_post_and_nothing_else(site, sqlite_db, theme, permalinks, sitemap):
    site.configure(theme, permalinks, sitemap, api=False)
    articles, requests = crawled(site, sqlite_db)
    assert list(mistakes(site.posts, articles)) == []
    assert [path for path in requests if "replytocom" in path or "photo" in path or "login" in path] == []
    if sitemap:
        assert [
            path for path in requests if path.startswith(("/tag/", "/category/", "/author/", "/?cat="))
        ] == []
        again = rubrika.reextract(site.url, db=sqlite_db)
        assert (again.added, again.revised, again.unchanged) == (0, 0, len(articles))


def test_posts_of_other_months_are_not_fetched(site, sqlite_db):
    site.configure(permalinks=DATED, api=False)
    articles, requests = crawled(site, sqlite_db, since="2021-04-05")
    assert len(articles) == sum(f"{post.published}" >= "2021-04-05" for post in site.posts)
    assert [path for path in requests if path.startswith(("/2021/01/", "/2021/02/", "/2021/03/"))] == []


def test_a_drafted_profile_does_as_well_as_none(site, sqlite_db, tmp_path):
    site.configure(api=False)
    profile = tmp_path / "site.toml"
    profile.write_text(rubrika.check(site.url, delay=0).draft, "utf-8")
    articles, _ = crawled(site, sqlite_db, profile)
    assert list(mistakes(site.posts, articles)) == []
