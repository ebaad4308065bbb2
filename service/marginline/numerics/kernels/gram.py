"""Kernel values by one matrix product.

Both kernels are a function of z·z' + h + h', for a vector z and a number h made from each row:

    rbf     2 ** (z·z' + h + h')          z = sqrt(2 gamma / ln 2) (x - centre)    h = -|z|² / 2
    poly    (z·z' + h + h') ** degree     z = sqrt(gamma) x                        h = coef0 / 2

So a row is lifted to (z, h, 1), and multiplied by the other side's (z', 1, h').
Overflow is left to the caller, who silences it and checks the result.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from marginline.numerics import parallel
from marginline.numerics.arrays import Floats, Ints, Matrix, dense, is_sparse
from marginline.numerics.kernels.kernel import Kernel
from marginline.numerics.products import FEW_VALUES, product

_SPARSE_BELOW = 0.2  # the share of non-zeros at which a dense product is as quick
_SPARSE_FROM = 100  # with fewer rows or terms, a dense matrix is not worth making sparse
_WIDE = 128  # terms, beyond which a dense matrix product is most of the cost of a value
_FAR = 1e4  # an RBF exponent is off by about eps |h|, so past this it is made from differences
_LARGEST = 1e100  # bounds z, so that no RBF product overflows
_NEGLIGIBLE = -64.0  # an exponent


@dataclass(frozen=True, eq=False)
class LiftedRows:
    """Some rows of `X`, lifted."""

    kernel: Kernel
    X: Matrix
    numbers: Ints  # (points,), indexes into X
    lifted: Matrix  # (points, terms + 2)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, which: slice | Ints) -> "LiftedRows":
        return LiftedRows(self.kernel, self.X, self.numbers[which], self.lifted[which])

    @property
    def is_wide(self) -> bool:
        return not is_sparse(self.lifted) and self.lifted.shape[1] > _WIDE

    def sizes(self) -> Floats:
        """A number for each point, such that two points' product bounds the kernel between them."""
        if self.kernel.name == "rbf":
            return np.ones(len(self))
        return (_squares(self.lifted[:, :-2]) + abs(self.kernel.coef0)) ** (self.kernel.degree / 2)


class Lift:
    """The map from rows to points that suits rows like `sample`."""

    def __init__(self, kernel: Kernel, sample: Matrix) -> None:
        rows, terms = sample.shape
        self._kernel = kernel
        self._stretch = math.sqrt(kernel.gamma)
        self._centre: Floats | None = None
        if kernel.name == "rbf":
            self._stretch *= math.sqrt(2 / math.log(2))
        self._sparse = is_sparse(sample) and sample.nnz < _SPARSE_BELOW * rows * terms
        if self._sparse:
            return
        few = np.sort(dense(sample[:: rows // 64 + 1]), axis=0)
        # A median, because one outlier would carry a mean far from all the other rows.
        # It also makes standardised one-hot columns sparse again.
        self._centre = (
            few[len(few) // 2].copy() if kernel.name == "rbf" and rows else np.zeros(terms)
        )
        filled = np.count_nonzero(few != self._centre)
        self._sparse = min(rows, terms) >= _SPARSE_FROM and filled < _SPARSE_BELOW * few.size

    def __call__(self, X: Matrix) -> LiftedRows:
        if self._centre is None:
            X = csr_array(X)
            lifted = self._lift_sparse(X.copy())
        elif self._sparse and X.shape[0] > 1:  # one row is not worth SciPy's set-up
            lifted = self._lift_sparse(_sparse_difference(dense(X), self._centre))
        else:
            lifted = self._lift_dense(dense(X), self._centre)
        return LiftedRows(self._kernel, X, np.arange(X.shape[0]), lifted)

    def _lift_dense(self, X: Floats, centre: Floats) -> Floats:
        lifted = np.ones((X.shape[0], X.shape[1] + 2))
        z = np.subtract(X, centre, out=lifted[:, :-2])
        self._scale(z)
        lifted[:, -2] = self._offsets(z)
        return lifted

    def _lift_sparse(self, z: Matrix) -> Matrix:
        self._scale(z.data)
        tail = np.ones((z.shape[0], 2))
        tail[:, 0] = self._offsets(z)
        return hstack([z, csr_array(tail)], format="csr")

    def _scale(self, values: Floats) -> None:
        values *= self._stretch
        if self._kernel.name == "rbf":
            values.clip(-_LARGEST, _LARGEST, out=values)

    def _offsets(self, z: Matrix) -> Floats | float:
        return -0.5 * _squares(z) if self._kernel.name == "rbf" else self._kernel.coef0 / 2


class Gram:
    """The kernel between fixed `vectors` and any points from the same lift."""

    def __init__(self, vectors: LiftedRows) -> None:
        self._vectors = vectors
        terms = vectors.lifted.shape[1] - 2
        columns = vectors.lifted.T.tocsr() if is_sparse(vectors.lifted) else vectors.lifted.T
        self.columns = columns[np.concatenate([np.arange(terms), [terms + 1, terms]])]
        self._offsets = dense(self.columns[-1:])[0]
        self.far = np.flatnonzero((self._offsets < -_FAR) & (vectors.kernel.name == "rbf"))

    def values(self, points: LiftedRows) -> Floats:
        """(points, vectors), in C order."""
        products = product(points.lifted, self.columns)
        if points.kernel.name == "poly":
            return _power(products, points.kernel.degree)
        if len(self.far):
            self._mend(products, points)
        if products.size < FEW_VALUES:
            return np.exp2(products, out=products)
        from marginline.numerics.kernels.loops import exp2_in_place

        exp2_in_place(products.reshape(-1))
        return products

    def _mend(self, exponents: Floats, points: LiftedRows) -> None:
        """Form again, from the rows themselves, the far vectors' exponents that may matter."""
        doubt = 1e-12 * self._offsets[self.far]
        rows, far = np.nonzero(exponents[:, self.far] > _NEGLIGIBLE + doubt)
        columns, vectors = self.far[far], self._vectors
        row_size = vectors.X.size // vectors.X.shape[0] + 1
        for part in parallel.slices(len(rows), (1 << 18) // row_size + 1):
            steps = points.X[points.numbers[rows[part]]] - vectors.X[vectors.numbers[columns[part]]]
            steps *= math.sqrt(points.kernel.gamma)
            exponents[rows[part], columns[part]] = _squares(steps) / -math.log(2)


def _squares(X: Matrix) -> Floats:
    squares: Floats = X.multiply(X).sum(axis=1) if is_sparse(X) else np.vecdot(X, X)
    return squares


def _sparse_difference(X: Floats, centre: Floats) -> Matrix:
    rows, columns = np.divmod(np.flatnonzero(centre != X), X.shape[1])
    starts = np.searchsorted(rows, np.arange(len(X) + 1))
    return csr_array((X[rows, columns] - centre[columns], columns, starts), X.shape)


def _power(base: Floats, degree: int) -> Floats:
    """By repeated squaring, which is many times quicker than `**`."""
    power = base
    for bit in f"{degree:b}"[1:]:
        power = power * power
        if bit == "1":
            power *= base
    return power
