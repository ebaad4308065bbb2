"""Receiving a body: within its limit, and without holding a large one in the server's memory."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO, cast

from python_multipart.multipart import parse_options_header
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from marginline.api.exchange import Exchange
from marginline.api.schemas.queries import FileQuery
from marginline.data import looks_like_json
from marginline.errors import NO_ROOM, InvalidInput, StorageFull, UnsupportedFormat
from marginline.limits import MB

# JSON of this size is read in a few milliseconds, so the event loop may do it.
SMALL_BYTES = MB // 2
SPOOL_BYTES = 8 * MB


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
        if query.format or self.content_type == "text/csv":
            return False
        return self.content_type.endswith("json") or looks_like_json(self.head)


async def receive(exchange: Exchange, cleanup: ExitStack) -> Body:
    if exchange.header("content-encoding").lower() not in ("", "identity"):
        raise UnsupportedFormat("Send the body as it is, with no Content-Encoding.")
    if (declared := exchange.header("content-length")).isdecimal():
        exchange.services.limits.check("max_body_bytes", int(declared), "bytes in the body")
    content_type, charset = _media_type(exchange.header("content-type"))
    try:
        if content_type == "multipart/form-data":
            return await _form(exchange, cleanup)
        content = await _content(exchange, cleanup)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise StorageFull("The server's temporary folder has no room for this body.") from None
    return Body(content, _head(content), content_type, charset)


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
