"""The dense product of two matrices, either of which may be sparse."""

import numpy as np
from scipy.sparse import csr_array, safely_cast_index_arrays

from marginline.numerics.arrays import Floats, Matrix, dense, is_sparse

# Fewer values than this are left to NumPy, so that small requests never wait for the compiler.
FEW_VALUES = 1 << 15


def product(left: Matrix, right: Matrix) -> Floats:
    if not (is_sparse(left) and is_sparse(right)):
        return dense(left @ right)
    if left.shape[0] * right.shape[1] < FEW_VALUES:
        return dense(_compact(left) @ right)
    from marginline.numerics.kernels.loops import add_product, parts

    result = np.zeros((left.shape[0], right.shape[1]))
    add_product(result, parts(left), parts(right))
    return result


def transposed(X: Matrix) -> Matrix:
    """As the right side of a `product` must be, or each product would copy it."""
    return _compact(X).T.tocsr() if is_sparse(X) else np.ascontiguousarray(X.T)


def _compact(X: Matrix) -> Matrix:
    """SciPy widens the indices of one side to match those of the other."""
    if X.indices.dtype == np.int32:
        return X
    return csr_array((X.data, *safely_cast_index_arrays(X)), X.shape)
