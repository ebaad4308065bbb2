"""From rows to a certified solution."""

import numpy as np

from marginline.numerics.arrays import Floats, Matrix
from marginline.numerics.kernels import Kernel
from marginline.numerics.kernels.gram import Lift
from marginline.solvers.certificate import certify
from marginline.solvers.kernel.descent import Descent
from marginline.solvers.kernel.dual import Dual, scores
from marginline.solvers.solution import Report, Solution, silent

# Violations to aim at in turn, until the gap is met too. Stopping at the certificate's 1e-3 can
# leave scores more than 1e-2 from the optimum's.
_TOLERANCES = (1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9)
_USELESS_GAP = 0.5
_MOST_TRUSTED_COST = 5e6  # summed over the rows


@np.errstate(all="ignore")
def solve_kernel(
    X: Matrix, signs: Floats, costs: Floats, kernel: Kernel, report: Report = silent
) -> Solution:
    bounds = signs * costs
    points = Lift(kernel, X)(X)
    dual = Dual(
        points, np.minimum(bounds, 0), np.maximum(bounds, 0), np.zeros(len(signs)), signs.copy()
    )
    descent = Descent(len(signs), report)
    for tolerance in _TOLERANCES:
        descent.solve(dual, tolerance)
        # The residuals are running sums in double precision. With RBF values, which are at most 1,
        # only very large multipliers can make them drift.
        if kernel.name == "poly" or costs.sum() > _MOST_TRUSTED_COST:
            dual.residuals[:] = signs - scores(points, dual.beta, points)
        solution = _conclude(dual, signs, costs, descent.steps)
        if solution.certificate.converged or descent.exhausted:
            break
    dual.check_rounding()
    if solution.certificate.duality_gap > _USELESS_GAP:
        raise kernel.beyond_precision()
    report(1.0, {"duality_gap": solution.certificate.duality_gap})
    return solution


def certified(
    alpha: Floats, bias: float, sums: Floats, signs: Floats, costs: Floats, steps: int
) -> Solution:
    """Any solver's answer with its certificate, given its `sums` K β."""
    certificate = certify(alpha, signs, costs, signs * (sums + bias), float(alpha @ (signs * sums)))
    return Solution(alpha, None, bias, sums + bias, certificate, steps)


def _conclude(dual: Dual, signs: Floats, costs: Floats, steps: int) -> Solution:
    alpha, bias, sums = np.abs(dual.beta), dual.bias(), signs - dual.residuals
    solution = certified(alpha, bias, sums, signs, costs, steps)
    # Far below its bounds, α can be stretched until no row has a hinge for C to multiply.
    stretch = float((1 + 1e-9) / (signs * solution.scores).min())
    if not solution.certificate.converged and stretch > 0 and (stretch * alpha < costs).all():
        stretched = certified(stretch * alpha, stretch * bias, stretch * sums, signs, costs, steps)
        if stretched.certificate.converged:
            return stretched
    return solution
