"""A batch with the RBF kernel, on rows lifted as in `kernels/gram.py`.

Each pair is one block for SMO. Most of its rows are never moved, so a row of the kernel matrix is
computed only when it is first needed, and then kept for every factor of the costs.
"""

from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Flags, Floats, Ints, Matrix, dense
from marginline.numerics.compiled import compiled, frozen, vectorised
from marginline.numerics.kernels import Kernel
from marginline.numerics.kernels.gram import Gram, Lift
from marginline.numerics.kernels.loops import exp2
from marginline.solvers.certificate import KERNEL_TOLERANCE, objective_and_gap
from marginline.solvers.kernel.dual import bias_of, put_on_bounds
from marginline.solvers.kernel.smo import AIM, MOST_ROWS, move, partner, step_pair
from marginline.solvers.kernel.solver import MOST_TRUSTED_COST, TOLERANCES
from marginline.solvers.pairs.batch import Batch, SolveBatch, problem_of, signed_rows

MOST_VALUES = 1 << 22  # kept for one pair
_MOST_STEPS_A_ROW = 50


class KernelRows(NamedTuple):
    columns: Floats  # the signed rows, transposed
    places: Ints  # of each row in `values`, or −1; and last, how many were computed here
    values: Floats
    point: Floats


def by_smo(X: Matrix, rbf: Kernel) -> SolveBatch:
    rows = dense(X)
    points = Lift(rbf, rows)(rows)
    lifted, is_far = frozen(dense(points.lifted)), np.zeros(len(points), np.bool_)
    is_far[Gram(points).far] = True

    def solve(batch: Batch) -> list[Matrix]:
        has_far_row = np.logical_or.reduceat(is_far[batch.numbers], batch.starts[:-1])
        _solve_pairs(lifted, has_far_row, batch)
        return list(np.empty((*batch.biases.shape, 0)))

    return solve


@compiled
def _solve_pairs(lifted: Floats, has_far_row: Flags, batch: Batch) -> None:
    origin, room = np.zeros(lifted.shape[1]), np.empty(MOST_VALUES)
    for pair in range(len(batch.pairs)):
        size = batch.starts[pair + 1] - batch.starts[pair]
        if size > MOST_ROWS or has_far_row[pair]:
            continue
        columns, places = signed_rows(lifted, origin, batch, pair), np.full(size + 1, -1)
        places[-1] = 0
        values = room[: MOST_VALUES // size * size].reshape(-1, size)
        solve_in_turn(KernelRows(columns, places, values, np.zeros(len(columns))), batch, pair)


@compiled
def solve_in_turn(rows: KernelRows, batch: Batch, pair: int) -> None:
    residuals = batch.signs[batch.starts[pair] : batch.starts[pair + 1]].copy()
    beta = np.zeros(len(residuals))
    for level in range(len(batch.costs)):
        if not _solve(rows, beta, residuals, batch, pair, level):
            break


@compiled
def _solve(
    rows: KernelRows, beta: Floats, residuals: Floats, batch: Batch, pair: int, level: int
) -> bool:
    """From the optimum at the last factor, which the higher costs leave feasible."""
    loss, alpha, margins = problem_of(batch, pair, level)
    if not 0 < loss.costs.min() <= loss.costs.sum() <= MOST_TRUSTED_COST:
        return False
    lower, upper = np.empty_like(beta), np.empty_like(beta)
    for k, sign in enumerate(loss.signs):
        lower[k], upper[k] = min(sign * loss.costs[k], 0.0), max(sign * loss.costs[k], 0.0)
    batch.steps[level, pair] = 0
    for tolerance in TOLERANCES:
        steps = _descend(rows, lower, upper, beta, residuals, AIM * tolerance)
        if steps < 0:
            return False
        batch.steps[level, pair] += steps
        put_on_bounds(lower, upper, beta)
        bias, norm = bias_of(lower, upper, beta, residuals), 0.0
        for k, sign in enumerate(loss.signs):
            alpha[k], margins[k] = abs(beta[k]), 1 + sign * (bias - residuals[k])
            norm += beta[k] * (sign - residuals[k])
        objective, gap = objective_and_gap(loss, alpha, margins, bias, norm, norm)
        if gap <= KERNEL_TOLERANCE:
            batch.objectives[level, pair], batch.gaps[level, pair] = objective, gap
            batch.biases[level, pair] = bias
            return True
    return False


@compiled
def _descend(
    rows: KernelRows,
    lower: Floats,
    upper: Floats,
    beta: Floats,
    residuals: Floats,
    tolerance: float,
) -> int:
    """Until the KKT violation is within `tolerance`. Returns the steps, or −1 on giving up."""
    diagonal = np.ones(len(beta))
    rose, fell, step = diagonal, diagonal, 0.0
    for steps in range(_MOST_STEPS_A_ROW * len(beta)):
        if rows.places[-1] + 2 > len(rows.values):
            break
        i = move(rose, fell, step, upper, beta, residuals)
        if i < 0:
            return steps
        rose = rows.values[_place(rows, i)]
        j = partner(rose, i, diagonal, lower, beta, residuals, tolerance)
        if j < 0:
            return steps
        fell = rows.values[_place(rows, j)]
        step = step_pair(i, j, rose[j], diagonal, lower, upper, beta, residuals)
    return -1


@vectorised
def _place(rows: KernelRows, row: int) -> int:
    """Of a row of the kernel matrix, which is computed if it is new."""
    columns, places, point = rows.columns, rows.places, rows.point
    if places[row] < 0:
        places[row] = places[-1]
        places[-1] += 1
        signs, values = columns[-1], rows.values[places[row]]
        for term in range(len(point) - 1):
            point[term] = signs[row] * columns[term, row]
        point[-3], point[-2] = point[-2], point[-3]
        np.dot(point, columns, values)
        for k in range(len(values)):
            values[k] = exp2(signs[k] * values[k])
    return int(places[row])
