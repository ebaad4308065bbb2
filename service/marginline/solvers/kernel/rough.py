"""A start close to the optimum, for RBF on wide rows, where kernel values are nearly all the work.

Single precision halves the cost of a value, and lets a block be so large that a few rounds are
enough. Nothing here is trusted: the solver works the residuals out again in double precision.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from marginline.numerics.arrays import Ints
from marginline.solvers.kernel.dual import Dual
from marginline.solvers.kernel.smo import smo

_BLOCK = 4000  # rows; its kernel matrix takes 64 MB
_WORST = _BLOCK // 16  # violators from each side that a block is sure to have
_DRAWN = 3400  # evenly from the unsettled rows, when a block cannot hold them all
_LEAST_ROWS = 400
_FARTHEST = 1e4  # an exponent is off by about 1e-7 of a lifted row's offset
_MOST_COST = 1e4  # larger multipliers would magnify rounding to the size of a score
_STEPS_A_ROW = 50


def suits(dual: Dual) -> bool:
    points = dual.uses.points
    if points.kernel.name != "rbf" or not points.is_wide or len(points) < _LEAST_ROWS:
        return False
    costs, offsets = dual.upper - dual.lower, points.lifted[:, -2]
    return bool(costs.max() <= _MOST_COST and offsets.min() > -_FARTHEST)


def approach(dual: Dual, tolerance: float) -> Iterator[tuple[int, float]]:
    """Improve `dual` until it meets `tolerance`, or SMO crawls.

    Each round yields its steps, and what it added to the dual's value.
    """
    dual = replace(dual, uses=dual.uses.in_single_precision())
    for _ in range(10 + len(dual) // 200):
        rising, falling = dual.pulls()
        violation = rising.max() - falling.min()
        if violation <= tolerance:
            return
        rows, complete = _choose(dual)
        block, limit = dual.part(rows), _STEPS_A_ROW * len(rows)
        aim = 0.9 * tolerance if complete else max(0.9 * tolerance, violation / 10)
        arrays = block.lower, block.upper, block.beta, block.residuals
        steps = smo(block.uses.matrix(), *arrays, aim, limit)
        gain = (block.beta - dual.beta[rows]) @ (block.residuals + dual.residuals[rows]) / 2
        dual.merge(rows, block)
        yield steps, float(gain)
        if steps == limit:
            return


def _choose(dual: Dual) -> tuple[Ints, bool]:
    """The rows that most want to move, and whether that is all which do."""
    if len(dual) <= _BLOCK:
        return np.arange(len(dual)), True
    rising, falling = dual.pulls()
    bias = dual.bias()
    urge = np.maximum(rising - bias, bias - falling)
    unsettled = np.flatnonzero(urge >= 0)
    if len(unsettled) > _BLOCK:
        # The worst violators are often neighbours, and moving a few of them satisfies the rest.
        urge[unsettled[np.arange(_DRAWN) * len(unsettled) // _DRAWN]] = np.inf
    for side in (-rising, falling):
        urge[np.argpartition(side, _WORST)[:_WORST]] = np.inf
    return np.sort(np.argpartition(-urge, _BLOCK)[:_BLOCK]), len(unsettled) < 0.9 * _BLOCK
