"""The responses in a WARC file (ISO 28500), one at a time. A damaged record costs only itself."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

from isal import isal_zlib
from urllib3 import HTTPResponse
from urllib3.exceptions import HTTPError
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.limitreader import LimitReader
from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeadersParserException

from rubrika.crawler.reservations import reservation_headers

SEGMENT_BYTES = 1 << 20
_MAX_SEGMENT_BYTES = 32 << 20
_GZIP = b"\x1f\x8b\x08"
_MAGIC = {"gzip": _GZIP[:2], "x-gzip": _GZIP[:2], "zstd": b"\x28\xb5\x2f\xfd"}
_BrokenGzip: type[Exception] = isal_zlib.error  # type: ignore[assignment]
_BLOCK = 1 << 16
_MAX_HEADER_BYTES = 1 << 20
# Crawlers cap pages at a multiple of this, such as 64 KiB or 1 MiB.
_SIZE_CAP_UNIT = 1 << 16
_MARKUP = re.compile(rb"<(?:!doctype|html|head|body|title|meta|div|p)[\s>]", re.I)


@dataclass(frozen=True)
class Response:
    url: str
    status: int
    headers: dict[str, str]
    """With names in lower case."""
    body: bytes
    """Decoded, and cut one byte past the limit."""
    truncated: bool
    """The archive's crawler stopped before the end of the page."""


class Damage(Exception):
    """Its message says what is wrong with the record."""


Record: TypeAlias = Response | Damage | None
"""None stands for a record that is no response, such as a request."""


def segments(file: IO[bytes]) -> Iterator[bytes | IO[bytes]]:
    """Runs of whole records, still compressed, which can be read apart from each other.

    A file that is not gzipped record by record cannot be cut, and comes as one stream. So does the rest of a
    file after a very large record.
    """
    data = file.read(len(_GZIP))
    if data == _GZIP:
        data += file.read(SEGMENT_BYTES)
    while data.startswith(_GZIP) and len(data) < _MAX_SEGMENT_BYTES:
        if not (more := file.read(SEGMENT_BYTES)):
            yield data
            return
        if (start := _first_record(more)) is None:
            data += more
        else:
            yield data + more[:start]
            data = more[start:]
    yield io.BufferedReader(_Resumed(data, file))


def _first_record(data: bytes) -> int | None:
    start = -1
    while (start := data.find(_GZIP, start + 1)) >= 0:
        with suppress(_BrokenGzip):
            if _gzip_member().decompress(data[start : start + 2000], 5) == b"WARC/":
                return start
    return None


def records(file: IO[bytes], limit: int, check_expansion: Callable[[int, int], None]) -> Iterator[Record]:
    """One for each record. The file is plain, or gzipped whole or record by record.

    `check_expansion` is told the bytes unpacked and read so far, and may raise.
    """
    stream = io.BufferedReader(_Unpacked(file, check_expansion), _BLOCK)
    lost = False
    while True:
        try:
            if not (line := stream.readline(_BLOCK)):
                return
            if line.startswith(b"WARC/"):
                lost = False
                yield _response(stream, line, limit)
            elif line.strip():
                raise Damage("not a WARC record")
        except Damage as damage:
            # All that follows, up to the next record, is the same damage.
            if not lost:
                yield damage
            lost = True


def _response(stream: IO[bytes], first_line: bytes, limit: int) -> Response | None:
    loader = ArcWarcRecordLoader(verify_http=False)
    try:
        head = loader.warc_parser.parse(LimitReader(stream, _MAX_HEADER_BYTES), first_line)
        if (length := int(head.get_header("Content-Length"))) < 0:
            raise ValueError(length)
    except (StatusAndHeadersParserException, ArchiveLoadFailed, ValueError, TypeError, EOFError):
        raise Damage("a WARC record with a broken header") from None
    content = LimitReader(stream, length)
    kind, url = head.get_header("WARC-Type"), (head.get_header("WARC-Target-URI") or "").strip("<>")
    wanted = kind in ("response", "resource") and url.lower().startswith(("http://", "https://"))
    block = content.read(limit + _MAX_HEADER_BYTES) if wanted else b""
    while content.read(_BLOCK):
        pass
    # A record ends with two line breaks, so a wrong length shows here.
    if content.limit or stream.readline(2).strip():
        raise Damage("a WARC record that is cut short or has a wrong length")
    if not block:
        return None
    truncated = head.get_header("WARC-Truncated") is not None
    if kind == "resource":
        return Response(url, 200, {"content-type": head.get_header("Content-Type", "")}, block, truncated)
    payload = io.BytesIO(block)
    try:
        http = loader.http_parser.parse(payload)
        headers = {name.lower(): value for name, value in http.headers} | reservation_headers(http.headers)
        body = b"" if truncated else _decoded(payload, headers, limit)
        truncated = truncated or (len(body) <= limit and _is_cut(body, headers))
        return Response(url, int(http.get_statuscode()), headers, body, truncated)
    except (ValueError, HTTPError):
        raise Damage("a WARC record with a broken response") from None


def _decoded(payload: IO[bytes], headers: dict[str, str], limit: int) -> bytes:
    """Some archives, such as CC-NEWS before May 2019, decode a body and keep the headers that say how."""
    chunked = "chunked" in headers.get("transfer-encoding", "").lower()
    body: bytes = (ChunkedDataReader(payload) if chunked else payload).read()
    coding = headers.get("content-encoding", "").strip().lower()
    if not coding or not body.startswith(_MAGIC.get(coding, b"")):
        return body[: limit + 1]
    try:
        decoded = HTTPResponse(io.BytesIO(body), {"content-encoding": coding}, preload_content=False).read(
            limit + 1
        )
    except HTTPError:
        # Brotli and deflate have no magic number, so a decoded body shows only by failing.
        if coding in _MAGIC or ("html" in headers.get("content-type", "html") and not _MARKUP.search(body)):
            raise
        decoded = b""
    return decoded or body[: limit + 1]


def _is_cut(body: bytes, headers: dict[str, str]) -> bool:
    """Whether a page stops early, in an archive that does not say so. HTML's last end tags are optional."""
    if "html" not in headers.get("content-type", "html") or b"</html>" in body[-2000:]:
        return False
    length = headers.get("content-length", "").strip()
    if length.isdecimal() and int(length) > len(body) and "content-encoding" not in headers:
        return b"</html>" not in body[-_BLOCK:].lower()
    page = body.lower().rstrip()
    if b"<html" not in page or b"</html>" in page[page.rfind(b"<html") :] or b"</body>" in page[-_BLOCK:]:
        return False
    if len(body) % _SIZE_CAP_UNIT == 0:
        return True
    if length == str(len(body)):
        return False
    is_open = (page.count(b"<%b" % tag) > page.count(b"</%b" % tag) for tag in (b"div", b"article", b"main"))
    return not page.endswith(b">") or any(is_open)


def _gzip_member() -> Any:
    return isal_zlib.decompressobj(16 + isal_zlib.MAX_WBITS)


class _Resumed(io.RawIOBase):
    """A file, with the bytes that were already read from it."""

    def __init__(self, opening: bytes, file: IO[bytes]) -> None:
        self._opening, self._file = io.BytesIO(opening), file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._opening.read(len(buffer)) or self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Unpacked(io.RawIOBase):
    """Unlike `gzip`, goes on with the next member after it has raised for a broken one."""

    def __init__(self, file: IO[bytes], check_expansion: Callable[[int, int], None]) -> None:
        self._file, self._check_expansion = file, check_expansion
        self._bytes_in = self._bytes_out = 0
        self._input = self._read()
        self._packed = self._input.startswith(_GZIP)
        self._member: Any = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data and (chunk := self._input or self._read()):
            if self._packed:
                data = self._inflated(chunk, len(buffer))
            else:
                data, self._input = chunk[: len(buffer)], chunk[len(buffer) :]
        if not data and self._member:
            self._member = None
            raise Damage("a WARC file that is cut short")
        buffer[: len(data)] = data
        self._bytes_out += len(data)
        self._check_expansion(self._bytes_out, self._bytes_in)
        return len(data)

    def _read(self) -> bytes:
        data = self._file.read(_BLOCK)
        self._bytes_in += len(data)
        return data

    def _inflated(self, chunk: bytes, size: int) -> bytes:
        member = self._member = self._member or _gzip_member()
        try:
            data: bytes = member.decompress(chunk, size)
        except _BrokenGzip:
            self._member, self._input = None, self._from_next_member(chunk[1:])
            raise Damage("a WARC record with broken compression") from None
        self._input = member.unused_data if member.eof else member.unconsumed_tail
        self._member = None if member.eof else member
        return data

    def _from_next_member(self, data: bytes) -> bytes:
        while (start := data.find(_GZIP)) < 0:
            if not (more := self._read()):
                return b""
            data = data[1 - len(_GZIP) :] + more
        return data[start:]
