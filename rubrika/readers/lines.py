"""Reading text within limits, so that no line or file can fill the memory."""

from collections.abc import Iterator, Sequence
from typing import IO

from rubrika.readers.records import File, Options, Unreadable
from rubrika.text.decoding import USUAL, UnclearEncoding, open_text

# Room for the longest article with every letter written as \\uXXXX.
MAX_ROW_CHARACTERS = 16_000_000
TOO_LONG = f"row longer than {MAX_ROW_CHARACTERS:,} characters"


def text_of(file: File, options: Options, among: Sequence[str] = USUAL) -> IO[str]:
    try:
        return open_text(file.open(), options.encoding, among)
    except UnclearEncoding as error:
        raise Unreadable(*error.args) from None


def numbered_lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    """Lines with their ends. One past the limit comes cut short, for `checked` to refuse."""
    number = 0
    while line := text.readline(MAX_ROW_CHARACTERS + 1):
        number += 1
        if len(line) > MAX_ROW_CHARACTERS:
            rest = line
            while rest and not rest.endswith("\n"):
                rest = text.readline(1 << 20)
        # Files that were joined with `cat` have a byte-order mark where each began.
        yield number, line.removeprefix("\ufeff")


def checked(text: str) -> str:
    if len(text) > MAX_ROW_CHARACTERS:
        raise Unreadable(TOO_LONG)
    try:
        text.encode("utf-16-le")
    except UnicodeEncodeError:
        raise Unreadable(
            "bytes of another encoding", "save it as UTF-8, or name its encoding with --encoding"
        ) from None
    return text
