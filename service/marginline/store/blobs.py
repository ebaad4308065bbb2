"""Arrays as bytes. A large blob is a file or many chunks, so that no transaction is long.

A blob counts once the row that owns it is committed. Until then, and again while it is being
deleted, it is listed as loose, so that whatever a crash leaves behind can be swept up.
"""

import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np
from sqlalchemy import Connection, Executable, bindparam, select

from marginline.errors import MarginlineError, Unavailable
from marginline.limits import MB
from marginline.numerics.arrays import Buffer
from marginline.store.database import Database
from marginline.store.schema import chunks, loose_blobs

CHUNK_BYTES = 2 * MB

_PATIENCE = 600  # seconds for a file or a chunk, after which its writer is taken for dead
_DOOMED = 0.0

_ALIVE = (loose_blobs.c.id == bindparam("key")) & (loose_blobs.c.expires_at > _DOOMED)
_RENEW = loose_blobs.update().where(_ALIVE)
_SECURE = loose_blobs.delete().where(_ALIVE)
_INSERT = chunks.insert()
_CONTENT = select(chunks.c.content).where(
    chunks.c.blob_id == bindparam("id"), chunks.c.number == bindparam("number")
)


@contextmanager
def staged(database: Database, id: str, blob: Buffer) -> Iterator[Callable[[Connection], None]]:
    """Write the bulk of `blob`, and give the step that completes it in its owner's transaction."""
    view = memoryview(blob).cast("B")
    database.require_room(len(view))
    if len(view) <= CHUNK_BYTES:
        yield partial(_insert, id=id, number=0, content=view)
        return
    try:
        with database.write() as connection:
            loosen(connection, id, time.time() + _PATIENCE)
        pieces = _while_there_is_room(database, view)
        if database.files:
            database.files.write(id, pieces)
        else:
            _write_chunks(database, id, pieces)
        yield partial(_while_alive, statement=_SECURE, id=id)
    finally:
        discard(database, id)


def read(database: Database, id: str, size: int, checksum: int) -> Buffer | None:
    """The blob, or None if it is not whole."""
    blob = np.empty(size, np.uint8).data  # a bytearray would be zeroed, holding the GIL
    files = database.files
    filled = _read_chunks(database, id, blob) or (files and files.read_into(id, blob))
    return blob.toreadonly() if filled and zlib.crc32(blob) == checksum else None


def loosen(connection: Connection, id: str, expires_at: float = _DOOMED) -> None:
    connection.execute(loose_blobs.insert(), {"id": id, "expires_at": expires_at})


def discard(database: Database, id: str) -> None:
    """Delete the blob if it is loose. What cannot be deleted now is left for a later sweep."""
    loose, owned = loose_blobs.c.id == id, chunks.c.blob_id == id
    with suppress(MarginlineError):
        with database.write(durable=False) as connection:
            doom = loose_blobs.update().where(loose).values(expires_at=_DOOMED)
            if not connection.execute(doom).rowcount:
                return
            numbers = connection.scalars(select(chunks.c.number).where(owned)).all()
        if database.files:
            database.files.delete(id)
        for number in sorted(numbers, reverse=True):
            with database.write(durable=False) as connection:
                connection.execute(chunks.delete().where(owned, chunks.c.number == number))
        with database.write(durable=False) as connection:
            connection.execute(loose_blobs.delete().where(loose))


def orphans(database: Database, before: float) -> list[str]:
    with database.read() as connection:
        expired = select(loose_blobs.c.id).where(loose_blobs.c.expires_at < before)
        return list(connection.scalars(expired))


def _while_there_is_room(database: Database, blob: memoryview) -> Iterator[memoryview]:
    """The blob in pieces. Room is checked for each, as other writers may be taking it too."""
    for start in range(0, len(blob), CHUNK_BYTES):
        database.require_room(len(blob) - start)
        yield blob[start : start + CHUNK_BYTES]


def _write_chunks(database: Database, id: str, pieces: Iterable[memoryview]) -> None:
    for number, piece in enumerate(pieces):
        with database.write(durable=False) as connection:
            _while_alive(connection, _RENEW, id, expires_at=time.time() + _PATIENCE)
            _insert(connection, id, number, piece)


def _read_chunks(database: Database, id: str, blob: memoryview) -> bool:
    """Says whether they fill `blob` exactly."""
    number = filled = 0
    while filled < len(blob):
        with database.read() as connection:
            content = connection.scalar(_CONTENT, {"id": id, "number": number})
        if not content or filled + len(content) > len(blob):
            return False
        blob[filled : filled + len(content)] = content
        number, filled = number + 1, filled + len(content)
    return True


def _insert(connection: Connection, id: str, number: int, content: Buffer) -> None:
    connection.execute(_INSERT, {"blob_id": id, "number": number, "content": content})


def _while_alive(connection: Connection, statement: Executable, id: str, **values: float) -> None:
    if not connection.execute(statement, {"key": id, **values}).rowcount:
        raise Unavailable("Storing stalled for too long and was given up. Try again.")
