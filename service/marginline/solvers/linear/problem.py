"""The problem of `hinge.py`, with B = 0, in the form that every part of the solver shares.

With the signed rows a = s (x − centre, 1) of a matrix A, and the plane v = (w, b), the margins
are A v. At the optimum Aᵀα = (w, 0), and each row is in one of three states:

    outside   α = 0       a·v ≥ t
    free      0 < α < c   a·v = t
    inside    α = c       a·v ≤ t
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.solvers.certificate import LINEAR_TOLERANCE, bias_limits, certify, middle
from marginline.solvers.hinge import HingeLoss
from marginline.solvers.linear.dense import DenseRows
from marginline.solvers.linear.mirrored import MirroredRows
from marginline.solvers.linear.sparse import SparseRows
from marginline.solvers.solution import Certificate, Report, SolverName

SignedRows: TypeAlias = DenseRows | SparseRows | MirroredRows

# A margin this close to its target suits any state.
MARGIN_TOLERANCE = 1e-10
# A support vector this close to its target is said to be on the margin.
ON_MARGIN = 1e-6


class Attempt(NamedTuple):
    """A plane and multipliers, which may or may not be the optimum."""

    plane: Floats  # (terms + 1,)
    alpha: Floats  # (rows,)
    margins: Floats  # (rows,): A v


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearProblem(HingeLoss):
    rows: SignedRows

    @classmethod
    def of(cls, rows: SignedRows, loss: HingeLoss) -> Self:
        targets, costs = loss.targets, np.require(loss.costs, np.float64, ["C", "W"])
        return cls(
            rows=rows, signs=rows.signs, targets=targets, costs=costs, rounding=loss.rounding
        )

    def with_rows(self, rows: SignedRows, targets: Floats, costs: Floats) -> Self:
        return replace(self, rows=rows, signs=rows.signs, targets=targets, costs=costs)

    def take(self, chosen: Ints) -> Self:
        return self.with_rows(self.rows.take(chosen), self.targets[chosen], self.costs[chosen])

    def attempt(self, plane: Floats, alpha: Floats) -> Attempt:
        return Attempt(plane, alpha, self.rows.margins(plane))

    def judge(self, attempt: Attempt, noise: float = 0.0) -> Certificate:
        """`noise` is an allowance for the rounding in Aᵀα, as a squared length."""
        plane, alpha, margins = attempt
        weights, implied = plane[:-1], self.rows.combine(alpha)[:-1]
        norms = float(weights @ weights), float(implied @ implied) + noise
        return certify(self, alpha, margins, plane[-1], *norms)

    def with_middle_bias(self, attempt: Attempt) -> Attempt:
        """With no free row, any bias in an interval is optimal."""
        plane, alpha, margins = attempt
        if not ((alpha == self.costs) | (alpha == 0)).all():
            return attempt
        shift = middle(*bias_limits(self.plain, alpha, margins))
        plane = np.append(plane[:-1], plane[-1] + shift)
        return Attempt(plane, alpha, margins + self.signs * shift)


class StepCounter:
    """Counts the steps of one fit over all its sub-problems, and reports them."""

    def __init__(self, report: Report) -> None:
        self.steps = 0
        self.method: SolverName = "interior_point"  # of the last step
        self._report = report
        self._fraction = 0.0

    def step(self, gap: float, method: SolverName = "interior_point", count: int = 1) -> None:
        self.steps += count
        self.method = method
        gap = gap if gap < 1 else 1.0
        digits = math.log(max(gap, LINEAR_TOLERANCE)) / math.log(LINEAR_TOLERANCE)
        self._fraction = max(self._fraction, 0.95 * digits)
        self._report(self._fraction, {"duality_gap": gap})


def imbalance(rows: SignedRows, plane: Floats, alpha: Floats) -> Floats:
    """Aᵀα − (w, 0)."""
    excess = rows.combine(alpha)
    excess[:-1] -= plane[:-1]
    return excess
