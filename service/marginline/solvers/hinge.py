"""The one problem that every SVM solver solves.

Each row x has a sign s = ±1, a target t and a cost c > 0, and there is one number B, the balance:

    primal    minimise  |w|²/2 + B b + Σ c max(0, t − m),  where m = s (w·x + b) is the margin
    dual      maximise  Σ t α − |Σ α s x|²/2,              where 0 ≤ α ≤ c and Σ α s = B

With a kernel, x stands for the row's image in the kernel's space. A task fills the problem in:

                      uses of a row    s              t                     B
    classification    one              its class      1                     0
    regression        two              +1, then −1    y − ε, then −y − ε    0
    novelty           one              +1             0                     nu Σ c
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from marginline.numerics.arrays import Floats, Matrix


class PlainLoss(NamedTuple):
    """A `HingeLoss` as compiled code takes it."""

    signs: Floats
    targets: Floats
    costs: Floats
    balance: float
    rounding: float


@dataclass(frozen=True, eq=False, kw_only=True)
class HingeLoss:
    """The problem apart from its rows. Each array has an entry for each use of a row."""

    signs: Floats
    targets: Floats
    costs: Floats
    balance: float = 0.0
    rounding: float = 0.0  # a shortfall t − m up to this is within the targets' own error

    @cached_property
    def is_hard(self) -> bool:
        """Whether every cost is infinite, so that no margin may fall short."""
        return bool(self.costs.min() == np.inf)

    @cached_property
    def is_stretchable(self) -> bool:
        """Whether lengthening (w, b) carries every margin that is at its target beyond it."""
        return bool(self.targets.min() > 0)

    @cached_property
    def plain(self) -> PlainLoss:
        arrays = self.signs, self.targets, self.costs
        signs, targets, costs = (np.require(each, np.float64, ["C", "W"]) for each in arrays)
        return PlainLoss(signs, targets, costs, float(self.balance), float(self.rounding))

    def with_costs_times(self, factor: float) -> Self:
        return self if factor == 1 else replace(self, costs=self.costs * factor)


@dataclass(frozen=True, eq=False, kw_only=True)
class Hinge(HingeLoss):
    """The arrays run through the rows of `X` once or, with the signs reversed, twice."""

    X: Matrix
    origin: float = 0.0  # about where the scores lie
    unit: float = 1.0  # about how far they spread; a power of two

    @classmethod
    def classification(cls, X: Matrix, signs: Floats, costs: Floats | None) -> Self:
        """Scores are positive on the side of the sign +1. No `costs` means the hard margin."""
        costs = np.full(len(signs), np.inf) if costs is None else costs
        return cls(X=X, signs=signs, targets=np.ones(len(signs)), costs=costs)

    @classmethod
    def regression(cls, X: Matrix, y: Floats, epsilon: float, costs: Floats) -> Self:
        """Scores estimate `y`, and an error of up to `epsilon` costs nothing."""
        origin = float(np.median(y))
        distances = np.abs(y - origin)
        distances = distances[distances > 4 * np.spacing(abs(origin))]  # more than rounding
        unit = power_of_two(float(np.median(distances))) if len(distances) else 1.0
        # A tube that holds every row but for the last digits of y is taken to hold them.
        reach, last_digits = np.ptp(y) / 2, 4 * np.spacing(np.abs(y).max())
        if abs(reach - epsilon) < last_digits:
            epsilon = reach + last_digits
        return cls(
            X=X,
            signs=np.repeat([1.0, -1.0], len(y)),
            targets=np.concatenate([y, -y]) - epsilon,
            costs=np.tile(costs, 2),
            rounding=1e-13 * unit,
            origin=origin,
            unit=unit,
        )

    @classmethod
    def novelty(cls, X: Matrix, nu: float, weights: Floats) -> Self:
        """Scores are negative for unusual rows: at most the share `nu`, in (0, 1], by weight."""
        balance = nu * float(weights.sum())
        return cls(
            X=X,
            signs=np.ones(len(weights)),
            targets=np.zeros(len(weights)),
            costs=weights,
            balance=balance,
            unit=power_of_two(min(float(weights.mean()), balance)),
        )

    @property
    def uses(self) -> int:
        """How many times each row is used."""
        return int(len(self.signs) // self.X.shape[0])

    def coefficients(self, alpha: Floats) -> Floats:
        """Each row's α s, summed over its uses."""
        summed: Floats = (alpha * self.signs).reshape(self.uses, -1).sum(axis=0)
        return summed

    def margins(self, scores: Floats) -> Floats:
        """Each use's margin, from each row's score."""
        return (self.signs.reshape(self.uses, -1) * scores).ravel()

    def standardised(self) -> Self:
        """The same problem with scores about 0 and of size 1, which all tolerances assume."""
        return replace(
            self,
            targets=(self.targets - self.signs * self.origin) / self.unit,
            costs=self.costs / self.unit,
            balance=self.balance / self.unit,
            rounding=self.rounding / self.unit,
            origin=0.0,
            unit=1.0,
        )


def power_of_two(most: float) -> float:
    """A factor that rounds nothing, so that a multiplier at its bound stays exactly there."""
    return math.ldexp(0.5, math.frexp(most)[1])
