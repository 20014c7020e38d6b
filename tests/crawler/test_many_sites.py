"""Lists of sites, and many sites in one process."""

import threading

import pytest

import rubrika
from rubrika.crawler.profile import read_site_list


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_as_users_save_it(paper, tmp_path, encoding):
    profile = paper.profile()
    lines = ["# Dailies", "", ' "https://a.example/x#y";', "b.example  # no scheme", "alwatan", "post.toml,"]
    (tmp_path / "sites.txt").write_bytes("\r\n".join(lines).encode(encoding))
    expected = ["https://a.example/x#y", "https://b.example", "alwatan", str(profile)]
    assert read_site_list(tmp_path / "sites.txt") == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("https://a.example\nmissing.toml", "line 2: there is no site or profile"),
        ("ftp://a.example", "line 1: a site's URL"),
        ("https://a.example https://b.example", "one site"),
        ("# nothing", "names no site"),
    ],
)
def test_a_wrong_list_names_its_line(tmp_path, text, words):
    (tmp_path / "sites.txt").write_text(text)
    with pytest.raises(rubrika.UsageError, match=words):
        read_site_list(tmp_path / "sites.txt")


def test_the_summary_is_short_and_begins_with_what_needs_attention(new_paper, cli, tmp_path):
    *good, degraded, failed = papers = [new_paper() for _ in range(8)]
    for paper in papers:
        paper.publish(2)
    degraded.listed += ["/gone/1", "/gone/2", "/gone/3"]
    failed.pages["/robots.txt"] = failed.redirect(f"{good[0].url}/robots.txt")
    (tmp_path / "sites.txt").write_text("\n".join(paper.url for paper in papers[1:]))
    done = cli("crawl", papers[0].url, "--sites", "sites.txt", "--delay", 0, status=1)
    first, second, totals = done.stdout.splitlines()
    assert first.startswith(f"{failed.url[7:]}: failed: robots.txt cannot be read")
    assert second.startswith(f"{degraded.url[7:]}: degraded: 3 of 5 new pages")
    assert totals.startswith("8 sites (6 done, 1 degraded, 1 failed): stored 14 new articles")
    assert done.stderr.splitlines()[-1] == "Error: 1 of 8 sites failed"


def test_a_site_that_hangs_holds_up_no_other(new_paper, sqlite_db, monkeypatch):
    monkeypatch.setattr("rubrika.crawler.fetch.download.MAX_CONNECTIONS", 12)
    hanging, *others = papers = [new_paper() for _ in range(4)]
    for paper in papers:
        paper.publish(20)

    def once_the_others_are_done(asked, pages=dict(hanging.pages)):  # noqa: B006
        for _ in range(600):
            if [run.status for run in rubrika.runs(db=sqlite_db)].count("done") == len(others):
                return pages[asked.path]
            threading.Event().wait(0.1)
        return hanging.Answer("", 404)

    hanging.pages |= dict.fromkeys(hanging.listed, once_the_others_are_done)
    crawled = rubrika.crawl([paper.url for paper in papers], delay=0, db=sqlite_db)
    assert [run.stored for run in crawled] == [20] * 4
