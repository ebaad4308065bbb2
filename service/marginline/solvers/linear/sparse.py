"""Signed rows held as a sparse matrix."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from marginline.numerics.arrays import Flags, Floats, Ints
from marginline.numerics.compiled import compiled, frozen, vectorised
from marginline.numerics.parallel import each, slices

# Unsigned, which spares the compiled loops a test for negative indices.
Indices = NDArray[np.uint32]
Starts = NDArray[np.uint64]

# Multiplications that are worth a thread, and the most pieces that hold a result each.
_PIECE = 1 << 18
_MOST_PIECES = 4
# Past this many terms and rows, coordinate descent is worth trying.
WIDE_SPARSE, _LONG = 1000, 400


class SparseRows:
    """The matrix A in compressed rows, each in order of column and so ending with its sign."""

    def __init__(self, starts: Any, indices: Any, values: Floats, width: int) -> None:
        self.starts: Starts = starts.astype(np.uint64, copy=False)
        self.indices: Indices = indices.astype(np.uint32, copy=False)
        self.values = values
        self.width, self.count = width, len(starts) - 1
        self.signs: Floats = values[starts[1:] - 1]
        self.is_wide = self.width > WIDE_SPARSE and self.count > _LONG
        self._pieces = self._cut(len(values))

    @classmethod
    def of(cls, X: csr_array, terms: Ints, signs: Floats, centre: Floats) -> tuple[Self, Floats]:
        """The signed rows of `X[:, terms] - centre`, and the largest magnitude in each column.

        `X` is in canonical form and empty outside `terms`, and `centre` is 0 for any column that
        is not stored in full.
        """
        places = np.zeros(X.shape[1], np.uint32)
        places[terms] = np.arange(len(terms))
        starts = (X.indptr + np.arange(len(X.indptr))).astype(np.uint64)
        indices, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1])
        given = frozen(X.indices), frozen(X.data), places, centre, frozen(signs)
        extents = each(
            lambda at: _lay_out(*given, at.start, at.stop, starts, indices, values),
            slices(len(signs), -(-len(signs) // _piece_count(len(values)))),
        )
        return cls(starts, indices, values, len(terms) + 1), np.max(extents, axis=0)

    def divide(self, scales: Floats) -> None:
        self.values /= np.append(scales, 1.0)[self.indices]

    def take(self, chosen: Ints, extra: Floats | None = None) -> "SparseRows":
        """The chosen rows, followed by the dense rows `extra`."""
        lengths = self.starts[chosen + 1] - self.starts[chosen]
        indices, values = _gather(self.starts, self.indices, self.values, chosen, lengths.sum())
        if extra is not None:
            rows, columns = extra.nonzero()
            lengths = np.append(lengths, np.count_nonzero(extra, axis=1).astype(np.uint64))
            indices = np.append(indices, columns.astype(np.uint32))
            values = np.append(values, extra[rows, columns])
        return SparseRows(
            np.cumulative_sum(lengths, include_initial=True), indices, values, self.width
        )

    def times(self, signs: Floats) -> "SparseRows":
        values = self.values * np.repeat(signs, np.diff(self.starts).astype(np.int64))
        return SparseRows(self.starts, self.indices, values, self.width)

    def by_rows(self) -> tuple[Starts, Indices, Floats]:
        return self.starts, self.indices, self.values

    def margins(self, plane: Floats) -> Floats:
        """A v."""
        return np.concatenate(each(lambda at: _margins(*self._part(at), plane), self._pieces))

    def combine(self, alpha: Floats) -> Floats:
        """Aᵀ α."""
        first, *others = each(
            lambda at: _combine(*self._part(at), alpha[at], self.width), self._pieces
        )
        return sum(others, first)

    def column_products(self, weights: Floats) -> Floats:
        """Aᵀ diag(weights) A; the lower triangle is filled."""
        products = len(self.values) ** 2 // (2 * self.count)
        first, *others = each(
            lambda at: _column_products(*self._part(at), weights[at], self.width),
            self._cut(products - 4 * self.width**2),
        )
        return sum(others, first)

    def row_products(self, used: Flags) -> Floats:
        """A Aᵀ over the `used` columns."""
        part = self._matrix()[:, used]
        transposed = part.T.tocsr()
        total = np.empty((self.count, self.count))
        each(lambda at: (part[at] @ transposed).toarray(out=total[at]), slices(self.count, 256))
        return total

    def row_squares(self, used: Flags) -> Floats:
        """The diagonal of `row_products`."""
        return _margins(self.starts, self.indices, self.values**2, used.astype(np.float64))

    def column_squares(self) -> Floats:
        return _combine(self.starts, self.indices, self.values**2, np.ones(self.count), self.width)

    def dense_columns(self, chosen: Flags) -> Floats:
        """The chosen columns, as (rows, chosen)."""
        columns: Floats = self._matrix()[:, chosen].toarray()
        return columns

    def _matrix(self) -> csr_array:
        arrays = self.values, self.indices.view(np.int32), self.starts.view(np.int64)
        return csr_array(arrays, shape=(self.count, self.width))

    def _part(self, piece: slice) -> tuple[Starts, Indices, Floats]:
        return self.starts[piece.start : piece.stop + 1], self.indices, self.values

    def _cut(self, work: int) -> list[slice]:
        return slices(self.count, -(-self.count // _piece_count(work)))


def _piece_count(work: int) -> int:
    return 1 if work < _PIECE else 2 if work < 16 * _PIECE else _MOST_PIECES


@compiled
def column_counts(indices: NDArray[Any], width: int) -> Ints:
    """As `np.bincount`, which would first copy the indices."""
    counts = np.zeros(width, np.int64)
    for column in indices:
        counts[column] += 1
    return counts


@compiled
def _lay_out(
    given_indices: NDArray[Any],
    given_values: Floats,
    places: Indices,
    centre: Floats,
    signs: Floats,
    first: int,
    stop: int,
    starts: Starts,
    indices: Indices,
    values: Floats,
) -> Floats:
    """Write these rows, each longer than it was given by its sign, and give their extents."""
    extents = np.zeros(len(centre))
    for row in range(first, stop):
        last = starts[row + 1] - np.uint64(1)
        for at in range(starts[row], last):
            column = places[given_indices[at - np.uint64(row)]]
            value = given_values[at - np.uint64(row)] - centre[column]
            indices[at], values[at] = column, signs[row] * value
            extents[column] = max(extents[column], abs(value))
        indices[last], values[last] = len(centre), signs[row]
    return extents


@compiled
def _gather(
    starts: Starts, indices: Indices, values: Floats, chosen: Ints, size: int
) -> tuple[Indices, Floats]:
    kept_indices, kept_values = np.empty(size, np.uint32), np.empty(size)
    end = 0
    for row in chosen:
        for at in range(starts[row], starts[row + 1]):
            kept_indices[end], kept_values[end] = indices[at], values[at]
            end += 1
    return kept_indices, kept_values


@compiled
def _margins(starts: Starts, indices: Indices, values: Floats, plane: Floats) -> Floats:
    margins = np.empty(len(starts) - 1)
    for row in range(len(margins)):
        total = 0.0
        for at in range(starts[row], starts[row + 1]):
            total += values[at] * plane[indices[at]]
        margins[row] = total
    return margins


@compiled
def _combine(starts: Starts, indices: Indices, values: Floats, alpha: Floats, width: int) -> Floats:
    total = np.zeros(width)
    for row in range(len(alpha)):
        share = alpha[row]
        if share != 0:
            for at in range(starts[row], starts[row + 1]):
                total[indices[at]] += share * values[at]
    return total


@vectorised
def _column_products(
    starts: Starts, indices: Indices, values: Floats, weights: Floats, width: int
) -> Floats:
    total = np.zeros((width, width))
    for row in range(len(weights)):
        first = starts[row]
        for at in range(first, starts[row + 1]):
            line, share = total[indices[at]], weights[row] * values[at]
            for other in range(first, at + np.uint64(1)):
                line[indices[other]] += share * values[other]
    return total
