"""A start close to the optimum, for RBF on wide rows, where kernel values are nearly all the work.

Single precision halves the cost of a value, and lets a block be so large that a few rounds are
enough. Nothing here is trusted: the solver works the residuals out again in double precision.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.solvers.kernel.dual import Dual
from marginline.solvers.kernel.smo import AIM, smo

_BLOCK = 4000  # rows; its kernel matrix takes 64 MB
_WORST = _BLOCK // 16  # violators from each side that a block is sure to have
_DRAWN = 3400  # evenly from the unsettled rows, when a block cannot hold them all
_CLEARANCE = 0.5  # a row that rests by more than this share of the violation is watched no longer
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
    """Improve `dual` until the rows still watched meet `tolerance`, or SMO crawls.

    Each round yields its steps, and what it added to the dual's value.
    """
    watched, part = np.arange(len(dual)), replace(dual, uses=dual.uses.in_single_precision())
    for turn in range(10 + len(dual) // 200):
        rising, falling = part.pulls()
        violation = rising.max() - falling.min()
        if violation <= tolerance:
            return
        near = np.flatnonzero(_urges(part) > -_CLEARANCE * violation)
        if turn and len(near) < len(part):  # the first residuals foretell nothing
            watched, part = watched[near], part.part(near)
        rows, complete = _choose(part)
        block, limit = part.part(rows), _STEPS_A_ROW * len(rows)
        aim = AIM * tolerance if complete else max(AIM * tolerance, violation / 10)
        arrays = block.lower, block.upper, block.beta, block.residuals
        steps = smo(block.uses.matrix(), *arrays, aim, limit)
        gain = (block.beta - part.beta[rows]) @ (block.residuals + part.residuals[rows]) / 2
        part.merge(rows, block)
        dual.beta[watched], dual.residuals[watched] = part.beta, part.residuals
        yield steps, float(gain)
        if steps == limit:
            return


def _urges(dual: Dual) -> Floats:
    """How much each row wants to move. Below 0, it rests at a bound."""
    (rising, falling), bias = dual.pulls(), dual.bias()
    return np.maximum(rising - bias, bias - falling)


def _choose(dual: Dual) -> tuple[Ints, bool]:
    """The rows that most want to move, and whether that is all which do."""
    if len(dual) <= _BLOCK:
        return np.arange(len(dual)), True
    (rising, falling), urge = dual.pulls(), _urges(dual)
    unsettled = np.flatnonzero(urge >= 0)
    if len(unsettled) > _BLOCK:
        # The worst violators are often neighbours, and moving a few of them satisfies the rest.
        urge[unsettled[np.arange(_DRAWN) * len(unsettled) // _DRAWN]] = np.inf
    for side in (-rising, falling):
        urge[np.argpartition(side, _WORST)[:_WORST]] = np.inf
    return np.sort(np.argpartition(-urge, _BLOCK)[:_BLOCK]), len(unsettled) < 0.9 * _BLOCK
