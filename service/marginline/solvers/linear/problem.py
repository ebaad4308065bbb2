"""The problem in the form that every part of the solver shares.

With the signed rows a_i = y_i (x_i − centre, 1) of a matrix A, and the plane v = (w, b):

    minimise  |w|²/2 + Σ C_i max(0, 1 − a_i·v)

At the optimum Aᵀα = (w, 0), and each row is in one of three states:

    outside   α = 0       a·v ≥ 1
    free      0 < α < C   a·v = 1
    inside    α = C       a·v ≤ 1
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from marginline.numerics.arrays import Floats
from marginline.solvers.certificate import LINEAR_TOLERANCE, certify
from marginline.solvers.linear.dense import DenseRows
from marginline.solvers.linear.sparse import SparseRows
from marginline.solvers.solution import Certificate, Report

Rows: TypeAlias = DenseRows | SparseRows

# A margin this close to 1 suits any state.
MARGIN_TOLERANCE = 1e-10


class Answer(NamedTuple):
    plane: Floats  # (terms + 1,)
    alpha: Floats  # (rows,)
    margins: Floats  # (rows,): A v


class Progress:
    """Counts the steps of one fit over all its sub-problems, and reports them."""

    def __init__(self, report: Report) -> None:
        self.steps = 0
        self._report = report
        self._fraction = 0.0

    def step(self, gap: float) -> None:
        self.steps += 1
        gap = gap if gap < 1 else 1.0
        digits = math.log(max(gap, LINEAR_TOLERANCE)) / math.log(LINEAR_TOLERANCE)
        self._fraction = max(self._fraction, 0.95 * digits)
        self._report(self._fraction, {"duality_gap": gap})


def imbalance(rows: Rows, plane: Floats, alpha: Floats) -> Floats:
    """Aᵀα − (w, 0)."""
    excess = rows.combine(alpha)
    excess[:-1] -= plane[:-1]
    return excess


def judge(rows: Rows, costs: Floats | None, answer: Answer, noise: float = 0.0) -> Certificate:
    """`noise` is an allowance for the rounding in Aᵀα, as a squared length."""
    weights, implied = answer.plane[:-1], rows.combine(answer.alpha)[:-1]
    norms = float(weights @ weights), float(implied @ implied) + noise
    return certify(answer.alpha, rows.signs, costs, answer.margins, *norms)


def with_middle_bias(signs: Floats, costs: Floats, answer: Answer) -> Answer:
    """With no free row, any bias in an interval is optimal. Take its middle, as LIBSVM does."""
    plane, alpha, margins = answer
    inside = alpha == costs
    if not (inside | (alpha == 0)).all():
        return answer
    to_margin = signs * (1 - margins)
    limits_rise = inside == (signs > 0)
    highest = to_margin.min(where=limits_rise, initial=np.inf)
    lowest = to_margin.max(where=~limits_rise, initial=-np.inf)
    shift = (lowest + highest) / 2
    if not math.isfinite(shift):
        return answer
    return Answer(np.append(plane[:-1], plane[-1] + shift), alpha, margins + signs * shift)
