"""The duality gap, by which every SVM solver's answer is judged.

The optimum of the problem in `hinge.py` lies between any value of the dual and any value of the
primal, so their difference bounds an answer's error, however the answer was found. It is given as
a share of |w|²/2 + Σ c max(0, t − m): the primal without B b, which can make it negative.
"""

import math
import sys

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.numerics.compiled import compiled, vectorised
from marginline.solvers.hinge import HingeLoss, PlainLoss
from marginline.solvers.solution import Certificate

LINEAR_TOLERANCE = 1e-8
KERNEL_TOLERANCE = 1e-3
EPSILON = sys.float_info.epsilon
# Two sums that differ by less than this share of their terms are equal but for rounding.
SUM_ROUNDING = 1e-12

# How far Σ α s may be from B, as a share of Σ α, and still be put down to rounding.
_IMBALANCE = 1e-11
# The gap's denominator is at least this share of B, as w and the loss can both be 0.
_LEAST_SIZE = 1e-6
_SMALLEST, _LARGEST = sys.float_info.min, sys.float_info.max


def feasible(loss: HingeLoss, alpha: Floats) -> Floats:
    """`alpha` within its bounds, with the heavier sign shrunk until Σ α s = B."""
    alpha = np.clip(alpha, 0.0, loss.costs)
    excess = float(alpha @ loss.signs) - loss.balance
    heavier = loss.signs == math.copysign(1, excess)
    weight = float(alpha @ heavier)
    if excess == 0 or weight == 0:
        return alpha
    return np.where(heavier, alpha * max(1 - abs(excess) / weight, 0.0), alpha)


@compiled
def bias_limits(loss: PlainLoss, alpha: Floats, margins: Floats) -> tuple[float, float]:
    """The least and the greatest change in b that every row's multiplier allows.

    By how much the first is above the second is the KKT violation, LIBSVM's stopping measure.
    """
    least, greatest = -math.inf, math.inf
    for i in range(len(alpha)):
        wanted = loss.signs[i] * (loss.targets[i] - margins[i])
        can_grow, can_shrink = alpha[i] < loss.costs[i], alpha[i] > 0
        can_rise, can_fall = (can_grow, can_shrink) if loss.signs[i] > 0 else (can_shrink, can_grow)
        least = max(least, wanted if can_rise else -math.inf)
        greatest = min(greatest, wanted if can_fall else math.inf)
    return least, greatest


@compiled
def middle(least: float, greatest: float) -> float:
    """The bias to take from an interval: its middle, as in LIBSVM, or else its only end."""
    if math.isinf(least):
        return 0.0 if math.isinf(greatest) else greatest
    return least if math.isinf(greatest) else (least + greatest) / 2


@compiled
def noise_allowance(coefficients: Floats, extents: Floats) -> float:
    """For the rounding in Σ α s x, as a squared length, given how far each term extends.

    A solver can fit α to that very rounding, which would otherwise pass for a proof.
    """
    squares = np.dot(coefficients, coefficients) * np.dot(extents, extents)
    return float((EPSILON / 4) ** 2 * squares)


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
    plain, implied = loss.plain, squared_norm if dual_squared_norm is None else dual_squared_norm
    if loss.is_hard:
        # Dividing (w, b) by this makes it feasible.
        least = (margins / loss.targets).min()
        squared_norm = squared_norm / least / least if least > 0 else math.inf
        margins = plain.targets
    objective, gap = objective_and_gap(plain, alpha, margins, float(bias), squared_norm, implied)
    if dual_squared_norm is not None:
        return Certificate(objective, gap, gap <= LINEAR_TOLERANCE)
    least, greatest = bias_limits(plain, alpha, margins)
    return Certificate(objective, gap, max(gap, least - greatest) <= KERNEL_TOLERANCE)


@compiled
def objective_and_gap(
    loss: PlainLoss,
    alpha: Floats,
    margins: Floats,
    bias: float,
    squared_norm: float,
    dual_squared_norm: float,
) -> tuple[float, float]:
    """The gap is 1 where nothing is proved."""
    size = squared_norm / 2 + _total_loss(loss, margins)
    primal = size + loss.balance * bias
    if not math.isfinite(primal):
        return _LARGEST, 1.0
    dual = np.dot(loss.targets, alpha) - dual_squared_norm / 2
    if not (math.isfinite(dual) and _is_feasible(loss, alpha)):
        return primal, 1.0
    # A dual above the primal is rounding error, and counts against the answer.
    size = max(size, _LEAST_SIZE * abs(loss.balance), _SMALLEST)
    return primal, min(abs(primal - dual) / size, 1.0)


@vectorised
def _total_loss(loss: PlainLoss, margins: Floats) -> float:
    total = 0.0
    for i in range(len(margins)):
        shortfall = loss.targets[i] - margins[i]
        total += 0.0 if shortfall <= loss.rounding else loss.costs[i] * shortfall  # keeps a NaN
    return total


@vectorised
def _is_feasible(loss: PlainLoss, alpha: Floats) -> bool:
    total, signed, out_of_bounds = 0.0, 0.0, 0
    for i in range(len(alpha)):
        total += alpha[i]
        signed += alpha[i] * loss.signs[i]
        out_of_bounds += (alpha[i] < 0) | (alpha[i] > loss.costs[i])
    return not out_of_bounds and abs(signed - loss.balance) <= _IMBALANCE * total
