"""The duality gap, by which every SVM solver's answer is judged.

The optimum of the problem in `hinge.py` lies between any value of the dual and any value of the
primal, so their difference bounds an answer's error, however the answer was found. It is given as
a share of |w|²/2 + Σ c max(0, t − m): the primal without B b, which can make it negative.
"""

import math
import sys

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.solvers.hinge import HingeLoss
from marginline.solvers.solution import Certificate

LINEAR_TOLERANCE = 1e-8
KERNEL_TOLERANCE = 1e-3

# How far Σ α s may be from B, as a share of Σ α, and still be put down to rounding.
_IMBALANCE = 1e-11
# The gap's denominator is at least this share of B, as w and the loss can both be 0.
_LEAST_SIZE = 1e-6


def feasible(loss: HingeLoss, alpha: Floats) -> Floats:
    """`alpha` within its bounds, with the heavier sign shrunk until Σ α s = B."""
    alpha = np.clip(alpha, 0.0, loss.costs)
    excess = float(alpha @ loss.signs) - loss.balance
    heavier = loss.signs == math.copysign(1, excess)
    weight = float(alpha @ heavier)
    if excess == 0 or weight == 0:
        return alpha
    return np.where(heavier, alpha * max(1 - abs(excess) / weight, 0.0), alpha)


def bias_limits(loss: HingeLoss, alpha: Floats, margins: Floats) -> tuple[float, float]:
    """The least and the greatest change in b that every row's multiplier allows.

    By how much the first is above the second is the KKT violation, LIBSVM's stopping measure.
    """
    wanted, positive = loss.signs * (loss.targets - margins), loss.signs > 0
    can_grow, can_shrink = alpha < loss.costs, alpha > 0
    least = np.where(np.where(positive, can_grow, can_shrink), wanted, -np.inf).max()
    greatest = np.where(np.where(positive, can_shrink, can_grow), wanted, np.inf).min()
    return float(least), float(greatest)


def middle(least: float, greatest: float) -> float:
    """The bias to take from an interval: its middle, as in LIBSVM, or else its only end."""
    ends = [end for end in (least, greatest) if not math.isinf(end)]
    return sum(ends) / max(len(ends), 1)


@np.errstate(all="ignore")
def certify(
    loss: HingeLoss,
    alpha: Floats,
    margins: Floats,
    bias: float,
    squared_norm: float,
    dual_squared_norm: float | None = None,
) -> Certificate:
    """Judge an answer on all its rows. Every number in the result is finite.

    `squared_norm` is |w|². A linear solver, whose w stands apart from α, gives |Σ α s x|² as
    `dual_squared_norm` and must meet `LINEAR_TOLERANCE`. With a kernel the two norms are one, and
    both the gap and the KKT violation must meet `KERNEL_TOLERANCE`.
    """
    size = _norm_and_loss(loss, margins, squared_norm)
    primal = size + loss.balance * float(bias)
    if not math.isfinite(primal):
        return Certificate(sys.float_info.max, 1.0, converged=False)

    implied = squared_norm if dual_squared_norm is None else dual_squared_norm
    dual = float(loss.targets @ alpha - implied / 2)
    if not (math.isfinite(dual) and _is_feasible(loss, alpha)):
        return Certificate(primal, 1.0, converged=False)

    # A dual above the primal is rounding error, and counts against the answer.
    size = max(size, _LEAST_SIZE * abs(loss.balance), sys.float_info.min)
    gap = min(abs(primal - dual) / size, 1.0)
    if dual_squared_norm is not None:
        return Certificate(primal, gap, gap <= LINEAR_TOLERANCE)
    least, greatest = bias_limits(loss, alpha, margins)
    return Certificate(primal, gap, max(gap, least - greatest) <= KERNEL_TOLERANCE)


def _norm_and_loss(loss: HingeLoss, margins: Floats, squared_norm: float) -> float:
    if loss.is_hard:
        # Dividing (w, b) by this makes it feasible.
        least = (margins / loss.targets).min()
        return float(squared_norm / least / least / 2) if least > 0 else math.inf
    shortfalls = loss.targets - margins
    shortfalls -= loss.rounding
    return float(squared_norm / 2 + loss.costs @ np.maximum(shortfalls, 0.0, out=shortfalls))


def _is_feasible(loss: HingeLoss, alpha: Floats) -> bool:
    bounded = alpha.min() >= 0 and (alpha <= loss.costs).all()
    return bool(bounded and abs(alpha @ loss.signs - loss.balance) <= _IMBALANCE * alpha.sum())
