"""Weighted sums of kernel values, formed in tiles that stay in the cache."""

from functools import cached_property

import numpy as np

from marginline import parallel
from marginline.arrays import Floats, Matrix, dense, is_sparse
from marginline.kernels.gram import FEW_VALUES, Gram, Lift, Points
from marginline.kernels.kernel import Kernel

_TILE_VALUES = 1 << 16
_TILE_VECTORS = 512
_PIECE_VALUES = 1 << 19  # worth handing to another thread


class Sums:
    """Σ coefficient · K(x, vector), for each column of `coefficients` (vectors, sums)."""

    def __init__(self, vectors: Points, coefficients: Matrix) -> None:
        self._vectors = vectors
        self._coefficients = coefficients

    def at(self, points: Points) -> Floats:
        """(points, sums). Overflow is silent, and shows in the result."""
        if len(points) * len(self._vectors) < FEW_VALUES or len(points) == 1:
            gram, weights = self._whole
            sums: Floats = (weights @ gram.values(points).T).T
            return sums
        sums = np.zeros((len(points), self._coefficients.shape[1]))
        height, tiles = self._tiles

        @np.errstate(all="ignore")
        def fill(piece: list[slice]) -> None:
            for rows in piece:
                some = points[rows]
                for gram, weights in tiles:
                    sums[rows] += (weights @ gram.values(some).T).T

        bands = parallel.slices(len(points), height)
        per_piece = _PIECE_VALUES // (height * len(self._vectors)) + 1
        parallel.each(fill, [bands[piece] for piece in parallel.slices(len(bands), per_piece)])
        return sums

    @cached_property
    def _whole(self) -> tuple[Gram, Matrix]:
        return Gram(self._vectors), self._coefficients.T

    @cached_property
    def _tiles(self) -> tuple[int, list[tuple[Gram, Matrix]]]:
        """The rows in a tile, and each tile's vectors with their coefficients."""
        count = len(self._vectors)
        if is_sparse(self._vectors.lifted):  # each cut would cost an index over all the terms
            return 4 * _TILE_VALUES // count + 1, [self._whole]
        width = -(-count // -(-count // _TILE_VECTORS))
        return _TILE_VALUES // width, [
            (Gram(self._vectors[part]), self._coefficients[part].T)
            for part in parallel.slices(count, width)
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
        self._batch = max((1 << 22) * vectors.shape[0] // max(vectors.size, 1), 1)

    @np.errstate(all="ignore")
    def scores(self, X: Matrix) -> Floats:
        """(rows, separators)."""
        if X.shape[0] > self._batch:  # lifting copies the rows, and may make them dense
            batches = parallel.slices(X.shape[0], self._batch)
            return np.concatenate([self.scores(X[batch]) for batch in batches])
        scores = self._sums.at(self._lift(X))
        if not np.isfinite(scores).all():
            raise self._kernel.overflow()
        return scores
