"""What every SVM solver is given to report with, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from marginline.numerics.arrays import Floats

# Takes the fraction done and the fields of a progress event. Cheap: the receiver throttles.
Report: TypeAlias = Callable[[float, dict[str, Any]], None]
SolverName: TypeAlias = Literal[
    "interior_point", "coordinate_descent", "active_set", "block_smo", "libsvm"
]


def silent(fraction: float, fields: dict[str, Any]) -> None:
    """The report of a caller that wants none."""


@dataclass(frozen=True)
class Certificate:
    objective: float
    duality_gap: float  # relative
    converged: bool


@dataclass(frozen=True)
class Solution:
    """The answer to a `Hinge` problem, in the coordinates of its matrix `X`."""

    name: SolverName  # of the solver that found it
    alpha: Floats  # for each use of a row; exactly 0 off the support, and its cost at its bound
    coefficients: Floats  # (rows,): α s summed over a row's uses, so that w = Σ coefficient · x
    weights: Floats | None  # (terms,); exactly 0 with no boundary; None for a non-linear kernel
    bias: float
    scores: Floats  # (rows,), bias included, as used for the certificate
    margin_tolerance: float  # a row whose margin is this near its target is on the margin
    certificate: Certificate
    iterations: int
