"""Turns the faults of a database or a disk into errors that a client can be told of."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

from sqlalchemy.exc import DBAPIError, TimeoutError

from marginline.errors import NO_ROOM, Damaged, StorageFull, Unavailable

Fault: TypeAlias = Literal["full", "damaged", "away"]


def storage_full() -> StorageFull:
    return StorageFull(
        "The server's disk is full, so nothing was stored. "
        "Delete datasets or models, or free some space, then try again."
    )


@contextmanager
def database_faults(diagnose: Callable[[DBAPIError], Fault | None]) -> Iterator[None]:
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


@contextmanager
def disk_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise storage_full() from error
        raise Unavailable(f"The data folder cannot be used: {error.strerror}.") from error
