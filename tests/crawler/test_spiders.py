"""Archives by id, by date and through paged listings."""

from datetime import UTC, date, datetime, timedelta

import pytest

ID_PATTERN = "id_pattern = '/news/(?:.*-)?(\\d+)$'"
START = datetime(2020, 1, 1, 12, tzinfo=UTC)


def number(paper, ids):
    """An article for each id, an id every six hours."""
    for id_ in ids:
        page = paper.article(id_, (START + timedelta(hours=6 * id_)).isoformat())
        paper.pages[f"/news/{id_}"] = paper.pages[f"/news/story-{id_}"] = page


def by_ids(paper, more="gap = 10", top=""):
    return paper.profile(f'{top}\n[ids]\npath = "/news/{{id}}"\n{more}', ID_PATTERN)


def asked_ids(paper):
    return [int(path.replace("story-", "").rpartition("/")[2]) for path in paper.asked()]


def test_ids_are_walked_down_from_the_listed_ones_until_a_gap(paper, crawl, db):
    number(paper, [*range(100, 160, 2), 50])
    paper.pages["/news/151"] = paper.redirect("/")
    paper.pages["/news/153"] = "<p>A photograph</p>"
    paper.listed += ["/news/story-156", "/news/story-158"]
    run = crawl(by_ids(paper), db=db)
    assert (run.stored, run.reached) == (30, date(2020, 1, 26))
    assert sorted(asked_ids(paper)) == list(range(90, 159))
    assert sorted(asked_ids(paper)[:2]) == [156, 158] and "/" not in paper.asked("/")


def test_an_unused_id_is_tried_again_if_it_was_recent_or_is_listed(paper, crawl):
    number(paper, range(100, 160, 2))
    paper.listed += ["/news/story-158"]
    crawl(by_ids(paper))
    number(paper, [157, 121, 111])
    paper.listed += ["/news/story-111"]
    paper.log.clear()
    assert crawl(by_ids(paper)).stored == 2
    assert sorted(asked_ids(paper)) == [111, 151, 153, 155, 157]
    crawl(by_ids(paper))
    paper.log.clear()
    crawl(by_ids(paper))
    assert not paper.asked()

    number(paper, [155, 165, 170])
    paper.listed += ["/news/story-170"]
    assert crawl(by_ids(paper)).stored == 3


def test_the_walk_stops_at_a_run_of_old_articles_and_stays_there(paper, crawl):
    number(paper, range(1, 1000))
    paper.pages["/news/990"] = paper.article("misdated", "2001-01-01")
    paper.listed += [f"/news/story-{id_}" for id_ in range(1, 1000, 3)]
    since = (START + timedelta(hours=6 * 950)).date()
    run = crawl(by_ids(paper), since=since)
    assert (run.stored, run.reached) == (47, since)
    assert min(asked_ids(paper)) > 800
    paper.log.clear()
    crawl(by_ids(paper), since=since)
    assert not paper.asked()
    assert crawl(by_ids(paper), since=since - timedelta(50)).stored == 200


def test_the_years_after_until_are_jumped_over(paper, crawl):
    number(paper, range(1, 5000, 2))
    paper.listed += [f"/news/story-{id_}" for id_ in range(4001, 5000, 2)]
    assert crawl(by_ids(paper), since="2020-03-01", until="2020-03-10").stored == 20
    assert len(paper.asked()) < 500


def test_limited_runs_go_on_where_the_last_one_ended(paper, crawl):
    number(paper, range(100, 190, 2))
    paper.listed += ["/news/story-188"]
    assert [crawl(by_ids(paper), limit=20).stored for _ in range(4)] == [20, 20, 5, 0]
    used = [id_ for id_ in asked_ids(paper) if id_ % 2 == 0]
    assert len(used) == len(set(used))


def test_a_stray_high_id_in_a_listing_does_not_end_the_walk(paper, crawl):
    number(paper, [9000, *range(100, 110)])
    paper.listed += ["/news/story-9000", "/news/story-109"]
    assert crawl(by_ids(paper)).stored == 11


def test_an_unused_id_that_leads_to_the_latest_article_is_unused(paper, crawl):
    number(paper, range(100, 105))
    paper.listed += ["/news/story-104"]
    paper.otherwise = paper.redirect("/news/104")
    run = crawl(by_ids(paper))
    assert (run.stored, run.skipped["unused id"]) == (5, 10)


def test_a_range_of_ids_without_any_listing(paper, crawl):
    number(paper, range(1, 40))
    assert crawl(by_ids(paper, "first = 30\nlast = 70\ngap = 5", "sitemaps = []")).stored == 10


def test_without_a_listing_or_a_last_id_the_walk_climbs(paper, crawl):
    number(paper, range(10, 30, 3))
    profile = by_ids(paper, "first = 8\ngap = 5", "sitemaps = []")
    assert crawl(profile).stored == 7
    number(paper, [30, 34])
    assert crawl(profile).stored == 2


def daily_paper(paper, days):
    menu = "<a href=city.html>City</a> <a href=sport.html>Sport</a> <a href=/today/sport.html>Sport</a>"
    for day in days:
        for section in "city", "sport":
            stories = "".join(
                f"<p><b>Story {day} {section} {n}</b></p><p>{paper.prose((day, section, n))[0]}</p><p>Top</p>"
                for n in range(4)
            )
            paper.pages[f"/{day:%Y/%m/%d}/{section}.html"] = f"<div>{menu}</div>{stories}"
    dates = '[dates]\npath = "/{year}/{month:02}/{day:02}/city.html"\nfirst = 2004-01-01'
    return paper.profile(
        f"sitemaps = []\n{dates}", 'split_at = "Top"\nsections = {City = "city", Sport = "sport"}'
    )


def test_days_with_many_articles_to_a_page(paper, crawl, rows):
    profile = daily_paper(paper, [date(2004, 1, day) for day in (1, 2, 4, 9)])
    run = crawl(profile, until="2004-01-05")
    assert (run.stored, run.skipped) == (24, {"not in the archive": 2})
    assert rows("SELECT DISTINCT published_on, section FROM articles ORDER BY 1, 2")[-2:] == [
        ("2004-01-04", "city"),
        ("2004-01-04", "sport"),
    ]
    paper.log.clear()
    crawl(profile, until="2004-01-05")
    assert not paper.asked("/2004") and not paper.asked("/today")


def test_a_limit_is_exact_within_a_page_and_loses_nothing(paper, crawl):
    profile = daily_paper(paper, [date(2004, 1, 1)])
    assert [crawl(profile, until="2004-01-01", limit=3).stored for _ in range(4)] == [3, 3, 2, 0]


def test_a_day_that_was_not_out_yet_is_asked_for_again(paper, crawl):
    today = date.today()
    crawl(daily_paper(paper, [today - timedelta(1)]), since=today - timedelta(1))
    assert crawl(daily_paper(paper, [today]), since=today - timedelta(1)).stored == 8


def test_days_that_list_their_articles(paper, crawl):
    for day in 1, 2:
        paths = paper.publish(3, published=f"2004-01-0{day}")
        paper.pages[f"/archive?d={day}.1.2004"] = f"<a href=/about>About</a><ul>{paper.links(paths)}</ul>"
    dates = 'path = "/archive?d={day}.{month}.{year}"\nfirst = 2004-01-01\nlast = 2004-01-03\nlinks = "li a"'
    profile = paper.profile(f"sitemaps = []\n[dates]\n{dates}")
    assert crawl(profile).stored == 6
    assert "2004-01-03" in crawl(profile, since="2005-01-01", fails=True).error


def paged_paper(paper, past_the_end="404", listing='path = "/city/{page}"'):
    def page(asked):
        newest = paper.listed[::-1]
        asked_for, last = int(asked.path.rpartition("/")[2]), -(-len(newest) // 5)
        shown = asked_for if asked_for <= last else {"last": last, "first": 1, "empty": 999}.get(past_the_end)
        if not shown:
            return paper.Answer("", 404)
        onward = f"<a rel=next href=/city/{asked_for + 1}>Older</a>"
        return f"<ul>{paper.links(newest[5 * shown - 5 : 5 * shown])}</ul>{onward}"

    paper.otherwise = lambda asked: page(asked) if asked.path.startswith("/city/") else paper.Answer("", 404)
    return paper.profile(f'sitemaps = []\n[[listings]]\n{listing}\nlinks = "li a"\nsection = "city"')


@pytest.mark.parametrize("past_the_end", ["404", "last", "first", "empty"])
def test_a_paged_listing_ends_however_the_site_answers_past_its_end(paper, crawl, rows, past_the_end):
    paper.publish(23)
    assert crawl(paged_paper(paper, past_the_end)).stored == 23
    assert len(paper.asked("/city/")) == 6
    assert rows("SELECT DISTINCT section FROM articles") == ["city"]


@pytest.mark.parametrize("listing", ['path = "/city/{page}"', 'path = "/city/1"\nnext = "a[rel=next]"'])
def test_a_paged_listing_gives_the_new_first_and_then_goes_on(paper, crawl, listing):
    paper.publish(40)
    profile = paged_paper(paper, listing=listing)
    assert crawl(profile, limit=12).stored == 12
    new = paper.publish(11)
    paper.log.clear()
    crawl(profile, limit=11)
    assert sorted(paper.asked()) == sorted(new)
    assert crawl(profile).stored == 28
    paper.log.clear()
    crawl(profile)
    assert paper.asked("/city/") == ["/city/1"]


def test_a_paged_listing_stops_at_since(paper, crawl):
    for day in range(1, 31):
        paper.publish(published=f"2020-01-{day:02}")
    profile = paged_paper(paper)
    assert crawl(profile, since="2020-01-23").stored == 8
    assert len(paper.asked("/city/")) == 3
    assert crawl(profile).stored == 22


def test_the_wordpress_years_of_alwatan(paper, crawl, rows):
    text = "افتتح المجلس البلدي صباح أمس سوقا جديدة للأسماك في المدينة بحضور عدد من الصيادين والتجار."
    for id_, section in (7, "local"), (8, "calture"):
        item = f"<article class=item-list><h2><a href=/details/{id_}>خبر</a></h2></article>"
        paper.pages[f"/section/{section}/page/1"] = item
        paper.pages[f"/details/{id_}"] = (
            f"<h1 class=post-title>سوق جديدة {id_}</h1>"
            f"<div class=entry><p>[author x]كاتب[/author]{text}</p></div>"
        )
    crawl("alwatan-wordpress", base_url=paper.url)
    stored = rows("SELECT external_id, section, text FROM articles ORDER BY 1")
    assert stored == [("7", "local", text), ("8", "culture", text)]
