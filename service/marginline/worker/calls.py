"""A call to be made in another process, and the arguments that cross to it in special ways."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any, Generic, NamedTuple, TypeVar

from marginline.numerics.arrays import Buffer

Value = TypeVar("Value")


class Call(NamedTuple):
    """`function(*args)`, for a module-level function. Pickled only between our own processes.

    Among `args`, a `Kept` arrives decoded, `REPORT` as a progress callback, and an open binary
    file as its whole content.
    """

    function: Callable[..., Any]
    args: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Kept(Generic[Value]):
    """A value that never changes, which workers keep by id. `load` is called if one lacks it."""

    id: str
    load: Callable[[], Buffer]
    decode: Callable[[Buffer], Value]
    cells: int = 0  # of a table, to judge the work on it


class _Marker(Enum):
    REPORT = "report"


REPORT = _Marker.REPORT


class Placeholder(NamedTuple):
    """Crosses in place of a `Kept` or a file (no id), for the worker to fetch if it must."""

    id: str | None = None
    decode: Callable[[Buffer], Any] | None = None


def portable(call: Call) -> Call:
    """The call without the things that stay in the server."""

    def stand_in(arg: Any) -> Any:
        if isinstance(arg, Kept):
            return Placeholder(arg.id, arg.decode)
        return Placeholder() if hasattr(arg, "readinto") else arg

    return Call(call.function, tuple(map(stand_in, call.args)))


def evict(
    sizes: OrderedDict[Value, int], in_use: int, most_values: int, most_bytes: int
) -> Iterator[Value]:
    """Take out the kept values that were used longest ago, until the rest fit or are in use."""
    while len(sizes) > in_use and (len(sizes) > most_values or sum(sizes.values()) > most_bytes):
        yield sizes.popitem(last=False)[0]
