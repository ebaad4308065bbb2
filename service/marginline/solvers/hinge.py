"""The one problem that every SVM solver solves."""

from dataclasses import dataclass
from typing import Self

from marginline.numerics.arrays import Floats, Matrix


@dataclass(frozen=True, eq=False)
class Hinge:
    X: Matrix
    signs: Floats
    costs: Floats | None  # None is the hard margin

    @classmethod
    def classification(cls, X: Matrix, signs: Floats, costs: Floats | None) -> Self:
        return cls(X, signs, costs)
