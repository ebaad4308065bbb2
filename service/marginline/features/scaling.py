"""Shifting and stretching each term, as learnt on the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from marginline.errors import InvalidInput
from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Matrix, dense, divided, is_sparse
from marginline.numerics.statistics import (
    CELLS_IN_CACHE,
    extremes,
    row_slices,
    safe_units,
    sums,
    total_weight,
)

# Shifting makes sparse data dense, so it is done only up to this size.
MOST_SHIFTED_CELLS = 1 << 24
MOST_SHIFTED_TERMS = 2048
_LEAST_SCALE = 1e-290


def stays_sparse(X: Matrix) -> bool:
    rows, terms = X.shape
    return is_sparse(X) and (rows * terms > MOST_SHIFTED_CELLS or terms > MOST_SHIFTED_TERMS)


def means_and_deviations(
    X: Matrix, low: Floats, high: Floats, weights: Floats | None
) -> tuple[Floats, Floats]:
    """Of each column, given its least and greatest value."""
    units, total = safe_units(low, high), total_weight(X, weights)
    mean = np.clip(sums(X, units, None, weights) / total, low / units, high / units)
    deviation = np.sqrt(sums(X, units, mean, weights) / total)
    largest = np.maximum(np.abs(low), np.abs(high))
    return mean * units, np.minimum(deviation, largest / units) * units


@dataclass(frozen=True, eq=False)
class Scaling:
    """scaled = (x - center) / scale"""

    center: Floats  # (terms,)
    scale: Floats  # (terms,)

    def __post_init__(self) -> None:
        if self.center.ndim != 1 or self.center.shape != self.scale.shape:
            raise ValueError("center and scale must each have one number for each term")
        if not (self.scale >= _LEAST_SCALE).all():
            raise ValueError("scales must be above 0")

    @classmethod
    def fit(
        cls, X: Matrix, method: Literal["standard", "minmax"], weights: Floats | None = None
    ) -> "Scaling":
        shift = not stays_sparse(X)
        low, high = extremes(X)
        largest = np.maximum(np.abs(low), np.abs(high))
        half_range = high / 2 - low / 2
        if method == "standard":
            center, scale = means_and_deviations(X, low, high, weights)
        else:
            center, scale = low + half_range, half_range if shift else largest
        # A term that varies by no more than rounding is constant: stretched, it would be noise.
        constant = (half_range <= np.finfo(float).eps * largest) | (scale < _LEAST_SCALE)
        return cls(center if shift else np.zeros_like(center), np.where(constant, 1.0, scale))

    @classmethod
    def by_one_factor(cls, X: Matrix, weights: Floats | None = None) -> "Scaling":
        """Gives the rows a mean squared length of 1, and keeps the proportions of their terms."""
        with np.errstate(over="ignore"):
            if weights is not None:
                X = X * np.sqrt(weights)[:, None]
            values = X.data if is_sparse(X) else X.ravel()
            factor = np.linalg.norm(values) / np.sqrt(total_weight(X, weights))
        usable = _LEAST_SCALE <= factor < np.inf
        return cls(np.zeros(X.shape[1]), np.full(X.shape[1], factor if usable else 1.0))

    @classmethod
    def unchanged(cls, terms: int) -> "Scaling":
        return cls(np.zeros(terms), np.ones(terms))

    @classmethod
    def joined(cls, parts: Sequence["Scaling"]) -> "Scaling":
        centers, scales = zip(*((part.center, part.scale) for part in parts), strict=True)
        return cls(np.concatenate(centers), np.concatenate(scales))

    def apply(self, X: Matrix) -> Matrix:
        try:
            if is_sparse(X) and 4 * self._shifts.nnz < X.shape[1]:
                return self._sparse(X)
            scaled = np.empty(X.shape)
            pieces = row_slices(X.shape[0], X.shape[1], CELLS_IN_CACHE)
            parallel.each(lambda rows: self._fill(scaled, X, rows), pieces)
        except FloatingPointError:
            raise InvalidInput(
                "A value is too far from the training rows to be scaled. "
                "Check the data, or give it in larger units."
            ) from None
        return scaled

    @cached_property
    def _shifts(self) -> Matrix:
        return csr_array(self.center[None])

    @np.errstate(over="raise")
    def _sparse(self, X: Matrix) -> Matrix:
        """Only the few terms that are shifted fill up."""
        if self._shifts.nnz:
            X = X - self._shifts[np.zeros(X.shape[0], np.int32)]
        return divided(X, self.scale)

    def _fill(self, scaled: Floats, X: Matrix, rows: slice) -> None:
        with np.errstate(over="raise"):
            np.subtract(dense(X[rows]), self.center, out=scaled[rows])
            scaled[rows] /= self.scale
