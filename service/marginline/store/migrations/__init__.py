"""Brings a database's tables up to date. Alembic is slow to import, so only when they are not."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from marginline.errors import CannotStart
from marginline.store.database import Database
from marginline.store.schema import REVISION

VERSION_TABLE = "marginline_version"

_alembic_lock = threading.Lock()  # Alembic keeps its context in module globals


def migrate(database: Database) -> None:
    with database.read() as connection:
        if _revision(connection) == REVISION:
            return
    # One transaction, and one writer at a time: of servers that start together, the first migrates.
    with _alembic_lock, database.write() as connection:
        found = _revision(connection)
        if found is not None and found > REVISION:
            raise CannotStart(
                f"This store was written by a newer Marginline (its schema is {found}, and this "
                f"version knows {REVISION}). Upgrade Marginline, or use another store."
            )
        _upgrade(connection)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, REVISION)
