"""The kernel between some points and themselves. It is symmetric, so half of it is computed."""

from collections.abc import Iterator

import numpy as np

from marginline.numerics import parallel
from marginline.numerics.arrays import Floats
from marginline.numerics.kernels.gram import Gram, LiftedRows

_BAND = 376  # rows
_SHARES = 32  # of the bands, each with sums of its own


def square_matrix(points: LiftedRows) -> Floats:
    """(points, points), in the points' own precision."""
    K = np.empty((len(points), len(points)), points.lifted.dtype)

    @np.errstate(all="ignore")
    def fill(columns: slice) -> None:
        for rows, values in _tiles(points, columns):
            K[columns, rows] = values.T
            K[rows, columns] = values

    parallel.each(fill, parallel.slices(len(points), _BAND))
    return K


def square_sums(points: LiftedRows, weights: Floats) -> Floats:
    """The matrix times `weights`. Overflow is silent, and shows in the result."""

    @np.errstate(all="ignore")
    def share(bands: list[slice]) -> Floats:
        sums = np.zeros(len(points))
        for columns in bands:
            for rows, values in _tiles(points, columns):
                sums[rows] += values @ weights[columns]
                if rows != columns:
                    sums[columns] += weights[rows] @ values
        return sums

    bands = parallel.slices(len(points), _BAND)
    shares = [bands[first::_SHARES] for first in range(_SHARES)]
    sums: Floats = np.sum(parallel.each(share, shares), axis=0)
    return sums


def _tiles(points: LiftedRows, columns: slice) -> Iterator[tuple[slice, Floats]]:
    """A band of columns, from the diagonal down."""
    gram = Gram(points[columns])
    for rows in parallel.slices(len(points), _BAND)[columns.start // _BAND :]:
        yield rows, gram.values(points[rows])
