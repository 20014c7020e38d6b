"""Pages of sites without a profile, and the faults that other extractors show on them."""
# ruff: noqa: SIM905

import resource
import subprocess
import sys
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.crawler.extract import MAX_PAGE_BYTES
from rubrika.crawler.extract.page import MAX_TAGS
from rubrika.crawler.page_rules import PageRules
from tests.crawler.extract import saved_pages as saved
from tests.crawler.extract.pages import (
    ARABIC,
    CZECH,
    OTHER,
    PARAGRAPHS,
    TEXT,
    TITLE,
    URL,
    article,
    extracted,
    linked_data,
    meta,
    page,
    paragraphs,
)

HARD = page(f'<div class="popup">{"".join(f"<div>{p}</div>" for p in PARAGRAPHS)}</div>')
"""Only trafilatura finds its text."""


def test_a_plain_article():
    found = article(page())
    assert (found.title, found.text, found.language, found.kind) == (TITLE, TEXT, "en", "article")
    assert (found.external_id, found.url) == ("/2f/bridge-reopens", URL)


def test_a_copyright_year_is_no_date():
    assert article(page()).published_on is None


def test_the_same_page_gives_the_same_text_every_time():
    for html in (page(), HARD):
        assert [article(html).text for _ in range(5)] == [TEXT] * 5


@pytest.mark.parametrize(
    "between",
    [
        '<div class="ad">Advertisement</div>',
        f'<div class="x"><a href="/other">Another headline of some length</a><p>{OTHER}</p></div>',
        f'<figure><img src="a.jpg"><figcaption>{OTHER}</figcaption></figure>',
        '<p>Read also: <a href="/other">Another headline of some length</a></p>',
    ],
)
def test_both_halves_of_a_body_that_something_interrupts(between):
    halves = (
        f'<div class="article-body">{paragraphs(half)}</div>' for half in (PARAGRAPHS[:4], PARAGRAPHS[4:])
    )
    assert article(page(between.join(halves))).text == TEXT


@pytest.mark.parametrize("place", ["body", "after"])
@pytest.mark.parametrize(
    "appendix",
    [
        f'<section id="comments"><h3>Comments</h3>{paragraphs([OTHER] * 30)}</section>',
        "<h3>Readers say</h3>" + f'<div class="comment"><b>Ann</b><p>{OTHER}</p></div>' * 30,
        "<h3>More from the paper</h3><ul>"
        + '<li><a href="/o">Another headline of some length</a>' * 8
        + "</ul>",
        "<h3>Elsewhere</h3>" + '<p><a href="/o">Another headline of some length</a></p>' * 4,
        f'<div><h3><a href="/o">Another headline</a></h3><p>{OTHER}</p></div>' * 4,
    ],
)
def test_comments_and_other_headlines_are_left_out(appendix, place):
    html = page(paragraphs(PARAGRAPHS) + appendix) if place == "body" else page(after=appendix)
    assert article(html).text == TEXT


def test_a_lead_subheadings_lists_and_quotations_are_kept():
    body = (
        f'<p class="standfirst">{OTHER}</p><div>{paragraphs(PARAGRAPHS[:3])}'
        '<h2 id="share-of-costs">Costs</h2><ul><li>Steel<li>Paint</ul>'
        f"<blockquote><p>It was time.</blockquote>{paragraphs(PARAGRAPHS[3:])}</div>"
    )
    lines = [OTHER, *PARAGRAPHS[:3], "Costs", "Steel", "Paint", "It was time.", *PARAGRAPHS[3:]]
    assert article(page(body)).text.split("\n") == lines


def test_an_old_page_of_tables_and_line_breaks():
    text = "<br><br>".join(PARAGRAPHS)
    html = f"<title>{TITLE}</title><table><tr><td><a href=/>Home</a><td><b>{TITLE}</b><br>{text}"
    found = article(html)
    assert (found.title, found.text) == (TITLE, TEXT)


def test_a_body_that_opens_with_the_headlines_words_keeps_them():
    assert article(page(paragraphs([f"{TITLE}. {OTHER}", *PARAGRAPHS]))).text.startswith(TITLE)


def test_a_page_that_a_script_fills_in():
    assert article(page("", linked_data(articleBody=TEXT))).text == TEXT


TEASERS = [
    '<article><h2><a href="/a{n}">Headline number {n}</a></h2><p>{text}</p></article>',
    '<h3><a href="/a{n}">Headline number {n}</a></h3><span>5 March 2019</span><p>{text}</p>',
    '<div><h2>Headline number {n}</h2><p>{text}</p><a href="/a{n}">More</a></div>',
    '<div><h2>Headline number {n}</h2><p>{text} <a href="/a{n}">Read more</a></p></div>',
    '<a href="/a{n}"><h2>Headline number {n}</h2><p>{text}</p></a>',
    '<li><a href="/a{n}">The headline of the story number {n}</a></li>',
    '<p><a href="/a{n}">The headline of the story number {n}</a><br>{text}</p>',
    '<div class="related"><h2><a href="/a{n}">Headline number {n}</a></h2><p>{text}</p></div>',
]


@pytest.mark.parametrize("teaser", TEASERS)
@pytest.mark.parametrize("introduction", ["", f"<p>{OTHER}</p>"])
def test_a_section_page_is_rejected_and_gives_its_links(teaser, introduction):
    teasers = "".join(teaser.format(n=n, text=PARAGRAPHS[n % 6]) for n in range(12))
    head = "<title>Town</title>" + meta("og:type", "article")
    html = f"{head}<main><h1>Town</h1>{introduction}<div>{teasers}</div></main>"
    found = extracted(html, follow="a[href]")
    assert (found.articles, found.rejected) == ([], "a listing, not an article")
    assert found.links == [f"https://www.paper.example/a{n}" for n in range(12)]


def test_a_brief_beside_many_headlines_is_an_article():
    links = "<div>" + "".join(TEASERS[5].format(n=n) for n in range(20)) + "</div>"
    assert article(page(paragraphs(PARAGRAPHS[:1]), after=links)).text == PARAGRAPHS[0]


@pytest.mark.parametrize("box", ['<div class="cookie-notice">{}</div>', "<div>{}</div>"])
@pytest.mark.parametrize(
    "notice",
    [
        "We and our partners store cookies on your device to show you adverts and to measure how they do.</p>"
        "<p>Choose Accept to agree to this, or open the settings to change your mind at any later time, "
        "which you can also do from the foot of every page.",
        "Tento web používá soubory cookies, abychom vám mohli ukazovat reklamu a měřit, kolik lidí nás čte.",
        "نستخدم ملفات تعريف الارتباط لتحسين تجربتك في هذا الموقع وعرض الإعلانات التي تناسب اهتماماتك الخاصة.",
    ],
)
def test_a_consent_notice_is_no_article(box, notice):
    assert extracted(page(box.format(f"<p>{notice}</p>"))).rejected == "only a consent notice"


def test_an_error_message_or_a_bare_template_is_no_article():
    assert extracted(f"<title>Page not found</title><p>{OTHER}").rejected == "only an error message"
    assert extracted(page("<div>Town hall</div><div>Contact the desk</div>" * 5)).rejected == "no text"


def test_an_article_about_cookies_is_one():
    text = "The court ruled on Monday that sites must ask before they set cookies, and fined two of them."
    head = linked_data(headline="Court rules on cookies", datePublished="2020-05-05")
    assert article(page(f"<p>{text}</p>", head)).text == text


@pytest.mark.parametrize(
    ("head", "texts", "kind"),
    [
        (linked_data(isAccessibleForFree="False"), [PARAGRAPHS[0], "Subscribe today."], "paywalled"),
        (linked_data(hasPart={"isAccessibleForFree": False}), PARAGRAPHS[:2], "paywalled"),
        ("", [PARAGRAPHS[0], "Please subscribe to continue reading."], "paywalled"),
        (linked_data(isAccessibleForFree=False), PARAGRAPHS * 4, "article"),
        (linked_data(isAccessibleForFree=True), PARAGRAPHS[:1], "article"),
    ],
)
def test_a_stub_is_marked_paywalled(head, texts, kind):
    assert article(page(paragraphs(texts), head)).kind == kind


@pytest.mark.parametrize(
    "head",
    [
        meta("article:modified_time", "2024-01-01T10:00:00Z")
        + meta("article:published_time", "2020-05-05T23:30+02:00"),
        linked_data(dateModified="2024-01-01", datePublished="2020-05-05T23:30:00+0200"),
        linked_data(datePublished="2020-05-05T23:30:00+02:00").replace("}", ",}"),
        linked_data(datePublished="2020-05-05") + meta("article:published_time", "2020-05-05T23:30+02:00"),
    ],
)
def test_the_time_of_publication_and_not_of_an_update(head):
    found = article(page(head=head))
    assert (found.published_on, found.published_at) == (
        date(2020, 5, 5),
        datetime(2020, 5, 5, 21, 30, tzinfo=UTC),
    )


def test_the_day_is_the_publishers_own():
    head = linked_data(datePublished="2020-05-05T22:30:00Z")
    assert article(page(head=head), rules=PageRules(timezone="Europe/Prague")).published_on == date(
        2020, 5, 6
    )
    assert article(page(head=head + meta("pubdate", "2020-05-06T00:30+02:00"))).published_on == date(
        2020, 5, 6
    )


@pytest.mark.parametrize(
    ("text", "lang", "byline"),
    [
        (CZECH, "cs", "<span>5. 3. 2019</span>"),
        (CZECH, "cs", "<p>Aktualizováno 1. 1. 2024</p><p>Vydáno 5. března 2019 v 8:00</p>"),
        (ARABIC, "ar", "<div>٠٥/٠٣/٢٠١٩</div>"),
        (ARABIC, "en-US", "<div>٠٥/٠٣/٢٠١٩</div>"),
        (ARABIC, "ar", "<div>الثلاثاء 5 آذار 2019</div>"),
        (OTHER, "en-GB", "<div>05/03/2019</div>"),
        (OTHER, "en-US", "<div>03/05/2019</div>"),
        (
            OTHER,
            "en",
            '<b>Updated</b> <time datetime="2024-01-01">today</time> <time datetime="2019-03-05">then</time>',
        ),
    ],
)
def test_a_date_that_only_the_page_shows(text, lang, byline):
    found = article(page(paragraphs([text] * 3), lang=lang, byline=byline))
    assert (found.published_on, found.published_at) == (date(2019, 3, 5), None)


def test_other_dates_on_the_page_are_not_the_articles():
    body = paragraphs(
        ["The bridge was shut on 5 March 2017, when a crack was found in one of its piers.", *PARAGRAPHS]
    )
    html = page(body, meta("article:published_time", "1970-01-01T00:00:00Z"), after="<div>6 March 2019</div>")
    assert article(html).published_on is None
    assert article(html, url="https://paper.example/2019/03/05/bridge").published_on == date(2019, 3, 5)


@pytest.mark.parametrize(("text", "language"), [(ARABIC, "ar"), (CZECH, "cs")])
def test_the_text_outranks_the_declared_language(text, language):
    assert article(page(paragraphs([text] * 2), lang="en-US")).language == language


@pytest.mark.parametrize(
    ("head", "title"),
    [
        (meta("og:title", f"{TITLE} - The Paper"), TITLE),
        (meta("og:title", "The Paper") + meta("og:site_name", "The Paper"), TITLE),
        (meta("og:title", "The old bridge reop…"), TITLE),
        (linked_data(headline="Bridge &amp; road – open"), "Bridge & road – open"),
    ],
)
def test_titles(head, title):
    assert article(page(head=head)).title == title


def test_keywords_and_section():
    head = meta("og:site_name", "The Paper") + '<meta name="keywords" content="bridges, The Paper,roads">'
    found = article(page(head=head + meta("article:section", "Town")))
    assert (found.keywords, found.section) == (("bridges", "roads"), "Town")
    found = article(page(head=head + linked_data(keywords=["buses"], articleSection=["News", "Transport"])))
    assert (found.keywords, found.section) == (("buses",), "Transport")
    assert article(page(), url="https://paper.example/en/news/sport/1").section == "sport"
    assert article(page(), url="https://paper.example/news/1").section is None


@pytest.mark.parametrize(
    ("canonical", "address"),
    [
        ("//paper.example/bridge", "https://paper.example/bridge"),
        ("https://agency.example/bridge", None),
        ("/", None),
        ("/town/", None),
        ("/town/show.asp", None),
        ("http://[", None),
    ],
)
def test_the_canonical_address_counts_on_the_same_site(canonical, address):
    url = "https://www.paper.example/town/show.asp?id=1&utm_source=rss"
    found = article(page(head=f'<link rel="canonical" href="{canonical}">'), url=url)
    assert (found.url, found.external_id) == (
        (address, "/bridge") if address else (url, "/town/show.asp?id=1")
    )


@pytest.mark.parametrize(
    "content_type", ["text/html; charset=ISO-8859-1", "text/html; charset=nonsense", None]
)
@pytest.mark.parametrize(
    ("text", "encoding"), [(ARABIC, "windows-1256"), (CZECH, "windows-1250"), (CZECH, "utf-8")]
)
def test_old_encodings(text, encoding, content_type):
    for head in (f'<meta charset="{encoding}">', ""):
        html = page(paragraphs([text] * 3), head).replace("©", "")
        assert article(html.encode(encoding), content_type=content_type).text == "\n".join([text] * 3)


@pytest.mark.parametrize(
    ("head", "headers"), [('<meta name="tdm-reservation" content="1">', {}), ("", {"TDM-Reservation": " 1"})]
)
def test_a_reservation_rejects_the_page_unless_the_user_has_rights(head, headers):
    assert extracted(page(head=head), headers=headers).rejected == "text and data mining is reserved"
    assert article(page(head=head), headers=headers, has_rights=True).text == TEXT
    assert article(page(), headers={"tdm-reservation": "0"}).text == TEXT


def test_limits():
    assert extracted(b" " * (MAX_PAGE_BYTES + 1)).rejected == "larger than 16 MB"
    assert extracted("<br>" * (MAX_TAGS + 1)).rejected == "more than 200,000 tags"
    assert extracted("<div>" * 100_000 + TEXT).rejected == "nested more than 500 deep"
    assert article(page("<div>" * 400 + paragraphs(PARAGRAPHS))).text == TEXT
    assert extracted(b"%PDF-1.7", content_type="application/pdf").rejected == "not HTML"


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_monstrous_pages_stay_under_a_cap_on_memory_and_time():
    script = """
from rubrika.crawler.extract import extract_page
from rubrika.crawler.page_rules import PageRules
for html in (
    '<table><tr><td colspan="9007199254740991" rowspan="99999999">a<td>b</table>',
    '<script type="application/ld+json">' + '[' * 200_000 + '</script>',
    '<figure>' * 400 + '<p>A short sentence that ends with a stop.</p>' * 20_000,
    '<h1>x</h1>' + '<p><a href=/a>Another headline of some length</a><br>1.1.' * 20_000,
    '<p>A word ' + '<i class=mobile-only><b></b></i>' * 20_000,
    '<title>' + '- | ' * 100_000 + '</title><p>' + '1 ' * 1_000_000,
):
    for rules in (PageRules(), PageRules(split_at="top")):
        found = extract_page(html.encode(), "http://paper.example/a", None, {}, rules, "paper")
        assert "unreadable" not in (found.rejected or ""), (html[:40], found.rejected)
"""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    done = subprocess.run([sys.executable, "-c", script], preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


TAGS = """p br h1 h2 article li table td pre svg frameset o:p x$y template aside /p /div /a /h1
    /article""".split()
SCRAPS = [
    *(f"<{tag}>" for tag in TAGS),
    *(
        "<div class=ad>",
        "<a href=/x>",
        "<a href='http://['>",
        "<time datetime=x>",
        '<b a"=\x01>',
        "<!--",
        "\x00\x0b",
    ),
    *(TITLE, OTHER, ARABIC, "5. 3. 2019 25:00", "<base href='//['>", "<html lang='x_ -'>"),
    *(meta("og:title", "|"), meta("date", "9999-12-31T23:59-23:59"), meta("date", "1801-01-01T00:00+23:59")),
    linked_data(headline=[1], keywords=[{}, None], publisher=3, datePublished={}, articleBody=["<p>"]),
    linked_data(**{"@type": "BreadcrumbList", "itemListElement": [1, {"item": []}, {}]}),
]


@given(st.lists(st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join), max_size=5))
def test_any_markup_gives_an_article_or_a_reason(pages):
    for html in pages:
        found = extracted(html, follow="a")
        assert bool(found.articles) != bool(found.rejected)
        assert "unreadable" not in (found.rejected or "")


def test_quality_on_real_pages(shared_data):
    results = [(page, saved.by_rubrika(page)) for page in saved.saved_pages(shared_data)]
    assert saved.text_f1(results, "scrapinghub") >= 0.979
    assert saved.text_f1(results, "fundus") >= 0.970
    assert saved.right_days(results) >= 0.986
    assert saved.right_days(results, ["arabic"]) == 1
    assert saved.exact_titles(results) >= 0.88
