import io
import shutil
import tarfile
import zipfile

import pytest

ARABIC = "فاز المنتخب الوطني على ضيفه بهدفين في المباراة التي جرت مساء أمس"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def test_plain_text_named_html_in_a_folder_for_each_topic(reading, tmp_path):
    text = ARABIC.encode("windows-1256")
    litter = {".DS_Store": b"\0", "README.txt": "About", "sports/photo.jpg": b"\xff\xd8"}
    write(tmp_path / "watan", {"economy/1.html": text, "sports/sports.html/1.html": text, **litter})
    result = reading("watan")
    assert [(a.source, a.external_id, a.section, a.text, a.language) for a in result.articles] == [
        ("watan", "economy/1.html", "economy", ARABIC, "ar"),
        ("watan", "sports/sports.html/1.html", "sports", ARABIC, "ar"),
    ]
    assert (result.bad, sorted(result.skipped)) == ([], ["notes about the files", "of another kind"])


def test_topics_in_file_names(reading, tmp_path):
    write(tmp_path / "ctdc", dict.fromkeys(["00001_zak_pol.txt", "2021_report.txt"], "Prší."))
    found = [(a.external_id, a.keywords) for a in reading("ctdc").articles]
    assert found == [("00001", ("zak", "pol")), ("2021_report.txt", ())]


@pytest.mark.parametrize(
    ("names", "topics"),
    [
        (["a.txt", "x/b.txt"], [None, "x"]),
        (["data/a.txt"], [None]),
        (["x/x.html/a.txt"], ["x"]),
        (["set/all/x/a.txt", "set/all/y/deep/b.txt"], ["x", "y"]),
        (["2020/x/a.txt", "2021/03/y/b.txt", "2021/c.txt"], ["x", "y", None]),
        (["test/x/a.txt", "train/y/b.txt"], ["x", "y"]),
    ],
)
def test_which_folder_is_the_topic(reading, tmp_path, names, topics):
    write(tmp_path / "news", dict.fromkeys(names, "Prší."))
    assert reading("news").field("section") == topics


@pytest.mark.parametrize(
    ("form", "suffix"), [("zip", "zip"), ("tar", "tar"), ("gztar", "tar.gz"), ("xztar", "tar.xz")]
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_an_archive_gives_what_its_folder_does(reading, tmp_path, form, suffix, wrapped):
    dates = "text,date\nSněží.,01/02/2020\nMrzne.,13/02/2020\n"
    files = {
        "počasí/1.txt": "Prší.",
        "sport/2.txt": "Hráli.",
        "zima.csv": dates,
        "zz.zip": zipped({"3.txt": "Taje."}),
    }
    write(tmp_path / "news", files)
    shutil.make_archive(tmp_path / "news", form, *((tmp_path, "news") if wrapped else (tmp_path / "news",)))
    expected = reading("news", language="cs").articles
    assert len(expected) == 5
    assert reading(f"news.{suffix}", language="cs").articles == expected


@pytest.mark.parametrize("encoding", ["cp852", "utf-8"])
def test_names_in_a_zip_that_does_not_state_their_encoding(reading, encoding):
    topics = ["domácí zprávy", "počasí a životní prostředí"]
    raw = [topic.encode(encoding) for topic in topics]
    content = zipped({"ab"[n] * len(name) + "/1.txt": "Prší." for n, name in enumerate(raw)})
    for n, name in enumerate(raw):
        content = content.replace(b"ab"[n : n + 1] * len(name), name)
    assert reading("news.zip", content).field("section") == topics


def test_nothing_is_written_and_no_link_is_followed(reading, tmp_path):
    write(tmp_path, {"in/private.txt": "Tajné."})
    with tarfile.open(tmp_path / "in/news.tar", "w") as archive:
        for name in ("../up.txt", f"{tmp_path}/absolute.txt"):
            member = tarfile.TarInfo(name)
            member.size = 4
            archive.addfile(member, io.BytesIO(b"Text"))
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "in/private.txt")
        archive.addfile(link)
    write(tmp_path, {"in/news.zip": zipped({"../up.txt": "Text", "..\\..\\up2.txt": "Text"})})
    before = sorted(tmp_path.rglob("*"))
    from_tar, from_zip = reading("in/news.tar"), reading("in/news.zip")
    assert (from_tar.field("text"), from_tar.skipped) == (["Text", "Text"], ["not a regular file"])
    assert from_zip.field("external_id") == ["up.txt", "up2.txt"]
    assert sorted(tmp_path.rglob("*")) == before


def test_a_damaged_member_and_a_loop_of_links_leave_the_rest(reading, tmp_path):
    write(tmp_path / "news", {"a.zip": zipped({"1.csv.gz": "no gzip", "2.txt": "Prší."}), "b.txt": "Sněží."})
    (tmp_path / "news/again").symlink_to(tmp_path / "news")
    (tmp_path / "news/gone.txt").symlink_to(tmp_path / "nowhere")
    result = reading("news")
    assert result.field("text") == ["Prší.", "Sněží."]
    assert [bad.file.removeprefix(f"{tmp_path}/news/") for bad in result.bad] == [
        "a.zip/1.csv.gz",
        "gone.txt",
    ]


def test_nesting_has_a_limit(reading, tmp_path):
    content = zipped({"a.txt": "Prší."})
    for _ in range(3):
        content = zipped({"a.zip": content})
    assert reading("a.zip", content).field("text") == ["Prší."]
    assert reading("a.zip", zipped({"a.zip": content})).places == [(None, "archives nested more than 4 deep")]
    write(tmp_path, {"d/" * 52 + "a.txt": "Prší."})
    assert reading("d").places == [(None, "folders nested more than 50 deep")]


@pytest.mark.parametrize(
    ("names", "keywords"),
    [
        (["12345_report.txt"], [()]),
        (["10001_report.txt", "10002_report.txt"], [(), ()]),
        (["10001_new_bridge.txt", "10002_late_harvest.txt"], [(), ()]),
        (["sport/12_nhl.txt", "sport/final.txt", "weather/rain.txt"], [(), (), ()]),
        (
            ["10001_sport.txt", "10002_sport_crime.txt", "10003_crime.txt"],
            [("sport",), ("sport", "crime"), ("crime",)],
        ),
    ],
)
def test_a_name_holds_topics_only_where_its_neighbours_do(reading, tmp_path, names, keywords):
    write(tmp_path / "news", dict.fromkeys(names, "Prší."))
    assert reading("news").field("keywords") == keywords
    assert reading(f"news/{names[0]}").field("keywords") == keywords[:1]
