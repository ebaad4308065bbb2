"""Kernel values computed once and kept, for rows that several problems share."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.compiled import compiled, vectorised
from marginline.solvers.kernel.uses import RowUses

_MOST_ROWS = 2800  # their kernel matrix takes 63 MB


@dataclass(frozen=True, eq=False)
class KeptUses(RowUses):
    """Every part shares `points` and `K`, and differs only in its `owners`."""

    owners: Ints
    K: Floats  # between every two points

    def __getitem__(self, chosen: Ints) -> "KeptUses":
        return replace(self, owners=self.owners[chosen])

    def sums(self, beta: Floats, at: RowUses) -> Floats:
        sums = _weighted_rows(self.K, self._by_row(beta))
        if not np.isfinite(sums).all():
            raise self.points.kernel.beyond_precision()
        return sums[at.owners]

    def matrix(self) -> Floats:
        return _between(self.K, self.owners.astype(np.uint32))


def kept_if_small(uses: RowUses) -> RowUses:
    if len(uses.points) > _MOST_ROWS:
        return uses
    K = RowUses(uses.points, None).matrix()
    return KeptUses(uses.points, np.arange(len(K)) if uses.owners is None else uses.owners, K)


@vectorised
def _weighted_rows(K: Floats, weights: Floats) -> Floats:
    sums = np.zeros(len(K))
    for row in range(len(weights)):
        weight = weights[row]
        if weight != 0:
            for column in range(len(K)):
                sums[column] += weight * K[row, column]
    return sums


@compiled
def _between(K: Floats, rows: NDArray[np.uint32]) -> Floats:
    chosen = np.empty((len(rows), len(rows)))
    for i in range(len(rows)):
        for j in range(len(rows)):
            chosen[i, j] = K[rows[i], rows[j]]
    return chosen
