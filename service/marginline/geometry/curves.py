"""Curved lines: found on a grid, then moved along the grid's edges onto their true level."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
from contourpy import LineType, contour_generator

from marginline.numerics.arrays import Floats

_TOLERANCE = 1e-7
# Where scores barely vary, a point must also be this close as a share of their change on its edge.
_RELATIVE_TOLERANCE = 1e-5
_ROUNDING = 1e-13
# A point that doubles cannot bring this near to its level is left out.
_WORST_MISS = 1e-4
_MOST_STEPS = 120
_STEPS_BEFORE_BISECTING = 6


def level_curves(
    score: Callable[[Floats], Floats],
    xs: Floats,
    ys: Floats,
    values: Floats,
    levels: Sequence[float],
) -> list[list[Floats]]:
    """For each level, the polylines on which `score` has it. `values` is `score` on the grid."""
    tracer = contour_generator(z=values, line_type=LineType.Separate)
    traced = [cast(list[Floats], tracer.lines(level)) for level in levels]
    lines = [line for group in traced for line in group]
    if not lines:
        return traced
    counts = [sum(map(len, group)) for group in traced]
    points, misses = _refine(score, xs, ys, values, np.vstack(lines), np.repeat(levels, counts))
    ends = np.cumsum([len(line) for line in lines])[:-1]
    refined = zip(np.split(points, ends), np.split(misses, ends), strict=True)
    return [[run for _ in group for run in _sound_runs(*next(refined))] for group in traced]


def crossed_edges(vertices: Floats, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """The two ends of the grid edge on which each vertex lies, all as (column, row)."""
    nearest = np.rint(vertices)
    offsets = np.abs(vertices - nearest)
    along_x = offsets[:, 0] >= offsets[:, 1]
    step = np.column_stack([along_x, ~along_x])
    start = np.where(step, np.minimum(np.floor(vertices), np.array(shape[::-1]) - 2), nearest)
    return start, start + step


def _refine(
    score: Callable[[Floats], Floats],
    xs: Floats,
    ys: Floats,
    values: Floats,
    vertices: Floats,
    levels: Floats,
) -> tuple[Floats, Floats]:
    """Each vertex as a point on its level, and by how much it misses.

    This is false position with the Anderson-Björck correction, for all vertices at once. It keeps
    the root between `old` and `new`, so no point leaves its edge, and therefore the window.
    """
    first, second = (end.astype(np.int64).T for end in crossed_edges(vertices, values.shape))
    start, end = (np.column_stack([xs[i], ys[j]]) for i, j in (first, second))
    old_miss, new_miss = (values[j, i] - levels for i, j in (first, second))
    tolerance = np.clip(_RELATIVE_TOLERANCE * np.abs(new_miss - old_miss), _ROUNDING, _TOLERANCE)
    points = np.where((np.abs(old_miss) < np.abs(new_miss))[:, None], start, end)
    misses = np.minimum(np.abs(old_miss), np.abs(new_miss))

    active = np.flatnonzero((misses > tolerance) & ((old_miss > 0) != (new_miss > 0)))
    old, new, old_miss, new_miss = start[active], end[active], old_miss[active], new_miss[active]
    for step in range(_MOST_STEPS):
        if not len(active):
            break
        bisect = step >= _STEPS_BEFORE_BISECTING and step % 2
        share = 0.5 if bisect else (new_miss / (new_miss - old_miss))[:, None]
        guess = np.clip(new + share * (old - new), start[active], end[active])
        miss = score(guess) - levels[active]
        points[active], misses[active] = guess, np.abs(miss)
        crossed = (miss > 0) != (new_miss > 0)
        shrink = 1 - np.minimum(np.abs(miss), np.abs(new_miss)) / np.abs(new_miss)
        old = np.where(crossed[:, None], new, old)
        old_miss = np.where(crossed, new_miss, old_miss * np.where(shrink > 0, shrink, 0.5))
        going = np.abs(miss) > tolerance[active]
        active, old, old_miss = active[going], old[going], old_miss[going]
        new, new_miss = guess[going], miss[going]
    return points, misses


def _sound_runs(points: Floats, misses: Floats) -> list[Floats]:
    """The stretches of a polyline that are on their level."""
    unsound = np.flatnonzero(misses > _WORST_MISS).tolist()
    bounds = zip([-1, *unsound], [*unsound, len(points)], strict=True)
    return [points[before + 1 : after] for before, after in bounds if after - before > 2]
