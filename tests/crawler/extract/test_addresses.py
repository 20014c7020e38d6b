"""What an address says of its page, and articles that go on at further addresses."""

from datetime import date
from urllib.parse import urldefrag, urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.crawler.extract import FURTHER_PAGE
from rubrika.crawler.extract.addresses import (
    address_kind,
    days_in_address,
    lists_no_articles,
    path_of,
    resolved,
)
from rubrika.crawler.extract.pagination import MAX_PAGES
from rubrika.crawler.page_rules import PageRules
from tests.crawler.extract.pages import (
    OTHER,
    PARAGRAPHS,
    TEXT,
    TITLE,
    article,
    extracted,
    meta,
    page,
    paragraphs,
)

SITE = "https://www.paper.example"
KINDS = {
    "useless": "/a/?replytocom=4 /wp-login.php?action=x /a/feed/ /a/comment-page-2/ /?s=most "
    "/?attachment_id=3 /a/?share=twitter /kontakt/ /spip.php?page=login&url=x /a/index.src.html",
    "index": "/page/2/ /blog/page/12 /index3.html /?paged=2 /archives/ /archives.html "
    "/spip.php?debut_articles=5",
    "category": "/category/doprava/ /category/doprava2.html /cs/rubrika/sport/page/3/ /?cat=4&paged=2 "
    "/categories/ /spip.php?rubrique3",
    "date": "/2018/ /2018/11/ /2018/11/19/page/2/ /archives/2018/11/ /?m=201811",
    "tag": "/tag/kolo.html /tags/%D8%AA%D9%88%D9%86%D8%B3/ /štítek/kolo /?tag=kolo /spip.php?mot7",
    "author": "/author/ann/ /?author=2 /spip.php?auteur1",
    None: "/2018/11/1-zastupitelstvo/ /?p=12 /archives/2018 /archives/123 /category/sport/a-win /a?page=2 "
    "/rubrika/most-se-po-letech-znovu-otevre /category/123456 /a-headline-of-five-words/page/2 /tagore-dies "
    "/spip.php?article4 /index.php?id=7&s=1 /search-for-a-mayor /login-fails-at-bank /news/2018/11/19/",
}


@pytest.mark.parametrize("kind", KINDS)
def test_kinds_of_address(kind):
    assert {path: found for path in KINDS[kind].split() if (found := address_kind(SITE + path)) != kind} == {}


def test_sitemaps_that_list_no_articles():
    others = [
        "wp-sitemap-taxonomies-post_tag-1.xml",
        "wp-sitemap-users-1.xml",
        "author-sitemap.xml",
        "?sitemap=users",
    ]
    posts = [
        "wp-sitemap-posts-post-1.xml",
        "post-sitemap2.xml",
        "sitemap-category-sport.xml",
        "?sitemap=posts",
    ]
    assert [name for name in others + posts if lists_no_articles(f"{SITE}/{name}")] == others


@pytest.mark.parametrize(
    ("path", "days"),
    [
        ("/2016/02/most/", (date(2016, 2, 1), date(2016, 2, 29))),
        ("/2016/02/1-most/", (date(2016, 2, 1), date(2016, 2, 29))),
        ("/2016/02/12/", (date(2016, 2, 1), date(2016, 2, 29))),
        ("/sport/2016/02/12/most.html", (date(2016, 2, 12), date(2016, 2, 12))),
        ("/league/2009-10/final.html", None),
        ("/what-happened-on-2001-09-11", None),
        ("/2099/01/most/", None),
    ],
)
def test_days_in_an_address(path, days):
    assert days_in_address(SITE + path) == days


def test_one_id_however_the_address_is_escaped():
    paths = ["/mlaďata.html", "/mla%c4%8fata.html", "/mla%C4%8F%61ta.html?utm_source=x"]
    assert {article(page(), url=SITE + path).external_id for path in paths} == {"/mla%C4%8Fata.html"}
    assert path_of(f"{SITE}/a%2fb?q=%26") == "/a%2Fb?q=%26"


@given(
    st.lists(
        st.sampled_from(["/", "a", ".", "..", "%41", "#x", "?", "http://b.example", ":8", "_"]), min_size=1
    )
)
def test_links_resolve_as_urllib_resolves_them(parts):
    href = "".join(parts)
    if found := resolved(f"{SITE}/x/y?z", href):
        assert found == urldefrag(urljoin(f"{SITE}/x/y?z", href)).url


def whole(pages, first, **options):
    """Extracts as a crawl does, and returns the last result."""
    further = []
    while (
        found := extracted(pages[first], url=SITE + first, further=further, follow="a", **options)
    ).next_page:
        further.append((found.next_page, pages[found.next_page.removeprefix(SITE)].encode()))
    return found


def numbered(paths, n):
    return " ".join(f'<a href="{path}">{m + 1}</a>' for m, path in enumerate(paths) if m != n)


def worded(paths, n):
    back = f'<a href="{paths[n - 1]}">« Předchozí strana</a>' * (n > 0)
    return back + "".join(f'<a href="{path}">Další strana »</a>' for path in paths[n + 1 : n + 2])


def related(paths, n):
    back = f'<a rel="prev" href="{paths[n - 1]}">Previous page</a>' * (n > 0)
    return back + "".join(
        f'<a rel="next" href="{path}"><img src="n.png"></a>' for path in paths[n + 1 : n + 2]
    )


@pytest.mark.parametrize(
    "paths",
    [
        ("/a", "/a?page=2", "/a?page=3"),
        ("/a", "/a?page=1", "/a?page=2"),
        ("/?p=9", "/?p=9&page=2", "/?p=9&page=3"),
        ("/most/", "/most/2/", "/most/3/"),
        ("/most.html", "/most-2.html", "/most-3.html"),
        ("/most-7.html", "/most-7_2.html", "/most-7_3.html"),
    ],
)
@pytest.mark.parametrize("pager", [numbered, worded, related])
@pytest.mark.parametrize("rules", [PageRules(), PageRules(text="main p")])
def test_an_articles_pages_are_joined(paths, pager, rules):
    pages = {
        path: page(f"{paragraphs([OTHER, *PARAGRAPHS[2 * n : 2 * n + 2]])}<div>{pager(paths, n)}</div>")
        for n, path in enumerate(paths)
    }
    found = whole(pages, paths[0], rules=rules)
    assert [(a.external_id, a.title, a.text) for a in found.articles] == [
        (paths[0], TITLE, f"{OTHER}\n{TEXT}")
    ]
    assert found.further_pages == [SITE + path for path in paths[1:]]
    assert not set(found.further_pages) & set(found.links)
    # Without numbers, nothing tells ?page=1 from a first page.
    for path in paths[1 + (paths[1] == "/a?page=1" and pager is not numbered) :]:
        alone = extracted(pages[path], url=SITE + path, rules=rules)
        assert (alone.rejected, alone.first_page.removeprefix(SITE) in paths) == (FURTHER_PAGE, True)


def test_a_second_page_that_names_the_first_as_canonical():
    canonical = '<link rel="canonical" href="/a">'
    pages = {
        "/a": page(paragraphs(PARAGRAPHS[:3]) + '<a href="/a?page=2">Read the rest of it</a>', canonical),
        "/a?page=2": page(paragraphs(PARAGRAPHS[3:]), canonical).replace(TITLE, "Part two"),
    }
    assert whole(pages, "/a").articles[0].text == TEXT
    assert extracted(pages["/a?page=2"], url=f"{SITE}/a?page=2").first_page == f"{SITE}/a"


def test_the_next_story_of_the_same_name_is_not_joined():
    def story(day, link):
        return page(paragraphs(PARAGRAPHS[day:]) + link, meta("article:published_time", f"2020-05-0{day}"))

    pages = {
        "/most.html": story(1, '<a rel="next" href="/most-2.html">Next</a>'),
        "/most-2.html": story(2, f'<a rel="prev" href="/most.html">{TITLE}</a>'),
    }
    found = whole(pages, "/most.html")
    assert (found.articles[0].text, found.further_pages) == ("\n".join(PARAGRAPHS[1:]), [])
    assert f"{SITE}/most-2.html" in found.links
    assert article(pages["/most-2.html"], url=f"{SITE}/most-2.html").published_on == date(2020, 5, 2)
    assert extracted(story(5, '<a rel="prev" href="/part-4">Previous</a>'), url=f"{SITE}/part-5").articles


@pytest.mark.parametrize(
    ("path", "link"),
    [("/index.php?page=5", '<a href="?page=4">Previous</a>'), ("/zpravy/2", '<a href="/zpravy/">←</a>')],
)
def test_a_small_id_is_no_page_number(path, link):
    assert article(page(paragraphs(PARAGRAPHS) + link), url=SITE + path).text == TEXT


def test_pages_of_comments_add_nothing_and_pages_without_end_are_cut():
    def pages(text):
        return {
            f"/a?page={n}": page(f'{paragraphs(text(n))}<a href="?page={n + 1}">Next</a>')
            for n in range(1, 99)
        }

    found = whole(pages(lambda n: PARAGRAPHS), "/a?page=1")
    assert (found.articles[0].text, found.further_pages) == (TEXT, [])
    found = whole(pages(lambda n: [f"{OTHER} {n}"]), "/a?page=1")
    assert len(found.articles[0].text.split("\n")) == MAX_PAGES


def test_a_further_page_may_reserve_mining_or_close_the_article():
    def pages(head):
        first = page(paragraphs(PARAGRAPHS[:2]) + '<a href="?page=2">2</a>')
        return {"/a": first, "/a?page=2": page(paragraphs(PARAGRAPHS[2:3]), head)}

    assert (
        whole(pages('<meta name="robots" content="noai">'), "/a").rejected
        == "text and data mining is reserved"
    )
    assert whole(pages(meta("article:content_tier", "locked")), "/a").articles[0].kind == "paywalled"
