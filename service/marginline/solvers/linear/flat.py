"""Answers at or near the flat plane, w = 0, where the objective says almost nothing of w."""

import math
from typing import NamedTuple

import numpy as np

from marginline.numerics.arrays import Floats, Matrix
from marginline.solvers.certificate import LINEAR_TOLERANCE
from marginline.solvers.linear.frame import Frame
from marginline.solvers.linear.problem import Answer, Progress
from marginline.solvers.linear.working_set import solve_rows

# Two sums that differ by less than this share of their terms are equal but for rounding.
_ROUNDING = 1e-12


class _Flat(NamedTuple):
    bias: float  # the sign of the class with the greater total cost, or 0 for a tie
    objective: float  # twice the other class's total cost


def solve_soft(X: Matrix, frame: Frame, costs: Floats, progress: Progress) -> Answer:
    """The optimum, with a w that is right however small, and exactly 0 if there is no boundary."""
    signs = frame.rows.signs
    positive, negative = float(costs @ (signs > 0)), float(costs @ (signs < 0))
    tied = math.isclose(positive, negative, rel_tol=_ROUNDING)
    flat = _Flat(
        0.0 if tied else math.copysign(1, positive - negative), 2 * min(positive, negative)
    )

    answer = _solve_lifted(frame, costs, flat, progress)
    dual = answer.alpha.sum() - answer.plane[:-1] @ answer.plane[:-1] / 2
    if dual < flat.objective * (1 - LINEAR_TOLERANCE):
        return answer

    # Neither |w| nor the objective can tell 0 from a tiny w. Only multipliers with Aᵀα = 0 can.
    alpha = costs.copy() if tied else answer.alpha
    if not (tied or _proves_flat(frame, alpha, flat)):
        alpha = _standard_multipliers(X, signs, costs, flat, progress)
    if not _proves_flat(frame, alpha, flat):
        return answer
    return Answer(np.append(np.zeros(len(frame.terms)), flat.bias), alpha, signs * flat.bias)


def _solve_lifted(frame: Frame, costs: Floats, flat: _Flat, progress: Progress) -> Answer:
    """Solve at a larger C, if that is known to change nothing but the answer's scale.

    While |w·x| stays under 1/2, the lighter class is all inside the margin, and α, w and the
    bias's distance from the flat one are proportional to C.
    """
    highest_score = flat.objective * float(frame.extents @ frame.extents)
    if not 0 < highest_score < 1 / 4:
        return solve_rows(frame.rows, costs, progress)
    lift = _power_of_two(1 / (2 * highest_score))
    plane, alpha, _ = solve_rows(frame.rows, costs * lift, progress)
    plane = np.append(plane[:-1] / lift, flat.bias + (plane[-1] - flat.bias) / lift)
    return Answer(plane, alpha / lift, frame.rows.margins(plane))


def _standard_multipliers(
    X: Matrix, signs: Floats, costs: Floats, flat: _Flat, progress: Progress
) -> Floats:
    """Whether w is 0 depends neither on the units nor on C, so solve with plain ones."""
    frame = Frame.of(X, signs)
    frame.standardise()
    lift = _power_of_two(1000 / flat.objective)
    return solve_rows(frame.rows, costs * lift, progress).alpha / lift


def _proves_flat(frame: Frame, alpha: Floats, flat: _Flat) -> bool:
    if alpha.sum() < flat.objective * (1 - _ROUNDING):
        return False
    allowed = _ROUNDING * flat.objective * np.append(frame.extents, 1.0)
    return bool((np.abs(frame.rows.combine(alpha)) <= allowed).all())


def _power_of_two(most: float) -> float:
    """A factor that rounds nothing, so that a multiplier at its bound stays exactly there."""
    return math.ldexp(0.5, math.frexp(most)[1])
