"""What the store needs of a database. SQLite and PostgreSQL differ only behind this."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

from sqlalchemy import ColumnElement, Connection
from sqlalchemy.exc import DBAPIError, TimeoutError

from marginline.errors import Damaged, StorageFull, Unavailable

if TYPE_CHECKING:
    from marginline.store.files import Files

Fault: TypeAlias = Literal["full", "damaged", "away"]

logger = logging.getLogger("marginline.store")


class Database(Protocol):
    shared: bool  # other servers may be using it
    clock: ColumnElement[float]  # in seconds, and the same for all of them
    files: "Files | None"  # for large blobs, if there is a folder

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


def storage_full() -> StorageFull:
    return StorageFull(
        "The server's disk is full, so nothing was stored. "
        "Delete datasets or models, or free some space, then try again."
    )


@contextmanager
def explained(diagnose: Callable[[DBAPIError], Fault | None]) -> Iterator[None]:
    """Turn the faults of a database into errors that a client can be told of."""
    try:
        yield
    except TimeoutError as error:
        raise Unavailable("The database is too busy to answer. Try again shortly.") from error
    except DBAPIError as error:
        match diagnose(error):
            case "full":
                raise storage_full() from error
            case "damaged":
                raise Damaged("The database is damaged. Restore it from a backup.") from error
            case "away":
                raise Unavailable("The database is out of reach. Try again shortly.") from error
        raise
