"""What every SVM solver is given to report with, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from marginline.numerics.arrays import Floats

# Takes the fraction done and the fields of a progress event. Cheap: the receiver throttles.
Report: TypeAlias = Callable[[float, dict[str, Any]], None]


def silent(fraction: float, fields: dict[str, Any]) -> None:
    """The report of a caller that wants none."""


@dataclass(frozen=True)
class Certificate:
    objective: float
    duality_gap: float  # relative
    converged: bool


@dataclass(frozen=True)
class Solution:
    """One binary SVM, in the coordinates of the matrix that the solver was given."""

    alpha: Floats  # (rows,); exactly 0 off the support, and exactly the row's cost at its bound
    weights: Floats | None  # (terms,); exactly 0 with no boundary; None for a non-linear kernel
    bias: float
    scores: Floats  # (rows,), bias included, as used for the certificate
    certificate: Certificate
    iterations: int
