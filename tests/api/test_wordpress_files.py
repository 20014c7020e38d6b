"""WordPress's export file, as it is after years of the classic editor and of plugins."""

import pytest

from rubrika.api.page_files import PageReaders
from rubrika.readers import BadRow, Found, read

TEXT = "The council said on Wednesday that the old bridge would carry buses again from Monday."
HEAD = '<?xml version="1.0"?>\n<rss xmlns:wp="http://wordpress.org/export/1.1/"><channel>\n'


def item(number, content=TEXT, kind="post", status="publish", more=""):
    return f"""<item><title>Fish &amp;amp; chips</title><link>https://www.paper.example/?p={number}</link>
<content:encoded><![CDATA[{content}]]></content:encoded><wp:post_id>{number}</wp:post_id>
<wp:post_date>2020-05-06 00:30:00</wp:post_date><wp:post_date_gmt>2020-05-05 22:30:00</wp:post_date_gmt>
<wp:status>{status}</wp:status><wp:post_type>{kind}</wp:post_type>{more}</item>
"""


def term(taxonomy, name):
    return f'<category domain="{taxonomy}"><![CDATA[{name}]]></category>'


@pytest.fixture
def exported(tmp_path):
    def items(*parts, end="</channel></rss>\n"):
        (tmp_path / "site.xml").write_text(HEAD + "".join(parts) + end, encoding="utf-8")
        return list(read(tmp_path / "site.xml", more=PageReaders().readers))

    return items


def test_the_fields_of_a_post(exported):
    terms = term("category", "Uncategorized") + term("category", "R&amp;D") + term("post_tag", "bridges")
    [found] = exported(item(7, more=terms))
    article = found.article
    assert (article.source, article.external_id, article.title) == ("paper.example", "/?p=7", "Fish & chips")
    assert (article.section, article.keywords) == ("R&D", ("bridges",))
    assert article.published_at.isoformat() == "2020-05-06T00:30:00+02:00"


def test_shortcodes_go_and_typed_line_breaks_part_paragraphs(exported):
    content = (
        '[caption id="1"]<img src="a.jpg"> The bridge[/caption]\n\n[gallery]\nhttps://video.example/1\n'
        f'[box color="red"]{TEXT}[/box]\n\nHe [the mayor] wrote &lt;item&gt; <a\nhref="/a">left</a> [sic].'
    )
    [found] = exported(item(1, content))
    assert found.article.text == f"{TEXT}\nHe [the mayor] wrote <item> left [sic]."


def test_what_is_no_public_post_is_counted(exported):
    items = exported(
        item(1, status="draft"),
        item(2, kind="nav_menu_item"),
        item(3, more="<wp:post_password>x</wp:post_password>"),
        item(4, ""),
        item(5, kind="news", more=term("category", "sport")),
    )
    assert [each.reason for each in items[:4]] == [
        *("not published", "not a post (nav_menu_item)", "protected by a password", "a post without text")
    ]
    assert items[4].article.section == "sport"


def test_damage_costs_only_its_own_item(exported):
    items = exported(item(1, f"{TEXT}\x0b</item>"), item(2, more="<b>"), item(3), item(4)[:150], end="")
    assert list(map(type, items)) == [Found, BadRow, Found, BadRow]
    assert (items[1].line, items[3].reason) == (7, "an export that is cut short")
