"""Signed rows that are each used twice, the second time with the opposite sign."""

import numpy as np

from marginline.numerics.arrays import Floats, Ints
from marginline.solvers.linear.dense import DenseRows
from marginline.solvers.linear.sparse import SparseRows


class MirroredRows:
    """The matrix A whose lower half is the negative of its upper, which alone is stored."""

    def __init__(self, half: DenseRows | SparseRows) -> None:
        self.half = half
        self.width, self.count = half.width, 2 * half.count
        self.signs: Floats = np.concatenate([half.signs, -half.signs])

    def divide(self, scales: Floats) -> None:
        self.half.divide(scales)

    def take(self, chosen: Ints, extra: Floats | None = None) -> DenseRows | SparseRows:
        """The chosen rows, followed by the dense rows `extra`."""
        taken = self.half.take(chosen % self.half.count, extra)
        signs = np.ones(taken.count)
        signs[np.flatnonzero(chosen >= self.half.count)] = -1
        return taken.times(signs)

    def margins(self, plane: Floats) -> Floats:
        """A v."""
        margins = self.half.margins(plane)
        return np.concatenate([margins, -margins])

    def combine(self, alpha: Floats) -> Floats:
        """Aᵀ α."""
        return self.half.combine(alpha[: self.half.count] - alpha[self.half.count :])


def stored_rows(rows: DenseRows | SparseRows | MirroredRows) -> DenseRows | SparseRows:
    """Each row once."""
    return rows.half if isinstance(rows, MirroredRows) else rows
