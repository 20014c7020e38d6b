"""Which of a site's pages are asked for, and what a listing or a further page adds to an article."""

import pytest

import rubrika

JUNK = ["/tag/bicycles/", "/author/jane/", "/2020/05/", "/news/1?replytocom=7", "/wp-login.php"]


def test_a_sitemaps_tags_authors_and_months_are_not_fetched(paper, crawl):
    paper.pages["/posts.xml"] = paper.sitemap([*paper.publish(40), *JUNK])
    paper.pages["/sitemap.xml"] = paper.sitemap(["/posts.xml", "/wp-sitemap-users-1.xml"], "sitemap")
    run = crawl(paper.url)
    assert (run.stored, run.skipped["no article, by its address"]) == (40, len(JUNK))
    assert len(paper.log) <= 1.15 * 40


def test_links_to_tags_are_given_up_unless_they_lead_to_articles(paper, crawl):
    del paper.pages["/sitemap.xml"]
    paper.pages["/robots.txt"] = ""
    paths = paper.publish(3, extra=paper.links(JUNK))
    tags, authors = ([f"/{kind}/name{n}/" for n in range(30)] for kind in ("tag", "author"))
    paper.pages |= dict.fromkeys(tags, paper.links(paths))
    paper.pages |= {author: paper.links(paper.publish()) for author in authors}
    paper.pages["/"] = paper.links([*paths, *tags, *authors])
    run = crawl(paper.url)
    assert (run.stored, run.status) == (33, "done")
    assert len(paper.asked("/tag/")) <= 10 and not paper.asked("/wp-login") + paper.asked("/news/1?")


def test_paths_dated_outside_the_dates_wait_unfetched(paper, crawl):
    for month in "2015/03", "2020/05":
        paper.pages[f"/{month}/story/"] = paper.article(month, month.replace("/", "-") + "-05")
        paper.listed.append((f"/{month}/story/", "2021-01-01"))
    assert crawl(paper.url, since="2020-01-01").stored == 1
    assert not paper.asked("/2015")
    assert crawl(paper.url).stored == 1


def test_a_feeds_categories_reach_the_article_also_when_it_is_extracted_again(paper, crawl, rows, db):
    [path] = paper.publish()
    categories = "<category>City</category><category>bridges</category>"
    paper.pages["/"] = "<link rel=alternate type=application/rss+xml href=/feed>"
    paper.pages["/feed"] = (
        f"<rss><channel><item><link>{paper.url}{path}</link>{categories}</item></channel></rss>"
    )
    crawl(paper.url, db=db)
    assert rows("SELECT section FROM articles", db) == ["City"]
    assert sorted(rows("SELECT topic FROM article_topics", db)) == ["City", "bridges"]
    assert rubrika.reextract(paper.url, db=db).unchanged == 1


def in_three_pages(paper, form):
    paths = ["/long-story/", *(form.format(number) for number in (2, 3))]
    for number, path in enumerate(paths):
        pager = "".join(f"<a href='{each}'>{n}</a> " for n, each in enumerate(paths, 1) if each != path)
        page = paper.article("long", head="<link rel=canonical href=/long-story/>", seed=f"part {number}")
        paper.pages[path] = page.replace("</article>", f"<div class=page-links>{pager}</div></article>")
    return paths, "\n".join(line for number in range(3) for line in paper.prose(f"part {number}"))


@pytest.mark.parametrize("form", ["/long-story/?page={}", "/long-story/{}/"])
@pytest.mark.parametrize("listed", [[0], [1], [2, 1, 0]])
def test_an_articles_further_pages_are_joined_in_order(paper, crawl, rows, sqlite_db, form, listed):
    paths, text = in_three_pages(paper, form)
    paper.listed += [paths[number] for number in listed]
    assert crawl(paper.url).status == "done"
    assert rows("SELECT external_id, text FROM articles") == [("/long-story/", text)]
    assert rubrika.reextract(paper.url, db=sqlite_db).unchanged == 1


def test_an_article_whose_further_page_fails_is_not_stored_cut(paper, crawl, rows):
    paths, text = in_three_pages(paper, "/long-story/{}/")
    paper.publish()
    paper.listed.append(paths[0])
    last, paper.pages[paths[2]] = paper.pages[paths[2]], paper.Answer("", 500)
    assert crawl(paper.url).failed == {"HTTP 500": 1}
    paper.pages[paths[2]] = last
    assert crawl(paper.url).stored == 1 and text in rows("SELECT text FROM articles")


def test_the_sites_own_keywords_are_no_articles_tags(paper, crawl, rows, sqlite_db):
    of_site = '<meta name="keywords" content="news, harbour, weather">'
    paper.pages["/"] = of_site
    paper.publish(2, head=of_site)
    paper.publish(head='<meta name="keywords" content="weather">')
    crawl(paper.url)
    paper.pages["/"] = '<meta name="keywords" content="a new slogan">'
    crawl(paper.url)
    assert rubrika.reextract(paper.url, db=sqlite_db).revised == 0
    assert rows("SELECT topic FROM article_topics") == ["weather"]


def test_an_index_is_not_followed_to_the_feed_of_every_tag(paper, crawl):
    paper.publish(3)
    paper.pages["/robots.txt"] = f"Sitemap: {paper.url}/index.xml"
    paper.pages["/index.xml"] = paper.sitemap(["/categories/boats.xml", "/sitemap.xml"], "sitemap")
    assert (crawl(paper.url).stored, paper.asked("/categories/")) == (3, [])


def test_a_folder_and_its_index_are_one_page(paper, crawl):
    for name in ("first", "second"):
        paper.pages |= dict.fromkeys((f"/{name}/", f"/{name}/index.html"), paper.article(name))
    paper.listed += ["/first/", "/first/index.html", "/second/index.html"]
    assert crawl(paper.url).stored == 2
    paper.listed.append("/second/")
    assert crawl(paper.url).stored == 0 and len(paper.asked("/first/") + paper.asked("/second/")) == 2
