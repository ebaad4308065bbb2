"""PostgreSQL, which several servers may share.

Nothing outlasts a transaction, whether a lock, a setting or a prepared statement: behind a pooler
such as PgBouncer, the next transaction may run in another session.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from sqlalchemy import URL, ColumnElement, Connection, create_engine, func, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError

from marginline.errors import CannotStart
from marginline.store.faults import Fault, database_faults
from marginline.store.files import BlobFiles

# A database that vanishes without closing its connections is noticed within seconds.
_CONNECTION_DEFAULTS = {
    "application_name": "marginline",
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}

# A server that freezes in its turn is cut off, so it cannot hold up the others for long.
_TAKE_TURN = text(
    "SELECT set_config('idle_in_transaction_session_timeout', '10s', true),"
    " set_config('lock_timeout', '30s', true),"
    " pg_advisory_xact_lock(hashtext('marginline'), hashtext(current_schema()))"
)

_FAULTS: dict[str, Fault] = {
    "53100": "full",
    "XX001": "damaged",
    "XX002": "damaged",
    "25006": "away",  # read-only, as a standby is
}


class Postgres:
    shared = True
    files: BlobFiles | None = None
    clock: ColumnElement[float] = func.date_part("epoch", func.clock_timestamp())

    def __init__(self, url: str) -> None:
        if find_spec("psycopg") is None:
            raise CannotStart(
                "MARGINLINE_DATABASE_URL needs the PostgreSQL driver. "
                'In a clone of Marginline, run: pip install ".[postgres]"'
            )
        self._engine = create_engine(
            _parse(url),
            connect_args={"prepare_threshold": None},
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            pool_timeout=10,
            hide_parameters=True,
        )

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with database_faults(_diagnose), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[Connection]:
        # Always durable: the database can crash and return while a server carries on.
        with self.read() as connection:
            connection.execute(_TAKE_TURN)
            yield connection

    def require_room(self, size: int) -> None:
        """PostgreSQL does not tell its free space."""

    def close(self) -> None:
        self._engine.dispose()


def _parse(url: str) -> URL:
    refusal = CannotStart(
        "MARGINLINE_DATABASE_URL must look like postgresql://user:password@host:5432/database. "
        "For SQLite leave it unset, and choose the folder with --data-dir."
    )
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise refusal from None  # the parser's message could show the password
    if parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise refusal
    return parsed.set(
        drivername="postgresql+psycopg", query={**_CONNECTION_DEFAULTS, **parsed.query}
    )


def _diagnose(error: DBAPIError) -> Fault | None:
    lost = error.connection_invalidated or isinstance(error, OperationalError | InterfaceError)
    return _FAULTS.get(getattr(error.orig, "sqlstate", ""), "away" if lost else None)
