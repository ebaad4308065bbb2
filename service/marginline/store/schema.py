"""The tables, as the newest migration leaves them."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)

REVISION = "0004"

metadata = MetaData()


def _serial() -> Column[int]:
    """The order of arrival. SQLite counts only in a plain INTEGER, which has 64 bits there."""
    return Column("serial", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _contents() -> list[Column[Any]]:
    """A blob's size and checksum, and its document: last, so SQLite need not walk past it."""
    return [
        Column("size", BigInteger, nullable=False),
        Column("checksum", BigInteger, nullable=False),
        Column("document_checksum", BigInteger, nullable=False),
        Column("document", LargeBinary, nullable=False),
    ]


datasets = Table(
    "datasets",
    metadata,
    _serial(),
    Column("id", Text, nullable=False, unique=True),
    Column("listed", Boolean, nullable=False),  # false while only jobs hold it
    *_contents(),
    sqlite_autoincrement=True,
)

models = Table(
    "models",
    metadata,
    _serial(),
    Column("id", Text, nullable=False, unique=True),
    Column("name_key", Text),
    Column("kind_key", Text),
    *_contents(),
    Index("models_by_name", "name_key", "serial"),
    Index("models_by_kind", "kind_key", "serial"),
    sqlite_autoincrement=True,
)

pins = Table(
    "pins",
    metadata,
    Column("name_key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("model_id", Text, nullable=False),
)

# How servers that share a database learn what to drop from their registries.
model_changes = Table(
    "model_changes",
    metadata,
    _serial(),
    Column("deleted_id", Text),
    sqlite_autoincrement=True,
)

chunks = Table(
    "chunks",
    metadata,
    Column("blob_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# Blobs that no row owns: they are being written, or being deleted.
loose_blobs = Table(
    "loose_blobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    _serial(),
    Column("id", Text, nullable=False, unique=True),
    Column("state", Text, nullable=False),
    Column("progress", Double, nullable=False),
    Column("attempt", Integer, nullable=False),  # only the latest attempt may write
    Column("crashes", Integer, nullable=False),  # servers that died while running it
    Column("last_event", Integer, nullable=False),
    Column("lease_ends", Double),
    Column("time_limit", Double, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("started_at", Text),
    Column("finished_at", Text),
    Column("model_id", Text),
    Column("error", LargeBinary),
    Column("request", LargeBinary),  # dropped when the job ends
    Column("small", Boolean, nullable=False, server_default=false()),  # may pass the others
    Index("jobs_by_state", "state", "serial"),
    sqlite_autoincrement=True,
)

# The datasets that each unfinished job holds.
holds = Table(
    "holds",
    metadata,
    Column("job_id", Text, primary_key=True),
    Column("dataset_id", Text, primary_key=True),
    Column("inline", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

events = Table(
    "events",
    metadata,
    Column("job_serial", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
