"""The part of a plane that is shown."""

from typing import NamedTuple

from marginline.errors import InvalidInput
from marginline.numerics.arrays import Floats
from marginline.schemas.view import ViewQuery

_PADDING = 0.1
# What doubles can draw: past these a window's arithmetic overflows, or its grid lines coincide.
_FARTHEST = 1e300
_NARROWEST = 1e-280
_NARROWEST_RELATIVE = 1e-12


class Span(NamedTuple):
    low: float
    high: float


Window = tuple[Span, Span]


def window_on(ranges: Floats, query: ViewQuery) -> Window:
    """The edges that the query gives, and for the others room for the data's `ranges`."""
    x_range, y_range = ranges.tolist()
    return (
        _span("x", padded(*x_range), query.x_min, query.x_max),
        _span("y", padded(*y_range), query.y_min, query.y_max),
    )


def padded(low: float, high: float) -> Span:
    """The default window for data from `low` to `high`."""
    size = max(abs(low), abs(high))
    padding = _PADDING * (high - low or size) or 1.0
    padding = max(padding, _NARROWEST_RELATIVE * size, _NARROWEST)
    return Span(max(low - padding, -_FARTHEST), min(high + padding, _FARTHEST))


def _span(axis: str, default: Span, low: float | None, high: float | None) -> Span:
    low = default.low if low is None else low
    high = default.high if high is None else high
    size = max(abs(low), abs(high))
    if size > _FARTHEST:
        rule = f"must lie within ±{_FARTHEST:g}"
    elif low >= high:
        rule = f"needs `{axis}_min` below `{axis}_max`"
    elif high - low < max(_NARROWEST_RELATIVE * size, _NARROWEST):
        rule = "is too narrow to draw in double precision"
    else:
        return Span(low, high)
    raise InvalidInput(
        f"The window from {axis}_min={low!r} to {axis}_max={high!r} {rule}. "
        f"By default it runs from {default.low:.6g} to {default.high:.6g}."
    )
