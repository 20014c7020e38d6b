import pytest
from playwright.sync_api import expect

PATHS = [
    "",
    "search?q=hokej",
    "search?topic=sport",
    "articles/41",
    "articles/82",
    "review",
    "models",
    "crawls",
    "crawls/site?source=z",
    "topic?name=sport",
    "corrections",
    "articles/83",
]
# The lowest WCAG contrast of any text against the nearest background behind it.
LEAST_CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, n) => sum + v * [0.2126, 0.7152, 0.0722][n], 0.05);
  const behind = e => { const c = getComputedStyle(e).backgroundColor;
    return c.endsWith(", 0)") ? behind(e.parentElement) : c; };
  return Math.min(...[...document.body.querySelectorAll("*")]
    .filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
    .map(e => light(getComputedStyle(e).color) / light(behind(e))).map(r => Math.max(r, 1 / r)));
}"""
UNNAMED = """() => [...document.querySelectorAll("input:not([type=hidden]), select")]
  .filter(e => !e.labels.length && !e.ariaLabel).length"""
SIDEWAYS = """() => [...document.querySelectorAll("main *")]
  .filter(e => /auto|scroll/.test(getComputedStyle(e).overflowX) && e.scrollWidth > e.clientWidth)
  .map(e => e.className)"""
# Words of an ordinary length that are set on two lines.
BROKEN_WORDS = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
  for (let node; node = walker.nextNode(); )
    if (!node.parentElement.closest(".skip, .unseen"))
    for (const word of node.data.matchAll(/(?<!\\S)\\p{L}{2,14}(?!\\S)/gu)) {
      const range = new Range();
      range.setStart(node, word.index), range.setEnd(node, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
    }
  return broken;
}"""


@pytest.fixture(scope="module")
def url(serving):
    with serving() as address:
        yield address


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
def test_every_page_fits_is_legible_and_needs_nothing_from_outside(browser, url, width, scheme):
    with browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        asked, complaints = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        for path in PATHS:
            assert page.goto(url + path).ok
            assert page.title().endswith("· Rubrika")
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            assert page.evaluate(LEAST_CONTRAST) >= 4.5, path
            assert (page.locator("h1").count(), page.evaluate(UNNAMED)) == (1, 0), path
        assert all(address.startswith(url) for address in asked)
        assert not complaints


def test_arabic_reads_from_the_right(browser, url):
    with browser.new_page() as page:
        for id_, direction in ((41, "rtl"), (1, "ltr")):
            page.goto(f"{url}articles/{id_}")
            expect(page.locator(".story p")).to_have_css("direction", direction)


def test_a_phone_has_the_form_in_reach_and_whole_words(browser, url):
    with browser.new_page(viewport={"width": 360, "height": 640}) as page:
        page.goto(url + "articles/83")
        for part in (
            page.locator("h1"),
            page.get_by_role("checkbox"),
            page.get_by_role("button", name="Save"),
        ):
            expect(part).to_be_in_viewport(ratio=1)
        for path in PATHS:
            page.goto(url + path)
            assert page.evaluate(SIDEWAYS) == [], path
            if path != "articles/82":
                assert page.evaluate(BROKEN_WORDS) == [], path


def test_the_form_stays_beside_a_long_text(browser, url):
    with browser.new_page() as page:
        page.goto(url + "articles/83")
        page.locator(".story p").last.scroll_into_view_if_needed()
        expect(page.get_by_role("button", name="Save")).to_be_in_viewport()


def test_bars_legends_and_chips_lead_to_articles(browser, url):
    with browser.new_page() as page:
        page.goto(url + "?source=news-cs")
        page.locator(".legend").get_by_role("link", name="sport").click()
        expect(page.locator(".total")).to_contain_text("20 articles")
        page.locator(".chart rect").first.click()
        expect(page.locator(".total")).to_contain_text("4 articles")
        expect(page.locator(".chart rect")).to_have_count(1)

        page.goto(url + "search?q=branka")
        page.locator(".results .chip", has_text="sport").first.click()
        expect(page.get_by_label("Words")).to_have_value("branka")
        expect(page.get_by_label("Topic", exact=True)).to_have_value("sport")


def test_a_topic_is_found_by_a_part_of_its_name_and_has_a_page(browser, url):
    with browser.new_page() as page:
        page.goto(url + "search")
        page.get_by_label("Topic", exact=True).fill("BYDLENI")
        page.get_by_label("Since").fill("2024-02-01")
        page.keyboard.press("Enter")
        expect(page.locator(".empty")).to_contain_text("have no dates")
        page.get_by_label("Until").fill("2024-01-01")
        page.keyboard.press("Enter")
        expect(page.locator("form").get_by_role("alert")).to_contain_text("is after Until")

        page.goto(url + "search?topic=bydleni")
        page.get_by_role("link", name="About the topic").click()
        expect(page.locator("pre")).to_contain_text("--topic='Bydlení a výstavba'")


def test_any_of_an_articles_models_explains_it(browser, url):
    with browser.new_page() as page:
        page.goto(url + "articles/1")
        page.get_by_role("link", name="news-cs-tr").click()
        expect(page.get_by_role("heading", name="The words behind news-cs-tr")).to_be_visible()


def test_crawls_opens_on_the_sites_that_need_attention(browser, url):
    with browser.new_page() as page:
        page.goto(url + "crawls")
        expect(page.locator("h2:visible")).to_have_text(["z", "y"])
        expect(page.get_by_text("rubrika check z.toml")).to_be_in_viewport()
        expect(page.get_by_text("4 × reason 6")).to_be_visible()
