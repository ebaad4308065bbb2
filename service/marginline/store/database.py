"""What the store needs of a database. SQLite and PostgreSQL differ only behind this."""

import logging
from contextlib import AbstractContextManager
from typing import Protocol

from sqlalchemy import ColumnElement, Connection

from marginline.store.files import BlobFiles

logger = logging.getLogger("marginline.store")


class Database(Protocol):
    shared: bool  # other servers may be using it
    clock: ColumnElement[float]  # in seconds, and the same for all of them
    files: BlobFiles | None  # for large blobs, if there is a folder

    def read(self) -> AbstractContextManager[Connection]:
        """A connection whose every statement sees what has been committed."""

    def write(self, durable: bool = True) -> AbstractContextManager[Connection]:
        """A transaction. Writers take turns, across servers too, so what it reads stays true.

        One that is not `durable` survives the server's death, but perhaps not a power cut, until
        a durable one follows it.
        """

    def require_room(self, size: int) -> None:
        """Refuse a blob that is known not to fit."""

    def close(self) -> None: ...
