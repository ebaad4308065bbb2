"""Datasets. One that is deleted stays, unlisted, for as long as an unfinished job holds it."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from sqlalchemy import Connection, bindparam, exists, select

from marginline.data.summary import Size
from marginline.numerics.arrays import Buffer, Packed
from marginline.store import blobs, records
from marginline.store.database import Database
from marginline.store.records import AnyRow, AnySelect, Document
from marginline.store.schema import datasets, holds

_SIZES_KEPT = 1000

_HAS_ID = datasets.c.id == bindparam("key")
_DOCUMENT = records.document_columns(datasets).where(_HAS_ID, datasets.c.listed)
_HELD_BLOB = records.blob_columns(datasets).where(_HAS_ID)
_BLOB = _HELD_BLOB.where(datasets.c.listed)
_LIST = datasets.update().where(_HAS_ID).values(listed=True)
_UNLIST = datasets.update().where(_HAS_ID, datasets.c.listed).values(listed=False)
_UNWANTED = select(datasets.c.id).where(
    _HAS_ID, ~datasets.c.listed, ~exists().where(holds.c.dataset_id == datasets.c.id)
)
_HOLD = holds.insert()
_RELEASE = (
    holds.delete()
    .where(holds.c.job_id == bindparam("key"))
    .returning(holds.c.dataset_id, holds.c.inline)
)


class Datasets:
    def __init__(self, database: Database) -> None:
        self._database = database
        # The summary of a very wide table is megabytes, too much to read for each fit.
        self._size = lru_cache(_SIZES_KEPT)(lambda id: Size.of(self.get(id)))

    def add(self, packed: Packed, name: str | None) -> Document:
        with (
            records.drafted(self._database, "ds", packed, name) as draft,
            self._database.write() as connection,
        ):
            draft.insert(connection, datasets, listed=True)
        return draft.document

    def get(self, id: str) -> Document:
        return records.read_document(self._find(_DOCUMENT, id))

    def size(self, id: str) -> Size:
        self._find(_BLOB, id)  # it never changes, but it may have been deleted
        return self._size(id)

    def load(self, id: str) -> Buffer:
        return records.read_blob(self._database, lambda: self._find(_BLOB, id))[1]

    def load_held(self, id: str) -> Buffer:
        """For the job that holds it, whether or not it is listed."""
        return records.read_blob(self._database, lambda: self._find(_HELD_BLOB, id))[1]

    def list(self, limit: int, cursor: str | None = None) -> Document:
        return records.document_page(self._database, datasets, limit, cursor, datasets.c.listed)

    def delete(self, id: str) -> None:
        with self._database.write() as connection:
            if not connection.execute(_UNLIST, {"key": records.searchable(id)}).rowcount:
                raise records.not_found("dataset", id)
            dropped = _drop_if_unwanted(connection, id)
        if dropped:
            blobs.discard(self._database, id)

    def _find(self, query: AnySelect, id: str) -> AnyRow:
        with self._database.read() as connection:
            return records.find(connection, query, "dataset", id)


def hold(
    connection: Connection, job_id: str, stored: Collection[str], inline: Collection[records.Draft]
) -> None:
    """Keep datasets for a job until `release`."""
    for id in stored:
        records.find(connection, _BLOB, "dataset", id)
        connection.execute(_HOLD, {"job_id": job_id, "dataset_id": id, "inline": False})
    for draft in inline:
        draft.insert(connection, datasets, listed=False)
        id = draft.document["id"]
        connection.execute(_HOLD, {"job_id": job_id, "dataset_id": id, "inline": True})


def release(connection: Connection, job_id: str, succeeded: bool) -> Sequence[str]:
    """Let go of an ended job's datasets, and give the blobs that this leaves loose."""
    loose = []
    for id, inline in connection.execute(_RELEASE, {"key": job_id}).all():
        if inline and succeeded:
            connection.execute(_LIST, {"key": id})
        elif _drop_if_unwanted(connection, id):
            loose.append(id)
    return loose


def _drop_if_unwanted(connection: Connection, id: str) -> bool:
    if connection.scalar(_UNWANTED, {"key": id}) is None:
        return False
    connection.execute(datasets.delete().where(datasets.c.id == id))
    blobs.loosen(connection, id)
    return True
