"""Shifting and stretching each term, as learnt on the training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from marginline import parallel
from marginline.arrays import Floats, Matrix, dense, is_sparse
from marginline.errors import InvalidInput
from marginline.numerics.statistics import CELLS_IN_CACHE, extremes, row_slices, safe_units, sums

# Shifting makes sparse data dense, so it is done only up to this size.
MOST_SHIFTED_CELLS = 1 << 24
MOST_SHIFTED_TERMS = 2048
_LEAST_SCALE = 1e-290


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
    def fit(cls, X: Matrix, method: Literal["standard", "minmax"]) -> "Scaling":
        rows, terms = X.shape
        shift = not is_sparse(X) or (
            rows * terms <= MOST_SHIFTED_CELLS and terms <= MOST_SHIFTED_TERMS
        )
        low, high = extremes(X)
        largest = np.maximum(np.abs(low), np.abs(high))
        half_range = high / 2 - low / 2
        if method == "standard":
            units = safe_units(low, high)
            mean = np.clip(sums(X, units) / rows, low / units, high / units)
            deviation = np.sqrt(sums(X, units, about=mean) / rows)
            center, scale = mean * units, np.minimum(deviation, largest / units) * units
        else:
            center, scale = low + half_range, half_range if shift else largest
        # A term that varies by no more than rounding is constant: stretched, it would be noise.
        constant = (half_range <= np.finfo(float).eps * largest) | (scale < _LEAST_SCALE)
        return cls(center if shift else np.zeros(terms), np.where(constant, 1.0, scale))

    def apply(self, X: Matrix) -> Matrix:
        try:
            if is_sparse(X) and not self._shifts:
                with np.errstate(over="raise"):
                    values = X.data / self.scale[X.indices]
                return csr_array((values, X.indices, X.indptr), shape=X.shape)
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
    def _shifts(self) -> bool:
        return bool(self.center.any())

    def _fill(self, scaled: Floats, X: Matrix, rows: slice) -> None:
        with np.errstate(over="raise"):
            np.subtract(dense(X[rows]), self.center, out=scaled[rows])
            scaled[rows] /= self.scale
