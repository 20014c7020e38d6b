"""Extraction by a profile: the built-in ones on saved pages and on each known trap."""

import json
from datetime import date

import msgspec
import pytest

from rubrika.crawler.extract import extract_page
from rubrika.crawler.extract.selectors.drafting import draft_rules
from rubrika.crawler.page_rules import PageRules, Pick
from rubrika.crawler.profile import load_profile

CESKENOVINY = load_profile("ceskenoviny").article
LEAD = "Praha - Zastupitelé ve středu rozhodli, že se starý most přes řeku po dvou letech znovu otevře."
REST = "Oprava stála méně, než radnice čekala, a autobusy se na most vrátí už v pondělí ráno."
ARABIC = "قرر مجلس المدينة يوم الأربعاء إعادة فتح الجسر القديم أمام الحافلات بعد عامين من أعمال الإصلاح."


def czech_page(tags=("ČR", "doprava"), priority=3, category="d", created="2025-12-08 18:00:00", rest=REST):
    links = " ".join(f'<a href="/tema/" rel="tag">{tag}</a>' for tag in tags)
    return f"""<meta charset="utf-8"><meta name="created" content="{created}">
        <meta name="keywords" content="ČTK,zprávy"><h1>Logo</h1>
        <div class="box-article"><h1>Most se otevře</h1>
        <div id="article-info" data-priorita="{priority}">
        <span style="display:none">Komerční prezentace</span>
        <span itemprop="dateModified">9.12.2025 07:30</span>
        <span itemprop="datePublished" content="2025-12-08T18:00:00+02:00">8.12.2025, 18:00</span></div>
        <div id="articlebody"><p class="big">{LEAD}</p><div><p>Reklama</p></div>
        <p>{rest}<script>ad()</script></p>
        <p></p><p class="tags">{links}</p><div><p class="author">Autor: ČTK</p></div></div></div>
        <script>track({{'category': '{category}'}})</script>"""


def extracted(
    html, rules=CESKENOVINY, url="https://www.ceskenoviny.cz/zpravy/7", content_type="text/html", **options
):
    body = html.encode() if isinstance(html, str) else html
    return extract_page(body, url, content_type, {}, rules, "site", **options)


def test_saved_pages_give_their_gold_values(shared_data):
    folder = shared_data / "pages" / "ceskenoviny"
    for gold in map(json.loads, (folder / "gold.jsonl").read_bytes().splitlines()):
        (article,) = extracted((folder / f"{gold['id']}.html").read_bytes(), url=gold["url"]).articles
        assert (article.external_id, article.url, article.kind) == (gold["id"], gold["url"], "article")
        assert (article.title, article.text) == (gold["title"], gold["text"])
        assert (list(article.keywords), article.published_at.isoformat()) == (gold["keywords"], gold["date"])


@pytest.mark.parametrize("created", ["2025-12-08 18:00:00", ""])
def test_fields_and_prague_time(created):
    found = extracted(czech_page(created=created))
    (article,) = found.articles
    assert (article.title, article.text, article.section) == ("Most se otevře", f"{LEAD}\n{REST}", "domestic")
    assert article.published_at.isoformat() == "2025-12-08T18:00:00+01:00"
    assert (article.kind, found.missing) == ("article", [])


@pytest.mark.parametrize(
    "path", ["/zpravy/most-2025/7", "/zpravy/7", "/index_view.php?id=7", "/zpravy/7?utm_source=rss"]
)
def test_every_address_of_an_article_gives_its_id(path):
    assert extracted(czech_page(), url="https://www.ceskenoviny.cz" + path).articles[0].external_id == "7"


def test_workflow_marks_are_no_keywords_and_other_section_letters_stay():
    (article,) = extracted(czech_page(["FLEŠ", "NATO", "2.VERZE", "ANO", "FOTO"], category="k")).articles
    assert (article.keywords, article.section) == (("NATO", "ANO"), "k")


@pytest.mark.parametrize(
    ("page", "kind"),
    [
        ({"tags": ["PROTEXT"]}, "press_release"),
        ({"priority": 7}, "paid"),
        ({"priority": 10}, "paid"),
        ({"priority": 6}, "article"),
        ({"priority": ""}, "article"),
    ],
)
def test_kinds(page, kind):
    assert extracted(czech_page(**page)).articles[0].kind == kind


def test_hockey_results_keep_the_profiles_language():
    results = "<br>".join(
        ["Kärpät Oulu - Ilves Tampere 3:2, Jyväskylä - Hämeenlinna 1:4, Lappeenranta - Pelicans"] * 9
    )
    (article,) = extracted(czech_page(rest=results)).articles
    assert (article.language, article.text.count("\n")) == ("cs", 9)


def test_a_redesign_names_the_field():
    assert extracted(czech_page().replace("articlebody", "x")).rejected == "no text"
    assert extracted(czech_page().replace("box-article", "x")).rejected == "no title"
    found = extracted(czech_page([], created="soon").replace("datePublished", "x"))
    assert (found.articles[0].published_on, found.missing) == (None, ["keywords", "published"])


def test_the_profiles_encoding_wins_and_garbled_text_is_rejected():
    body = f'<meta charset="windows-1256"><p>{ARABIC}'.encode("cp1256")
    right = PageRules(language="ar", encoding="windows-1256", text="p")
    for charset in ("ISO-8859-1", "utf-8"):
        assert extracted(body, right, content_type=f"text/html; charset={charset}").articles[0].text == ARABIC
    wrong = extracted(
        body, PageRules(language="ar", text="p"), content_type="text/html; charset=windows-1252"
    )
    assert wrong.rejected == "the text is not in the script of the profile's language (ar)"


def test_the_wordpress_years():
    html = f"""<h1 class="post-title">جسر قديم</h1><span class="tie-date">5 مارس,2019</span>
        <div class="entry"><p>[author image="a.jpg"]كاتب<br>صحفي[/author]</p><p>{ARABIC}</p></div>
        <a rel="tag" href="/tag/x">جسور</a>"""
    rules = load_profile("alwatan-wordpress").article
    (article,) = extracted(html, rules, "http://alwatan.com/details/12", section="local").articles
    assert (article.external_id, article.title, article.text) == ("12", "جسر قديم", ARABIC)
    assert (article.published_on, article.section, article.keywords) == (date(2019, 3, 5), "local", ())


def test_nested_selections_are_read_once_and_remove_drops_elements():
    rules = PageRules(text=("#gone", "div, p"), remove=".note", title=Pick(css="title", pattern=r"(.*) \|"))
    html = f"<title>Most | Noviny</title><div><p>{LEAD}<i class=note>Reklama</i></p>{REST}</div>"
    (article,) = extracted(html, rules).articles
    assert (article.title, article.text, article.language) == ("Most", f"{LEAD}\n{REST}", "cs")


@pytest.mark.parametrize(
    "table",
    [
        {"text": "p["},
        {"text": ["p", {"css": "p", "pattern": "("}]},
        {"remove": ">>"},
        {"timezone": "Prague"},
        {"timezone": "../x"},
        {"encoding": "latin-99"},
        {"language": "Czech"},
        {"id_pattern": r"\d+"},
        {"date_pattern": r"(?P<year>\d+)"},
        {"split_at": "***"},
        {"titel": "h1"},
    ],
)
def test_a_wrong_rule_names_its_key(table):
    with pytest.raises(msgspec.ValidationError, match=f"`{next(iter(table))}`"):
        msgspec.convert(table, PageRules)


def test_drafted_selectors_read_a_page_that_they_have_not_seen():
    def page(n):
        return f"""<title>Zpráva číslo {n} o starém mostě</title><h1 class="logo">Noviny</h1>
            <div class="post-{n}">
            <h2 class="nadpis">Zpráva číslo {n} o starém mostě</h2>
            <span class="datum date">{n}. 3. 2019</span>
            <div class="obsah"><p>{LEAD}<p>{REST} {n}
            <p class="tags"><a rel="tag" href="/t">téma {n}</a></div></div>""".encode()

    table = draft_rules([(page(n), f"http://noviny.example/{n}", "text/html") for n in (1, 2, 3)])
    assert table.keys() == {"language", "title", "text", "published", "keywords"}
    (article,) = extracted(page(9), msgspec.convert(table, PageRules)).articles
    assert (article.title, article.text) == ("Zpráva číslo 9 o starém mostě", f"{LEAD}\n{REST} 9")
    assert (article.published_on, article.keywords) == (date(2019, 3, 9), ("téma 9",))
    assert draft_rules([(b"<p>Nic", "http://noviny.example/", None)]) == {}
