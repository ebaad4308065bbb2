"""The solver's two entry points, and the checks on their input."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from marginline.errors import InvalidInput
from marginline.numerics.arrays import Floats
from marginline.solvers.certificate import feasible, noise_allowance
from marginline.solvers.hinge import Hinge
from marginline.solvers.linear.centring import CentredRows
from marginline.solvers.linear.constant import solve_soft
from marginline.solvers.linear.finish import netted
from marginline.solvers.linear.hard import sufficient_cost
from marginline.solvers.linear.problem import ON_MARGIN, Attempt, LinearProblem, StepCounter
from marginline.solvers.linear.stretch import stretch_for
from marginline.solvers.solution import Certificate, Report, Solution

# Within this range of costs and units, no product in the solver overflows.
_SMALLEST, _LARGEST = 1e-50, 1e50
# Lower costs to try after a failed proof, as multiples of |w|².
_HEADROOMS = np.array([1e1, 1e3, 1e5])


def solve_linear(hinge: Hinge, factors: Sequence[float], report: Report) -> Iterator[Solution]:
    """The solution with the costs times each factor in turn, each started from the last.

    The balance must be 0: the rows are centred, which would change any other problem.
    """
    centred, attempt = None, None
    for factor in factors:
        scaled, progress = hinge.with_costs_times(factor), StepCounter(report)
        with np.errstate(all="ignore"):
            soft = _softened(scaled, progress)
            centred = centred or _checked_rows(hinge)
            attempt, solution = _proven(scaled, soft, centred, attempt, progress)
        yield solution


def _proven(
    hinge: Hinge, soft: Hinge, centred: CentredRows, start: Attempt | None, progress: StepCounter
) -> tuple[Attempt, Solution]:
    """The optimum of `soft`, as an answer to `hinge`.

    Where no row falls short, multipliers about as large as |w|² will do. But if many sets are
    optimal, the one found is about as large as the costs, and the proof drowns in its rounding.
    Lower costs then have the same optimum, and their multipliers prove it for the true ones.
    """
    problem, extents = LinearProblem.of(centred.rows, soft), centred.extents

    def solved(posed: Hinge, start: Attempt | None) -> tuple[Attempt, Solution]:
        part = problem if posed is soft else LinearProblem.of(centred.rows, posed)
        attempt = netted(part, solve_soft(posed, part, extents, start, progress))
        return attempt, _solution(hinge, centred, _stretched(problem, extents, attempt), progress)

    best = solved(soft, start)
    weights = best[0].plane[:-1]
    for ceiling in _HEADROOMS * (weights @ weights):
        if not best[1].certificate.converged and 0 < ceiling < soft.costs.max():
            again = solved(replace(soft, costs=np.minimum(soft.costs, ceiling)), None)
            best = min(best, again, key=lambda each: each[1].certificate.duality_gap)
    return best


def _softened(hinge: Hinge, progress: StepCounter) -> Hinge:
    """The same problem with finite costs."""
    if not hinge.is_hard:
        _check_costs(hinge.costs)
        return hinge
    cost = sufficient_cost(_checked_rows(hinge), progress)
    return replace(hinge, costs=np.full(len(hinge.costs), cost))


def _solution(
    hinge: Hinge, centred: CentredRows, attempt: Attempt, progress: StepCounter
) -> Solution:
    coefficients = hinge.coefficients(attempt.alpha)
    noise = noise_allowance(coefficients, centred.extents)
    weights, bias = centred.uncentred(attempt.plane, hinge.X.shape[1])
    return Solution(
        name=progress.method,
        alpha=attempt.alpha,
        coefficients=coefficients,
        weights=weights,
        bias=bias,
        scores=(hinge.signs * attempt.margins)[: len(coefficients)],
        margin_tolerance=ON_MARGIN,
        certificate=LinearProblem.of(centred.rows, hinge).judge(attempt, noise),
        iterations=progress.steps,
    )


@np.errstate(all="ignore")
def certify_linear(hinge: Hinge, alpha: Floats, weights: Floats, bias: float) -> Certificate:
    """Judge another solver's answer by the standard that `solve_linear` is held to."""
    centred = CentredRows.of(hinge)
    problem = LinearProblem.of(centred.rows, hinge)
    return problem.judge(problem.attempt(centred.plane(weights, bias), feasible(hinge, alpha)))


def _check_costs(costs: Floats) -> None:
    for cost in (costs.min(), costs.max()):
        if not _SMALLEST <= cost <= _LARGEST:
            raise InvalidInput(
                f"C times a row's weight is {cost:.3g}, and must be between {_SMALLEST:g} and "
                f'{_LARGEST:g}. Scale the features (scale: "standard") and use a C nearer to 1. '
                'To allow no row inside a classifier\'s margin, use C: "hard".'
            )


def _checked_rows(hinge: Hinge) -> CentredRows:
    centred = CentredRows.of(hinge)
    extent = centred.extents.max(initial=0.0)
    if extent != 0 and not _SMALLEST <= extent <= _LARGEST:
        size = "large" if extent > 1 else "small"
        raise InvalidInput(
            f"The features are too {size} for a linear SVM: the widest must vary by between "
            f'{_SMALLEST:g} and {_LARGEST:g}. Scale them, for example with scale: "standard".'
        )
    return centred


def _stretched(problem: LinearProblem, extents: Floats, attempt: Attempt) -> Attempt:
    plane, alpha, margins = attempt
    if not (problem.is_stretchable and plane[:-1].any()):
        return attempt
    stretch = stretch_for(problem.plain, extents, plane, alpha, margins)
    return attempt if stretch == 1 else problem.attempt(stretch * plane, alpha)
