"""Real WordPress through its REST API, and its export files."""

import json
import time
from datetime import date, datetime, timedelta
from urllib.request import urlopen
from uuid import uuid4

import pytest

import rubrika
from rubrika.crawler.wordpress.closed_posts import CLOSED_ON_PAGE
from tests.sites.posts import invented_posts, mistakes, stored_articles

COUNT = 20


@pytest.fixture(scope="module")
def wordpress(start_wordpress):
    with start_wordpress("cs") as site:
        posts = invented_posts("cs", COUNT)
        posts[4].password = "secret"
        posts[5].tags = [f"štítek {n}" for n in range(12)]
        site.publish(posts)
        yield site


@pytest.fixture
def site(wordpress, tmp_path):
    """With `plugin(code)`, which holds until the test ends, and `crawl()` into a store of the test's own."""
    # PHP caches a file by its name.
    plugin = wordpress.folder / "www" / "wp-content" / "mu-plugins" / f"{uuid4()}.php"

    def crawl(address=wordpress.url, **options):
        wordpress.take_requests()
        [run] = rubrika.crawl(address, delay=0, db=tmp_path / "store.db", **options)
        wordpress.requests = wordpress.take_requests()
        wordpress.pages_fetched = sum(
            post.url.removeprefix(wordpress.url) in wordpress.requests for post in wordpress.posts
        )
        return run

    wordpress.crawl = crawl
    wordpress.plugin = lambda code: plugin.write_text(f"<?php {code}", encoding="utf-8")
    wordpress.articles = lambda: stored_articles(tmp_path / "store.db")
    wordpress.configure()
    yield wordpress
    plugin.unlink(missing_ok=True)


def wrong(site):
    return list(mistakes(site.posts, site.articles()))


@pytest.mark.parametrize("permalinks", ["", "/index.php/%category%/%post_id%.html"])
def test_posts_come_from_the_api_and_need_no_sitemap(site, permalinks):
    site.configure(permalinks=permalinks, sitemap=False)
    assert site.crawl().status == "done"
    assert wrong(site) == []
    assert site.pages_fetched <= 10 and len(site.requests) < 30


def test_a_later_night_asks_only_for_changes(site):
    site.crawl()
    time.sleep(1)  # WordPress keeps times to the second
    edited, renamed = site.posts[0], site.posts[2]
    edited.paragraphs.append("Oprava: most se otevře až příští rok, řekl starosta na hlasování.")
    backdated, scheduled = invented_posts("cs", 3, seed=9)[::2]
    scheduled.published = datetime.now() - timedelta(hours=9)
    site.publish([edited, backdated, scheduled])
    site.php("wp_update_post(['ID' => $in, 'post_name' => 'jinak'])", renamed.id)
    site.configure()
    run = site.crawl()
    assert (run.stored, wrong(site)) == (2, [])
    assert site.pages_fetched <= 2
    run = site.crawl()
    assert (run.stored, run.revised, site.pages_fetched) == (0, 0, 0)


def test_pages_and_the_api_give_one_article(site, tmp_path):
    site.configure(api=False)
    assert site.crawl().status == "done"
    from_pages = [(article.title, article.text) for article in site.articles()]
    assert wrong(site) == []
    site.php("wp_update_post(['ID' => $in, 'post_name' => 'zase-jinak'])", site.posts[6].id)
    site.configure()
    assert site.crawl().stored == 0
    assert [(article.title, article.text) for article in site.articles()] == from_pages
    assert rubrika.reextract(site.url, db=tmp_path / "store.db").revised == 0


def test_both_databases_remember_where_a_run_stopped(site, db):
    def stored(**options):
        return rubrika.crawl(site.url, delay=0, db=db, **options)[0].stored

    assert (stored(limit=3), stored()) == (3, sum(not post.password for post in site.posts) - 3)


def test_a_limit_and_dates_leave_the_rest_for_later(site):
    assert site.crawl(since=date(2021, 3, 1), until=date(2021, 3, 31)).stored == 3
    assert site.crawl(limit=5).stored == 5
    site.crawl()
    assert wrong(site) == [] and site.pages_fetched <= 4


def robots(rule):
    return f"add_filter('robots_txt', fn($text) => \"User-agent: *\n{rule}\n$text\");"


def api_content(changed):
    return f"add_filter('the_content', fn($text) => defined('REST_REQUEST') ? {changed} : $text, 99);"


IN_CULTURE = "is_single() && has_category('kultura')"


@pytest.mark.parametrize(
    "plugin",
    [
        f"add_action('wp_head', fn() => {IN_CULTURE} && print('<meta name=robots content=noai>'));",
        robots("Content-Signal: /kultura/ ai-train=no"),
    ],
    ids=["meta", "robots.txt"],
)
def test_reserved_posts_wait_for_a_statement_of_rights(site, plugin):
    site.configure(permalinks="/%category%/%postname%/")
    site.plugin(plugin)
    for _ in range(2):
        site.crawl()
        assert site.articles() and not any("/kultura/" in article.url for article in site.articles())
    site.crawl(rights="research")
    assert wrong(site) == []


def test_what_robots_txt_forbids_is_not_taken_from_the_api(site):
    site.plugin(robots("Disallow: /2021/02/"))
    site.crawl()
    assert {url.partition("/2021/")[2][:2] for _, url, _ in wrong(site)} == {"02"}
    assert not any("/2021/02/" in article.url for article in site.articles())


def test_the_api_is_no_way_round_a_paywall(site):
    teaser = "'<p>' . wp_trim_words($text, 12) . '</p><p><a class=paywall href=/login>Sign in</a></p>'"
    site.plugin(f"add_filter('the_content', fn($text) => {IN_CULTURE} ? {teaser} : $text, 99);")
    site.crawl()
    closed = [post for post in site.posts if "kultura" in post.categories]
    texts = "\n".join(article.text for article in site.articles())
    assert texts and not any(post.paragraphs[-1] in texts for post in closed)


@pytest.mark.parametrize(
    "closing",
    [
        "add_action('wp_head', fn() => CLOSED && print('<meta name=robots content=noai>'));",
        "add_filter('the_content', fn($text) => CLOSED ? wp_trim_words($text, 20) : $text, 99);",
    ],
    ids=["reserved", "cut"],
)
def test_one_closed_page_has_all_posts_from_the_api_checked(site, closing, db, tmp_path):
    def exported():
        folder = rubrika.export(tmp_path / "out", original=True, db=db).directory
        return {json.loads(line)["url"] for path in folder.glob("cs/*.jsonl") for line in path.open()}

    def crawl(**options):
        site.take_requests()
        return rubrika.crawl(site.url, delay=0, db=db, **options)[0]

    crawl()
    everything, compared = exported(), site.take_requests()
    missed = next(p for p in site.posts if p.url in everything and p.url[len(site.url) :] not in compared)
    [new] = invented_posts("cs", 1, seed=77)
    site.publish([new])
    site.php("update_option('closed', $in)", [missed.id, new.id])
    site.plugin(closing.replace("CLOSED", "is_single(get_option('closed'))"))
    run = crawl()
    assert run.rejected[CLOSED_ON_PAGE] == 1 and exported() - {new.url} == everything - {missed.url}
    rubrika.reextract(run.source, db=db)
    assert not crawl().rejected[CLOSED_ON_PAGE] and missed.url not in exported()
    site.php("update_option('closed', [-1])")
    crawl(rights="licensed")
    assert missed.url in exported()
    site.php("wp_delete_post($in, true)", site.posts.pop().id)


@pytest.mark.parametrize(
    ("plugin", "sitemap"),
    [
        (robots("Disallow: /wp-json/"), True),
        ("add_filter('rest_post_query', fn($query) => $query + ['category_name' => 'doprava']);", False),
        (
            "add_filter('rest_post_query', fn($query) => ['offset' => 0, 'posts_per_page' => 7] + $query);",
            False,
        ),
        (
            api_content("''"),
            True,
        ),
        (
            api_content("strstr($text, '</p>', true)"),
            True,
        ),
    ],
    ids=["forbidden", "partial without a sitemap", "one page", "empty", "first paragraphs"],
)
def test_an_api_that_gives_less_than_the_pages_loses_nothing(site, plugin, sitemap):
    site.configure(sitemap=sitemap)
    site.plugin(plugin)
    assert site.crawl().status == "done"
    assert wrong(site) == []


def test_a_server_that_fails_on_a_hundred_posts_is_asked_for_fewer(site):
    site.plugin("if (($_GET['per_page'] ?? 0) > 50) { http_response_code(500); exit; }")
    site.crawl()
    assert wrong(site) == [] and site.pages_fetched <= 10


def test_an_excerpt_that_pages_show_as_a_lead_is_kept(site):
    lead = "Krátký úvod, který redaktor napsal zvlášť a který v textu samém už podruhé není."
    site.plugin(
        f"add_filter('get_the_excerpt', fn() => '{lead}', 99);"
        "add_filter('the_content', fn($text) => is_single() && $GLOBALS['page'] == 1"
        f" ? '<p>{lead}</p>' . $text : $text);"
    )
    site.crawl()
    assert all(article.text.startswith(lead) for article in site.articles()) and site.pages_fetched <= 10


def test_a_profile_can_turn_the_api_off(site, tmp_path):
    (tmp_path / "paper.toml").write_text(f'url = "{site.url}"\nwordpress_api = false')
    assert site.crawl(tmp_path / "paper.toml", limit=3).stored == 3
    assert not any("wp-json" in path for path in site.requests)


def test_the_export_file_gives_the_articles_of_a_crawl(site, tmp_path):
    export = "require 'www/wp-admin/includes/export.php'; ob_start(); export_wp(); $out = ob_get_clean()"
    (tmp_path / "site.xml").write_text(site.php(export), encoding="utf-8")
    result = rubrika.import_files(tmp_path / "site.xml", db=tmp_path / "store.db")
    assert (wrong(site), result.bad, result.skipped["protected by a password"]) == ([], {}, 1)
    assert site.crawl().stored == 0


@pytest.mark.parametrize("form", ["list", "lines"])
def test_a_saved_answer_of_the_api(site, tmp_path, form):
    with urlopen(f"{site.url}/wp-json/wp/v2/posts?per_page=100&_embed") as answer:
        posts = json.load(answer)
    text = (
        json.dumps(posts, indent=2, sort_keys=True) if form == "list" else "\n".join(map(json.dumps, posts))
    )
    (tmp_path / "posts.json").write_text(text)
    assert not rubrika.import_files(tmp_path / "posts.json", db=tmp_path / "store.db").bad
    # Some versions embed only ten tags of a post.
    assert {url for _, url, _ in wrong(site)} <= {site.posts[5].url}
