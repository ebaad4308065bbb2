"""Many rows, solved as few.

Given a rough plane, only the rows near its margin are in doubt. The rest fall into four groups,
by sign and by side of the margin, and each group is replaced by its centroid, with its mean target
and its whole cost. The hinge is convex, so this can only lower the objective; and it is linear on
each side, so nothing is lowered if every row stays on its side. Then the answer is the optimum.
"""

import numpy as np

from marginline.numerics.arrays import Flags, Floats
from marginline.solvers.linear.finish import solve_exactly
from marginline.solvers.linear.interior import Start
from marginline.solvers.linear.problem import MARGIN_TOLERANCE, Attempt, LinearProblem, StepCounter
from marginline.solvers.linear.smoothing import Estimate, estimate

_FEW_ROWS = 2500
# In units of the estimate's band: the rows that are in doubt, and by how much.
_REACH, _DOUBT = 1.5, 0.3
_DOUBTFUL_PER_FREE, _LEAST_BAND = 1.5, 1e-3


def solve_rows(
    problem: LinearProblem, progress: StepCounter, plane: Floats | None = None
) -> Attempt:
    """Solve by the interior-point method. `plane` is the optimum at other costs, if known."""
    rows = problem.rows
    few = 200 + 10 * rows.width
    if rows.count <= max(_FEW_ROWS, 4 * few):
        return solve_exactly(problem, None if plane is None else Start(plane, 1.0), progress)
    return _solve_from(problem, estimate(problem, few, progress, plane), few, progress)


def solve_around(problem: LinearProblem, rough: Attempt, progress: StepCounter) -> Attempt:
    """Finish another method's work. Its free rows tell how many are in doubt."""
    free = int(np.count_nonzero((rough.alpha > 0) & (rough.alpha < problem.costs)))
    few = 200 + int(_DOUBTFUL_PER_FREE * free)
    if 2 * few >= problem.rows.count:
        return solve_rows(problem, progress, rough.plane)
    shortfalls = problem.targets - rough.margins
    band = max(float(np.partition(np.abs(shortfalls), few)[few]) / _REACH, _LEAST_BAND)
    return _solve_from(problem, Estimate(rough.plane, shortfalls, band), few, progress)


def _solve_from(
    problem: LinearProblem, rough: Estimate, few: int, progress: StepCounter
) -> Attempt:
    rows, (plane, shortfalls, band) = problem.rows, rough
    inside = shortfalls > 0
    distances = np.abs(shortfalls, out=shortfalls)
    near = distances < _REACH * band
    if np.count_nonzero(near) < few // 2:
        near = _nearest(distances, few)
    start = Start(plane, _DOUBT * band)
    while 2 * (size := int(np.count_nonzero(near))) < rows.count:
        attempt = _solve_near(problem, near, inside, start, progress)
        crossed = _crossed(problem, attempt, inside) & ~near
        if not crossed.any():
            return problem.with_middle_bias(attempt)
        # When many cross, the answer was far out, and says little of which rows matter.
        if np.count_nonzero(crossed) > size:
            near |= _nearest(distances, 2 * size)
        else:
            near |= crossed | _nearest(distances, size + size // 4)
    return solve_exactly(problem, None, progress)


def _crossed(problem: LinearProblem, attempt: Attempt, inside: Flags) -> Flags:
    shortfalls = problem.targets - attempt.margins
    risen, fallen = shortfalls < -MARGIN_TOLERANCE, shortfalls > MARGIN_TOLERANCE
    return (inside & risen) | (~inside & fallen)


def _nearest(distances: Floats, count: int) -> Flags:
    # Written so that a NaN counts as near, and the working set always grows.
    far: Flags = distances > np.partition(distances, count)[count]
    return ~far


def _sum_and_mean_target(problem: LinearProblem, members: Flags) -> tuple[Floats, float]:
    """Of a group's rows, weighted by their costs. Targets of 1 have a mean of exactly 1."""
    shares = problem.costs * members
    row_sum, total = problem.rows.combine(shares), shares.sum()
    shares *= problem.targets
    return row_sum, float(shares.sum() / total)


def _solve_near(
    problem: LinearProblem, near: Flags, inside: Flags, start: Start, progress: StepCounter
) -> Attempt:
    """Solve with the `near` rows and the centroids of the others, and answer for all rows."""
    rows, targets, costs = problem.rows, problem.targets, problem.costs
    chosen = np.flatnonzero(near)
    groups = (rows.signs > 0).view(np.uint8) + 2 * inside.view(np.uint8)
    groups[chosen] = 4
    sums, means = np.empty((4, rows.width)), np.empty(4)
    for group in range(4):
        sums[group], means[group] = _sum_and_mean_target(problem, groups == group)
    totals = np.abs(sums[:, -1])
    present = np.flatnonzero(totals)
    part = problem.with_rows(
        rows.take(chosen, sums[present] / totals[present, None]),
        np.append(targets[chosen], means[present]),
        np.append(costs[chosen], totals[present]),
    )
    plane, part_alpha, _ = solve_exactly(part, start, progress)

    filled = np.zeros(5)
    filled[present] = part_alpha[len(chosen) :] / totals[present]
    alpha = costs * filled.take(groups)
    alpha[chosen] = part_alpha[: len(chosen)]
    return problem.attempt(plane, alpha)
