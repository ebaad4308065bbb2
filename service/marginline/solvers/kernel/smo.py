"""Sequential minimal optimisation on a block whose kernel matrix is in memory.

Each step takes the row that most wants to rise, pairs it with the falling row that gains most (the
second-order rule of Fan, Chen and Lin), and moves the two to their best point.
"""

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.numerics.compiled import compiled, inlined, vectorised

AIM = 0.9  # of a tolerance, so that rounding leaves no violation just above it

# A search for the greatest float is not vectorised, but one for the greatest integer is. So a
# value's bits are read as an integer, whose lowest bits are given up to hold the row's index.
MOST_ROWS = 1 << 12
_INDEX = MOST_ROWS - 1
_MAGNITUDE = (1 << 63) - 1
_NONE = -_MAGNITUDE


@compiled
def smo(
    K: Floats,
    lower: Floats,
    upper: Floats,
    beta: Floats,
    residuals: Floats,
    tolerance: float,
    limit: int,
) -> int:
    """Improve `beta` and `residuals` in place. Returns the steps taken, at most `limit`."""
    diagonal = np.empty(len(beta))
    for k in range(len(beta)):
        diagonal[k] = K[k, k]
    i = j = 0
    step = 0.0
    for steps in range(limit):
        i = move(K[i], K[j], step, upper, beta, residuals)
        j = -1 if i < 0 else partner(K[i], i, diagonal, lower, beta, residuals, tolerance)
        if j < 0:
            return steps
        step = step_pair(i, j, K[i, j], diagonal, lower, upper, beta, residuals)
    move(K[i], K[j], step, upper, beta, residuals)
    return limit


@inlined
def step_pair(
    i: int,
    j: int,
    between: float,
    diagonal: Floats,
    lower: Floats,
    upper: Floats,
    beta: Floats,
    residuals: Floats,
) -> float:
    """Raise `i` and lower `j` to their best point, and say by how much."""
    rise, fall = upper[i] - beta[i], beta[j] - lower[j]
    best = (residuals[i] - residuals[j]) / _curvature(diagonal[i], diagonal[j], between)
    step: float = min(best, rise, fall)
    beta[i] = upper[i] if step == rise else min(beta[i] + step, upper[i])
    beta[j] = lower[j] if step == fall else max(beta[j] - step, lower[j])
    return step


@vectorised
def move(
    rose: Floats, fell: Floats, step: float, upper: Floats, beta: Floats, residuals: Floats
) -> int:
    """Bring the residuals up to date with a step, and find the row that most wants to rise."""
    best = _NONE
    for k in range(len(beta)):
        residual = residuals[k] - step * (rose[k] - fell[k])
        residuals[k] = residual
        bits = _bits(residual)
        ordered = bits ^ _MAGNITUDE if bits < 0 else bits
        best = max(best, (ordered & ~_INDEX) | k if beta[k] < upper[k] else _NONE)
    return -1 if best == _NONE else best & _INDEX


@vectorised
def partner(
    row: Floats,
    i: int,
    diagonal: Floats,
    lower: Floats,
    beta: Floats,
    residuals: Floats,
    tolerance: float,
) -> int:
    """The best row to fall as `i` rises, or −1 if none is more than `tolerance` below it."""
    highest, own = residuals[i], diagonal[i]
    best = violators = 0
    for k in range(len(beta)):
        difference = (highest - residuals[k]) * (beta[k] > lower[k])
        gain = difference * difference / _curvature(own, diagonal[k], row[k])
        best = max(best, (_bits(gain) & ~_INDEX) | k if difference > tolerance / 2 else 0)
        violators += difference > tolerance
    return best & _INDEX if violators else -1


@vectorised
def _curvature(first: float, second: float, between: float) -> float:
    """Kept above 0, for equal rows and indefinite kernels, so that the step runs to a bound."""
    curvature, least = first + second - 2 * between, 1e-15 * abs(between) + 1e-300
    return curvature if curvature > least else least


@compiled
def _bits(value: float) -> int:
    return np.float64(value).view(np.int64)  # type: ignore[return-value]
