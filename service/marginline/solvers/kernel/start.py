"""Feasible multipliers to descend from, with their residuals."""

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.solvers.hinge import Hinge
from marginline.solvers.kernel.dual import Dual
from marginline.solvers.kernel.uses import RowUses

_MOSTLY = 3  # rows at their cost for each free one


def cold_start(problem: Hinge, uses: RowUses) -> Dual:
    beta = _feasible_start(problem)
    return _dual(problem, uses, beta, uses.sums(beta, uses) if beta.any() else np.zeros(len(beta)))


def warm_start(problem: Hinge, last: Dual) -> Dual:
    """From the optimum of the same problem with lower costs."""
    bounds, last_bounds = problem.signs * problem.costs, last.lower + last.upper
    sums = problem.signs * problem.targets - last.residuals
    at_cost = last.beta == last_bounds
    if problem.balance or at_cost.sum() <= _MOSTLY * last.free().sum():
        return _dual(problem, last.uses, last.beta, sums)
    # Most rows that are at their cost will be at the new one too, so all of β grows with it.
    growth = float(bounds[0] / last_bounds[0])
    beta = np.where(at_cost, bounds, growth * last.beta)
    return _dual(problem, last.uses, beta, growth * sums)


def _dual(problem: Hinge, uses: RowUses, beta: Floats, sums: Floats) -> Dual:
    bounds = problem.signs * problem.costs
    lower, upper = np.minimum(bounds, 0), np.maximum(bounds, 0)
    residuals = problem.signs * problem.targets - sums
    return Dual(uses, lower, upper, beta.clip(lower, upper), residuals)


def _feasible_start(problem: Hinge) -> Floats:
    """A β that sums to B and is mostly 0: the rows of B's sign are filled in turn."""
    room = np.where(problem.signs * problem.balance > 0, problem.costs, 0.0)
    wanted = abs(problem.balance)
    if wanted >= room.sum():
        return problem.signs * room
    beta: Floats = problem.signs * np.clip(wanted - (np.cumsum(room) - room), 0.0, room)
    return beta
