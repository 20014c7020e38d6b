"""The same invented day's page in many layouts: the splitter may rest on the text and its blocks alone."""
# ruff: noqa: SIM905

import random
import re
from datetime import date
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika.crawler.extract import extract_page
from rubrika.crawler.profile import load_profile

RULES = load_profile("alwatan").article
FOLDER = "http://www.alwatan.com/graphics/2004/03mar/5.3/dailyhtml/"
WORDS = """قال وزير السوق اليوم مدينة فريق مهرجان كتاب مشروع جديد الماء الطريق مدرسة أعلى بحر لجنة
    في من على""".split()
ITEMS = {
    "المحليات": "a.html",
    "السياسة": "b.html",
    "الاقتصاد": "c.html",
    "الرياضة": "d.html",
    "ثقافة وفنون": "culture.html",
    "الصفحة الدينية": "e.html",
    "اراء": "f.html",
    "أشــرعــة": "g.html",
}
LINKS = [f'<a href="{file}">{label}</a>' for label, file in ITEMS.items()]
SERVICES = ["الارشيف", "خدمات", "اضغط هنا لتضيف الصحيفة الى قائمة مفضلتك", "الاشتراكات"]
FOOTER = "حقوق النشر محفوظة للصحيفة"


def each(template, items):
    return "".join(template.format(item) for item in items)


def br(items):
    return "<br>".join(items)


STORIES = {
    "paragraphs": lambda h, b, top: f"<p><b>{br(h)}</b></p>{each('<p>{}</p>', b)}<p>{top}</p>",
    "plain paragraphs": lambda h, b, top: each("<p>{}</p>", [*h, *b, top]),
    "headings": lambda h, b, top: f"{each('<h3>{}</h3>', h)}{each('<p>{}</p>', b)}{top}",
    "kicker": lambda h, b, top: f"{each('<h4>{}</h4>', h[:-1])}<h2>{h[-1]}</h2><div>{br(b)}</div>{top}",
    "divs": lambda h, b, top: (
        f"<div><div class=t>{br(h)}</div><div class=x>{br(b)}</div><div>{top}</div></div>"
    ),
    "plain divs": lambda h, b, top: f"<div>{br(h)}</div><div>{br(b)}</div><div>{top}</div>",
    "tables": lambda h, b, top: f"<table>{each('<tr><td>{}</td></tr>', [br(h), br(b), top])}</table>",
    "coloured cells": lambda h, b, top: (
        f"<table><tr><td bgcolor=#eee>{br(h)}<tr><td>{each('<p>{}', b)}<tr><td align=left>{top}</table>"
    ),
    "breaks": lambda h, b, top: f"{br([*h, *b, top])}<br>",
    "double breaks": lambda h, b, top: f"{br(h)}<br><br>{'<br><br>'.join(b)}<br><br>{top}<br><br>",
    "bold and breaks": lambda h, b, top: f"<strong>{br(h)}</strong><br>{br(b)}<br>{top}<hr>",
    "one block": lambda h, b, top: f"<p><font color=red>{br(h)}<br></font>{br(b)}<br>{top}</p>",
    "all bold": lambda h, b, top: f"<p><b><font color=red>{br(h)}</font></b><p><b>{br(b)}</b><p><b>{top}</b>",
    "font soup": lambda h, b, top: (
        f"<p><font size=5 color=navy><b>{br(h)}</b><p><font size=3 color=black>"
        f"{br(p.replace(' ', ' <font face=Arial>', 1) for p in b)}</font><p><font size=1>{top}"
    ),
    "spans": lambda h, b, top: (
        f"{each('<span class=head>{}</span><br>', h)}{each('<span class=text>{}</span><br>', b)}{top}<br>"
    ),
    "preformatted": lambda h, b, top: "<pre>{}\n\n{}\n</pre>{}".format("\n".join(h), "\n".join(b), top),
    "definitions": lambda h, b, top: f"<dl>{each('<dt>{}', h)}{each('<dd>{}', b)}<dd>{top}</dl>",
    "wrapped source": lambda h, b, top: f"<h2>{br(h)}</h2><p>{br(b)}</p><p>{top}</p>".replace(
        " ال", "\r\n  ال"
    ),
    "linked headlines": lambda h, b, top: f"<h3><a href=print.html>{br(h)}</a></h3><p>{br(b)}<p>{top}",
}
PAGES = {
    "side cell": lambda s: f"<table><tr><td>{br(LINKS + SERVICES)}<td>{s}<tr><td>{FOOTER}</table>",
    "menu after": lambda s: f"<h1>الصحيفة</h1><table><tr><td>{s}<td>{br(LINKS + SERVICES)}</table>{FOOTER}",
    "list": lambda s: (
        f"<ul>{each('<li>{}', LINKS + SERVICES)}</ul><div>{s}</div><div>اتصل بنا على العنوان</div>"
    ),
    "one line": lambda s: f"<div>{' | '.join(LINKS)}</div>{s}<p>{FOOTER}",
    "flat": lambda s: f"{br(LINKS + SERVICES)}<br>{s}<br>{FOOTER}",
    "flat paragraphs": lambda s: f"{each('<p>{}</p>', LINKS + SERVICES[:3])}<hr>{s}",
    "ticker": lambda s: (
        f"<div>{br(LINKS)}</div><marquee>{' '.join(WORDS)}</marquee>"
        f"<center>{s}</center><p>اتصل بنا على العنوان"
    ),
    "dated": lambda s: f"<p>{' '.join(LINKS)}</p><p><b>الجمعة 5 مارس 2004 العدد 7512</b></p>{s}<p>{FOOTER}",
    "notices": lambda s: (
        f"<div>{' '.join(WORDS * 2)}.</div><div>{br(LINKS + SERVICES)}</div><div>{s}</div>"
        f"<div><p>عن هذه الصحيفة اليومية</p><p>{' '.join(WORDS * 2)}.</p></div>"
    ),
}
MARKERS = ['<a href="#top">أعلى</a>', "أعلى", "أعـــلى", '[ <a href="#">اعلى</a> ]']


def invented(rng, count):
    def phrase(least, most):
        return " ".join(rng.choices(WORDS, k=rng.randint(least, most)))

    return [
        (
            [phrase(4, 9) for _ in range(rng.choice([1, 1, 2]))],
            [phrase(22, 60) + ".", *(phrase(3, 60) + "." for _ in range(rng.randint(0, 3)))],
        )
        for _ in range(count)
    ]


def extracted(html, file="culture.html", **options):
    body = html.encode("cp1256", "xmlcharrefreplace")
    return extract_page(body, FOLDER + file, "text/html", {}, RULES, "alwatan", **options)


def split(html):
    return [(article.title, article.text) for article in extracted(html).articles]


def expected(stories):
    return [(" ".join(headline), "\n".join(body)) for headline, body in stories]


@pytest.mark.parametrize("story", STORIES)
@pytest.mark.parametrize("page", PAGES)
def test_layouts(page, story):
    rng = random.Random(page + story)
    # One plain story says too little about a page to tell it from a footer with a heading and a paragraph.
    counts = [2, 5] if page == "notices" else [1, 2, 5]
    for marker, closed, count in product(MARKERS[rng.random() < 0.5 :: 2], [True, False], counts):
        if count == 1 and not closed:
            continue  # without any marker, nothing says that the page holds one story and not many
        stories = invented(rng, count)
        markers = [marker] * (count - 1) + [marker if closed else ""]
        html = "".join(STORIES[story](*parts, top) for parts, top in zip(stories, markers, strict=True))
        assert split(PAGES[page](html)) == expected(stories), (marker, closed, count)


def day_page(stories, story="paragraphs", page="side cell"):
    return PAGES[page]("".join(STORIES[story](*parts, MARKERS[0]) for parts in stories))


@pytest.mark.parametrize("story", STORIES)
@pytest.mark.parametrize("opening", ["كتب ـ مراسل الصحيفة:", "افتتح المعرض أمس.", "مسقط ـ الصحيفة:"])
def test_a_short_first_paragraph_is_no_headline(story, opening):
    stories = [(headline, [opening, *body]) for headline, body in invented(random.Random(1), 4)]
    assert split(day_page(stories, story)) == expected(stories)


@pytest.mark.parametrize("story", STORIES)
@pytest.mark.parametrize("page", ["side cell", "list", "one line"])
def test_stories_without_full_stops(page, story):
    stories = [(h, [p.rstrip(".") for p in b]) for h, b in invented(random.Random(2), 4)]
    assert split(day_page(stories, story, page)) == expected(stories)


@pytest.mark.parametrize("story", STORIES)
def test_a_first_story_of_one_short_sentence(story):
    stories = [(["فوز كبير"], ["فاز الفريق أمس."]), *invented(random.Random(3), 3)]
    assert split(day_page(stories, story)) == expected(stories)


def test_the_marker_and_a_sections_name_inside_a_story():
    stories = invented(random.Random(4), 3)
    for _, body in stories:
        body += ["أعلى", "الرياضة", "بلغ السعر <b>أعلى</b> حد في <a href=x.html>أعلى</a> الجدول " + body[0]]
    plain = [(h, [re.sub("<.*?>", "", p) for p in b]) for h, b in stories]
    assert split(day_page(stories)) == expected(plain)


@pytest.mark.parametrize("story", ["paragraphs", "plain paragraphs", "breaks"])
def test_an_index_of_the_headlines_above_the_stories(story):
    stories = invented(random.Random(6), 4)
    index = "".join(f'<a href="#{n}">{" ".join(h)}</a><br>' for n, (h, _) in enumerate(stories))
    html = "".join(STORIES[story](*parts, MARKERS[0]) for parts in stories)
    assert split(PAGES["side cell"](index + html)) == expected(stories)


def test_pages_without_stories_are_rejected():
    stories = invented(random.Random(7), 3)
    unmarked = "".join(STORIES["paragraphs"](*parts, "<img src=top.gif>") for parts in stories)
    for html in (
        PAGES["side cell"](""),
        PAGES["flat"]("أعلى"),
        "<p>الصفحة غير موجودة",
        PAGES["list"](unmarked),
    ):
        assert extracted(html).rejected == "no text"


def test_ids_day_and_language():
    articles = extracted(day_page(invented(random.Random(8), 2))).articles
    path = "/graphics/2004/03mar/5.3/dailyhtml/culture.html"
    assert [article.external_id for article in articles] == [f"{path}#1", f"{path}#2"]
    assert {(a.published_on, a.published_at, a.language, a.section) for a in articles} == {
        (date(2004, 3, 5), None, "ar", "culture")
    }


@pytest.mark.parametrize(
    "item",
    [
        '<a href="../dailyhtml/m.html#top"><font><b>الاقتصـــاد</b></font></a>',
        '<a href="m.html">» الإقتصاد </a>',
        '<a href="m.html"><img src="m.gif" alt="الاقتصاد"></a>',
        '<select><option value="m.html">الاقتصاد</select>',
        '<map><area href="m.html" alt="الاقتصاد"></map>',
    ],
)
def test_sections_are_found_by_menu_text(item):
    html = day_page(invented(random.Random(9), 2)).replace(LINKS[2], item)
    found = extracted(html, "m.html")
    assert len(found.sections) == 6
    assert found.sections[FOLDER + "m.html"] == found.articles[0].section == "economy"


def test_a_pages_own_item_may_have_no_link():
    html = day_page(invented(random.Random(10), 2)).replace(LINKS[3], "<b>الرياضة</b>")
    assert extracted(html, "d.html").articles[0].section == "sports"
    html = html.replace(LINKS[2], "الاقتصاد")
    assert extracted(html, "d.html").articles[0].section is None
    assert extracted(html, "d.html", section="sports").articles[0].section == "sports"


TAGS = """p b br hr td tr table pre h2 font div /p /b /font /div /table /a""".split()
SCRAPS = [
    *(f"<{tag}>" for tag in TAGS),
    *MARKERS,
    *LINKS[:3],
    FOOTER,
    " ".join(WORDS * 2) + ".",
    "خبر من السوق",
    "\n",
    "ـ",
]


@given(st.lists(st.lists(st.sampled_from(SCRAPS), max_size=40).map("".join), max_size=8))
def test_any_markup_gives_stories_or_a_reason(pages):
    for html in pages:
        found = extracted(html)
        assert bool(found.articles) != bool(found.rejected)
        assert "unreadable" not in (found.rejected or "")
        assert all(article.text.strip() for article in found.articles)
