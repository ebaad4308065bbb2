"""Statistics of each column of a matrix, quick on tall ones and safe at any magnitude."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Ints, Matrix, is_sparse

CELLS_IN_CACHE = 1 << 16
_CELLS_IN_PIECE = 1 << 18
_LONG_ROW = 512
_ROWS_TRANSPOSED_AT_ONCE = 512
_TIE = 1e-12  # A share this close to a half is one: ten weights of 0.1 do not quite add up to 1.


def row_slices(rows: int, width: int, cells: int = _CELLS_IN_PIECE) -> list[slice]:
    return parallel.slices(rows, max(cells // max(width, 1), 256))


def _down(operation: np.ufunc, X: NDArray[Any]) -> NDArray[Any]:
    """Reduce over rows. NumPy is slow on short rows, so several are first laid end to end."""
    rows, width = X.shape
    fold = _LONG_ROW // max(width, 1)
    if width and fold > 1 and rows > 4 * fold:
        whole = rows - rows % fold
        folded = operation.reduce(X[:whole].reshape(-1, fold * width), axis=0)
        X = np.concatenate([folded.reshape(fold, width), X[whole:]])
    result: NDArray[Any] = operation.reduce(X, axis=0)
    return result


def gaps(X: Floats) -> Ints:
    """How many cells of each column are NaN."""

    def piece(rows: slice) -> Ints:
        empty = np.isnan(X[rows])
        return _down(np.add, empty) if empty.any() else np.zeros(X.shape[1], np.int64)

    counts: Ints = np.sum(parallel.each(piece, row_slices(*X.shape)), axis=0)
    return counts


def extremes(X: Matrix) -> tuple[Floats, Floats]:
    """The least and the greatest, ignoring NaN."""
    if is_sparse(X):
        return _sparse_extremes(X, np.bincount(X.indices, minlength=X.shape[1]))
    pieces = parallel.each(
        lambda rows: (_down(np.fmin, X[rows]), _down(np.fmax, X[rows])), row_slices(*X.shape)
    )
    lows, highs = zip(*pieces, strict=True)
    return np.fmin.reduce(lows), np.fmax.reduce(highs)


def order_statistics(X: Matrix, weights: Floats | None = None) -> Floats:
    """Three rows: the least, the median and the greatest, ignoring NaN; 0 if all are NaN."""
    if is_sparse(X):
        stored = np.bincount(X.indices, minlength=X.shape[1])
        low, high = _sparse_extremes(X, stored)
        medians = np.zeros(X.shape[1])
        if weights is None:
            shares = stored / X.shape[0]
        else:
            shares = _stored_sums(X, np.ones(X.nnz), weights) / weights.sum()
        if len(crowded := np.flatnonzero(shares >= 0.5 - _TIE)):
            medians[crowded] = order_statistics(X[:, crowded].toarray(), weights)[1]
        return np.array([low, medians, high])

    def piece(columns: slice) -> Floats:
        series = _transposed(X[:, columns])
        low, lower, upper, high = (
            _ends_and_middles(series) if weights is None else _weighted_middles(series, weights)
        )
        return np.array([low, np.where(lower == upper, lower, lower / 2 + upper / 2), high])

    width = max(_CELLS_IN_PIECE // len(X), min(X.shape[1] // 2, 8), 1)
    return np.hstack(parallel.each(piece, parallel.slices(X.shape[1], width)))


def _sparse_extremes(X: Matrix, stored: Ints) -> tuple[Floats, Floats]:
    """`stored` counts each column's cells. One that is not full has a 0 among its values."""
    full = stored == X.shape[0]
    low, high = np.where(full, np.inf, 0.0), np.where(full, -np.inf, 0.0)
    np.minimum.at(low, X.indices, X.data)
    np.maximum.at(high, X.indices, X.data)
    return low, high


def _transposed(X: Floats) -> Floats:
    """A copy, made from a few rows at a time so that they stay in the cache."""
    columns = np.empty(X.shape[::-1])
    for rows in parallel.slices(len(X), _ROWS_TRANSPOSED_AT_ONCE):
        columns[:, rows] = X[rows].T
    return columns


def _ends_and_middles(series: Floats) -> Floats:
    """Of each series, which this reorders: its least, two middle and greatest numbers."""
    length = series.shape[1]
    series.partition(length // 2)  # NaN goes last, as it does in a sort
    below, above = series[:, : (length + 1) // 2], series[:, length // 2 :]
    found = np.array([below.min(axis=1), below.max(axis=1), above[:, 0], above.max(axis=1)])
    if len(with_gaps := np.flatnonzero(np.isnan(found[-1]))):
        ordered = np.sort(series[with_gaps])
        last = np.maximum(length - np.isnan(ordered).sum(axis=1) - 1, 0)
        places = np.array([0 * last, last // 2, (last + 1) // 2, last])
        found[:, with_gaps] = np.nan_to_num(ordered[np.arange(len(last)), places])
    return found


def _weighted_middles(series: Floats, weights: Floats) -> Floats:
    """As `_ends_and_middles`. The middles are where half of the weight is reached, and passed."""
    order = np.argsort(series)
    ordered = np.take_along_axis(series, order, axis=1)
    known = ~np.isnan(ordered)
    running = np.cumsum(weights[order] * known, axis=1)
    total = running[:, -1:]
    reached = np.argmax(running >= (0.5 - _TIE) * total, axis=1)
    passed = np.argmax(running > (0.5 + _TIE) * total, axis=1)
    last = np.maximum(known.sum(axis=1) - 1, 0)
    places = np.array([0 * last, reached, passed, last])
    found: Floats = np.nan_to_num(ordered[np.arange(len(last)), places])
    return found


def _stored_sums(X: Matrix, values: Floats, weights: Floats | None) -> Floats:
    """By column, the weighted sum of `values`, which has one for each cell that X stores."""
    cells = csr_array((values, X.indices, X.indptr), shape=X.shape)
    total: Floats = (np.ones(X.shape[0]) if weights is None else weights) @ cells
    return total


def safe_units(low: Floats, high: Floats) -> Floats:
    """Powers of two in which sums and squares neither overflow nor vanish; mostly 1."""
    exponents = np.frexp(np.fmax(np.abs(low), np.abs(high)))[1]
    units = np.ones(exponents.shape)
    np.ldexp(units, exponents - 1, out=units, where=np.abs(exponents) > 300)
    return units


def sums(
    X: Matrix, units: Floats, about: Floats | None = None, weights: Floats | None = None
) -> Floats:
    """The sum of X / units, or of its squared distances from `about`. NaN counts as 0."""
    if is_sparse(X):
        return _sparse_sums(X, units, about, weights)
    ordinary = (units == 1).all()

    def piece(rows: slice) -> Floats:
        values = X[rows] if ordinary else X[rows] / units
        if about is not None:
            values = values - about
            values *= values
        if weights is not None:
            values = values * weights[rows, None]
        total = _down(np.add, values)
        return _down(np.add, np.nan_to_num(values)) if np.isnan(total).any() else total

    pieces = row_slices(len(X), X.shape[1], CELLS_IN_CACHE)
    return np.asarray(np.sum(parallel.each(piece, pieces), axis=0))


def _sparse_sums(X: Matrix, units: Floats, about: Floats | None, weights: Floats | None) -> Floats:
    values = X.data if (units == 1).all() else X.data / units.take(X.indices)
    if about is None:
        return _stored_sums(X, values, weights)
    squares = _stored_sums(X, (values - about.take(X.indices)) ** 2, weights)
    zeros = X.shape[0] - np.bincount(X.indices, minlength=X.shape[1])
    if weights is not None:  # rounding must not leave a full column with a trace of zeros
        unstored = weights.sum() - _stored_sums(X, np.ones(X.nnz), weights)
        zeros = np.where(zeros > 0, np.maximum(unstored, 0), 0)
    return np.asarray(squares + zeros * about**2)


def total_weight(X: Matrix, weights: Floats | None) -> float:
    return float(X.shape[0] if weights is None else weights.sum())
