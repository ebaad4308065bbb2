"""Decomposition: solve a block of the worst rows, update the others, and repeat.

Rows that have settled at a bound are set aside. The rest are solved as a smaller problem of the
same kind, and those set aside then catch up in one pass.
"""

import math

import numpy as np

from marginline.arrays import Floats, Ints
from marginline.kernels.gram import Gram
from marginline.learn.certificate import KERNEL_TOLERANCE
from marginline.learn.kernel.dual import Dual
from marginline.learn.kernel.interior import leap
from marginline.learn.kernel.smo import smo
from marginline.learn.solution import Report

BLOCK = 512
LARGEST_BLOCK = 2048
_MOST_FAILURES = 8
INNER=0.1
SHRINK=0.5
SUB=0.0

class Descent:
    """One fit's way to the optimum, and its account of the work done."""

    def __init__(self, rows: int, report: Report) -> None:
        self.steps = 0
        self._report = report
        self._blocks_left = 300 + rows // 10
        self._failures = 0
        self._objective = 0.0
        self._fraction = 0.0

    @property
    def exhausted(self) -> bool:
        return self._blocks_left <= 0 or self._failures >= _MOST_FAILURES

    def solve(self, dual: Dual, tolerance: float) -> None:
        """Bring the violation down to `tolerance`, unless the work allowed runs out first."""
        block = np.empty(0, np.int64)
        while not self.exhausted:
            rising, falling = dual.pulls()
            highest, lowest = rising.max(), falling.min()
            if highest - lowest <= tolerance:
                return
            unsettled = np.flatnonzero((rising >= lowest) | (falling <= highest))
            if len(dual) > BLOCK and len(unsettled) < SHRINK * len(dual):
                part = dual.part(unsettled)
                self.solve(part, max(tolerance, SUB*(highest-lowest)))
                dual.absorb(unsettled, part)
                continue
            block = _choose(dual, rising, falling, block)
            part = dual.part(block)
            whole = len(block) == len(dual)
            self._solve_block(part, max(0.9*tolerance, 0 if whole else INNER * (highest - lowest)))
            dual.absorb(block, part)
            self._tell(dual)

    def _solve_block(self, block: Dual, tolerance: float) -> None:
        K = Gram(block.points).values(block.points)
        if not np.isfinite(K.sum()):
            raise block.points.kernel.overflow()
        beta, residuals = block.beta.copy(), block.residuals.copy()
        if not self._smo(K, block, tolerance):
            leap(K, block)
            self._failures += not self._smo(K, block, tolerance)
        self._blocks_left -= 1
        self._objective += (block.beta - beta) @ (block.residuals + residuals) / 2

    def _smo(self, K: Floats, block: Dual, tolerance: float) -> bool:
        limit = 10_000 + len(K) ** 2 // 8  # about the cost of a leap
        steps = smo(K, block.lower, block.upper, block.beta, block.residuals, tolerance, limit)
        self.steps += steps
        return steps < limit

    def _tell(self, dual: Dual) -> None:
        """Report the gap, taking the rows set aside to be right."""
        excess = dual.gap()
        gap = float(excess / (self._objective + excess))
        if not 0 <= gap <= 1:
            gap = 1.0
        closed = math.log(max(gap, KERNEL_TOLERANCE), KERNEL_TOLERANCE)
        self._fraction = max(self._fraction, 0.95 * math.sqrt(closed))
        self._report(self._fraction, {"duality_gap": gap})


def _choose(dual: Dual, rising: Floats, falling: Floats, last: Ints) -> Ints:
    """The rows that the last block left free, and the worst violators on each side."""
    if len(dual) <= BLOCK:
        return np.arange(len(dual))
    kept = last[dual.free()[last]]
    size = min(max(BLOCK, len(kept) + BLOCK // 2), LARGEST_BLOCK)
    kept = kept[: size - BLOCK // 2]
    urgency = np.stack([-rising, falling])
    urgency[:, kept] = np.inf
    count = (size - len(kept)) // 2
    worst = np.argpartition(urgency, count, axis=1)[:, :count]
    return np.concatenate([np.setdiff1d(worst, kept), kept])
