"""A name can be pinned to a model."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "pins",
        Column("name_key", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("model_id", Text, nullable=False),
    )
