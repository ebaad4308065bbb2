"""Compiled loops, for the steps that NumPy and SciPy are slow at. Importing this loads Numba."""

import math
from typing import TypeAlias

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from marginline.numerics.arrays import Floats, Matrix
from marginline.numerics.compiled import compiled, vectorised

# A CSR matrix: where each row starts, its columns, and its values.
Parts: TypeAlias = tuple[NDArray[np.uint64], NDArray[np.uint32], Floats]

# (2**r - 1) / r for |r| <= 1/2, highest power first. An even number of nodes avoids r = 0.
_SERIES = tuple(
    Chebyshev.interpolate(lambda r: np.expm1(r * math.log(2)) / r, 9, domain=[-0.5, 0.5])
    .convert(kind=Polynomial)
    .coef[::-1]
)
_LEAST_EXPONENT = -500.0  # far enough from underflow that no product is a slow subnormal
_TO_EXPONENT_BITS = 2.0**52 + 1023


@vectorised
def exp2(x: float) -> float:
    """2**x for x up to 1000, to a few units in the last place, and 0 below 2**-500.

    Unlike the C library's it has no branch or table, so loops that call it are vectorised.
    """
    whole = np.rint(x)
    rest = x - whole
    series = _SERIES[0] * rest + _SERIES[1]
    for index in range(2, len(_SERIES), 2):  # two terms a turn halve the chain of dependent steps
        series = series * (rest * rest) + (_SERIES[index] * rest + _SERIES[index + 1])
    power = np.int64(np.float64(whole + _TO_EXPONENT_BITS).view(np.int64) << 52).view(np.float64)
    return 0.0 if x < _LEAST_EXPONENT else (series * rest + 1.0) * power


@vectorised
def exp2_in_place(values: Floats) -> None:
    for index in range(len(values)):
        values[index] = exp2(values[index])


def parts(X: Matrix) -> Parts:
    """Unsigned, which spares compiled code a test for a negative index."""
    columns = X.indices.astype(np.int32, copy=False).view(np.uint32)
    return X.indptr.astype(np.uint64), columns, X.data


@vectorised
def add_weighted(sums: Floats, weights: Parts, values: Floats) -> None:
    """Add (`weights` @ `values`)ᵀ, where `values` has few columns."""
    starts, rows, factors = weights
    total = np.empty(values.shape[1])
    for which in range(len(starts) - 1):
        total[:] = 0.0
        for entry in range(starts[which], starts[which + 1]):
            row, factor = rows[entry], factors[entry]
            for point in range(len(total)):
                total[point] += factor * values[row, point]
        for point in range(len(total)):
            sums[point, which] += total[point]


@compiled
def add_product(out: Floats, left: Parts, right: Parts) -> None:
    left_starts, left_columns, left_values = left
    right_starts, right_columns, right_values = right
    for row in range(len(out)):
        for entry in range(left_starts[row], left_starts[row + 1]):
            term, value = left_columns[entry], left_values[entry]
            for other in range(right_starts[term], right_starts[term + 1]):
                out[row, right_columns[other]] += value * right_values[other]
