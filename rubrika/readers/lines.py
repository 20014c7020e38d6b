"""Reading text within limits, so that no line or file can fill the memory."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

from rubrika.readers.records import File, Options, Unreadable
from rubrika.text.decoding import USUAL, open_text

# Room for the longest article with every letter written as \\uXXXX.
MAX_ROW_CHARACTERS = 16_000_000
TOO_LONG = f"row longer than {MAX_ROW_CHARACTERS:,} characters"


def text_of(file: File, options: Options, among: Sequence[str] = USUAL) -> IO[str]:
    text: Any = open_text(file.open(), options.encoding, among)
    detected_legacy = not (options.encoding or text.encoding.lower().startswith(("utf", "ascii")))
    # One damaged byte rules UTF-8 out, and every article would be stored garbled.
    if detected_legacy and (line := _damaged_line(text.buffer.peek())):
        text.close()
        raise Unreadable(
            "UTF-8 mixed with other bytes",
            f"the first is on line {line}; --encoding utf-8 imports the sound rows and lists the others",
        )
    return text


def _damaged_line(sample: bytes) -> int | None:
    """Where text that is mostly UTF-8 first fails to be."""
    sound = sample.decode(errors="ignore")
    if len(sound) - len(sound.encode("ascii", "ignore")) > len(sample) - len(sound.encode()):
        try:
            sample.decode()
        except UnicodeDecodeError as error:
            return 1 + sample.count(b"\n", 0, error.start)
    return None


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
