import json

import pytest

from rubrika.crawler.reservations import SiteReservations, page_reservation, reservation_headers

ALL = "User-agent: *\n"


def reserved(site, *paths):
    return [path for path in paths if site.of("https://paper.test" + path)]


def tdmrep(*rules):
    listed = [{"location": location, "tdm-reservation": value} for location, value in rules]
    return SiteReservations(tdmrep=json.dumps(listed).encode())


@pytest.mark.parametrize(
    ("robots", "reserves"),
    [
        (ALL + "Content-Signal: search=yes,ai-train=no\nAllow: /", True),
        (ALL + "content-signal : AI-Train = No # a comment", True),
        (ALL + "Content-Signal: /* ai-train=no", True),
        ("Content-Signal: ai-train=no\n\n" + ALL + "Allow: /", True),
        (ALL + "Content-Signal: search=no, ai-input=no", False),
        (ALL + "Content-Signal: ai-train=yes", False),
        (ALL + "# Content-Signal: ai-train=no", False),
        (ALL + "Content-Usage: train-ai=n", True),
        (ALL + "Content-Usage: train-ai=n;since=2025, search=y", True),
        (ALL + "Content-Usage: train-ai=y;ai=n", False),
        (ALL + "Content-Usage: bots=n", True),
        (ALL + "Content-Usage: bots=n, train-ai=y", False),
        (ALL + "Content-Usage: train-ai=y\nContent-Signal: ai-train=no", True),
        ("User-agent: GPTBot\nContent-Usage: train-ai=n\n" + ALL + "Allow: /", False),
        ("User-agent: GPTBot\n\nUser-agent: Rubrika/0.1.0\nContent-Usage: train-ai=n", True),
        (ALL + "Content-Usage: train-ai=n\nUser-agent: Rubrika\nContent-Usage: train-ai=y", False),
        (ALL + "Content-Usage: train-ai=n\nUser-agent: Rubrika\nCrawl-delay: 2", True),
        (ALL + "Content-Usage: /a train-ai=y\nUser-agent: Rubrika\nContent-Usage: train-ai=n", True),
        ("user-agent: GPTBot\nuser-agent: machinelearning\ndisallow: /", True),
        ("User-agent: MachineLearning\nDisallow: /news/*.html$", True),
        ("User-agent: MachineLearning\nDisallow:", False),
        (ALL + "Disallow: /search\n# MachineLearning is welcome", False),
        ("User-agent: GPTBot\nDisallow: /", False),
    ],
)
def test_what_in_robots_txt_reserves_the_whole_site(robots, reserves):
    site = SiteReservations(robots)
    assert bool(site.whole_site) == bool(reserved(site, "/a")) == reserves


def test_the_longest_path_in_robots_txt_decides():
    site = SiteReservations(
        ALL + "Content-Usage: /open/closed/\ttrain-ai=n\nContent-Usage: train-ai=n\n"
        "Content-Signal: /open/ ai-train=yes"
    )
    assert reserved(site, "/a", "/open/a", "/open/closed/a") == ["/a", "/open/closed/a"]
    assert not site.whole_site and "Content-Usage" in site.any_part


@pytest.mark.parametrize(
    ("location", "inside", "outside"),
    [
        ("/images/", "/images/a.jpg", "/news/images/"),
        ("images/", "/images/a", "/Images/a"),
        ("https://paper.test/plus/", "/plus/a", "/a"),
        ("/*.pdf$", "/a/b.pdf", "/a.pdf.html"),
        ("/a/*/c", "/a/b/c/d", "/a/c"),
        ("/zprávy/", "/zpr%c3%a1vy/1", "/zpravy/1"),
        ("/%7Eeva/", "/~eva/1", "/eva/"),
        ("/foo-%24", "/foo-$", "/foo-"),
        ("/?p=", "/?p=1", "/p=1"),
        ("/$", "", "/a"),
    ],
)
def test_tdmrep_reserves_only_its_location(location, inside, outside):
    site = tdmrep((location, 1))
    assert reserved(site, inside, outside) == [inside]
    assert not site.whole_site


def test_the_first_rule_of_tdmrep_decides_unless_a_more_specific_one_reserves():
    assert reserved(tdmrep(("/free/", 0), ("/", 1)), "/free/a", "/a") == ["/a"]
    assert not tdmrep(("/free/", 0), ("/", 1)).whole_site
    assert tdmrep(("/", 1), ("/free/", 0)).whole_site
    assert reserved(tdmrep(("/", 0), ("/plus/", 1)), "/plus/a", "/a") == ["/plus/a"]


@pytest.mark.parametrize(
    "body", [b"<html>", b"[null, 3]", b"\xff", b'[{"tdm-reservation": [2]}]', b"[" * 9999]
)
def test_what_is_no_tdmrep_reserves_nothing(body):
    assert not SiteReservations(tdmrep=body).any_part


@pytest.mark.parametrize(
    ("headers", "metas", "reserves"),
    [
        ([("TDM-Reservation", " 1")], {}, True),
        ([("X-Archive-Orig-TDM-Reservation", "1")], {}, True),
        ([("TDM-Reservation", "1")], {"tdm-reservation": ["0"]}, False),
        ([("TDM-Reservation", "1")], {"tdm-reservation": ["maybe"]}, True),
        ([("TDM-Reservation", "0")], {"tdm-reservation": ["1"]}, True),
        ([("Content-Signal", "search=yes, ai-train=no")], {"tdm-reservation": ["0"]}, True),
        ([("Content-Usage", "search=y"), ("Content-Usage", "train-ai=n")], {}, True),
        ([("Content-Usage", "train-ai=y, search=n")], {}, False),
        ([("X-Robots-Tag", "NoAI, noimageai")], {}, True),
        ([("X-Robots-Tag", "noimageai, noindex")], {}, False),
        ([("X-Robots-Tag", "otherbot: noindex, noai")], {}, False),
        ([("X-Robots-Tag", "otherbot: noindex"), ("X-Robots-Tag", "noai")], {}, True),
        ([("X-Robots-Tag", "otherbot: noindex, rubrika: noai")], {}, True),
        ([("X-Robots-Tag", "unavailable_after: Mon, 25 Jun 2030 15:00:00 GMT, noai")], {}, True),
        ([], {"robots": ["index", "max-image-preview:large, noai"]}, True),
        ([], {"googlebot": ["noai"], "description": ["noai"]}, False),
    ],
)
def test_what_in_a_response_is_a_reservation(headers, metas, reserves):
    assert bool(page_reservation(reservation_headers(headers), metas)) == reserves
