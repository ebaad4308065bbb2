"""From a problem to a certified solution."""

from collections.abc import Iterator, Sequence

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.numerics.kernels import Kernel
from marginline.numerics.kernels.gram import Lift
from marginline.solvers.certificate import KERNEL_TOLERANCE, certify
from marginline.solvers.hinge import Hinge
from marginline.solvers.kernel import rough
from marginline.solvers.kernel.descent import Descent
from marginline.solvers.kernel.dual import Dual, put_on_bounds
from marginline.solvers.kernel.kept import KeptUses, kept_if_small
from marginline.solvers.kernel.start import cold_start, warm_start
from marginline.solvers.kernel.uses import RowUses
from marginline.solvers.solution import Report, Solution

# Violations to aim at in turn, until the gap is met too. Stopping at the certificate's 1e-3 can
# leave scores more than 1e-2 from the optimum's.
TOLERANCES = (1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9)
ON_KERNEL_MARGIN = 2 * KERNEL_TOLERANCE
_USELESS_GAP = 0.5
MOST_TRUSTED_COST = 5e6  # summed over the rows


def solve_kernel(
    problem: Hinge, factors: Sequence[float], kernel: Kernel, report: Report
) -> Iterator[Solution]:
    """The solution with the costs times each factor in turn, each started from the last."""
    dual = None
    for factor in factors:
        scaled = problem.with_costs_times(factor)
        with np.errstate(all="ignore"):
            if dual is None:
                uses = RowUses.repeating(Lift(kernel, problem.X)(problem.X), problem.uses)
                dual = cold_start(scaled, kept_if_small(uses) if len(factors) > 1 else uses)
            else:
                dual = warm_start(scaled, dual)
            solution = _solve(scaled, dual, report)
        yield solution


def _solve(problem: Hinge, dual: Dual, report: Report) -> Solution:
    """Take `dual` to the optimum."""
    uses, kernel, goals = dual.uses, dual.uses.points.kernel, problem.signs * problem.targets
    descent = Descent(len(dual), float(dual.beta @ (goals + dual.residuals)) / 2, report)
    if rough.suits(dual) and not isinstance(uses, KeptUses):
        descent.approach(dual, TOLERANCES[0] / 2)
        if descent.steps:
            dual.residuals[:] = goals - uses.sums(dual.beta, uses)
    for tolerance in TOLERANCES:
        descent.solve(dual, tolerance)
        put_on_bounds(dual.lower, dual.upper, dual.beta)
        # The residuals are running sums in double precision. With RBF values, which are at most 1,
        # only very large multipliers can make them drift.
        if kernel.name == "poly" or problem.costs.sum() > MOST_TRUSTED_COST:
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
        margin_tolerance=ON_KERNEL_MARGIN,
        certificate=certify(problem, alpha, problem.margins(scores), bias, squared_norm),
        iterations=steps,
    )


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
