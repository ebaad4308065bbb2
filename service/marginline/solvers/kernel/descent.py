"""Decomposition: solve a block of the worst rows, update the others, and repeat.

Rows that have settled at a bound are set aside. The rest are solved as a smaller problem of the
same kind, and those set aside then catch up in one pass.
"""

import math

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.solvers.certificate import KERNEL_TOLERANCE
from marginline.solvers.kernel import rough
from marginline.solvers.kernel.dual import Dual
from marginline.solvers.kernel.interior import leap
from marginline.solvers.kernel.smo import AIM, smo
from marginline.solvers.solution import Report

_BLOCK = 376  # rows; it grows with the number of free ones
_MOST_KEPT = 1000
_LARGEST_BLOCK = 2600  # its kernel matrix takes 54 MB
_MOST_FAILURES = 8


class Descent:
    """One fit's way to the optimum, and its account of the work done."""

    def __init__(self, rows: int, objective: float, report: Report) -> None:
        """`objective` is the dual's value at the start."""
        self.steps = 0
        self._report = report
        self._blocks_left = 500 + rows // 5
        self._failures = 0
        self._objective = objective
        self._fraction = 0.0

    @property
    def exhausted(self) -> bool:
        return self._blocks_left <= 0 or self._failures >= _MOST_FAILURES

    def approach(self, dual: Dual, tolerance: float) -> None:
        """Come near the optimum in single precision, which leaves the residuals inexact."""
        for steps, gain in rough.approach(dual, tolerance):
            self.steps += steps
            self._objective += gain
            self._tell(dual)

    def solve(self, dual: Dual, tolerance: float) -> None:
        """Bring the violation down to `tolerance`, unless the work allowed runs out first."""
        block, idle = np.empty(0, np.int64), 0.5
        while not self.exhausted:
            rising, falling = dual.pulls()
            highest, lowest = rising.max(), falling.min()
            if highest - lowest <= tolerance:
                return
            unsettled = np.flatnonzero((rising >= lowest) | (falling <= highest))
            if len(dual) > _BLOCK and len(unsettled) < len(dual) / 2:
                part = dual.part(unsettled)
                self.solve(part, tolerance)
                dual.absorb(unsettled, part)
                continue
            block = _choose(dual, rising, falling, block, idle)
            part = dual.part(block)
            # The rows outside will move a block's optimum, so it is not worth finding exactly.
            enough = (highest - lowest) / 5 if len(block) < len(dual) else 0.0
            self._solve_block(part, max(AIM * tolerance, enough))
            idle = float(np.mean(part.beta == dual.beta[block]))
            dual.absorb(block, part)
            self._tell(dual)

    def _solve_block(self, block: Dual, tolerance: float) -> None:
        K = block.uses.matrix()
        beta, residuals = block.beta.copy(), block.residuals.copy()
        if not self._smo(K, block, tolerance):
            leap(K, block)
            if not self._smo(K, block, tolerance):
                block.check_rounding()
                self._failures += 1
        if not np.isfinite(block.residuals + K.diagonal()).all():
            raise block.uses.points.kernel.beyond_precision()
        self._blocks_left -= 1
        self._objective += float((block.beta - beta) @ (block.residuals + residuals)) / 2

    def _smo(self, K: Floats, block: Dual, tolerance: float) -> bool:
        limit = 10_000 + len(K) ** 2 // 8  # about the cost of a leap
        steps = smo(K, block.lower, block.upper, block.beta, block.residuals, tolerance, limit)
        self.steps += steps
        return steps < limit

    def _tell(self, dual: Dual) -> None:
        """Report the gap, taking the rows set aside to be right."""
        excess = dual.gap()
        gap = float(np.divide(excess, abs(self._objective) + excess))
        if not 0 <= gap <= 1:
            gap = 1.0
        closed = math.log(max(gap, KERNEL_TOLERANCE), KERNEL_TOLERANCE)
        self._fraction = max(self._fraction, 0.95 * math.sqrt(closed))
        self._report(self._fraction, {"duality_gap": gap})


def _choose(dual: Dual, rising: Floats, falling: Floats, last: Ints, idle: float) -> Ints:
    """The rows that the last block left free, and violators from each side.

    The worst violators are often neighbours, and moving a few of them satisfies the rest. So the
    greater the share of the last block that stayed `idle`, the more are drawn from all violators.
    """
    kept = last[dual.free()[last]]
    if len(dual) <= min(_BLOCK + 2 * len(kept), _LARGEST_BLOCK):
        return np.arange(len(dual))
    kept = kept[:: len(kept) // _MOST_KEPT + 1]
    count = max(_BLOCK - len(kept), _BLOCK // 2, len(kept)) // 2
    drawn = int(min(1.5 * idle, 0.9) * count)
    bias = dual.bias()
    chosen = np.zeros(len(dual), bool)
    chosen[kept] = True
    for excess in (rising - bias, bias - falling):
        rows = np.flatnonzero((excess > 0) & ~chosen)
        if len(rows) > count:
            excess[rows[np.arange(drawn) * len(rows) // max(drawn, 1)]] = np.inf
        else:
            rows = np.flatnonzero((excess > -np.inf) & ~chosen)
        if len(rows) > count:
            rows = rows[np.argpartition(excess[rows], -count)[-count:]]
        chosen[rows] = True
    return np.flatnonzero(chosen)
