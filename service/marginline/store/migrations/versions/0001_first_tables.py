"""Datasets, models, their blobs, and jobs."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_records()
    _create_blobs()
    _create_jobs()


def _create_ordered(name: str, *columns: Column[Any]) -> None:
    serial = Column("serial", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    op.create_table(name, serial, *columns, sqlite_autoincrement=True)


def _create_records() -> None:
    own_columns: dict[str, list[Column[Any]]] = {
        "datasets": [Column("listed", Boolean, nullable=False)],
        "models": [Column("name_key", Text), Column("kind_key", Text)],
    }
    for name, columns in own_columns.items():
        _create_ordered(
            name,
            Column("id", Text, nullable=False, unique=True),
            *columns,
            Column("size", BigInteger, nullable=False),
            Column("checksum", BigInteger, nullable=False),
            Column("document_checksum", BigInteger, nullable=False),
            Column("document", LargeBinary, nullable=False),
        )
    op.create_index("models_by_name", "models", ["name_key", "serial"])
    op.create_index("models_by_kind", "models", ["kind_key", "serial"])
    _create_ordered("model_changes", Column("deleted_id", Text))


def _create_blobs() -> None:
    op.create_table(
        "chunks",
        Column("blob_id", Text, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Measured numbers hardly compress, and trying is slow.
        op.execute("ALTER TABLE chunks ALTER COLUMN content SET STORAGE EXTERNAL")
    op.create_table(
        "loose_blobs",
        Column("id", Text, primary_key=True),
        Column("expires_at", Double, nullable=False),
    )


def _create_jobs() -> None:
    _create_ordered(
        "jobs",
        Column("id", Text, nullable=False, unique=True),
        Column("state", Text, nullable=False),
        Column("progress", Double, nullable=False),
        Column("attempt", Integer, nullable=False),
        Column("crashes", Integer, nullable=False),
        Column("last_event", Integer, nullable=False),
        Column("lease_ends", Double),
        Column("time_limit", Double, nullable=False),
        Column("created_at", Text, nullable=False),
        Column("started_at", Text),
        Column("finished_at", Text),
        Column("model_id", Text),
        Column("error", LargeBinary),
        Column("request", LargeBinary),
    )
    op.create_index("jobs_by_state", "jobs", ["state", "serial"])
    op.create_table(
        "holds",
        Column("job_id", Text, primary_key=True),
        Column("dataset_id", Text, primary_key=True),
        Column("inline", Boolean, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "events",
        Column("job_serial", BigInteger, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )
