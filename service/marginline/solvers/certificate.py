"""The duality gap, by which every SVM solver's answer is judged.

    primal    minimise  |w|²/2 + Σ C_i max(0, 1 − m_i),  where m_i = y_i (w·x_i + b)
    dual      maximise  Σ α_i − |Σ α_i y_i x_i|²/2,      where 0 ≤ α_i ≤ C_i and Σ α_i y_i = 0

The optimum lies between any value of the dual and any value of the primal, so their difference
bounds an answer's error, however the answer was found.
"""

import math
import sys

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.solvers.solution import Certificate

LINEAR_TOLERANCE = 1e-8
KERNEL_TOLERANCE = 1e-3

# How far Σ α y may be from 0, as a share of Σ α, and still be put down to rounding.
_IMBALANCE = 1e-11


def feasible(alpha: Floats, signs: Floats, costs: Floats | None) -> Floats:
    """`alpha` within its bounds, with the heavier class shrunk until Σ α y = 0."""
    alpha = np.clip(alpha, 0.0, costs)
    total, excess = float(alpha.sum()), float(alpha @ signs)
    if excess == 0:
        return alpha
    shrink = (total - abs(excess)) / (total + abs(excess))
    return np.where(signs == math.copysign(1, excess), alpha * shrink, alpha)


def kkt_violation(alpha: Floats, signs: Floats, costs: Floats | None, margins: Floats) -> float:
    """By how much the worst pair of rows disagrees about the bias: LIBSVM's stopping measure."""
    wanted = signs * (1 - margins)
    can_grow, can_shrink = alpha < (np.inf if costs is None else costs), alpha > 0
    highest = wanted.max(where=np.where(signs > 0, can_grow, can_shrink), initial=-np.inf)
    lowest = wanted.min(where=np.where(signs > 0, can_shrink, can_grow), initial=np.inf)
    return max(float(highest - lowest), 0.0)


@np.errstate(all="ignore")
def certify(
    alpha: Floats,
    signs: Floats,
    costs: Floats | None,
    margins: Floats,
    squared_norm: float,
    dual_squared_norm: float | None = None,
) -> Certificate:
    """Judge an answer on all its rows. Every number in the result is finite.

    `margins` are the m_i, `squared_norm` is |w|², and no `costs` means the hard margin.

    A linear solver, whose w stands apart from α, gives |Σ α y x|² as `dual_squared_norm` and must
    meet `LINEAR_TOLERANCE`. With a kernel the two norms are one, and both the gap and the KKT
    violation must meet `KERNEL_TOLERANCE`.
    """
    primal = _primal(costs, margins, squared_norm)
    if not math.isfinite(primal):
        return Certificate(sys.float_info.max, 1.0, converged=False)

    total = float(alpha.sum())
    dual = total - (squared_norm if dual_squared_norm is None else dual_squared_norm) / 2
    # α = 0 is always feasible, so 0 is the bound when these multipliers give no better one.
    if not (0 < dual < math.inf and primal > 0 and _is_feasible(alpha, signs, costs, total)):
        return Certificate(primal, 1.0, converged=False)

    # A dual above the primal is rounding error, and counts against the answer.
    gap = min(float(abs(primal - dual) / primal), 1.0)
    if dual_squared_norm is not None:
        return Certificate(primal, gap, gap <= LINEAR_TOLERANCE)
    worst = max(gap, kkt_violation(alpha, signs, costs, margins))
    return Certificate(primal, gap, worst <= KERNEL_TOLERANCE)


def _primal(costs: Floats | None, margins: Floats, squared_norm: float) -> float:
    if costs is not None:
        return float(squared_norm / 2 + costs @ np.maximum(1 - margins, 0.0))
    # Dividing (w, b) by the least margin makes it feasible.
    least = margins.min()
    return float(squared_norm / least / least / 2) if least > 0 else math.inf


def _is_feasible(alpha: Floats, signs: Floats, costs: Floats | None, total: float) -> bool:
    bounded = alpha.min() >= 0 and (costs is None or (alpha <= costs).all())
    return bool(bounded and abs(alpha @ signs) <= _IMBALANCE * total)
