"""The caller's matrix as signed rows about a centre, and the way back."""

from dataclasses import dataclass

import numpy as np

from marginline.numerics.arrays import Floats, Ints, is_sparse
from marginline.numerics.compiled import frozen
from marginline.solvers.hinge import Hinge
from marginline.solvers.linear.dense import DenseRows
from marginline.solvers.linear.mirrored import MirroredRows
from marginline.solvers.linear.problem import SignedRows
from marginline.solvers.linear.sparse import SparseRows, column_counts

_CENTRE_SAMPLE = 101


@dataclass(frozen=True)
class CentredRows:
    rows: SignedRows
    terms: Ints  # the columns of the caller's matrix that `rows` holds
    centre: Floats
    extents: Floats  # the largest magnitude in each centred column

    @classmethod
    def of(cls, hinge: Hinge) -> "CentredRows":
        """Centre on a sample's median: a value of the column, so nearby values lose no digit."""
        X, signs = hinge.X, hinge.signs[: hinge.X.shape[0]]
        sample = slice(None, None, 1 + len(signs) // _CENTRE_SAMPLE)
        terms = np.arange(X.shape[1])
        if not is_sparse(X):
            centre = column_medians(X[sample])
            dense, extents = DenseRows.of(X, signs, centre)
            return cls(MirroredRows(dense) if hinge.uses == 2 else dense, terms, centre, extents)

        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        counts = column_counts(frozen(X.indices), X.shape[1])
        terms = np.flatnonzero(counts)
        # A column with a gap holds a 0, so it is no farther from the origin than it is wide.
        centre, full = np.zeros(len(terms)), counts[terms] == len(signs)
        if full.any():
            centre[full] = column_medians(X[sample][:, terms[full]].toarray())
        sparse, extents = SparseRows.of(X, terms, signs, centre)
        return cls(MirroredRows(sparse) if hinge.uses == 2 else sparse, terms, centre, extents)

    def standardise(self) -> Floats:
        """Bring each column of `rows` to an extent of 1, in place, and give the divisors."""
        scales = np.where(self.extents > 0, self.extents, 1.0)
        self.rows.divide(scales)
        return scales

    def plane(self, weights: Floats, bias: float) -> Floats:
        kept = weights[self.terms]
        return np.append(kept, bias + kept @ self.centre)

    def uncentred(self, plane: Floats, width: int) -> tuple[Floats, float]:
        weights = np.zeros(width)
        weights[self.terms] += plane[:-1]
        return weights, float(plane[-1] - plane[:-1] @ self.centre) + 0.0


def column_medians(X: Floats) -> Floats:
    median: Floats = np.sort(X, axis=0)[len(X) // 2].copy()
    return median
