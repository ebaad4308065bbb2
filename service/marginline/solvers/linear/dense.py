"""Signed rows held as a dense matrix."""

from typing import Self

import numpy as np

from marginline.numerics.arrays import Flags, Floats, Ints
from marginline.numerics.compiled import compiled, frozen
from marginline.numerics.parallel import each, slices
from marginline.numerics.statistics import row_slices
from marginline.solvers.linear.sparse import Starts

# Cells in a block that stays in the cache, and in a piece that is worth a thread.
_BLOCK = 1 << 16
_PIECE = 1 << 19
# Past this many terms and rows, coordinate descent is worth trying.
WIDE_DENSE = 200


class DenseRows:
    """The matrix A. A narrow one is stored by columns, the order that vectorises with few terms.

    A wide one is stored by rows, for coordinate descent, and `columns` is its transposed view.
    """

    def __init__(self, columns: Floats) -> None:
        self.columns = columns
        self.width, self.count = columns.shape
        self.signs: Floats = columns[-1]
        self.is_wide = min(self.width, self.count) > WIDE_DENSE
        self._pieces = slices(self.count, max(_PIECE // self.width, 2048))

    @classmethod
    def of(cls, X: Floats, signs: Floats, centre: Floats) -> tuple[Self, Floats]:
        """The signed rows of `X - centre`, and the largest magnitude in each of its columns."""
        wide = min(X.shape[1] + 1, len(X)) > WIDE_DENSE
        columns = np.empty((X.shape[1] + 1, len(X)), order="F" if wide else "C")
        columns[-1] = signs
        rows = frozen(X)

        def lay_out(at: slice) -> Floats:
            if wide:
                return _lay_out_rows(rows[at], centre, columns.T[at])
            return _lay_out_columns(rows[at], centre, columns, at.start)

        extents = each(lay_out, row_slices(len(X), len(columns), _PIECE))
        return cls(columns), np.max(extents, axis=0)

    def divide(self, scales: Floats) -> None:
        self.columns[:-1] /= scales[:, None]

    def take(self, chosen: Ints, extra: Floats | None = None) -> "DenseRows":
        """The chosen rows, followed by the dense rows `extra`."""
        columns = self.columns
        taken = columns.take(chosen, axis=1) if columns.flags.c_contiguous else columns.T[chosen].T
        return DenseRows(taken if extra is None else np.hstack([taken, extra.T]))

    def times(self, signs: Floats) -> "DenseRows":
        return DenseRows(self.columns * signs)

    def by_rows(self) -> tuple[Starts, None, Floats]:
        """Where each row starts in the values; no indices, as every term is there; the values."""
        starts = np.arange(self.count + 1, dtype=np.uint64) * np.uint64(self.width)
        return starts, None, self.columns.T.ravel()

    def margins(self, plane: Floats) -> Floats:
        """A v."""
        if len(self._pieces) == 1:
            return plane @ self.columns
        margins = np.empty(self.count)
        each(lambda at: np.matmul(plane, self.columns[:, at], out=margins[at]), self._pieces)
        return margins

    def combine(self, alpha: Floats) -> Floats:
        """Aᵀ α."""
        if len(self._pieces) == 1:
            return self.columns @ alpha
        total: Floats = np.sum(each(lambda at: self.columns[:, at] @ alpha[at], self._pieces), 0)
        return total

    def column_products(self, weights: Floats) -> Floats:
        """Aᵀ diag(weights) A; the lower triangle is filled."""
        roots, block_size = np.sqrt(weights), max(_BLOCK // self.width, 1024)
        if self.count <= block_size:
            whole = self.columns * roots
            return whole @ whole.T

        def products(piece: slice) -> Floats:
            total = np.zeros((self.width, self.width))
            for block in slices(piece.stop - piece.start, block_size):
                scaled = self.columns[:, piece][:, block] * roots[piece][block]
                total += scaled @ scaled.T
            return total

        # Each piece holds a square of its own, so a wide matrix is cut into few.
        size = max(self._pieces[0].stop, 8 * self.width)
        first, *others = each(products, slices(self.count, size))
        return sum(others, first)

    def row_products(self, used: Flags) -> Floats:
        """A Aᵀ over the `used` columns."""
        total = np.zeros((self.count, self.count))
        for block in slices(self.width, 2048):
            part = self.columns[block][used[block]]
            total += part.T @ part
        return total

    def column_squares(self) -> Floats:
        squares: Floats = np.einsum("ji,ji->j", self.columns, self.columns)
        return squares

    def dense_columns(self, chosen: Flags) -> Floats:
        """The chosen columns, as (rows, chosen)."""
        return self.columns[chosen].T


@compiled
def _lay_out_rows(X: Floats, centre: Floats, rows: Floats) -> Floats:
    """Write the signed, centred rows into `rows`, which end in their signs; give the extents."""
    extents = np.zeros(len(centre))
    for row in range(len(X)):
        sign = rows[row, -1]
        for term in range(len(centre)):
            value = X[row, term] - centre[term]
            rows[row, term], extents[term] = value * sign, max(extents[term], abs(value))
    return extents


@compiled
def _lay_out_columns(X: Floats, centre: Floats, columns: Floats, first: int) -> Floats:
    """Write the signed, centred rows into `columns` from `first` on, and give their extents."""
    extents = np.zeros(len(centre))
    for start in range(0, len(X), 256):  # a band of rows stays in the cache for all the columns
        band = X[start : start + 256]
        for row in range(len(band)):
            for term in range(len(centre)):
                extents[term] = max(extents[term], abs(band[row, term] - centre[term]))
        signs = columns[-1, first + start :]
        for term in range(len(centre)):
            column, middle = columns[term, first + start :], centre[term]
            for row in range(len(band)):
                column[row] = (band[row, term] - middle) * signs[row]
    return extents
