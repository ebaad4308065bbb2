"""Receiving a body: within its limit, and without holding a large one in the server's memory."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncGenerator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from tempfile import TemporaryFile
from typing import IO, cast

from python_multipart.multipart import parse_options_header
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from marginline.api.exchange import Exchange
from marginline.data import looks_like_json
from marginline.errors import NO_ROOM, InvalidInput, StorageFull, UnsupportedFormat
from marginline.limits import MB, Limits
from marginline.schemas.queries import FileQuery

# JSON of this size is read in a few milliseconds, so the event loop may do it.
SMALL_BYTES = MB // 2
SPOOL_BYTES = 8 * MB
GZIP_START = b"\x1f\x8b"


@dataclass
class Body:
    content: bytes | IO[bytes]  # a file reaches a worker as its bytes
    head: bytes
    content_type: str
    charset: str | None
    fields: list[tuple[str, str]] = field(default_factory=list)  # of a multipart form

    @property
    def small(self) -> bool:
        return isinstance(self.content, bytes) and len(self.content) <= SMALL_BYTES

    @property
    def lost_line_ends(self) -> bool:
        as_form = self.content_type == "application/x-www-form-urlencoded"
        text = self.content if isinstance(self.content, bytes) else self.head
        return as_form and bool(text) and not (b"\n" in text or b"\r" in text)

    def is_json(self, query: FileQuery) -> bool:
        if query.format:
            return query.format == "json"
        return self.content_type.endswith("json") or looks_like_json(self.head)


async def receive(exchange: Exchange, cleanup: ExitStack) -> Body:
    coding = exchange.header("content-encoding").lower()
    is_gzip = coding in ("gzip", "x-gzip")
    if not is_gzip and coding not in ("", "identity"):
        raise UnsupportedFormat("Send the body as it is, or with Content-Encoding: gzip.")
    if (declared := exchange.header("content-length")).isdecimal():
        exchange.services.limits.check("max_body_bytes", int(declared), "bytes in the body")
    content_type, charset = _media_type(exchange.header("content-type"))
    try:
        if content_type != "multipart/form-data":
            content = await _content(exchange, cleanup)
            body = Body(content, _head(content), content_type, charset)
        elif is_gzip:
            raise UnsupportedFormat("Compress the file in the form, and not the form as a whole.")
        else:
            body = await _form(exchange, cleanup)
        if is_gzip or body.head.startswith(GZIP_START):
            spool = _closed_by(cleanup, TemporaryFile())  # noqa: SIM115
            body = await asyncio.to_thread(_unpacked, body, spool, exchange.services.limits)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise StorageFull("The server's temporary folder has no room for this body.") from None
    return body


def _unpacked(body: Body, spool: IO[bytes], limits: Limits) -> Body:
    packed = io.BytesIO(body.content) if isinstance(body.content, bytes) else body.content
    packed.seek(0)
    try:
        with gzip.GzipFile(fileobj=packed, mode="rb") as file:
            while piece := file.read(MB):
                limits.check("max_decompressed_bytes", file.tell(), "bytes after unpacking")
                spool.write(piece)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInput(f"The body is damaged, or is not gzip ({error}).") from None
    size = spool.tell()
    spool.seek(0)
    content = spool.read() if size <= SPOOL_BYTES else spool
    return replace(body, content=content, head=_head(content))


async def _chunks(exchange: Exchange) -> AsyncGenerator[bytes]:
    received = 0
    async for chunk in exchange.stream():
        received += len(chunk)
        exchange.services.limits.check("max_body_bytes", received, "bytes in the body")
        yield chunk


async def _content(exchange: Exchange, cleanup: ExitStack) -> bytes | IO[bytes]:
    held: list[bytes] = []
    size, spool = 0, None
    async for chunk in _chunks(exchange):
        held.append(chunk)
        size += len(chunk)
        if size > SPOOL_BYTES:
            spool = spool or _closed_by(cleanup, TemporaryFile())  # noqa: SIM115
            spool.writelines(held)
            spool.flush()
            held.clear()
    return spool or b"".join(held)


async def _form(exchange: Exchange, cleanup: ExitStack) -> Body:
    parser = MultiPartParser(exchange.headers, _chunks(exchange), max_files=1, max_fields=100)
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError, LookupError) as error:
        raise InvalidInput(f"The multipart body cannot be read: {error}") from None
    for value in form.values():
        if isinstance(value, UploadFile):
            _closed_by(cleanup, value.file)
    upload = form.get("file")
    if not isinstance(upload, UploadFile):
        raise InvalidInput.at("/file", "Attach the file in a field named file: -F file=@data.csv.")
    fields = [(name, cast(str, value)) for name, value in form.multi_items() if name != "file"]
    content = upload.file.read() if (upload.size or 0) <= SPOOL_BYTES else upload.file
    return Body(content, _head(content), *_media_type(upload.content_type), fields)


def _closed_by(cleanup: ExitStack, file: IO[bytes]) -> IO[bytes]:
    """On a thread, because freeing a large file takes a tenth of a second."""
    cleanup.callback(asyncio.get_running_loop().run_in_executor, None, _discard, file)
    return file


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()


def _head(content: bytes | IO[bytes]) -> bytes:
    if isinstance(content, bytes):
        return content[:1024]
    content.seek(0)
    return content.read(SPOOL_BYTES)


def _media_type(header: str | None) -> tuple[str, str | None]:
    """The type, and its charset."""
    media_type, parameters = parse_options_header((header or "").lower())
    return media_type.decode("latin-1"), parameters.get(b"charset", b"").decode("latin-1") or None
