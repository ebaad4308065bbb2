"""Each separator's boundary and margin lines in a view."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from marginline.geometry.curves import level_curves
from marginline.geometry.section import Section, cut, grid_points
from marginline.geometry.view import View, Window, padded
from marginline.limits import Limits
from marginline.model import Model
from marginline.model.fitted import lengths
from marginline.numerics.parallel import slices

# A boundary that leans by less than this share of the data's width is vertical.
_LEAST_LEAN = 1e-9
_GRID_CELLS_AT_ONCE = 1 << 23


class Lines(NamedTuple):
    boundary: list[Any]  # each of these three is a list of polylines
    margin_negative: list[Any]
    margin_positive: list[Any]
    line: dict[str, float | None] | None = None


def separator_lines(view: View, limits: Limits) -> list[Lines]:
    """The lines of each separator in the view."""
    section = cut(view.model, view.plane)
    if view.model.weights is None:
        return list(_curved(view, section, limits))
    x, y = view.window
    section.scores(grid_points(np.array(x), np.array(y)))  # refuses a window that overflows
    assert section.model.weights is not None
    (a, b), c = section.model.weights.T.tolist(), section.model.biases.tolist()
    return [
        _straight(view, a[index], b[index], c[index], _margin_level(view.model, index))
        for index in view.separators
    ]


def clip(a: float, b: float, c: float, window: Window) -> list[list[list[float]]]:
    """The part of a x + b y + c = 0 in the window, as no polyline or one of two points."""
    (left, right), (bottom, top) = window
    if b == 0:
        x = -c / a + 0.0 if a else math.inf
        return [[[x, bottom], [x, top]]] if left <= x <= right else []
    heights = [-(c + a * x) / b + 0.0 for x in (left, right)]
    if max(heights) < bottom or min(heights) > top:
        return []
    ends = []
    for x, y in zip((left, right), heights, strict=True):
        if not bottom <= y <= top:
            y = min(max(y, bottom), top)
            x = min(max(-(c + b * y) / a + 0.0, left), right)
        ends.append([x, y])
    return [ends] if ends[0] != ends[1] else []


def _margin_level(model: Model, separator: int) -> float | None:
    """The score on a linear separator's positive margin line, if it has one."""
    assert model.weights is not None
    margin = model.margins[separator]
    if margin is None:
        return None
    return 1.0 if model.kind == "svm" else margin * float(lengths(model.weights[separator]))


def _straight(view: View, a: float, b: float, c: float, level: float | None) -> Lines:
    negative = clip(a, b, c + level, view.window) if level else []
    positive = clip(a, b, c - level, view.window) if level else []
    return Lines(clip(a, b, c, view.window), negative, positive, _equation(view, a, b, c, level))


def _equation(
    view: View, a: float, b: float, c: float, level: float | None
) -> dict[str, float | None] | None:
    x, y = (padded(*ends) for ends in view.plane.ranges.tolist())
    if abs(b) * (y.high - y.low) <= _LEAST_LEAN * abs(a) * (x.high - x.low):
        return None
    slope, intercept, delta = -a / b + 0.0, -c / b + 0.0, (level or 0) / abs(b)
    if not math.isfinite(slope + intercept + delta):
        return None
    return {"slope": slope, "intercept": intercept, "delta": delta or None}


def _curved(view: View, section: Section, limits: Limits) -> Iterator[Lines]:
    # Nothing varies along an axis with no name, so its two ends are enough.
    xs, ys = (
        ticks[[0, -1]] if name is None else ticks
        for name, ticks in zip(view.plane.names, view.grid(), strict=True)
    )
    cells = len(xs) * len(ys)
    limits.check("max_cells", cells * len(view.separators), "scores on this grid")
    for group in slices(len(view.separators), _GRID_CELLS_AT_ONCE // cells + 1):
        separators = view.separators[group]
        grids = section.only(separators).scores(grid_points(xs, ys)).T
        for index, values in zip(separators, grids, strict=True):
            alone = section.only([index])
            boundary, negative, positive = level_curves(
                partial(alone.scores, reduce=np.ravel),
                xs,
                ys,
                values.reshape(len(ys), len(xs)),
                levels=(0.0, -1.0, 1.0),
            )
            yield Lines(boundary, negative, positive)
