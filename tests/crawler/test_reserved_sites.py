"""Each way of reserving text and data mining, from the site to the store."""

import json

import pytest

TDMREP = "/.well-known/tdmrep.json"
RESERVED = "text and data mining is reserved"


def tdmrep(location):
    return json.dumps([{"location": location, "tdm-reservation": 1}])


@pytest.mark.parametrize("rule", ["Content-Signal: search=yes, ai-train=no", "Content-Usage: train-ai=n"])
def test_a_preference_in_robots_txt_stops_the_crawl(paper, crawl, rule):
    paper.robots(f"User-agent: *\n{rule}\nAllow: /")
    paper.publish()
    error = crawl(paper.url, fails=True).error
    assert rule.partition(":")[0] in error and "--rights" in error and not paper.asked()
    assert crawl(paper.url, rights="licensed").stored == 1


def test_a_preference_in_a_response_rejects_that_page(paper, crawl):
    headers = [{"Content-Signal": "ai-train=no"}, {"Content-Usage": "train-ai=n"}, {"X-Robots-Tag": "noai"}]
    for path, header in zip(paper.publish(4), headers, strict=False):
        paper.pages[path] = paper.Answer(paper.pages[path], headers=header)
    paper.publish(head="<meta name=robots content='index, noai, noimageai'>")
    run = crawl(paper.url)
    assert (run.stored, run.rejected) == (1, {RESERVED: 4})
    assert crawl(paper.url, rights="research").stored == 4


def test_only_a_reserved_location_is_left_alone_and_only_while_it_is_reserved(paper, crawl):
    _, closed, moved = paper.publish(3)
    paper.pages[moved] = paper.Answer("", 301, {"Location": closed})
    paper.pages[TDMREP] = tdmrep(closed)
    assert crawl(paper.url).stored == 1 and not paper.asked(closed)
    paper.pages[TDMREP] = tdmrep("/images/")
    assert crawl(paper.url).stored == 1


def test_tdmrep_behind_a_redirect_to_another_host_is_not_taken_as_absent(new_paper, crawl):
    paper, other = new_paper(), new_paper()
    paper.publish()
    other.pages[TDMREP] = tdmrep("/")
    paper.pages[TDMREP] = paper.Answer("", 301, {"Location": other.url + TDMREP})
    assert "could not be checked" in crawl(paper.url, fails=True).error
    assert not paper.asked() and not other.log


@pytest.mark.parametrize("file", ["robots.txt", "tdmrep.json"])
def test_a_further_host_has_reservations_of_its_own(new_paper, crawl, tmp_path, file):
    paper, other = new_paper(), new_paper()
    paper.publish()
    paper.pages["/sitemap.xml"] = "\n".join(
        [paper.url + paper.listed[0], other.url + other.publish(seed=7)[0]]
    )
    if file == "robots.txt":
        other.robots("User-agent: *\nContent-Signal: ai-train=no")
    else:
        other.pages[TDMREP] = tdmrep("/")
    profile = tmp_path / "two.toml"
    profile.write_text(f'url = "{paper.url}"\nhosts = ["{other.url.removeprefix("http://")}"]')
    run = crawl(profile)
    assert (run.stored, run.rejected) == (1, {RESERVED: 1}) and not other.asked()


def test_a_reservation_that_appears_during_a_crawl_ends_it(paper, crawl, monkeypatch):
    monkeypatch.setattr("rubrika.crawler.middlewares.terms.REREAD_SECONDS", 0)
    monkeypatch.setattr("rubrika.crawler.scheduler._WINDOW", 2)  # pages are checked as they are claimed
    paper.publish(20)
    paper.pages[TDMREP] = lambda _: tdmrep("/") if len(paper.asked()) >= 3 else "[]"
    run = crawl(paper.url, fails=True, delay=0.02)
    assert "tdmrep.json" in run.error and 0 < run.stored < 10
