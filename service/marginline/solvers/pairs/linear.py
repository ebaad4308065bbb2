"""A batch with the linear kernel and few terms, by the active-set method."""

from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats, Matrix, dense
from marginline.numerics.compiled import compiled, frozen
from marginline.solvers.certificate import LINEAR_TOLERANCE
from marginline.solvers.linear.centring import column_medians
from marginline.solvers.linear.problem import MARGIN_TOLERANCE
from marginline.solvers.pairs.active_set import combine, set_out, to_optimum
from marginline.solvers.pairs.batch import Batch, Groups, SolveBatch, problem_of, signed_rows
from marginline.solvers.pairs.free_rows import squared_norm
from marginline.solvers.pairs.verdict import finish

_CENTRE_SAMPLE = 16


class Outlines(NamedTuple):
    """Where each group lies. Each array is (groups, terms)."""

    centres: Floats  # a value of each column, so that nearby values lose no digit
    means: Floats
    lows: Floats
    highs: Floats


def by_active_set(X: Matrix, groups: Groups) -> SolveBatch:
    rows = frozen(dense(X))
    outlines = _outlines_of(rows, groups)

    def solve(batch: Batch) -> list[Matrix]:
        weights = np.empty((*batch.biases.shape, rows.shape[1]))
        _solve_pairs(rows, outlines, batch, weights)
        return list(weights)

    return solve


def _outlines_of(X: Floats, groups: Groups) -> Outlines:
    firsts, rows = groups.starts[:-1], X[groups.rows]
    samples = (group[:: len(group) // _CENTRE_SAMPLE + 1] for group in np.split(rows, firsts[1:]))
    sums, lows, highs = (each.reduceat(rows, firsts) for each in (np.add, np.minimum, np.maximum))
    means = sums / np.diff(groups.starts)[:, None]
    return Outlines(np.array([column_medians(each) for each in samples]), means, lows, highs)


@compiled
def _solve_pairs(X: Floats, outlines: Outlines, batch: Batch, weights: Floats) -> None:
    for pair, (negative, positive) in enumerate(batch.pairs):
        centre = outlines.centres[negative]
        extents, first_plane = _extents_and_first_plane(outlines, negative, positive)
        walk = set_out(signed_rows(X, centre, batch, pair), extents, first_plane)
        for level in range(len(batch.costs)):
            loss, alpha, margins = problem_of(batch, pair, level)
            steps = to_optimum(walk, loss, alpha)
            if not steps:
                break
            plane, implied = walk.plane.copy(), np.empty_like(walk.plane)
            combine(implied, walk.columns, alpha)
            for i in range(len(margins)):
                margins[i] = walk.margins[i]
            answer = alpha, implied, plane, margins
            objective, gap = finish(loss, extents[:-1], *answer, MARGIN_TOLERANCE)
            if gap > LINEAR_TOLERANCE:
                break
            for term in range(len(centre)):
                weights[level, pair, term] = plane[term]
            batch.biases[level, pair] = plane[-1] - np.dot(plane[:-1], centre)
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
