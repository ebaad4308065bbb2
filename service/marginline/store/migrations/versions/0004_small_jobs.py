"""Small jobs wait in a line of their own."""

from alembic import op
from sqlalchemy import Boolean, Column, false

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("jobs", Column("small", Boolean, nullable=False, server_default=false()))
