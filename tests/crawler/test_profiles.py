"""Profiles as users write them, and `check`."""

import pytest

import rubrika
from rubrika.crawler.profile import built_in_names, load_profile

URL = 'url = "https://news.example"\n'
CZECH = (
    f'{URL}\n[article]\n# Značky redakce, které nejsou tématy článků\nignore_keywords = ["FLEŠ", "OTVÍRÁK"]\n'
)


@pytest.mark.parametrize("name", built_in_names())
def test_a_built_in_profile_loads_and_is_in_the_help(name):
    from rubrika.cli.crawls import crawl

    assert load_profile(name).name == name and name in crawl.help


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
def test_a_profile_saved_on_windows(tmp_path, encoding):
    (tmp_path / "deník.toml").write_text(CZECH, encoding, newline="\r\n")
    profile = load_profile(tmp_path / "deník.toml")
    assert (profile.name, profile.article.ignore_keywords) == ("deník", ("FLEŠ", "OTVÍRÁK"))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "`url`"),
        ('url = "news.example"', "`url`"),
        (URL + 'feed = ["/rss"]', "did you mean `feeds`"),
        (URL + 'feeds = "/rss"', "`feeds`"),
        (URL + 'feeds = ["https://elsewhere.example/rss"]', "`feeds`"),
        (URL + 'language = "cs"', "[article]"),
        (URL + 'hosts = ["https://a.example/"]', "`hosts`"),
        (URL + 'include = "("', "`include`"),
        (URL + 'include = "\\d+"', "single quotes"),
        (URL + '[article]\ntext = "div >"', "`text`"),
        (URL + '[article]\ntimezone = "Prague"', "`timezone`"),
        (URL + '[[listings]]\npath = "/{number}"', "`listings[0]`: `path`"),
        (URL + '[[listings]]\npath = "/{page.real}"', "`listings[0]`: `path`"),
        (URL + '[[listings]]\npath = "/"\nlinks = "a["', "`links`"),
        (URL + '[ids]\npath = "/{id}"', "id_pattern"),
        (URL + '[ids]\npath = "/{id}"\ngap = 0', "`ids.gap`"),
        (URL + '[dates]\npath = "/{year}/{month}/{day}"', "`first`"),
        (URL + '[dates]\npath = "/{year}/{month}/{day}"\nfirst = "1.1.2004"', "`dates.first`"),
    ],
)
def test_a_wrong_profile_names_the_file_and_the_key(tmp_path, text, named):
    (tmp_path / "post.toml").write_text(text)
    with pytest.raises(rubrika.RubrikaError) as error:
        load_profile(tmp_path / "post.toml")
    assert "post.toml" in str(error.value) and named in str(error.value) and "\n" not in str(error.value)


def test_an_unknown_site_lists_the_known_ones():
    with pytest.raises(rubrika.UsageError, match="ceskenoviny"):
        load_profile("ceskenovny")


def test_check_shows_what_each_part_finds_and_stores_nothing(paper, cli, tmp_path):
    paper.publish(30)
    profile = paper.profile('feeds = ["/rss"]', 'keywords = "a.tag"')
    shown = cli("check", profile, "--delay", 0).stdout
    for words in "feeds: nothing", "sitemaps: 30 addresses", "Story 1", "2020-05-05", "article.keywords":
        assert words in shown
    assert len(paper.asked()) < 10 and list(tmp_path.iterdir()) == [profile]


def test_check_fails_when_no_page_gives_an_article(paper, sqlite_db):
    paper.pages |= dict.fromkeys(paper.publish(3), "<h1>Story</h1>")
    assert "no text" in rubrika.check(paper.profile(), delay=0, db=sqlite_db).error


def test_check_needs_rights_and_knows_those_stated_before(paper, crawl, sqlite_db):
    paper.robots("User-agent: MachineLearning\nDisallow: /")
    paper.publish()
    assert "--rights" in rubrika.check(paper.url, delay=0, db=sqlite_db).error
    crawl(paper.url, rights="research")
    assert not rubrika.check(paper.url, delay=0, db=sqlite_db).error


def test_a_drafted_profile_crawls_the_site_as_the_same_source(paper, cli, crawl, tmp_path):
    paper.publish(6)
    cli("check", paper.url, "--delay", 0, "--draft", "drafted.toml")
    assert load_profile(tmp_path / "drafted.toml").article.text
    assert crawl(paper.url, limit=2).stored + crawl(tmp_path / "drafted.toml").stored == 6
    assert "exists" in cli("check", paper.url, "--draft", "drafted.toml", status=2).stderr
