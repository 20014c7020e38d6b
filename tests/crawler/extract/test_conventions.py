"""What site software and its themes put on a page: labels, listings, teasers, styles and scripts' data."""

import json
from datetime import UTC, date, datetime

import msgspec
import pytest

from rubrika.crawler.extract import NOT_ARTICLES
from rubrika.crawler.extract.selectors.drafting import draft_rules
from rubrika.crawler.page_rules import PageRules
from rubrika.text.markup import html_to_text
from tests.crawler.extract.pages import (
    ARABIC,
    CZECH,
    OTHER,
    PARAGRAPHS,
    TEXT,
    TITLE,
    article,
    extracted,
    linked_data,
    meta,
    page,
    paragraphs,
)

SITE = "https://www.paper.example"
WORDPRESS = '<link rel="https://api.w.org/" href="/wp-json/">'
SIDE_COLUMN = (
    '<aside><a href="/category/sport/">sport</a> <a rel="tag" href="/tag/hokej/">hokej</a></aside>'
    '<div class="widget"><a href="/category/volby/">volby</a></div>'
)


def wordpress(content, classes="single", footer=""):
    return (
        f'<title>{TITLE} – The Paper</title>{WORDPRESS}<body class="{classes}"><main><article class="post">'
        f'<h1>{TITLE}</h1><div class="entry-content">{content}</div><footer>{footer}</footer></article>'
    )


@pytest.mark.parametrize(
    ("labels", "section", "keywords"),
    [
        ('<div class="post-categories"><div>doprava</div><div>kolo</div></div>', "doprava", ("kolo",)),
        (
            '<p>In <a href="/category/doprava.html">doprava</a>. <p>tags: <a href="/tag/kolo.html">kolo</a>',
            "doprava",
            ("kolo",),
        ),
        (
            '<a rel="category tag" href="/a/">doprava</a>, <a rel="category tag" href="/b/">město</a> '
            '<a rel="tag" href="/c/">kolo</a>',
            "doprava",
            ("město", "kolo"),
        ),
        (
            '<div class="taxonomy-category"><a rel="tag" href="/doprava/">doprava</a></div>'
            '<a rel="tag" href="/?tag=kolo"># kolo</a>',
            "doprava",
            ("kolo",),
        ),
        ('<a href="/?cat=4">doprava</a> <a href="/tags/">Tags</a>', "doprava", ()),
        ('<a href="/rubrika/doprava">doprava</a> <a href="/štítek/kolo">kolo</a>', "doprava", ("kolo",)),
        ('<a href="/tag/trat-na-letiste-vaclava-havla/">trať na letiště</a>', None, ("trať na letiště",)),
        ('<a rel="category tag" href="/category/uncategorized/">Uncategorized</a>', None, ()),
        (f'<a href="/category/sport/">sport</a><h3><a href="/other">{OTHER}</a></h3>', None, ()),
        ('<a href="https://elsewhere.example/tag/kolo/">kolo</a>', None, ()),
    ],
)
@pytest.mark.parametrize("place", ["above", "below"])
def test_linked_categories_and_tags(labels, section, keywords, place):
    labels = f"<div>{labels}</div>"
    parts = {"byline": labels} if place == "above" else {"body": paragraphs(PARAGRAPHS) + labels}
    found = article(page(after=SIDE_COLUMN, **parts))
    assert (found.section, found.keywords, found.text) == (section, keywords, TEXT)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (
            '<p>5. 3. 2019 · Rubrika: <a href="/categories/it/">IT</a>',
            '<p>Štítky: <a href="/tags/k/">kolo</a>',
        ),
        ("<p>5. března 2019<p>Autor: Jan Novák", "<p>Kategorie: IT<p>Klíčová slova: kolo"),
        (
            '<p><time>5.3.2019</time> od redakce<div>Rubrika: <a href="/it/">IT</a></div>',
            '<a href="?tag/k">kolo</a>',
        ),
        (
            '<span class="post-category">IT</span> <i>5.3.2019</i>',
            '<div class="tags"><span>kolo</span></div>',
        ),
        (
            '<i>5.3.2019</i> <a itemprop="genre" href="/it">IT</a>',
            '<div class="field--name-field-tags"><h3>Štítky</h3><a href="/taxonomy/term/4">kolo</a></div>',
        ),
    ],
)
def test_bylines_give_labels_and_no_text(above, below):
    found = article(page(f"{above}{paragraphs([CZECH] * 3)}{below}", lang="cs"))
    assert (found.section, found.keywords, found.published_on) == ("IT", ("kolo",), date(2019, 3, 5))
    assert found.text == "\n".join([CZECH] * 3)


def test_the_time_in_an_articles_footer_outranks_a_date_in_its_text():
    footer = '<footer><p>Published: <time datetime="2017-08-31">Thursday</time></footer>'
    html = f"<article><h1>{TITLE}</h1><p>A talk on 26. 9. 2017</p>{paragraphs(PARAGRAPHS)}{footer}</article>"
    assert article(html).published_on == date(2017, 8, 31)


def test_a_dateline_is_text():
    assert article(page(paragraphs(["Praha, 5. 3. 2019", CZECH]))).text == f"Praha, 5. 3. 2019\n{CZECH}"


def test_a_link_in_a_sentence_is_no_label():
    sentence = f'{OTHER} It speaks of <a href="/tag/kolo/">bicycles</a> and <a href="/category/x/">more</a>.'
    found = article(page(paragraphs([*PARAGRAPHS, sentence])))
    assert (found.section, found.keywords) == (None, ())


def test_declared_categories_and_tags_are_all_kept():
    found = article(page(head=linked_data(articleSection=["Town", "Transport"], keywords=["buses"])))
    assert (found.section, found.keywords) == ("Town", ("Transport", "buses"))


@pytest.mark.parametrize(
    "trail",
    [
        f'<p><a href="/">Úvod</a> &gt; <a href="/doprava/">Doprava</a> &gt; {TITLE}</p>',
        '<p class="arbo"><a href="/">Start</a> » <a href="spip.php?rubrique3">Doprava</a></p>',
        '<ol class="breadcrumb"><li><a href="/">Start</a><li><a href="/d">Doprava</a></ol>',
    ],
)
def test_breadcrumbs(trail):
    found = article(page().replace("<main><div>", f"<main><div>{trail}"))
    assert (found.section, found.text) == ("Doprava", TEXT)


def test_a_feeds_categories_serve_where_the_page_has_none():
    listed = {"section": "doprava", "keywords": ["kolo"]}
    found = article(page(), **listed)
    assert (found.section, found.keywords) == ("doprava", ("kolo",))
    found = article(page(head=meta("article:section", "Town") + meta("article:tag", "buses")), **listed)
    assert (found.section, found.keywords) == ("Town", ("buses",))
    assert article(page(), section="Uncategorized").section is None


def test_a_category_that_only_a_class_names():
    html = wordpress(paragraphs(PARAGRAPHS)).replace('class="post"', 'class="post category-skolstvi"')
    assert article(html + '<nav><a href="/category/skolstvi/">školství</a></nav>').section == "školství"


def entry(n, level="h2"):
    return f'<article><{level}><a href="/story-{n}">Story {n}</a></{level}>{paragraphs(PARAGRAPHS)}</article>'


@pytest.mark.parametrize(
    ("path", "html"),
    [
        *((path, page()) for path in ("/tag/kolo.html", "/author/ann/", "/2018/11/", "/page/2/", "/login")),
        *(
            ("/x/", wordpress(paragraphs(PARAGRAPHS), c))
            for c in ("archive", "single attachment", "page-id-2")
        ),
        ("/x/", page().replace("<body>", '<body class="page_mot">')),
        ("/x/", f"<title>The Paper</title><h1>The Paper</h1>{entry(1, 'h1')}"),
        ("/x/", f"<title>Bicycles</title><main><h1>Bicycles</h1>{entry(1)}{entry(2)}</main>"),
        (
            "/x/",
            "<title>Town</title><h1>Town</h1>"
            + f'<h2><a href="/x/a">A story</a></h2>{paragraphs(PARAGRAPHS)}',
        ),
    ],
)
def test_pages_that_are_no_articles(path, html):
    assert extracted(html, url=SITE + path).rejected in NOT_ARTICLES


def test_a_headline_may_link_to_its_own_page():
    html = f"<title>The Paper</title>{entry(1)}"
    assert article(html, url=f"{SITE}/story-1").text == TEXT


def test_a_profile_takes_no_listing_for_an_article():
    rules = PageRules(text=".entry-content > p")
    assert extracted(wordpress(paragraphs(PARAGRAPHS), "archive"), rules=rules).rejected in NOT_ARTICLES
    assert article(wordpress(paragraphs(PARAGRAPHS), "page-id-2"), rules=rules).text == TEXT


def test_links_to_wordpress_attachments_are_not_followed():
    picture = '<figure class="wp-block-image"><a href="/a/photo/"><img src="p.png"></a></figure>'
    found = extracted(wordpress(picture + paragraphs(PARAGRAPHS), footer='<a href="/b/">B</a>'), follow="a")
    assert found.links == [f"{SITE}/b/"]


def test_a_posts_page_and_its_html_give_one_text():
    content = (
        f"<h2>Short</h2><p>Yes.</p><figure><img src=a.png><figcaption>{OTHER}</figcaption></figure>"
        f"{paragraphs(PARAGRAPHS)}<ul><li>Steel &amp; paint</ul><p><a href=/plan.pdf>The plan</a></p>"
        '<div class="sharedaddy"><h3>Share this</h3></div><script>track()</script>'
    )
    text = f"Short\nYes.\n{TEXT}\nSteel & paint\nThe plan"
    assert html_to_text(content) == article(wordpress(content)).text == text


def test_a_drafted_selector_takes_no_comments():
    def post(n, comments=""):
        body = f'<div class="text">{paragraphs(PARAGRAPHS[:n])}</div>{comments}'
        return f"<title>{TITLE}</title><article><h1>{TITLE}</h1>{body}</article>"

    commented = post(6, f'<div id="comments"><article>{paragraphs([OTHER] * 9)}</article></div>')
    for make in post, lambda n: wordpress(paragraphs(PARAGRAPHS[:n])):
        table = draft_rules([(make(n).encode(), f"{SITE}/story-{n}", "text/html") for n in (3, 4)])
        assert ("text" in table) == (make is post)
        assert article(commented, rules=msgspec.convert(table, PageRules)).text == TEXT


def test_a_brief_with_many_longer_comments():
    comments = f'<div class="comment"><div><p>{OTHER * 4}</p></div></div>' * 12
    assert article(page(f"<div><p>{PARAGRAPHS[0]}</p></div>{comments}")).text == PARAGRAPHS[0]


@pytest.mark.parametrize(
    ("path", "day"),
    [
        ("/2018/11/1-zastupitelstvo/", date(2018, 11, 19)),
        ("/2018/11/19/zastupitelstvo/", date(2018, 11, 19)),
    ],
)
def test_a_number_that_opens_the_slug_is_no_day(path, day):
    html = page(byline='<time datetime="2018-11-19T10:00:00+01:00">pondělí</time>')
    assert article(html, url=SITE + path).published_on == day
    assert article(page(), url=f"{SITE}/2018/11/1-zastupitelstvo/").published_on is None


@pytest.mark.parametrize(
    ("path", "byline"),
    [("/2015/04/13/most/", ""), ("/most/", '<time datetime="2015-04-12T22:30:00Z">13 April 2015</time>')],
)
def test_the_publishers_day_of_a_time_in_utc(path, byline):
    html = page(head=meta("article:published_time", "2015-04-12T22:30:00.000Z"), byline=byline)
    found = article(html, url=SITE + path)
    assert found.published_on == date(2015, 4, 13)
    assert found.published_at == datetime(2015, 4, 12, 22, 30, tzinfo=UTC)


@pytest.mark.parametrize("name", ["صحيفة الساحل", '<a href="/">صحيفة الساحل</a>'])
@pytest.mark.parametrize("headline", ["<h1>طقس الخميس</h1>", "<h2>طقس الخميس</h2>", "<b>طقس الخميس</b>"])
def test_the_sites_name_in_the_header_is_no_headline(name, headline):
    html = f"<title>طقس الخميس – صحيفة الساحل</title><header><h1>{name}</h1></header>"
    assert article(f"{html}<div>{headline}<p>{ARABIC}</p></div>").title == "طقس الخميس"


def test_a_headline_in_the_header_stays_one():
    html = (
        f"<title>Most – Listy</title><header><h1>Most</h1></header><p>{CZECH}<footer><h2>Listy</h2></footer>"
    )
    assert article(html).title == "Most"


TEN = [f"{n}. {PARAGRAPHS[n % 6]}" for n in range(10)]


def next_data(**record):
    data = {"props": {"related": [{"title": "Other", "body": OTHER * 40}], "post": {"title": TITLE} | record}}
    return f'<script id="__NEXT_DATA__" type="application/json">{json.dumps(data)}</script>'


@pytest.mark.parametrize("shown", [0, 3])
@pytest.mark.parametrize(
    "data",
    [
        linked_data(articleBody="\n".join(TEN)),
        next_data(body=paragraphs(TEN)),
        next_data(paragraphs=TEN),
        next_data(content=[{"type": "text", "text": text} for text in TEN]),
        next_data(body=[{"children": [{"text": text[:9]}, {"text": text[9:], "marks": []}]} for text in TEN]),
    ],
)
def test_text_that_only_a_script_has(data, shown):
    found = article(page(paragraphs(TEN[:shown]), data))
    assert (found.text, found.kind) == ("\n".join(TEN), "article")


@pytest.mark.parametrize(
    ("data", "plea"),
    [
        (linked_data(articleBody="\n".join(TEN), isAccessibleForFree=False), ""),
        (next_data(body=paragraphs(TEN)) + meta("article:content_tier", "locked"), ""),
        (next_data(body=paragraphs(TEN), isPremium=True), ""),
        (linked_data(articleBody="\n".join(TEN)), "<p>This article is only for subscribers.</p>"),
    ],
)
def test_a_closed_page_keeps_its_text(data, plea):
    found = article(page(paragraphs(TEN[:3]) + plea, data))
    assert TEN[3] not in found.text
    assert found.kind == "paywalled"
    assert plea or not extracted(page("", data)).articles


@pytest.mark.parametrize("first", [PARAGRAPHS[:1], PARAGRAPHS])
def test_only_the_first_story_of_a_page_that_scrolls_on(first):
    stories = [(TITLE, first), ("Another story follows this one", [OTHER + str(n) for n in range(40)])]
    html = "".join(f"<article><h1>{title}</h1>{paragraphs(texts)}</article>" for title, texts in stories)
    for title in TITLE, "The Paper":
        found = article(f"<title>{title}</title><main>{html}</main>")
        assert (found.title, found.text) == (TITLE, "\n".join(first))


@pytest.mark.parametrize(
    "post",
    [
        '<div><h3><a href="#post-{n}">10:{n}</a></h3><p>{text}</p></div>',
        '<article><h2><a href="?post={n}"><time>10:{n} GMT</time></a></h2><p>{text}</p></article>',
        '<li><a href="/live/{n}">5. 3. 2019 10:{n}</a><p>{text}</p></li>',
        '<div><p>{text}</p><a href="#post-{n}">{n} minutes ago</a></div>',
        '<p><a href="#post-{n}">10:{n}</a> {text}</p>',
    ],
)
def test_a_live_blog_is_an_article(post):
    entries = {n: f"Another {n} buses have now crossed the old bridge." for n in range(10, 22)}
    found = article(page("".join(post.format(n=n, text=text) for n, text in entries.items())))
    assert all(text in found.text for text in entries.values())


@pytest.mark.parametrize(
    "html",
    [
        wordpress(
            '<form class="post-password-form"><p>Ce contenu est protégé. Pour le voir, veuillez saisir le '
            "mot de passe ci-dessous, puis valider.</p><p><input type=password></form>"
        ),
        page(
            "<p>This content is password protected. To view it, please enter your password in the box below."
            "</p><form><input type=password></form>"
        ),
        page(
            "<p>Subscribe today and get unlimited access to every story that we publish, on all your devices."
            "<p>Your subscription is only £1 a month for the first year, and you can cancel at any time.",
            linked_data(datePublished="2020-05-05"),
        ),
        page(
            "<p>Předplaťte si Krajské listy a získejte neomezený přístup ke všem našim článkům i k archivu."
            "<p>Digitální předplatné stojí jen 99 Kč měsíčně a můžete ho kdykoli zrušit."
            "<p>Děkujeme, že nás čtete.",
        ),
    ],
)
def test_a_password_form_or_a_sales_pitch_is_no_article(html):
    assert extracted(html).rejected.startswith("only a")


@pytest.mark.parametrize(
    ("after", "kind"),
    [
        ('<a href="/account">Sign in</a>', "paywalled"),
        ("<div><button>Sign in</button></div>", "paywalled"),
        ('<div class="paywall"><a href="/x">Belépés</a></div>', "paywalled"),
        ('<div id="comments"><a href="/login">Sign in</a> to comment</div>', "article"),
        ("", "article"),
    ],
)
def test_a_teaser_that_trails_off(after, kind):
    assert article(page(f"<p>{PARAGRAPHS[0]}</p><p>{OTHER[:-1]}…</p>{after}")).kind == kind


def test_news_of_subscriptions_is_an_article():
    text = "The price of a subscription to the town's theatre will rise by a tenth in May, its director said."
    assert article(page(f"<p>{text}</p>", linked_data(datePublished="2020-05-05"))).kind == "article"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<span style="display:block">old</span><span style="display: block">bridge</span>', "old bridge"),
        ('<span class="d-block">الجسر</span><span class="d-block">القديم</span>', "الجسر القديم"),
        ('<span style="display:flex"><b>old</b><i>bridge</i></span>', "old bridge"),
        ('<span class="row">old</span><span class="row">bridge</span>', "old bridge"),
        ("<span>It opens.</span><span>Buses wait.</span>", "It opens. Buses wait."),
        ('<span style="display:block;float:left">B</span>ridge', "Bridge"),
        ('<span class="word">bri</span><span class="word">dge</span>s<b>ide</b>', "bridgeside"),
        ('<span class="hidden-xs">Monday</span> <span class="visible-xs">Mon</span>', "Monday"),
        ('<span class="a">Monday</span><span class="b">Monday</span>', "Monday"),
        ('<span aria-hidden="true">5 km</span><span class="sr-only">five kilometres</span>', "5 km"),
        ('<span class="mobile-only">Monday</span>', "Monday"),
    ],
)
@pytest.mark.parametrize("rules", [PageRules(), PageRules(text="main p")])
def test_styling_parts_words_and_repeats_none(markup, text, rules):
    head = "<style>a { color: red } main .row, .x { display: block } aside .word { display: block }</style>"
    html = page(paragraphs([*PARAGRAPHS, f"{OTHER} {markup}"]), head)
    assert article(html, rules=rules).text == f"{TEXT}\n{OTHER} {text}"


@pytest.mark.parametrize("classes", [("d-none d-md-block", "d-md-none"), ("wide", "narrow")])
@pytest.mark.parametrize("rules", [PageRules(), PageRules(text="main p")])
def test_text_for_two_sizes_of_screen_appears_once(classes, rules):
    whole = "".join(f'<div class="{name}">{paragraphs(PARAGRAPHS)}</div>' for name in classes)
    lead = "".join(f'<p class="{name}">{PARAGRAPHS[0]}</p>' for name in classes) + paragraphs(PARAGRAPHS[1:])
    assert [article(page(body), rules=rules).text for body in (whole, lead)] == [TEXT, TEXT]


@pytest.mark.parametrize(
    ("head", "headers"),
    [('<meta name="robots" content="index, noai">', {}), ("", {"X-Robots-Tag": "noai"})],
)
def test_noai_is_a_reservation(head, headers):
    assert extracted(page(head=head), headers=headers).rejected == "text and data mining is reserved"
    assert article(page(head=head), headers=headers, has_rights=True).text == TEXT


def test_a_title_that_was_cut_at_a_word_comes_from_the_heading():
    whole = "Radnice letos opraví oba staré mosty přes řeku a nábřeží mezi nimi až po jez u mlýna"
    head = f"<title>{whole} | Noviny</title><meta property='og:title' content='{whole[:70]}'>"
    assert article(f"{head}<h1>{whole}</h1>{paragraphs(PARAGRAPHS)}").title == whole


def test_the_text_does_not_reach_out_of_the_main_role():
    crumbs = f"<div><span>Noviny od řeky, domácí zprávy a komentáře z celého kraje / {TITLE}</span></div>"
    html = f"<title>{TITLE}</title><div>{crumbs}<div role=main>{paragraphs(PARAGRAPHS[:2])}</div></div>"
    assert article(html).text == "\n".join(PARAGRAPHS[:2])


@pytest.mark.parametrize(("title", "is_listing"), [("Posted in 2017", True), (TITLE, False)])
def test_a_years_page_is_told_from_the_article_of_that_number(title, is_listing):
    found = extracted(
        f"<title>{title}</title><h1>{title}</h1>{paragraphs(PARAGRAPHS)}", url=f"{SITE}/blog/2017.html"
    )
    assert (found.rejected in NOT_ARTICLES) == is_listing
