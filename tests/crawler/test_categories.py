"""A site whose articles do not show their categories, which only its listings know."""

from datetime import date

import pytest

import rubrika


def file_under(paper, categories, paging="page/{}/"):
    """Lists each category's articles three to a page, newest first, below a box of the latest."""
    latest = f'<div><a href="{paper.listed[-1]}">The latest story</a></div>'
    index = "".join(
        f'<a href="/categories/{n}/">{name} ({len(categories[name])})</a>'
        for n, name in enumerate(categories)
    )
    paper.pages["/categories/"] = index
    paper.pages["/sitemap.xml"] = lambda _: paper.sitemap([*paper.listed, "/categories/"])
    for n, paths in enumerate(categories.values()):
        for page, start in enumerate(range(0, len(paths), 3), 1):
            more = [f"/categories/{n}/{paging.format(page + 1)}"] * (start + 3 < len(paths))
            address = f"/categories/{n}/" + paging.format(page) * (page > 1)
            paper.pages[address] = latest + paper.links(paths[::-1][start : start + 3] + more)


def sections(rows):
    return dict(rows("SELECT external_id, section FROM articles"))


def test_categories_are_learnt_from_listings_night_after_night(paper, crawl, rows, sqlite_db):
    paper.publish(20)
    town, sport, arts = paper.listed[:15], paper.listed[15:17], paper.listed[16:19]
    file_under(paper, {"Town": town, "Sport": sport, "Arts": arts})
    crawl(paper.url)
    wanted = dict.fromkeys(arts, "Arts") | dict.fromkeys(sport, "Sport") | dict.fromkeys(town, "Town")
    assert sections(rows) == wanted | {paper.listed[19]: None}
    topics = "SELECT topic FROM article_topics JOIN articles ON id = article_id WHERE external_id = '{}'"
    assert sorted(rows(topics.format(sport[1]))) == ["Arts", "Sport"]
    assert rubrika.reextract(paper.url, db=sqlite_db).revised == 0

    paper.log.clear()
    crawl(paper.url)
    assert paper.asked("/categories/") == []

    paper.publish(2)
    file_under(paper, {"Town": [*town, paper.listed[20]], "Sport": sport, "Arts": arts})
    crawl(paper.url)
    assert sections(rows)[paper.listed[20]] == "Town"
    assert "/categories/0/page/4/" not in paper.asked("/categories/")


@pytest.mark.parametrize("paging", ["page/{}/", "?page={}"])
def test_articles_of_the_backlog_are_found_deep_in_the_listings(paper, crawl, rows, paging):
    for day in range(1, 21):
        paper.publish(published=f"2020-05-{day:02}T10:00:00+00:00")
    file_under(paper, {"Town": paper.listed, "Sport": [], "Arts": []}, paging)
    crawl(paper.url, until=date(2020, 5, 4))
    assert list(sections(rows).values()) == ["Town"] * 4


def test_tags_among_the_categories_are_not_read(paper, crawl, rows):
    paper.publish(3)
    paper.pages["/sitemap.xml"] = paper.sitemap([*paper.listed, "/categories/"])
    tags = "".join(f'<a href="/categories/tag{n}/">tag {n}</a>' for n in range(200))
    paper.pages["/categories/"] = f'<a href="/categories/cat_town/">Town</a>{tags}'
    paper.pages["/categories/cat_town/"] = paper.links(paper.listed)
    crawl(paper.url)
    assert (set(sections(rows).values()), paper.asked("/categories/tag")) == ({"Town"}, [])


def test_categories_that_only_the_side_column_of_articles_links_to(paper, crawl, rows):
    paper.publish(3, extra='<a href="/category/town/">Town</a> <a href="/category/sport/">Sport</a>')
    paper.pages["/category/town/"] = paper.links(paper.listed[:2])
    paper.pages["/category/sport/"] = paper.links(paper.listed[2:])
    crawl(paper.url)
    assert sections(rows) == dict(zip(paper.listed, ["Town", "Town", "Sport"], strict=True))


@pytest.mark.parametrize("tag", ["", '<meta property="article:tag" content="Harbour">'])
def test_no_listing_is_read_where_articles_show_their_section(paper, crawl, rows, tag):
    paper.publish(4, head=f'<meta property="article:section" content="Harbour">{tag}')
    file_under(paper, {"Town": paper.listed})
    crawl(paper.url)
    assert (set(sections(rows).values()), paper.asked("/categories/")) == ({"Harbour"}, [])


def test_a_tag_that_a_feed_names_first_gives_way_to_the_category(paper, crawl, rows, db):
    [path] = paper.publish(head='<meta property="article:tag" content="boats">')
    paper.pages["/"] = "<link rel=alternate type=application/rss+xml href=/feed>"
    item = f"<item><link>{paper.url}{path}</link><category>boats</category></item>"
    paper.pages["/feed"] = f"<rss><channel>{item}</channel></rss>"
    file_under(paper, {"Town": [path]})
    crawl(paper.url, db=db)
    assert rows("SELECT section FROM articles", db) == ["Town"]
