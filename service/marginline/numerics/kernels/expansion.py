"""Weighted sums of kernel values, formed in tiles that stay in the cache."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Matrix, dense, is_sparse
from marginline.numerics.kernels.gram import Gram, Lift, LiftedRows
from marginline.numerics.kernels.kernel import Kernel
from marginline.numerics.products import FEW_VALUES

_TILE_ROWS = 248
_TILE_VECTORS = 248  # rows of 2 or 4 kB would all fall in the same sets of the cache
_BAND_ROWS = 32
_PIECE_VALUES = 1 << 19  # worth handing to another thread
_FUSED_SPARSE_TERMS = 2048


class Sums:
    """Σ coefficient · K(x, vector), for each column of `coefficients` (vectors, sums)."""

    def __init__(self, vectors: LiftedRows, coefficients: Matrix) -> None:
        self._vectors = vectors
        self._coefficients = coefficients

    def at(self, points: LiftedRows) -> Floats:
        """(points, sums). Overflow is silent, and shows in the result."""
        if len(points) * len(self._vectors) < FEW_VALUES or len(points) == 1:
            gram, weights = self._whole
            sums: Floats = (weights @ gram.values(points).T).T
            return sums
        sums = np.zeros((len(points), self._coefficients.shape[1]))
        add = self._fused or self._banded or self._add_tiled
        pieces = parallel.slices(len(points), max(_PIECE_VALUES // len(self._vectors), _TILE_ROWS))
        parallel.each(lambda rows: add(sums[rows], points[rows]), pieces)
        return sums

    @np.errstate(all="ignore")
    def _add_tiled(self, sums: Floats, points: LiftedRows) -> None:
        for rows in parallel.slices(len(points), _TILE_ROWS):
            band = points[rows]
            for gram, weights in self._tiles:
                sums[rows] += (weights @ gram.values(band).T).T

    @cached_property
    def _whole(self) -> tuple[Gram, Matrix]:
        return Gram(self._vectors), self._coefficients.T

    @cached_property
    def _fused(self) -> Callable[[Floats, LiftedRows], None] | None:
        """One RBF sum over a modest number of terms has a loop of its own."""
        gram, weights = self._whole
        plain = self._vectors.kernel.name == "rbf" and weights.shape[0] == 1 and not len(gram.far)
        if not plain or self._vectors.is_wide or gram.columns.shape[0] > _FUSED_SPARSE_TERMS:
            return None
        from marginline.numerics.kernels.fused import rbf_adder

        add = rbf_adder(gram.columns.T, weights[0])
        return lambda sums, points: add(sums.reshape(-1), points.lifted)

    @cached_property
    def _banded(self) -> Callable[[Floats, LiftedRows], None] | None:
        """With many sums, adding up the tiles would cost more than their values. So take a few
        points at a time, against all the vectors."""
        if is_sparse(self._vectors.lifted) or self._coefficients.shape[1] <= _TILE_VECTORS:
            return None
        from marginline.numerics.kernels.loops import add_weighted, parts

        weights = parts(self._coefficients.T.tocsr())

        @np.errstate(all="ignore")
        def add(sums: Floats, points: LiftedRows) -> None:
            for rows in parallel.slices(len(points), _BAND_ROWS):
                add_weighted(sums[rows], weights, Gram(points[rows]).values(self._vectors))

        return add

    @cached_property
    def _tiles(self) -> list[tuple[Gram, Matrix]]:
        """Each tile's vectors, with their coefficients."""
        count, lifted = len(self._vectors), self._vectors.lifted
        # A sparse tile has an index over all the terms, and more to set up.
        most = 4 * _TILE_VECTORS + lifted.shape[1] // 100 if is_sparse(lifted) else _TILE_VECTORS
        return [
            (Gram(self._vectors[part]), self._coefficients[part].T)
            for part in parallel.slices(count, math.ceil(count / math.ceil(count / most)))
        ]


class Expansion:
    """The scores of kernel separators, less their biases. Threads may share one."""

    @np.errstate(all="ignore")
    def __init__(self, kernel: Kernel, vectors: Matrix, coefficients: Matrix) -> None:
        """`coefficients` is sparse, (vectors, separators)."""
        self._kernel = kernel
        self._lift = Lift(kernel, vectors)
        few_columns = coefficients.shape[1] <= 16
        self._sums = Sums(
            self._lift(vectors), dense(coefficients) if few_columns else coefficients.tocsr()
        )
        self._batch = max((1 << 22) * max(vectors.shape[0], 1) // max(vectors.size, 1), 1)

    @np.errstate(all="ignore")
    def scores(self, X: Matrix) -> Floats:
        """(rows, separators)."""
        if X.shape[0] > self._batch:  # lifting copies the rows, and may make them dense
            batches = parallel.slices(X.shape[0], self._batch)
            return np.concatenate([self.scores(X[batch]) for batch in batches])
        scores = self._sums.at(self._lift(X))
        if not np.isfinite(scores).all():
            raise self._kernel.beyond_precision()
        return scores
