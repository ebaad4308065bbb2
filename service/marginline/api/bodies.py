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

from marginline.api.intake import Allowance, StallWatch
from marginline.api.replies import header
from marginline.data import looks_like_json
from marginline.errors import NO_ROOM, InvalidInput, StorageFull, UnsupportedFormat
from marginline.limits import MB, Limits
from marginline.schemas.queries import FileQuery
from marginline.schemas.validation import Schema, validate_query
from marginline.settings import Settings

# JSON of this size is parsed in a few milliseconds, so the event loop may do it.
SMALL_BYTES = MB // 2
SPOOL_BYTES = 8 * MB
GZIP_START = b"\x1f\x8b"

Content = bytes | IO[bytes]  # a file reaches a worker as its bytes


@dataclass
class Body:
    content: Content
    content_type: str
    charset: str | None
    parameters: Sequence[tuple[str, str]] = ()  # of a multipart form, with those of the query

    def __post_init__(self) -> None:
        self.head = _start(self.content, 1024)

    @property
    def small(self) -> bool:
        return isinstance(self.content, bytes) and len(self.content) <= SMALL_BYTES

    @property
    def holds_text(self) -> bool:
        """Whether JSON has more strings than a request's own fields account for."""
        return isinstance(self.content, bytes) and self.content.count(b'"') > 100

    @property
    def lost_line_ends(self) -> bool:
        if self.content_type != "application/x-www-form-urlencoded":
            return False
        text = _start(self.content, SPOOL_BYTES)
        return bool(text) and not (b"\n" in text or b"\r" in text)

    def completed(self, query: Schema) -> Schema:
        """The query, with the fields of a multipart form."""
        return validate_query(type(query), self.parameters) if self.parameters else query

    def is_json(self, query: FileQuery) -> bool:
        if query.format:
            return query.format == "json"
        return self.content_type.endswith("json") or looks_like_json(self.head)


class Receiver:
    """One application's bodies. Those that its allowance of memory has no room for go to files."""

    def __init__(self, settings: Settings) -> None:
        self._limits = settings.limits
        self._allowance = Allowance(settings.max_held_body_bytes)
        self._stalls = StallWatch(settings.body_stall_limit)

    async def receive(self, request: Request, cleanup: ExitStack) -> Body:
        coding = header(request, b"content-encoding").lower()
        is_gzip = coding in ("gzip", "x-gzip")
        if not is_gzip and coding not in ("", "identity"):
            raise UnsupportedFormat("Send the body as it is, or with Content-Encoding: gzip.")
        declared = header(request, b"content-length")
        length = int(declared) if declared.isdecimal() else None
        self._limits.check("max_body_bytes", length or 0, "bytes in the body")
        content_type, charset = _media_type(header(request, b"content-type"))
        is_form = content_type == "multipart/form-data"
        if is_form and is_gzip:
            raise UnsupportedFormat("Compress the file in the form, and not the form as a whole.")
        try:
            content = await self._stalls.wait(self._content(request, length, cleanup))
            body = Body(content, content_type, charset)
            if is_form:
                body = await self._attached(request, body, cleanup)
            if is_gzip or body.head.startswith(GZIP_START):
                spool = _closed_by(cleanup, TemporaryFile())  # noqa: SIM115
                await asyncio.to_thread(_unpack, _as_file(body.content), spool, self._limits)
                body = replace(body, content=self._recalled(spool, cleanup))
        except ClientDisconnect:
            raise InvalidInput("The body ended early.") from None
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            raise StorageFull("The server's temporary folder has no room for this body.") from None
        return body

    async def _content(self, request: Request, length: int | None, cleanup: ExitStack) -> Content:
        held: list[bytes] = []
        size, spool = 0, None
        async for chunk in request.stream():
            held.append(chunk)
            size += len(chunk)
            if not chunk or len(chunk) == size == length:  # the end, or a small body all at once
                continue
            self._stalls.note_progress()
            self._limits.check("max_body_bytes", size, "bytes in the body")
            if spool or size > SPOOL_BYTES or not self._allowance.take(len(chunk), cleanup):
                spool = spool or _closed_by(cleanup, TemporaryFile())  # noqa: SIM115
                spool.writelines(held)
                spool.flush()
                held.clear()
        return self._recalled(spool, cleanup) if spool else b"".join(held)

    async def _attached(self, request: Request, form_body: Body, cleanup: ExitStack) -> Body:
        """The file in a multipart form."""
        pieces = _pieces(_as_file(form_body.content))
        parser = MultiPartParser(request.headers, pieces, max_files=1, max_fields=100)
        try:
            form = await parser.parse()
        except (MultiPartException, ValueError, LookupError) as error:
            raise InvalidInput(f"The multipart body cannot be read: {error}") from None
        for value in form.values():
            if isinstance(value, UploadFile):
                _closed_by(cleanup, value.file)
        upload = form.get("file")
        if not isinstance(upload, UploadFile):
            advice = "Attach the file in a field named file: -F file=@data.csv."
            raise InvalidInput.at("/file", advice)
        fields = [(name, cast(str, value)) for name, value in form.multi_items() if name != "file"]
        parameters = request.query_params.multi_items() + fields
        content = self._recalled(upload.file, cleanup)
        return Body(content, *_media_type(upload.content_type), parameters)

    def _recalled(self, file: IO[bytes], cleanup: ExitStack) -> Content:
        """A whole body's bytes if there is room. A small one always has it, as it is soon done."""
        size = file.seek(0, io.SEEK_END)
        fits = size <= SMALL_BYTES or (size <= SPOOL_BYTES and self._allowance.take(size, cleanup))
        return _start(file, size) if fits else file


def _unpack(packed: IO[bytes], spool: IO[bytes], limits: Limits) -> None:
    try:
        with gzip.GzipFile(fileobj=packed, mode="rb") as file:
            while piece := file.read(MB):
                limits.check("max_decompressed_bytes", file.tell(), "bytes after unpacking")
                spool.write(piece)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidInput(f"The body is damaged, or is not gzip ({error}).") from None


async def _pieces(file: IO[bytes]) -> AsyncGenerator[bytes]:
    while piece := file.read(SMALL_BYTES):
        yield piece
        await asyncio.sleep(0)  # other requests get a turn


def _closed_by(cleanup: ExitStack, file: IO[bytes]) -> IO[bytes]:
    """On a thread, because freeing a large file takes a tenth of a second."""
    cleanup.callback(asyncio.get_running_loop().run_in_executor, None, _discard, file)
    return file


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()


def _as_file(content: Content) -> IO[bytes]:
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    file.seek(0)
    return file


def _start(content: Content, size: int) -> bytes:
    return content[:size] if isinstance(content, bytes) else _as_file(content).read(size)


@lru_cache(maxsize=64)
def _media_type(content_type: str | None) -> tuple[str, str | None]:
    """The type, and its charset."""
    media_type, parameters = parse_options_header((content_type or "").lower())
    return media_type.decode("latin-1"), parameters.get(b"charset", b"").decode("latin-1") or None
