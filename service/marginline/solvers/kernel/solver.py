"""From a problem to a certified solution."""

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.numerics.kernels import Kernel
from marginline.numerics.kernels.gram import Lift
from marginline.solvers.certificate import KERNEL_TOLERANCE, certify
from marginline.solvers.hinge import Hinge
from marginline.solvers.kernel.descent import Descent
from marginline.solvers.kernel.dual import Dual
from marginline.solvers.kernel.uses import RowUses
from marginline.solvers.solution import Report, Solution

# Violations to aim at in turn, until the gap is met too. Stopping at the certificate's 1e-3 can
# leave scores more than 1e-2 from the optimum's.
_TOLERANCES = (1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9)
_USELESS_GAP = 0.5
_MOST_TRUSTED_COST = 5e6  # summed over the rows


@np.errstate(all="ignore")
def solve_kernel(problem: Hinge, kernel: Kernel, report: Report) -> Solution:
    uses = RowUses.repeating(Lift(kernel, problem.X)(problem.X), problem.uses)
    bounds, goals = problem.signs * problem.costs, problem.signs * problem.targets
    beta = _feasible_start(problem)
    residuals = goals - uses.sums(beta, uses) if beta.any() else goals.copy()
    dual = Dual(uses, np.minimum(bounds, 0), np.maximum(bounds, 0), beta, residuals)
    descent = Descent(len(beta), float(beta @ (goals + residuals)) / 2, report)
    for tolerance in _TOLERANCES:
        descent.solve(dual, tolerance)
        # The residuals are running sums in double precision. With RBF values, which are at most 1,
        # only very large multipliers can make them drift.
        if kernel.name == "poly" or problem.costs.sum() > _MOST_TRUSTED_COST:
            dual.residuals[:] = goals - uses.sums(dual.beta, uses)
        sums = (goals - dual.residuals)[: problem.X.shape[0]]
        solution = _conclude(problem, np.abs(dual.beta), dual.bias(), sums, descent.steps)
        if solution.certificate.converged or descent.exhausted:
            break
    dual.check_rounding()
    if solution.certificate.duality_gap > _USELESS_GAP:
        raise kernel.beyond_precision()
    return solution


def certified(problem: Hinge, alpha: Floats, bias: float, sums: Floats, steps: int) -> Solution:
    """Any solver's answer with its certificate, given each row's sum K β."""
    coefficients, scores = problem.coefficients(alpha), sums + bias
    squared_norm = float(coefficients @ sums)
    return Solution(
        name="block_smo",
        alpha=alpha,
        coefficients=coefficients,
        weights=None,
        bias=bias,
        scores=scores,
        margin_tolerance=2 * KERNEL_TOLERANCE,
        certificate=certify(problem, alpha, problem.margins(scores), bias, squared_norm),
        iterations=steps,
    )


def _feasible_start(problem: Hinge) -> Floats:
    """A β that sums to B and is mostly 0: the rows of B's sign are filled in turn."""
    room = np.where(problem.signs * problem.balance > 0, problem.costs, 0.0)
    wanted = abs(problem.balance)
    if wanted >= room.sum():
        return problem.signs * room
    beta: Floats = problem.signs * np.clip(wanted - (np.cumsum(room) - room), 0.0, room)
    return beta


def _conclude(problem: Hinge, alpha: Floats, bias: float, sums: Floats, steps: int) -> Solution:
    solution = certified(problem, alpha, bias, sums, steps)
    if solution.certificate.converged or not problem.is_stretchable:
        return solution
    # Far below its bounds, α can be stretched until no row has a hinge for C to multiply.
    stretch = float((1 + 1e-9) / (problem.margins(solution.scores) / problem.targets).min())
    if stretch > 0 and (stretch * alpha < problem.costs).all():
        stretched = certified(problem, stretch * alpha, stretch * bias, stretch * sums, steps)
        if stretched.certificate.converged:
            return stretched
    return solution
