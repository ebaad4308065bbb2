"""Optima at or near a constant score, w = 0, where the objective says almost nothing of w.

With w = 0 the loss is piecewise linear in b, with a corner at each row's s t.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.solvers.certificate import LINEAR_TOLERANCE, SUM_ROUNDING, bias_limits, middle
from marginline.solvers.hinge import Hinge, power_of_two
from marginline.solvers.linear.centring import CentredRows
from marginline.solvers.linear.method import solve_by_best_method
from marginline.solvers.linear.problem import Attempt, LinearProblem, StepCounter
from marginline.solvers.linear.working_set import solve_rows


class _BestConstant(NamedTuple):
    bias: float
    objective: float
    alpha: Floats | None  # known if the bias is at no corner, so that no row is free
    clearance: float  # the least distance between two of the corners around the bias


def solve_soft(
    hinge: Hinge,
    problem: LinearProblem,
    extents: Floats,
    start: Attempt | None,
    progress: StepCounter,
) -> Attempt:
    """The optimum, with a w that is right however small, and exactly 0 if there is no boundary."""
    if not problem.is_stretchable or np.ptp(problem.signs) == 0:
        zeros = np.zeros(problem.rows.count)
        least, greatest = bias_limits(problem.plain, zeros, zeros)
        if least <= greatest:  # a constant meets every target
            return _constant(problem, middle(least, greatest), zeros)

    attempt = _solve_magnified(problem, extents, start, progress)
    half_norm = attempt.plane[:-1] @ attempt.plane[:-1] / 2
    dual = problem.targets @ attempt.alpha - half_norm
    # The optimum is at least |w|²/2 below the best constant, which saves most fits from finding it.
    if half_norm > 2 * LINEAR_TOLERANCE * dual:
        return attempt
    best = _best_constant(problem)
    if dual < best.objective * (1 - LINEAR_TOLERANCE):
        return attempt

    # Neither |w| nor the objective can tell 0 from a tiny w. Only multipliers with Aᵀα = 0 can.
    alpha = attempt.alpha if best.alpha is None else best.alpha
    if best.alpha is None and not _proves_constant(problem, extents, alpha, best):
        alpha = _standard_multipliers(hinge, progress)
    if not _proves_constant(problem, extents, alpha, best):
        return attempt
    return _constant(problem, best.bias, alpha)


def _constant(problem: LinearProblem, bias: float, alpha: Floats) -> Attempt:
    return Attempt(np.append(np.zeros(problem.rows.width - 1), bias), alpha, problem.signs * bias)


def _best_constant(problem: LinearProblem) -> _BestConstant:
    """The slope in b starts at minus the positive rows' cost, and gains each corner's cost."""
    corners, costs = problem.signs * problem.targets, problem.costs
    levels, positive = np.unique(corners), float(costs @ (problem.signs > 0))
    first, last = (
        bisect_left(levels[:-1], positive * share, key=lambda level: costs @ (corners <= level))
        for share in (1 - SUM_ROUNDING, 1 + SUM_ROUNDING)
    )
    bias = middle(float(levels[first]), float(levels[last]))
    shortfalls = np.maximum(problem.targets - problem.signs * bias, 0.0)
    return _BestConstant(
        bias,
        objective=float(costs @ shortfalls),
        alpha=costs * (shortfalls > 0) if first < last else None,
        clearance=float(np.diff(levels[max(first - 1, 0) : last + 2]).min()),
    )


def _solve_magnified(
    problem: LinearProblem, extents: Floats, start: Attempt | None, progress: StepCounter
) -> Attempt:
    """Solve at a larger C, if that is known to change nothing but the answer's scale.

    While |w·x| stays under a quarter of the clearance, no row passes another corner. Then α, w
    and the bias's distance from the best constant are proportional to C.
    """
    highest_score = _most_alpha(problem) * float(extents @ extents)
    if 0 < highest_score < max(problem.targets.max(), -problem.targets.min()) / 4:
        best = _best_constant(problem)
        factor = power_of_two(best.clearance / (4 * highest_score))
        if factor > 1:
            plane, alpha, _ = solve_by_best_method(problem.with_costs_times(factor), None, progress)
            plane = np.append(plane[:-1] / factor, best.bias + (plane[-1] - best.bias) / factor)
            return problem.attempt(plane, alpha / factor)
    return solve_by_best_method(problem, start, progress)


def _standard_multipliers(hinge: Hinge, progress: StepCounter) -> Floats:
    """Whether w is 0 depends neither on the units nor on C, so solve with plain ones."""
    centred = CentredRows.of(hinge)
    centred.standardise()
    problem = LinearProblem.of(centred.rows, hinge)
    factor = power_of_two(1000 / _most_alpha(problem))
    return solve_rows(problem.with_costs_times(factor), progress).alpha / factor


def _most_alpha(problem: LinearProblem) -> float:
    """A bound on Σ α, of which each sign holds half."""
    costs, signs = problem.costs, problem.signs
    return 2 * min(float(costs @ (signs > 0)), float(costs @ (signs < 0)))


def _proves_constant(
    problem: LinearProblem, extents: Floats, alpha: Floats, best: _BestConstant
) -> bool:
    rounding = SUM_ROUNDING * alpha.sum()
    if problem.targets @ alpha < best.objective - rounding:
        return False
    return bool((np.abs(problem.rows.combine(alpha)) <= rounding * np.append(extents, 1.0)).all())
