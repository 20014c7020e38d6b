import os
import re
import subprocess
import sys
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from rubrika.text.words import Lexicon, scan, split_words


def split(texts):
    (ids, starts), words = split_words(texts)
    assert len(set(words)) == len(words) or any("\ufffd" in word for word in words)
    return [[words[word] for word in ids[begin:end]] for begin, end in pairwise(starts)]


def test_words_keep_their_marks_and_end_at_any_punctuation():
    texts = ["ألف درهم.وفي الحُكُومَة،", "", "vla\u0301\u00adda_3,5\u00a0Kč😀ano", "新闻 हिन्दी".encode()]
    assert split(texts) == [
        ["ألف", "درهم", "وفي", "الحُكُومَة"],
        [],
        ["vla\u0301\u00adda", "3", "5", "Kč", "ano"],
        ["新", "闻", "हिन्दी"],
    ]


@given(st.lists(st.text("abAčŘ1ابي،؟ \n\0.–_😀ệ")))
def test_agrees_with_a_regular_expression(texts):
    assert split(texts) == [re.findall(r"[^\W_]+", text) for text in texts]


@given(st.lists(st.binary() | st.lists(st.sampled_from(b"\n \xd8\xe0\xe4\xf0\xa7a")).map(bytes)))
def test_broken_bytes_stay_within_their_text(texts):
    assert split([part for text in texts for part in (text, "next")])[1::2] == [["next"]] * len(texts)


def test_a_lexicon_keeps_its_numbers_as_it_grows():
    lexicon, words = Lexicon(), [f"w{number}" for number in range(30_000)]
    assert lexicon.number(scan(words[:100]))[1] == words[:100]
    tokens, new = lexicon.number(scan([" ".join(words * 2)]))
    assert new == words[100:]
    assert tokens.ids.tolist() == [*range(30_000)] * 2


def test_a_second_process_loads_the_compiled_loops(tmp_path):
    script = "import rubrika.text.words as w\n"
    script += "print(w.split_words(['a b'])[1], bool(w._scan.stats.cache_hits))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) for _ in "12"]
    assert runs == ["['a', 'b'] False\n", "['a', 'b'] True\n"]
