"""Input past a limit is refused by a process that is short of memory and time."""

import gzip
import io
import os
import resource
import subprocess
import sys
import tarfile
import zipfile

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from rubrika.readers.expansion import zstd

MIB = 1 << 20
EXPANDS = "expands more than 200 times"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (900 * MIB, 900 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def refusal(cli, name):
    return cli(
        "import", name, status=1, preexec_fn=capped, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    ).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl.gz", lambda: gzip.compress(b"a" * 10 * MIB) * 1000),
        ("a.csv.zst", lambda: zstd.compress(b"\n" * 10 * MIB) * 1000),
        ("a.parquet.gz", lambda: gzip.compress(bytes(10 * MIB)) * 1000),
        (
            "a.tar.gz",
            lambda: gzip.compress(header("a.txt", 8000 * MIB)) + gzip.compress(bytes(10 * MIB)) * 800,
        ),
    ],
)
def test_a_stream_that_expands_too_far(cli, tmp_path, name, content):
    (tmp_path / name).write_bytes(content())
    assert EXPANDS in refusal(cli, name)


def header(name, size):
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def test_zips_within_a_zip_share_one_limit(cli, tmp_path):
    inner = zipped({"a.jpg": bytes(50 * MIB)})
    (tmp_path / "a.zip").write_bytes(zipped({f"{n}.zip": inner for n in range(100)}))
    assert refusal(cli, "a.zip").count(f"a.zip: {EXPANDS}") == 1


def test_a_workbook_that_expands_too_far(cli, tmp_path):
    (tmp_path / "a.xlsx").write_bytes(zipped({"xl/sharedStrings.xml": bytes(120 * MIB)}))
    assert EXPANDS in refusal(cli, "a.xlsx")


def test_a_stray_cell_in_a_workbooks_far_corner(cli, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["XFD1048576"] = "text", "Prší.", "x"
    book.save(tmp_path / "a.xlsx")
    assert "line 1048576: too many cells" in refusal(cli, "a.xlsx")


def test_parquet_that_repeats_a_long_text(cli, tmp_path):
    texts = pyarrow.DictionaryArray.from_arrays(pyarrow.array([0] * 50_000), ["a " * 1_500_000])
    parquet.write_table(
        pyarrow.table({"text": texts}),
        tmp_path / "a.parquet",
        store_schema=False,
        dictionary_pagesize_limit=8 * MIB,
    )
    assert EXPANDS in refusal(cli, "a.parquet")


def test_long_articles_and_rows_are_refused_and_the_next_is_stored(cli, tmp_path):
    (tmp_path / "in").mkdir()
    with (tmp_path / "in/a.jsonl").open("w") as out:
        out.write('{"text": "' + "a " * 1_000_001 + '"}\n')
        out.truncate(1000 * MIB)
        out.seek(1000 * MIB)
        out.write('\n{"text": "The next one"}\n')
    (tmp_path / "in/b.txt").write_text("a " * 1_000_001)
    message = refusal(cli, "in")
    assert "a.jsonl, line 1: text longer than 2,000,000 characters" in message
    assert "a.jsonl, line 2: row longer than 16,000,000 characters" in message
    assert "b.txt: text longer than 2,000,000 characters" in message
    assert "The next one" in cli("sql", "select text from articles").stdout


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(rows):
        with (tmp_path / "a.jsonl").open("w") as out:
            out.writelines(f'{{"text": "{"word " * 2000}{n}"}}\n' for n in range(rows))
        count = "sum(1 for _ in read('a.jsonl', Options(language='en')))"
        status = "open('/proc/self/status').read().split('VmHWM:')[1].split()[0]"
        code = f"from rubrika.readers import *; print({count}, {status})"
        read, kib = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split()
        assert int(read) == rows
        return int(kib)

    if sys.platform != "linux":
        pytest.skip("reads /proc")
    assert peak(20_000) < peak(2_000) + 30_000
