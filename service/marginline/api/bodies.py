"""Receiving a body: within its limit, and without holding a large one in the server's memory."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncGenerator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from tempfile import TemporaryFile
from typing import IO, cast

from python_multipart.multipart import parse_options_header
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from marginline.api.replies import header
from marginline.data import looks_like_json
from marginline.errors import NO_ROOM, InvalidInput, StorageFull, UnsupportedFormat
from marginline.limits import MB, Limits
from marginline.schemas.queries import FileQuery
from marginline.schemas.validation import Schema, validate_query

# JSON of this size is parsed in a few milliseconds, so the event loop may do it.
SMALL_BYTES = MB // 2
SPOOL_BYTES = 8 * MB
GZIP_START = b"\x1f\x8b"


@dataclass
class Body:
    content: bytes | IO[bytes]  # a file reaches a worker as its bytes
    head: bytes
    content_type: str
    charset: str | None
    parameters: Sequence[tuple[str, str]] = ()  # of a multipart form, with those of the query

    @property
    def small(self) -> bool:
        return isinstance(self.content, bytes) and len(self.content) <= SMALL_BYTES

    @property
    def holds_text(self) -> bool:
        """Whether JSON has more strings than a request's own fields account for."""
        return isinstance(self.content, bytes) and self.content.count(b'"') > 100

    @property
    def lost_line_ends(self) -> bool:
        as_form = self.content_type == "application/x-www-form-urlencoded"
        text = self.content if isinstance(self.content, bytes) else self.head
        return as_form and bool(text) and not (b"\n" in text or b"\r" in text)

    def completed(self, query: Schema) -> Schema:
        """The query, with the fields of a multipart form."""
        return validate_query(type(query), self.parameters) if self.parameters else query

    def is_json(self, query: FileQuery) -> bool:
        if query.format:
            return query.format == "json"
        return self.content_type.endswith("json") or looks_like_json(self.head)


async def receive(request: Request, limits: Limits, cleanup: ExitStack) -> Body:
    coding = header(request, b"content-encoding").lower()
    is_gzip = coding in ("gzip", "x-gzip")
    if not is_gzip and coding not in ("", "identity"):
        raise UnsupportedFormat("Send the body as it is, or with Content-Encoding: gzip.")
    if (declared := header(request, b"content-length")).isdecimal():
        limits.check("max_body_bytes", int(declared), "bytes in the body")
    content_type, charset = _media_type(header(request, b"content-type"))
    try:
        if content_type != "multipart/form-data":
            content = await _content(request, limits, cleanup)
            body = Body(content, _head(content), content_type, charset)
        elif is_gzip:
            raise UnsupportedFormat("Compress the file in the form, and not the form as a whole.")
        else:
            body = await _form(request, limits, cleanup)
        if is_gzip or body.head.startswith(GZIP_START):
            spool = _closed_by(cleanup, TemporaryFile())  # noqa: SIM115
            body = await asyncio.to_thread(_unpacked, body, spool, limits)
    except ClientDisconnect:
        raise InvalidInput("The body ended early.") from None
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


async def _chunks(request: Request, limits: Limits) -> AsyncGenerator[bytes]:
    received = 0
    async for chunk in request.stream():
        received += len(chunk)
        limits.check("max_body_bytes", received, "bytes in the body")
        yield chunk


async def _content(request: Request, limits: Limits, cleanup: ExitStack) -> bytes | IO[bytes]:
    held: list[bytes] = []
    size, spool = 0, None
    async for chunk in _chunks(request, limits):
        held.append(chunk)
        size += len(chunk)
        if size > SPOOL_BYTES:
            spool = spool or _closed_by(cleanup, TemporaryFile())  # noqa: SIM115
            spool.writelines(held)
            spool.flush()
            held.clear()
    return spool or b"".join(held)


async def _form(request: Request, limits: Limits, cleanup: ExitStack) -> Body:
    parser = MultiPartParser(request.headers, _chunks(request, limits), max_files=1, max_fields=100)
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
    parameters = request.query_params.multi_items() + fields
    return Body(content, _head(content), *_media_type(upload.content_type), parameters)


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


@lru_cache(maxsize=64)
def _media_type(content_type: str | None) -> tuple[str, str | None]:
    """The type, and its charset."""
    media_type, parameters = parse_options_header((content_type or "").lower())
    return media_type.decode("latin-1"), parameters.get(b"charset", b"").decode("latin-1") or None
