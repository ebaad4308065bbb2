"""From what scikit-learn's users pass to what the solvers take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils import check_array

from marginline.numerics.arrays import Floats, Matrix, is_sparse
from marginline.numerics.kernels import gamma_for

MATRIX_FORM: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


def canonical(X: Matrix) -> Matrix:
    """Sparse rows as an array with each cell stored once and in order. `X` is left as it is."""
    if not is_sparse(X):
        return X
    rows = csr_array(X, copy=True)
    rows.sum_duplicates()
    return rows


def row_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(rows, 1.0 if sample_weight is None else sample_weight)
    weights: Floats = check_array(
        sample_weight,
        dtype=np.float64,
        ensure_2d=False,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, which leaves nothing to learn from.")
    return weights


@np.errstate(all="ignore")
def resolved_gamma(gamma: str | float, X: Matrix) -> float:
    """As in scikit-learn, "scale" counts every row alike, whatever its weight."""
    if gamma == "auto":
        return float(1 / X.shape[1])
    if gamma == "scale":
        if (found := gamma_for(X)) is None:
            raise ValueError("X is too large or too small for gamma='scale'. Scale its columns.")
        return found
    return float(gamma)
