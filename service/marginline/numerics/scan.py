"""Each column's mean, minimum and maximum, in one compiled pass."""

import numpy as np

from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Matrix, is_sparse
from marginline.numerics.compiled import compiled, frozen
from marginline.numerics.statistics import extremes, row_slices


def means_and_extremes(X: Matrix) -> tuple[Floats, Floats, Floats]:
    if is_sparse(X):
        return sparse_means(X), *extremes(X)
    X = frozen(X)
    scans = np.array(parallel.each(lambda rows: _scan(X[rows], X[0]), row_slices(*X.shape)))
    return X[0] + scans[:, 0].sum(axis=0) / len(X), scans[:, 1].min(axis=0), scans[:, 2].max(axis=0)


def sparse_means(X: Matrix) -> Floats:
    means: Floats = np.full(X.shape[0], 1 / X.shape[0]) @ X
    return means


@compiled
def _scan(X: Floats, first: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's sum of differences from `first`, minimum and maximum, in one pass."""
    total, low, high = np.zeros(len(first)), first.copy(), first.copy()
    for row in range(X.shape[0]):
        for column in range(X.shape[1]):
            value = X[row, column]
            total[column] += value - first[column]
            low[column] = min(low[column], value)
            high[column] = max(high[column], value)
    return total, low, high
