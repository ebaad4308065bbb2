"""Which method takes a problem: decided by its shape and by work counted, never by the clock."""

import numpy as np

from marginline.solvers.linear.categories import category_columns
from marginline.solvers.linear.descent import CoordinateDescent
from marginline.solvers.linear.finish import solve_exactly
from marginline.solvers.linear.interior import Start
from marginline.solvers.linear.mirrored import stored_rows
from marginline.solvers.linear.newton import reads_per_step
from marginline.solvers.linear.problem import Attempt, LinearProblem, SignedRows, StepCounter
from marginline.solvers.linear.working_set import solve_around, solve_rows

_SAMPLE = 300
# Sweeps crawl if this many columns hold all but this share of the squares, as in a raw table.
_FEW_COLUMNS, _LEAST_SHARE = 32, 0.01
_INTERIOR_STEPS = 5
_LEAST_PASSES = 10


def solve_by_best_method(
    problem: LinearProblem, start: Attempt | None, progress: StepCounter
) -> Attempt:
    """`start` is the answer to the same problem at other costs, if there is one.

    Descent is given about half the work that the interior-point method would need for the rows
    still in doubt, so little is lost where it crawls.
    """
    rows = problem.rows
    if category_columns(rows):  # steps on all the rows are cheap, and centroids would spoil that
        return solve_exactly(problem, Start(start.plane, 1.0) if start else None, progress)
    if not _suits_descent(rows):
        return solve_rows(problem, progress, start.plane if start else None)

    descent, least = CoordinateDescent(problem, start, progress), _LEAST_PASSES * rows.count
    allowed = float(least)
    while True:
        attempt = descent.advance(allowed - descent.work)
        if descent.converged:
            return attempt
        allowed = least + _INTERIOR_STEPS * reads_per_step(rows, len(descent.active))
        if descent.work >= allowed:
            return solve_around(problem, attempt, progress)


def _suits_descent(rows: SignedRows) -> bool:
    if not stored_rows(rows).is_wide:
        return False
    sample = rows.take(np.arange(0, rows.count, 1 + rows.count // _SAMPLE))
    squares = sample.column_squares()[:-1]
    rest = np.partition(squares, -_FEW_COLUMNS)[:-_FEW_COLUMNS]
    return bool(rest.sum() > _LEAST_SHARE * squares.sum())
