"""Models, found by id or by name, with the registry in front of them."""

import hashlib
import struct
from collections.abc import Sequence

import orjson
from sqlalchemy import Connection, bindparam, func, select

from marginline.errors import MarginlineError, Pinned, listing
from marginline.model import Model
from marginline.model.stored import from_bytes
from marginline.numerics.arrays import Buffer, Packed
from marginline.schemas.names import NamedModel
from marginline.store import blobs, records
from marginline.store.database import Database
from marginline.store.records import AnyRow, AnySelect, Document, Draft
from marginline.store.registry import Loaded, Registry
from marginline.store.schema import model_changes, models, pins

CHANGES_KEPT = 10_000
_LAST_CHANGE = select(func.coalesce(func.max(model_changes.c.serial), 0))

_PINNED = select(pins.c.model_id).filter_by(name_key=bindparam("name")).scalar_subquery()
# An id wins over a name, and a name means its pinned model, or else the newest that has it.
_MEANT = models.c.serial == func.coalesce(
    select(models.c.serial).where(models.c.id == bindparam("key")).scalar_subquery(),
    select(models.c.serial).where(models.c.id == _PINNED).scalar_subquery(),
    select(func.max(models.c.serial)).filter_by(name_key=bindparam("name")).scalar_subquery(),
)
_DOCUMENT = records.document_columns(models).where(_MEANT)
_BLOB = records.blob_columns(models).where(_MEANT)
_ID = select(models.c.id, _PINNED.is_not(None).label("pinned")).where(_MEANT)


class Models:
    def __init__(self, database: Database, max_registry_bytes: int) -> None:
        self._database = database
        self._registry = Registry(max_registry_bytes)
        with database.read() as connection:
            self._last_change: int = connection.execute(_LAST_CHANGE).scalar_one()

    def add(self, packed: Packed, name: str | None) -> Document:
        with (
            records.drafted(self._database, "mdl", packed, name) as draft,
            self._database.write() as connection,
        ):
            self.insert(connection, draft)
        self.committed(name)
        stored: Document = orjson.loads(draft.columns["document"])  # as `get` gives it: no arrays
        return stored

    def insert(self, connection: Connection, draft: Draft) -> None:
        """Add a model within the caller's transaction. `committed` must follow that."""
        name, kind = draft.document["name"], draft.document.get("kind")
        draft.insert(connection, models, name_key=_key(name), kind_key=_key(kind))
        if name is not None:
            self._announce(connection, None)

    def committed(self, name: str | None) -> None:
        if name is not None:
            self._registry.forget_names()

    def get(self, id_or_name: str) -> Document:
        return records.read_document(self._find(_DOCUMENT, id_or_name))

    def get_json(self, id_or_name: str) -> bytes:
        """The document as it is stored, for an answer."""
        return records.read_json(self._find(_DOCUMENT, id_or_name))

    def peek(self, id_or_name: str) -> Loaded | None:
        """The model if it is in memory. Never blocks."""
        return self._registry.get(id_or_name)

    def load(self, id_or_name: str) -> Loaded:
        if loaded := self.peek(id_or_name):
            return loaded
        read_at = self._registry.changes
        loaded = self.peek(self._find(_BLOB, id_or_name).id)
        if loaded is None:
            id, blob = records.read_blob(self._database, lambda: self._find(_BLOB, id_or_name))
            loaded = Loaded(id, _decode(id, blob), blob)
        self._registry.put(id_or_name, loaded, read_at)
        return loaded

    def list(
        self,
        limit: int,
        cursor: str | None = None,
        name: str | None = None,
        kind: str | None = None,
    ) -> Document:
        wanted = ((models.c.name_key, name), (models.c.kind_key, kind))
        filters = [column == _key(text) for column, text in wanted if text is not None]
        return records.document_page(self._database, models, limit, cursor, *filters)

    def delete(self, id: str) -> None:
        with self._database.write() as connection:
            _refuse_if_pinned(connection, id)
            row = models.delete().where(models.c.id == records.searchable(id))
            if not connection.execute(row).rowcount:
                raise records.not_found("model", id)
            blobs.loosen(connection, id)
            self._announce(connection, id)
        self._registry.forget_names(deleted=[id])
        blobs.discard(self._database, id)

    def named(self, name: str) -> NamedModel:
        row = self._find(_ID, name)
        return NamedModel(name=name, model_id=row.id, pinned=row.pinned)

    def pins(self) -> Sequence[NamedModel]:
        with self._database.read() as connection:
            rows = sorted(connection.execute(select(pins.c.name, pins.c.model_id)))
        return [NamedModel(name=name, model_id=id, pinned=True) for name, id in rows]

    def pin(self, name: str, id_or_name: str) -> NamedModel:
        with self._database.write() as connection:  # writers take turns: it cannot be deleted now
            id = _meant(connection, _ID, id_or_name).id
            connection.execute(pins.delete().filter_by(name_key=_key(name)))
            connection.execute(pins.insert().values(name_key=_key(name), name=name, model_id=id))
            self._announce(connection, None)
        self._registry.forget_names()
        return NamedModel(name=name, model_id=id, pinned=True)

    def unpin(self, name: str) -> None:
        with self._database.write() as connection:
            _meant(connection, _ID, name)
            connection.execute(pins.delete().filter_by(name_key=_key(name)))
            self._announce(connection, None)
        self._registry.forget_names()

    def catch_up(self) -> None:
        """Drop from the registry what other servers have deleted or superseded."""
        unseen = model_changes.select().where(model_changes.c.serial > self._last_change)
        with self._database.read() as connection:
            changes = connection.execute(unseen.order_by(model_changes.c.serial)).all()
        if not changes:
            return
        if changes[-1].serial - self._last_change >= CHANGES_KEPT:
            self._registry.clear()
        self._registry.forget_names(change.deleted_id for change in changes if change.deleted_id)
        self._last_change = changes[-1].serial

    def _announce(self, connection: Connection, deleted_id: str | None) -> None:
        if self._database.shared:
            change = model_changes.insert().returning(model_changes.c.serial)
            serial = connection.execute(change, {"deleted_id": deleted_id}).scalar_one()
            old = model_changes.c.serial <= serial - CHANGES_KEPT
            connection.execute(model_changes.delete().where(old))

    def _find(self, query: AnySelect, id_or_name: str) -> AnyRow:
        with self._database.read() as connection:
            return _meant(connection, query, id_or_name)


def _meant(connection: Connection, query: AnySelect, id_or_name: str) -> AnyRow:
    keys = {"key": records.searchable(id_or_name), "name": _key(id_or_name)}
    if row := connection.execute(query, keys).first():
        return row
    raise records.not_found("model", id_or_name, "id or name")


def _refuse_if_pinned(connection: Connection, id: str) -> None:
    pinned = select(pins.c.name).filter_by(model_id=records.searchable(id))
    if names := connection.scalars(pinned).all():
        raise Pinned(
            f"This model is in use as {listing(names)}. First pin that name to another model "
            "with PUT /names/{name}, or unpin it with DELETE /names/{name}."
        )


def _key(text: str | None) -> str | None:
    """A stand-in for any text that every database can hold and index."""
    if text is None:
        return None
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def _decode(id: str, blob: Buffer) -> Model:
    try:
        return from_bytes(blob)
    except (MarginlineError, ValueError, struct.error) as error:
        raise records.damaged(id) from error
