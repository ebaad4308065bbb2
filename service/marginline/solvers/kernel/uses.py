"""Kernel values between uses of rows, computed once for a row however often it is used."""

from dataclasses import dataclass, replace

import numpy as np

from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Ints
from marginline.numerics.kernels.expansion import Sums
from marginline.numerics.kernels.gram import Gram, LiftedRows
from marginline.numerics.kernels.square import square_matrix, square_sums

_WORTH_THREADS = 752  # rows of a kernel matrix


@dataclass(frozen=True, eq=False)
class RowUses:
    points: LiftedRows  # each row once
    owners: Ints | None  # each use's place in `points`; None if they are one to one

    @classmethod
    def repeating(cls, points: LiftedRows, times: int) -> "RowUses":
        return cls(points, np.tile(np.arange(len(points)), times) if times > 1 else None)

    def __getitem__(self, chosen: Ints) -> "RowUses":
        if self.owners is None:
            return RowUses(self.points[chosen], None)
        distinct, owners = np.unique(self.owners[chosen], return_inverse=True)
        if len(distinct) == len(chosen):
            return RowUses(self.points[self.owners[chosen]], None)
        return RowUses(self.points[distinct], owners)

    def in_single_precision(self) -> "RowUses":
        lifted = self.points.lifted.astype(np.float32)
        return RowUses(replace(self.points, lifted=lifted), self.owners)

    def support(self, beta: Floats) -> tuple[LiftedRows, Floats]:
        """The rows whose β, summed over their uses, is not 0, and those sums."""
        summed = self._by_row(beta)
        rows = np.flatnonzero(summed)
        return self.points[rows], summed[rows]

    def sums(self, beta: Floats, at: "RowUses") -> Floats:
        """K β, for each use in `at`."""
        vectors, coefficients = self.support(beta)
        weighted = Sums(vectors, coefficients[:, None].astype(vectors.lifted.dtype))
        if at is self and vectors.is_wide:
            sums, others = np.empty(len(self.points)), self._by_row(beta) == 0
            sums[~others] = square_sums(vectors, coefficients)
            sums[others] = weighted.at(self.points[np.flatnonzero(others)])[:, 0]
        else:
            sums = weighted.at(at.points)[:, 0]
        if not np.isfinite(sums).all():
            raise vectors.kernel.beyond_precision()
        return sums if at.owners is None else sums[at.owners]

    def matrix(self) -> Floats:
        """K, between every two uses."""
        K = _kernel_matrix(self.points)
        return K if self.owners is None else K.take(self.owners, 0).take(self.owners, 1)

    def _by_row(self, beta: Floats) -> Floats:
        return beta if self.owners is None else np.bincount(self.owners, beta).astype(np.float64)


def _kernel_matrix(points: LiftedRows) -> Floats:
    if points.is_wide:
        return square_matrix(points)
    gram = Gram(points)
    if len(points) <= _WORTH_THREADS:
        return gram.values(points)
    K = np.empty((len(points), len(points)))

    @np.errstate(all="ignore")
    def fill(rows: slice) -> None:
        K[rows] = gram.values(points[rows])

    parallel.each(fill, parallel.slices(len(points), 48))
    return K
