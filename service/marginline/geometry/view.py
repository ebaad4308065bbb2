"""A query, resolved against a model: the plane, the window, and what is shown in it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marginline.data import match_class
from marginline.errors import InvalidInput, listing
from marginline.geometry.normal import normal_plane
from marginline.geometry.plane import Plane, feature_plane
from marginline.limits import Limits
from marginline.model import LinearScorer, Model
from marginline.numerics.arrays import Floats, Ints
from marginline.schemas.geometry import ViewAxis, ViewDescription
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


@dataclass(frozen=True, eq=False)
class View:
    model: Model  # as it stood at the epoch asked for
    plane: Plane
    window: Window
    resolution: int
    classes: list[int]  # those asked for, or else all
    separators: list[int]

    def grid(self) -> tuple[Floats, Floats]:
        x, y = self.window
        return np.linspace(*x, self.resolution), np.linspace(*y, self.resolution)

    def sample(self) -> Ints:
        """Which of the model's sample rows are shown."""
        return _rows_of(self.model, self.classes)

    def describe(self) -> ViewDescription:
        plane = self.plane
        x, y = (
            ViewAxis(name=name, min=span.low, max=span.high)
            for name, span in zip(plane.names, self.window, strict=True)
        )
        return ViewDescription(
            plane=plane.kind,
            x=x,
            y=y,
            origin=None if self.model.is_abridged else plane.origin,
            axes=None if self.model.is_abridged else plane.axes,
            fixed=plane.fixed,
            exact=not plane.fixed,
        )

    def warnings(self) -> list[str]:
        if not self.plane.fixed:
            return []
        return [
            f"This view is a slice, with {listing(list(self.plane.fixed), 3)} held fixed, "
            "so a row may appear on the wrong side of the lines."
        ]


def resolve(model: Model, query: ViewQuery, limits: Limits) -> View:
    resolution = query.resolution
    if "resolution" not in query.model_fields_set:
        resolution = min(resolution, limits.max_resolution)
    limits.check("max_resolution", resolution, "grid points on an axis")
    model = model if query.epoch is None else model.at_epoch(query.epoch)
    classes = _classes(model, query.classes)
    separators = _separators(model, classes)
    plane = _plane(model, query, classes, separators)
    x_range, y_range = plane.ranges.tolist()
    window = (
        _span("x", padded(*x_range), query.x_min, query.x_max),
        _span("y", padded(*y_range), query.y_min, query.y_max),
    )
    return View(model, plane, window, resolution, classes, separators)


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


def _classes(model: Model, names: list[str]) -> list[int]:
    chosen = set()
    for name in names:
        if (index := match_class(model.head.classes, name)) is None:
            raise InvalidInput(
                f"`class` names {listing([name])}, and this model's classes are: "
                f"{listing(model.head.classes, 30)}."
            )
        chosen.add(index)
    return sorted(chosen or range(len(model.head.classes)))


def _separators(model: Model, classes: list[int]) -> list[int]:
    """Those between `classes`, or, for one class alone, those that it is part of."""
    sides, rule = {*classes, None}, all
    if len(classes) == 1:
        sides, rule = {*classes}, any
    return [
        index
        for index, each in enumerate(model.head.sides)
        if rule((each.negative in sides, each.positive in sides))
    ]


def _rows_of(model: Model, classes: list[int]) -> Ints:
    shown = np.full(len(model.head.classes), len(classes) == 1)
    shown[classes] = True
    return np.flatnonzero(shown[model.sample.codes])


def _plane(model: Model, query: ViewQuery, classes: list[int], separators: list[int]) -> Plane:
    numeric = model.encoder.numeric
    sliced = query.x is not None or query.y is not None or bool(query.at)
    if query.plane == "normal":
        if sliced:
            raise InvalidInput(
                "`x`, `y` and `at` choose a slice, so they cannot go with `plane=normal`. "
                "Drop them, or drop `plane`."
            )
        if obstacle := _why_no_normal(model, separators):
            other = f"Or choose a slice with `x` and `y` from: {listing(list(numeric))}."
            raise InvalidInput(
                f"`plane=normal` takes one linear boundary, and {obstacle} "
                + (other if numeric else "There is no numeric feature to slice along.")
            )
    else:
        own = len(model.encoder.columns) <= 2 and len(model.encoder.columns) == len(numeric)
        if query.plane == "features" or sliced or own or _why_no_normal(model, separators):
            return feature_plane(model, query.x, query.y, query.at)
    return normal_plane(model, separators[0], model.sample.X[_rows_of(model, classes)])


def _why_no_normal(model: Model, separators: list[int]) -> str | None:
    if not isinstance(model.scorer, LinearScorer):
        return "this model's kernel curves it."
    if len(separators) > 1:
        wanted = "a pair" if model.head.sides[0].negative is not None else "one"
        return (
            f"this view has {len(separators)}. With `class`, choose {wanted} of "
            f"{listing(model.head.classes, 30)}."
        )
    if not model.scorer.lengths[separators[0]]:
        return "there is none, as every weight is zero."
    return None
