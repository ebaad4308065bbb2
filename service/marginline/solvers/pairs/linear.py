"""A batch with the linear kernel: each pair is set out, taken to its optima, and certified."""

from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.numerics.compiled import compiled
from marginline.solvers.certificate import (
    EPSILON,
    LINEAR_TOLERANCE,
    bias_limits,
    middle,
    noise_allowance,
    objective_and_gap,
)
from marginline.solvers.hinge import PlainLoss
from marginline.solvers.linear.centring import column_medians
from marginline.solvers.linear.problem import MARGIN_TOLERANCE
from marginline.solvers.pairs.active_set import Walk, combine, set_out, to_optimum
from marginline.solvers.pairs.batch import Batch, Groups, problem_of, signed_rows
from marginline.solvers.pairs.free_rows import squared_norm

_CENTRE_SAMPLE = 16
# Of how far the weights can move a score. Outside these, rounding blurs who is on the margin.
_LEAST_REACH, _MOST_REACH = 1e-3, 1e5


class Outlines(NamedTuple):
    """Where each group lies. Each array is (groups, terms)."""

    centres: Floats  # a value of each column, so that nearby values lose no digit
    means: Floats
    lows: Floats
    highs: Floats


def outlines_of(X: Floats, groups: Groups) -> Outlines:
    firsts, rows = groups.starts[:-1], X[groups.rows]
    samples = (group[:: len(group) // _CENTRE_SAMPLE + 1] for group in np.split(rows, firsts[1:]))
    sums, lows, highs = (each.reduceat(rows, firsts) for each in (np.add, np.minimum, np.maximum))
    means = sums / np.diff(groups.starts)[:, None]
    return Outlines(np.array([column_medians(each) for each in samples]), means, lows, highs)


@compiled
def solve_linear_batch(X: Floats, outlines: Outlines, batch: Batch) -> None:
    for pair, (negative, positive) in enumerate(batch.pairs):
        centre = outlines.centres[negative]
        extents, first_plane = _extents_and_first_plane(outlines, negative, positive)
        walk = set_out(signed_rows(X, centre, batch, pair), extents, first_plane)
        for level in range(len(batch.costs)):
            loss, alpha, margins = problem_of(batch, pair, level)
            plane, steps = batch.planes[level, pair], to_optimum(walk, loss, alpha)
            if not (steps and _read_off(walk, loss, alpha, plane, margins)):
                break
            objective, gap = _judged(walk, loss, alpha, plane, margins)
            if gap > LINEAR_TOLERANCE:
                break
            plane[-1] -= np.dot(plane[:-1], centre)
            batch.objectives[level, pair], batch.gaps[level, pair] = objective, gap
            batch.steps[level, pair] = steps


@compiled
def _extents_and_first_plane(
    outlines: Outlines, negative: int, positive: int
) -> tuple[Floats, Floats]:
    """About the negative centre. The plane has each mean twice as far out as the margin."""
    centres, means, lows, highs = outlines
    plane, extents = np.zeros(centres.shape[1] + 1), np.ones(centres.shape[1] + 1)
    for term, centre in enumerate(centres[negative]):
        low = min(lows[negative, term], lows[positive, term])
        high = max(highs[negative, term], highs[positive, term])
        extents[term] = max(high - centre, centre - low)
        first, second = means[negative, term], means[positive, term]
        plane[term] = second - first if low < high else 0.0
        plane[-1] -= plane[term] * ((first + second) / 2 - centre)
    factor = 4 / squared_norm(plane)
    for term in range(len(plane)):
        plane[term] *= factor
    return extents, plane


@compiled
def _read_off(walk: Walk, loss: PlainLoss, alpha: Floats, plane: Floats, margins: Floats) -> bool:
    """Set the plane and the margins, and say whether every row is where its multiplier requires."""
    least, greatest = bias_limits(loss, alpha, walk.margins)
    # With no multiplier strictly between its bounds, any bias in an interval is optimal.
    shift, reach = middle(least, greatest) if least < greatest else 0.0, 0.0
    for term in range(len(plane) - 1):
        reach += abs(walk.plane[term]) * walk.extents[term]
    # Lengthen the plane a hair where a large C would multiply the rounding in the margins.
    rounding = 4 * EPSILON * (reach + abs(walk.plane[-1]))
    risk = rounding * loss.costs.max() * walk.free.size[0]
    stretch = 1 + rounding if risk > LINEAR_TOLERANCE / 10 * squared_norm(walk.plane) else 1.0
    for term in range(len(plane)):
        plane[term] = stretch * walk.plane[term]
    plane[-1] += shift
    for i in range(len(margins)):
        margins[i] = stretch * walk.margins[i] + shift * loss.signs[i]
    return least - greatest <= 2 * MARGIN_TOLERANCE and _LEAST_REACH < reach < _MOST_REACH


@compiled
def _judged(
    walk: Walk, loss: PlainLoss, alpha: Floats, plane: Floats, margins: Floats
) -> tuple[float, float]:
    """The objective and the gap, which is 1 if it would allow w = 0: that needs another proof."""
    noise = noise_allowance(alpha, walk.extents[:-1])
    implied = np.empty_like(plane)
    combine(implied, walk.columns, alpha)
    norm, dual_norm = squared_norm(plane), squared_norm(implied) + noise
    objective, gap = objective_and_gap(loss, alpha, margins, plane[-1], norm, dual_norm)
    return objective, gap if norm > 4 * LINEAR_TOLERANCE * objective else 1.0
