"""Which method takes a problem: decided by its shape and by work counted, never by the clock."""

import numpy as np

from marginline.solvers.linear import descent
from marginline.solvers.linear.categories import category_columns
from marginline.solvers.linear.finish import forgiving_gap, solve_exactly
from marginline.solvers.linear.interior import Start
from marginline.solvers.linear.mirrored import stored_rows
from marginline.solvers.linear.newton import reads_per_step
from marginline.solvers.linear.problem import Attempt, LinearProblem, SignedRows, StepCounter
from marginline.solvers.linear.working_set import solve_around, solve_rows

_SAMPLE = 300
# Sweeps crawl if this many columns hold all but this share of the squares, as in a raw table.
_FEW_COLUMNS, _LEAST_SHARE = 32, 0.01
_MANY_CATEGORIES = 600
_INTERIOR_STEPS = 5
_LEAST_PASSES = 10


def solve_by_best_method(
    problem: LinearProblem, start: Attempt | None, progress: StepCounter
) -> Attempt:
    """`start` is the answer to the same problem at other costs, if there is one."""
    rows = problem.rows
    # Steps on all the rows are then cheap, and centroids would spoil that.
    if rows.width > _MANY_CATEGORIES and category_columns(rows):
        return solve_exactly(problem, Start(start.plane, 1.0) if start else None, progress)
    if stored_rows(rows).is_wide and has_even_columns(_sample(rows)):
        return _descend(problem, start, progress)
    return solve_rows(problem, progress, start.plane if start else None)


def has_even_columns(rows: SignedRows) -> bool:
    squares = stored_rows(rows).column_squares()[:-1]
    rest = np.partition(squares, -min(_FEW_COLUMNS, len(squares)))[:-_FEW_COLUMNS]
    return bool(rest.sum() > _LEAST_SHARE * squares.sum())


def _sample(rows: SignedRows) -> SignedRows:
    return rows.take(np.arange(0, rows.count, 1 + rows.count // _SAMPLE))


def _descend(problem: LinearProblem, start: Attempt | None, progress: StepCounter) -> Attempt:
    """Descent is given about half the work that the interior-point method would need for the rows
    still in doubt, so little is lost where it crawls."""
    rows, alpha, plane = problem.rows, np.zeros(problem.rows.count), np.zeros(problem.rows.width)
    if start:
        alpha = np.minimum(start.alpha, problem.costs)
        plane = np.append(rows.combine(alpha)[:-1], start.plane[-1])
    starts, indices, values = stored_rows(rows).by_rows()
    state, pace = descent.set_out(starts, values, problem.plain, alpha, plane)
    least = allowed = _LEAST_PASSES * rows.count
    while True:
        settled = descent.settle(starts, indices, values, state, pace, allowed)
        progress.step(pace.gap, "coordinate_descent", settled.sweeps - pace.sweeps)
        margins = rows.margins(plane)
        pace = descent.review(state, settled, margins)
        if pace.is_close:
            answer = descent.conclude(starts, indices, values, problem.plain, state, margins)
            attempt = problem.with_middle_bias(Attempt(*answer))
            if forgiving_gap(problem, attempt) <= descent.LAST_GAP:
                return attempt
        allowed = least + int(_INTERIOR_STEPS * reads_per_step(rows, pace.active))
        if pace.work >= allowed:
            return solve_around(problem, Attempt(plane, alpha, margins), progress)
