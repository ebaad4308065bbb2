"""SQLite, in a folder that one server owns or in memory."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, Engine, QueuePool, create_engine, func
from sqlalchemy.exc import DBAPIError

from marginline.errors import CannotStart, MarginlineError, StorageFull, Unavailable
from marginline.limits import MB
from marginline.store.faults import Fault, database_faults, storage_full
from marginline.store.files import BlobFiles

FILE_NAME = "marginline.db"

_PAGE_BYTES = 8 * 1024
_LOG_BYTES = 16 * MB
# Blobs leave this much of the disk, for the log and so that deleting and ending jobs still work.
_RESERVE = 2 * _LOG_BYTES

_WRITER_PRAGMAS = (
    f"page_size = {_PAGE_BYTES}",
    f"cache_size = {8 * MB // _PAGE_BYTES}",
    "auto_vacuum = FULL",  # deleting gives the space back
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS, through the drive's own cache
    "secure_delete = FAST",
    f"wal_autocheckpoint = {_LOG_BYTES // _PAGE_BYTES}",
    f"journal_size_limit = {2 * _LOG_BYTES}",
)

_FAULTS: dict[str, Fault] = {
    "SQLITE_FULL": "full",
    "SQLITE_IOERR_WRITE": "full",  # a quota, or a limit on file size
    "SQLITE_IOERR_SHMSIZE": "full",
    "SQLITE_CORRUPT": "damaged",
    "SQLITE_NOTADB": "damaged",
    "SQLITE_IOERR": "away",
    "SQLITE_BUSY": "away",
    "SQLITE_CANTOPEN": "away",
    "SQLITE_READONLY": "away",
}


class Sqlite:
    """One connection writes. In a folder others read beside it; in memory it reads too."""

    shared = False
    clock: ColumnElement[float] = func.julianday("now") * 86400.0

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self.files = BlobFiles(folder) if folder else None
        self._claim = _claim(folder) if folder else None
        path = str(folder / FILE_NAME) if folder else ":memory:"
        self._readers = _engine(path, "query_only = ON")
        self._gate, self._turn = threading.Lock(), threading.Lock()
        self._durable = True
        try:
            with database_faults(_diagnose):
                self._writer = _engine(path, *_WRITER_PRAGMAS).connect()
        except BaseException:
            self._release_folder()
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        if self._folder is None or self._writer.closed:
            with self._take_turn(), self._writer.begin():
                yield self._writer
        else:
            with database_faults(_diagnose), self._readers.connect() as connection:
                yield connection

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[Connection]:
        try:
            with self._take_turn(), self._writer.begin():
                if durable != self._durable:
                    level = "FULL" if durable else "NORMAL"
                    self._writer.exec_driver_sql(f"PRAGMA synchronous = {level}")
                    self._durable = durable
                self._writer.exec_driver_sql("BEGIN IMMEDIATE")
                yield self._writer
        except StorageFull:
            self._empty_log()
            raise

    def require_room(self, size: int) -> None:
        if not self._has_room(size):
            self._empty_log()
            if not self._has_room(size):
                raise storage_full()

    def close(self) -> None:
        with self._turn:
            self._readers.dispose()
            self._writer.close()
            self._writer.engine.dispose()
            self._release_folder()

    @contextmanager
    def _take_turn(self) -> Iterator[None]:
        # The next in line holds the gate, so one who writes chunk after chunk cannot starve it.
        with self._gate:
            self._turn.acquire()
        try:
            if self._writer.closed:
                raise Unavailable("The server is stopping. Try again shortly.")
            with database_faults(_diagnose):
                yield
        finally:
            self._turn.release()

    def _has_room(self, size: int) -> bool:
        if self._folder is None:
            return True
        disk = shutil.disk_usage(self._folder)
        return disk.free >= size + min(_RESERVE, disk.total // 2)

    def _empty_log(self) -> None:
        """Gives back the log's space, and that of whatever has been deleted."""
        with suppress(MarginlineError), self._take_turn(), self._writer.begin():
            self._writer.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def _release_folder(self) -> None:
        if self._claim:
            self._claim.close()


def _engine(path: str, *pragmas: str) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        try:
            for pragma in pragmas:
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    return create_engine(
        "sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1, hide_parameters=True
    )


def _claim(folder: Path) -> sqlite3.Connection:
    """Make the folder, private, and hold a lock in it that ends with this process."""
    lock = folder / "server.lock"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(folder.iterdir()):  # a folder with other things in it is not ours to close
            with suppress(PermissionError):
                folder.chmod(0o700)
        for file in (lock, folder / FILE_NAME):
            file.touch(mode=0o600)
    except OSError as error:
        raise CannotStart(
            f"Cannot use the data folder {folder}: {error.strerror}. "
            "Choose another with --data-dir, or use --in-memory."
        ) from error
    claim = sqlite3.connect(lock, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        claim.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        claim.close()
        raise CannotStart(
            f"Another Marginline server is using the data folder {folder}. Stop it, choose "
            "another folder with --data-dir, or share PostgreSQL through MARGINLINE_DATABASE_URL."
        ) from error
    return claim


def _diagnose(error: DBAPIError) -> Fault | None:
    code = getattr(error.orig, "sqlite_errorname", "")
    return next((fault for prefix, fault in _FAULTS.items() if code.startswith(prefix)), None)
