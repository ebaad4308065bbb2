"""What datasets, models and jobs have in common: ids, documents and pages."""

import re
import secrets
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any, TypeAlias

import orjson
from sqlalchemy import ColumnElement, Connection, Row, Select, Table, func, select

from marginline.cursors import read_cursor
from marginline.errors import Damaged, InvalidInput, NotFound
from marginline.limits import MB
from marginline.numerics.arrays import Buffer, Packed
from marginline.store import blobs
from marginline.store.database import Database, logger

Document: TypeAlias = dict[str, Any]
AnyRow: TypeAlias = Row[*tuple[Any, ...]]
AnySelect: TypeAlias = Select[*tuple[Any, ...]]

# A page of wide documents ends early, once it holds this much.
PAGE_BYTES = 2 * MB

_ID = re.compile(r"[a-z]{2,3}_[0-9a-f]{24}")


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def searchable(id: str) -> str:
    """`id`, or if it has no id's form a text that matches nothing and that any database takes."""
    return id if _ID.fullmatch(id) else ""


def not_found(noun: str, id: str, key: str = "id") -> NotFound:
    return NotFound(f"No {noun} has the {key} {id[:80]!r}. GET /{noun}s lists those that exist.")


def find(connection: Connection, query: AnySelect, noun: str, id: str) -> AnyRow:
    """The row that `query` gives with `id` as its `key`."""
    row = connection.execute(query, {"key": searchable(id)}).first()
    if row is None:
        raise not_found(noun, id)
    return row


def damaged(id: str) -> Damaged:
    return Damaged(f"What is stored for {id} is damaged. Delete it and make it again.")


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def to_json(value: object) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:
        raise InvalidInput(f"A name or value cannot be stored as JSON: {error}.") from error


@dataclass(frozen=True)
class Draft:
    """A dataset or model that lacks only its row."""

    document: Document
    columns: dict[str, Any]
    complete_blob: Callable[[Connection], None]

    def insert(self, connection: Connection, table: Table, **columns: object) -> None:
        self.complete_blob(connection)
        connection.execute(table.insert(), self.columns | columns)


@contextmanager
def drafted(database: Database, prefix: str, packed: Packed, name: str | None) -> Iterator[Draft]:
    """Nothing of the draft remains unless the block commits its row."""
    id = new_id(prefix)
    own = {"id": id, "name": name, "created_at": timestamp()}
    document = own | packed.document | own
    written = {key: orjson.Fragment(each) for key, each in document.items() if type(each) is bytes}
    encoded = to_json(document | written)
    columns = {
        "id": id,
        "size": memoryview(packed.blob).nbytes,
        "checksum": zlib.crc32(packed.blob),
        "document_checksum": zlib.crc32(encoded),
        "document": encoded,
    }
    with blobs.staged(database, id, packed.blob) as complete_blob:
        yield Draft(document, columns, complete_blob)


def document_columns(table: Table) -> AnySelect:
    return select(table.c.id, table.c.document_checksum, table.c.document)


def blob_columns(table: Table) -> AnySelect:
    return select(table.c.id, table.c.size, table.c.checksum)


def read_json(row: AnyRow) -> bytes:
    if zlib.crc32(row.document) != row.document_checksum:
        raise damaged(row.id)
    return bytes(row.document)


def read_document(row: AnyRow) -> Document:
    document: Document = orjson.loads(read_json(row))
    return document


def read_blob(database: Database, find: Callable[[], AnyRow]) -> tuple[str, Buffer]:
    """The id and blob of the row that `find` gives."""
    row = find()
    while (blob := blobs.read(database, row.id, row.size, row.checksum)) is None:
        lost, row = row, find()  # it may only have been deleted meanwhile
        if row.id == lost.id:
            raise damaged(row.id)
    return row.id, blob


def newest_first(query: AnySelect, table: Table, limit: int, cursor: str | None) -> AnySelect:
    """The rows of a page, and one more if there is one."""
    if cursor is not None:
        query = query.where(table.c.serial < read_cursor(cursor))
    return query.order_by(table.c.serial.desc()).limit(limit + 1)


def page(items: list[Document], rows: Sequence[AnyRow], shown: int) -> Document:
    return {"items": items, "next": str(rows[shown - 1].serial) if len(rows) > shown else None}


def document_page(
    database: Database, table: Table, limit: int, cursor: str | None, *where: ColumnElement[bool]
) -> Document:
    sizes = select(table.c.serial, func.length(table.c.document).label("size")).where(*where)
    with database.read() as connection:
        rows = connection.execute(newest_first(sizes, table, limit, cursor)).all()
        fitting = sum(total <= PAGE_BYTES for total in accumulate(row.size for row in rows))
        shown = min(max(fitting, 1), limit)
        chosen = table.c.serial.in_([row.serial for row in rows[:shown]])
        found = connection.execute(
            document_columns(table).where(chosen).order_by(table.c.serial.desc())
        ).all()
    items = []
    for row in found:
        try:
            items.append(read_document(row))
        except Damaged as error:
            logger.warning("Left out of a list: %s", error)
    return page(items, rows, shown)
