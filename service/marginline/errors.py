"""Every error that a client can be told of. Each one describes itself as an RFC 9457 problem."""

import errno
from collections.abc import Sequence
from typing import Any, ClassVar

# A full disk, a quota, or a limit on file size.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class MarginlineError(Exception):
    """The server failed in a way that it did not expect."""

    status: ClassVar[int] = 500
    title: ClassVar[str] = "Internal error"
    headers: ClassVar[dict[str, str]] = {}

    def __init__(self, detail: str, errors: Sequence[dict[str, str]] = ()) -> None:
        super().__init__(detail, errors)
        self.detail = detail
        self.errors = list(errors)

    def __str__(self) -> str:
        return self.detail

    def problem(self) -> dict[str, Any]:
        fields = {"errors": self.errors} if self.errors else {}
        return {"title": self.title, "status": self.status, "detail": self.detail, **fields}


class Unauthorized(MarginlineError):
    """The server has a key, and the request lacks it."""

    status, title = 401, "Key required"
    headers: ClassVar = {"WWW-Authenticate": "Bearer"}


class Forbidden(MarginlineError):
    """This key, host or origin may not do that."""

    status, title = 403, "Forbidden"


class NotFound(MarginlineError):
    """Nothing has that id or name."""

    status, title = 404, "Not found"


class WrongMethod(MarginlineError):
    """The route does not take that method."""

    status, title = 405, "Method not allowed"


class Stalled(MarginlineError):
    """The client stopped sending its body."""

    status, title = 408, "Body stalled"
    headers: ClassVar = {"Connection": "close"}


class Pinned(MarginlineError):
    """A name is pinned to the model, so it cannot be deleted."""

    status, title = 409, "Pinned"


class Cancelled(MarginlineError):
    """The job was cancelled before it finished."""

    status, title = 409, "Cancelled"


class TooLarge(MarginlineError):
    """The input is past a limit, which `detail` names."""

    status, title = 413, "Past a limit"


class UnsupportedFormat(MarginlineError):
    """The body is in no format that this route reads."""

    status, title = 415, "Unknown format"


class InvalidInput(MarginlineError):
    """The input is wrong; `detail` names the cause and the way out."""

    status, title = 422, "Invalid input"

    @classmethod
    def at(cls, pointer: str, detail: str) -> "InvalidInput":
        """An error in one field, given by its JSON pointer, such as `/X/3/0`."""
        return cls(f"{pointer}: {detail}", [{"pointer": pointer, "detail": detail}])


class OutOfTime(InvalidInput):
    """The work ran past its time limit."""

    title = "Time limit reached"


class QueueFull(MarginlineError):
    """Too much work is waiting; try again after `Retry-After` seconds."""

    status, title = 429, "Queue full"
    headers: ClassVar = {"Retry-After": "5"}


class Damaged(MarginlineError):
    """A stored dataset or model cannot be read."""

    title = "Damaged record"


class Unavailable(MarginlineError):
    """The database or the workers are out of reach for now."""

    status, title = 503, "Unavailable"
    headers: ClassVar = {"Retry-After": "5"}


class StorageFull(MarginlineError):
    """The disk is full; nothing was stored."""

    status, title = 507, "Storage full"


class CannotStart(Exception):
    """The settings cannot work. The message is for whoever launched the server."""


def listing(names: Sequence[object], most: int = 12) -> str:
    """The choices that exist, short enough for a message."""
    shown = ", ".join(repr(name)[:60] for name in names[:most]) or "none"
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
