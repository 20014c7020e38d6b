import pytest

RESERVED = "User-agent: *\nAllow: /\n\nUser-agent: MachineLearning\nDisallow: /"
TDMREP = "/.well-known/tdmrep.json"


def test_a_reservation_stops_the_crawl_until_rights_are_stated_once(paper, crawl, rows, db):
    paper.robots(RESERVED)
    paper.publish(2)
    error = crawl(paper.url, fails=True, db=db).error
    assert all(words in error for words in ("MachineLearning", "--rights research", "--rights licensed"))
    assert paper.asked("/") == ["/robots.txt"]

    assert crawl(paper.url, rights="research", db=db).stored == 2
    paper.publish()
    assert crawl(paper.url, db=db).stored == 1
    [(reservation, statement)] = rows("SELECT reservation, statement FROM rights", db)
    assert "MachineLearning" in reservation and statement == "research"


def test_a_statement_holds_for_its_own_site_alone(new_paper, crawl):
    first, second = new_paper(), new_paper()
    for paper in first, second:
        paper.robots(RESERVED)
        paper.publish()
    crawl(first.url, rights="licensed")
    assert "--rights" in crawl(second.url, fails=True).error


@pytest.mark.parametrize(
    ("answer", "stops"),
    [
        ('[{"location": "/", "tdm-reservation": 1}]', True),
        ('[{"location": "/", "tdm-reservation": 0}]', False),
        ("<html>Nothing here</html>", False),
        ("[null, 3]", False),
    ],
)
def test_tdmrep(paper, crawl, answer, stops):
    paper.publish()
    paper.pages[TDMREP] = answer
    crawl(paper.url, fails=stops)
    assert bool(paper.asked()) != stops


def test_tdmrep_that_cannot_be_read_is_no_permission(paper, crawl):
    paper.publish()
    paper.pages[TDMREP] = paper.Answer("", 503)
    assert "tdmrep.json" in crawl(paper.url, fails=True).error
    assert crawl(paper.url, rights="licensed").stored == 1


def test_tdmrep_is_not_asked_for_where_robots_txt_forbids_it(paper, crawl):
    paper.robots("User-agent: *\nDisallow: /.*")
    paper.publish()
    crawl(paper.url)
    assert not paper.asked(TDMREP)


def test_a_page_that_reserves_itself_is_rejected_alone_and_not_kept(paper, crawl, rows):
    _, by_header = paper.publish(2)
    paper.pages[by_header] = paper.Answer(paper.pages[by_header], headers={"TDM-Reservation": "1"})
    paper.publish(head="<meta name='tdm-reservation' content='1'>")
    run = crawl(paper.url)
    assert (run.stored, run.rejected) == (1, {"text and data mining is reserved": 2})
    assert rows("SELECT count(*) FROM page_bodies") == [1]
    assert crawl(paper.url, rights="research").stored == 2
