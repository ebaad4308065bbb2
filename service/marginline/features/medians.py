"""Exact column medians. A tall matrix takes one pass, in which only its middle values are kept."""

import numpy as np

from marginline import parallel
from marginline.arrays import Floats, Ints, Matrix, is_sparse
from marginline.compiled import compiled, frozen

_TALL = 5000
_CELLS_IN_PIECE = 1 << 19  # worth a thread


def column_medians(X: Matrix) -> Floats:
    """Ignoring NaN; 0 for a column that has nothing else."""
    if is_sparse(X):
        result = np.zeros(X.shape[1])
        crowded = np.flatnonzero(2 * np.bincount(X.indices, minlength=X.shape[1]) >= X.shape[0])
        result[crowded] = column_medians(X[:, crowded].toarray())
        return result
    if len(X) < _TALL or not X.shape[1]:
        return _by_sorting(X)
    X = frozen(X)
    pieces = parallel.slices(
        X.shape[1], max(_CELLS_IN_PIECE // len(X), min(X.shape[1] // 2, 16), 1)
    )
    return np.concatenate(parallel.each(lambda columns: _by_bracketing(X, columns), pieces))


def _by_sorting(X: Floats) -> Floats:
    ordered, filled = _sorted_columns(X)
    columns = np.arange(len(ordered))
    return _between(ordered[columns, (filled - 1) // 2], ordered[columns, filled // 2], filled)


def _by_bracketing(X: Floats, columns: slice) -> Floats:
    """A sample gives two values that almost surely enclose each median. If not, it is sorted."""
    size = int(len(X) ** (2 / 3))
    sample, filled = _sorted_columns(X[:: len(X) // size, columns])
    each = np.arange(len(sample))
    reach = 2 * np.sqrt(filled)  # four standard errors
    low, high = (
        sample[each, np.clip(filled / 2 + side * reach, 0, filled - 1).astype(np.int64)]
        for side in (-1, 1)
    )
    inside = np.empty((len(sample), int(8 * len(X) / np.sqrt(size))))
    under, to_low, kept, to_high, total = _bracket(X, columns.start, low, high, inside)
    # Ranks past the kept values fall on `high`, and those before them on `low`.
    width = kept.max() + 1
    middle = np.where(np.arange(width) < kept[:, None], inside[:, :width], high[:, None])
    middle.sort(axis=1)
    ranks = np.array([(total - 1) // 2, total // 2])
    lower, upper = np.where(
        ranks < to_low, low, middle[each, np.clip(ranks - to_low, 0, width - 1)]
    )
    result = _between(lower, upper, total)
    missed = np.flatnonzero(
        (ranks[0] < under) | (ranks[1] >= to_high) | (kept == inside.shape[1] - 1)
    )
    if len(missed):
        result[missed] = _by_sorting(X[:, columns.start + missed])
    return result


@compiled
def _bracket(X: Floats, first: int, low: Floats, high: Floats, inside: Floats) -> Ints:
    """Fills `inside` with the values strictly between `low` and `high`. Counts, for each column,
    those under low, up to low, kept, up to high, and not NaN."""
    counts = np.zeros((5, len(low)), np.int64)
    last = inside.shape[1] - 1
    for start in range(0, len(X), 256):  # a band of rows stays in the cache for all the columns
        for column in range(len(low)):
            least, most = low[column], high[column]
            under = to_low = to_high = total = 0
            kept = counts[2, column]
            for row in range(start, min(start + 256, len(X))):
                value = X[row, first + column]
                under += value < least
                to_low += value <= least
                to_high += value <= most
                total += value == value
                inside[column, kept] = value
                kept = min(kept + ((value > least) & (value < most)), last)
            counts[0, column] += under
            counts[1, column] += to_low
            counts[2, column] = kept
            counts[3, column] += to_high
            counts[4, column] += total
    return counts


def _sorted_columns(X: Floats) -> tuple[Floats, Ints]:
    """Each column in order with NaN last, and how many of its values are not NaN."""
    ordered = np.array(X.T, order="C")
    ordered.sort(axis=1)
    return ordered, len(X) - np.isnan(ordered).sum(axis=1)


def _between(lower: Floats, upper: Floats, filled: Ints) -> Floats:
    return np.where(filled > 0, np.where(lower == upper, lower, lower / 2 + upper / 2), 0.0)
