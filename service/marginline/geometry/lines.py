"""Each separator's boundary, margin lines and decision line in a view."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from marginline.geometry.curves import level_curves
from marginline.geometry.section import Section, cut, grid_points
from marginline.geometry.view import View
from marginline.geometry.window import Window, padded
from marginline.limits import Limits
from marginline.model import LinearScorer
from marginline.numerics.arrays import Floats
from marginline.numerics.parallel import slices
from marginline.schemas.geometry import Line, Lines

# A boundary that leans by less than this share of the data's width is vertical.
_LEAST_LEAN = 1e-9
_GRID_CELLS_AT_ONCE = 1 << 23


def separator_lines(view: View, limits: Limits) -> list[Lines]:
    """The lines of each separator in the view."""
    if not view.has_lines:
        return [Lines(line=None, boundary=[], margin_negative=[], margin_positive=[], decision=[])]
    section = cut(view.model, view.plane)
    if not isinstance(section.scorer, LinearScorer):
        return (
            [_curved_tube(view, section)]
            if view.plane.shows_label
            else list(_curved(view, section, limits))
        )
    x, y = view.window
    section.scores(grid_points(np.array(x), np.array(y)))  # refuses a window that overflows
    (a, b), c = section.scorer.weights.T.tolist(), section.scorer.biases.tolist()
    levels = view.model.margin_levels
    if view.plane.shows_label:  # the levels are those of the label minus the prediction
        return [_straight(view, -a[0], 1.0, -c[0], levels[0])]
    return [_straight(view, a[at], b[at], c[at], levels[at]) for at in view.separators]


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


def _straight(view: View, a: float, b: float, c: float, level: float | None) -> Lines:
    return Lines(
        line=_equation(view, a, b, c, level),
        boundary=clip(a, b, c, view.window),
        margin_negative=clip(a, b, c + level, view.window) if level else [],
        margin_positive=clip(a, b, c - level, view.window) if level else [],
        decision=clip(a, b, c - view.model.head.decision_level, view.window),
    )


def _equation(view: View, a: float, b: float, c: float, level: float | None) -> Line | None:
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
    threshold = view.model.head.decision_level
    margin_levels = view.model.margin_levels
    cells = len(xs) * len(ys)
    limits.check("max_cells", cells * len(view.separators), "scores on this grid")
    for group in slices(len(view.separators), _GRID_CELLS_AT_ONCE // cells + 1):
        separators = view.separators[group]
        grids = section.only(separators).on_grid(xs, ys).T
        for index, values in zip(separators, grids, strict=True):
            score = partial(section.only([index]).scores, reduce=np.ravel)
            margin = margin_levels[index] or 0.0
            levels = list({0.0, -margin, margin, threshold})
            traced = level_curves(score, xs, ys, values.reshape(len(ys), len(xs)), levels)
            curves = dict(zip(levels, traced, strict=True))
            yield Lines(
                line=None,
                boundary=curves[0],
                margin_negative=curves[-margin] if margin else [],
                margin_positive=curves[margin] if margin else [],
                decision=curves[threshold],
            )


def _curved_tube(view: View, section: Section) -> Lines:
    """Traced in heights of the window, so that the label's units do not bear on the tolerance."""
    xs, ys = view.grid()
    height = ys[-1] - ys[0]

    def residuals(points: Floats) -> Floats:
        found: Floats = (points[:, 1] - section.scores(points, np.ravel)) / height
        return found

    values = (ys[:, None] - section.scores(grid_points(xs, ys[:1]), np.ravel)) / height
    epsilon = (view.model.margin_levels[0] or 0.0) / height
    fit, below, above = level_curves(residuals, xs, ys, values, [0.0, -epsilon, epsilon])
    return Lines(
        line=None,
        boundary=fit,
        margin_negative=below if epsilon else [],
        margin_positive=above if epsilon else [],
        decision=fit,
    )
