"""A worse page never replaces a better one, and a real edit or a real copy is still taken."""

import random
from datetime import date, timedelta
from functools import partial

import pytest

import rubrika
from rubrika.storage.articles.edits import PAYWALLED, TEASER, UNRELATED, compare
from rubrika.storage.articles.record import Article
from rubrika.storage.articles.stub_finder import STUB

DAY = date(2025, 3, 4)
NOTICES = [
    "Stránky jsou z důvodu plánované údržby nedostupné. Zkuste to prosím později, děkujeme za pochopení.",
    "انتهت صلاحية الترخيص الخاص بهذا الموقع، يرجى الاتصال بمدير النظام لتجديد الاشتراك.",
    "本站正在进行系统维护，请稍后再试，给您带来不便敬请谅解。",
    "Checking your browser",
]
OFFER = "Zbytek článku je určen předplatitelům. Předplaťte si nás a čtěte bez omezení na všech zařízeních."


@pytest.fixture
def crawl(add):
    return partial(add, revise=True, screen=True)


@pytest.fixture
def story(prose):
    def make(name, paragraphs=6, words=40):
        text = "\n".join(f"{prose(words)}." for _ in range(paragraphs))
        title = " ".join(text.split()[3:28:5])
        return {"external_id": name, "title": title, "text": text, "published_on": DAY, "keywords": ("k",)}

    return make


def lines(article, *chosen):
    return "\n".join(article["text"].split("\n")[n] for n in chosen)


def texts(store):
    return dict(rubrika.sql("SELECT external_id, text FROM articles", db=store))


def stub(name, text=NOTICES[0], **fields):
    return {"external_id": name, "title": "Chyba", "text": text} | fields


@pytest.mark.parametrize("notice", NOTICES)
def test_a_notice_in_any_language_replaces_nothing_and_is_no_article(store, crawl, story, notice):
    stories = [story(name) for name in "ab"]
    crawl(*stories)
    assert crawl(stub("a", notice)).rejected == {UNRELATED: 1}
    assert crawl(*(stub(name, notice) for name in "bcde")).rejected == {STUB: 4}
    assert crawl(stub("f", notice)).outcomes == ["held"]
    assert texts(store) == {each["external_id"]: each["text"] for each in stories}
    assert crawl(*stories, story("c")).outcomes == ["unchanged", "unchanged", "added"]


VARIATIONS = {
    "request id": lambda rng, title: {"text": f"{NOTICES[0]}\nRay ID: {rng.randbytes(8).hex()}"},
    "id of letters": lambda rng, title: {"text": f"Kód {''.join(rng.choices('kqxwz', k=9))}. {NOTICES[0]}"},
    "counter": lambda rng, title: {"text": f"Jste {rng.randrange(999)}. ve frontě. {NOTICES[0]}"},
    "time and path": lambda rng, title: {
        "text": f"{NOTICES[0]} 12:{rng.randrange(10, 60)} /zpravy/{title.replace(' ', '-')}"
    },
    "own headline": lambda rng, title: {"title": title, "text": OFFER, "published_on": DAY},
    "headline quoted": lambda rng, title: {"title": title, "text": f"„{title}“ {OFFER}", "published_on": DAY},
    "own date": lambda rng, title: {"published_on": DAY + timedelta(rng.randrange(9999))},
}


@pytest.mark.parametrize("vary", VARIATIONS.values(), ids=VARIATIONS)
def test_stubs_that_slipped_in_one_by_one_are_taken_back(store, crawl, story, prose, vary):
    rng = random.Random(1)
    real = story("real")
    results = [crawl(stub(str(n)) | vary(rng, prose(4 + n)), real) for n in range(4)]
    assert [result.outcomes[0] for result in results] == ["added", "added", "held", "held"]
    assert results[2].taken_back == {"news": 2}
    assert list(texts(store)) == ["real"]
    assert not rubrika.search("zkuste", db=store)
    crawl(story("0"))
    assert rubrika.sql("SELECT max(id) FROM articles", db=store) == [(4,)]


@pytest.mark.parametrize(
    ("words", "fields"),
    [(400, {}), (30, {"published_on": DAY}), (90, {"published_on": DAY, "url": "http://a.test/2025/03/04/"})],
)
def test_a_long_or_dated_stub_takes_more_addresses(store, crawl, prose, words, fields):
    text = prose(words)
    assert crawl(*(stub(str(n), text, **fields) for n in range(10))).rejected == {STUB: 10}


def test_each_source_has_its_own_stubs(crawl):
    assert crawl(*(stub("1", source=name) for name in "abcd")).added == 4


def test_real_copies_and_reports_on_a_template_are_articles(crawl, story):
    syndicated, story_of_100, brief = story("s"), story("m", 2, 50), story("b", 1, 50)
    slug = brief["title"].replace(" ", "-")
    rate = (
        "Koruna dnes vůči euru posílila a odpoledne se obchodovala za {},{} Kč, uvedla ve své zprávě banka."
    )
    result = crawl(
        *(syndicated | {"external_id": f"s{n}"} for n in range(30)),
        *(story_of_100 | {"external_id": f"m{n}"} for n in range(12)),
        *(brief | {"external_id": f"b{n}", "url": f"http://a.test/{n}/{slug}"} for n in range(12)),
        *(
            stub(f"r{n}", rate.format(24, n), title="Koruna posílila", published_on=DAY + timedelta(n))
            for n in range(60)
        ),
    )
    assert (result.added, result.held) == (114, [])


@pytest.mark.parametrize(
    "addresses",
    [
        ["/zpravy/4711", "/sport/4711.html", "/zpravy/4711/amp/", "/zpravy/4711?print=1"],
        ["/clanek.php?id=4711", "/tisk.php?id=4711", "/clanek.php?id=4711&mobil=1"],
        ["/2025/03/04/do-konce-roku/", "/amp/do-konce-roku", "/sport/do-konce-roku"],
    ],
)
def test_a_short_undated_article_at_several_addresses_is_no_stub(crawl, story, addresses):
    brief = story("", paragraphs=1) | {"published_on": None}
    assert crawl(*(brief | {"external_id": each} for each in addresses)).added == len(addresses)


@pytest.mark.parametrize("form", ["/2025/{}/", "/{}/2025-03-04", "/100/{}", "/all-the-news/?p={}"])
def test_a_date_or_a_folder_in_common_makes_no_addresses_one(crawl, form):
    assert crawl(*(stub(form.format(n)) for n in (7, 8, 9))).rejected == {STUB: 3}


def test_files_are_not_screened(add):
    assert add(*(stub(str(n)) for n in range(10))).added == 10


def test_a_paywall_after_most_of_the_text_is_found_at_its_third_address(store, crawl, story):
    stories = [story(name) for name in "abcd"]
    crawl(*stories)
    cut = [each | {"text": f"{lines(each, 0, 1, 2, 3)}\n{OFFER}", "keywords": ()} for each in stories]
    results = [crawl(each) for each in cut]
    assert [result.outcomes for result in results] == [["revised"], ["revised"], ["held"], ["held"]]
    assert results[2].taken_back == {"news": 2}
    assert texts(store) == {each["external_id"]: each["text"] for each in stories}
    assert len(rubrika.articles(topics=["k"], db=store)) == 4
    new = story("e")
    assert crawl(new | {"text": f"{lines(new, 0)}\n{OFFER}"}).outcomes == ["held"]


def test_an_article_shown_at_the_addresses_of_others_stays(store, crawl, story):
    stories = [story(name) for name in "abcd"]
    crawl(*stories)
    result = crawl(*(stories[0] | {"external_id": name} for name in "abcd"))
    assert result.outcomes == ["unchanged", "held", "held", "held"]
    assert texts(store) == {each["external_id"]: each["text"] for each in stories}


def test_one_page_in_the_words_of_the_articles_replaces_none(crawl, story, prose):
    words = prose(40).split()
    stories = [story(name) | {"text": " ".join(random.Random(name).choices(words, k=200))} for name in "abcd"]
    crawl(*stories[:3])
    assert crawl(*(stories[3] | {"external_id": name} for name in "abc")).rejected == {STUB: 3}


@pytest.mark.parametrize("stored", ["/mla%c4%8fata", "/mlaďata"])
def test_an_address_keeps_the_spelling_that_it_was_stored_under(store, crawl, story, stored):
    article = story(stored)
    crawl(article)
    assert crawl(article | {"external_id": "/mla%C4%8Fata"}).outcomes == ["unchanged"]


def test_pages_that_redirect_to_one_notice(store, crawl, story):
    crawl(story("old") | {"page_id": 1})
    assert crawl(stub("/maintenance", page_id=1)).outcomes == ["held"]
    assert [crawl(stub("/maintenance", page_id=n)).outcomes[0] for n in range(2, 9)][-1] == "held"
    assert list(texts(store)) == ["old"]


def test_an_article_whose_address_changes_keeps_its_row(store, crawl, story):
    article = story("/old") | {"page_id": 1}
    crawl(article)
    assert crawl(article | {"external_id": "/new"}).outcomes == ["unchanged"]
    assert list(texts(store)) == ["/new"]


def test_a_stub_after_its_article_in_one_batch(store, crawl, story):
    article = story("a")
    assert crawl(article, stub("a")).outcomes == ["added", "held"]


def test_a_dated_notice_does_not_replace_an_undated_article(crawl, story):
    crawl(story("a") | {"published_on": None})
    assert crawl(stub("a", published_on=DAY)).rejected == {UNRELATED: 1}


def test_the_article_replaces_a_lone_stub(store, crawl, story):
    crawl(stub("a"), stub("b", NOTICES[1], published_on=DAY))
    assert crawl(story("a"), story("b")).revised == 2


CHANGES = {
    "a word corrected": (lambda a, p: {"text": a["text"].replace(" ", " opraveno ", 1)}, None),
    "a paragraph added": (lambda a, p: {"text": f"{p(60)}.\n{a['text']}"}, None),
    "the last paragraph dropped": (lambda a, p: {"text": lines(a, 0, 1, 2, 3, 4)}, None),
    "the last third dropped": (lambda a, p: {"text": lines(a, 0, 1, 2, 3)}, None),
    "abridged to a third": (lambda a, p: {"text": lines(a, 0, 4)}, None),
    "the first half dropped": (lambda a, p: {"text": lines(a, 3, 4, 5)}, None),
    "half rewritten": (lambda a, p: {"text": f"{lines(a, 0, 1, 2)}\n{p(130)}."}, None),
    "all reworded": (lambda a, p: {"text": " ".join(sorted(a["text"].split()[:180]))}, None),
    "the first paragraph": (lambda a, p: {"text": lines(a, 0)}, TEASER),
    "a teaser and an offer": (lambda a, p: {"text": f"{lines(a, 0, 1)}\n{OFFER}"}, TEASER),
    "a teaser and a long offer": (lambda a, p: {"text": f"{lines(a, 0)}\n{p(300)}"}, TEASER),
    "an ellipsis": (lambda a, p: {"text": " ".join(a["text"].split(" ")[:180]) + "…"}, TEASER),
    "broken off": (lambda a, p: {"text": " ".join(a["text"].split(" ")[:180])}, TEASER),
    "an offer under the headline": (lambda a, p: {"text": OFFER}, UNRELATED),
    "a page of sales text": (lambda a, p: {"text": p(700)}, UNRELATED),
    "declared closed": (lambda a, p: {"kind": "paywalled"}, PAYWALLED),
}


@pytest.mark.parametrize(("change", "worse"), CHANGES.values(), ids=CHANGES)
def test_an_edit_is_told_from_a_worse_page(story, prose, change, worse):
    old = story("a")
    new = old | change(old, prose)
    assert compare(Article(source="s", **old), Article(source="s", **new)).worse == worse
