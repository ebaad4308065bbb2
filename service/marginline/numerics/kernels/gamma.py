"""The usual width of a kernel."""

import numpy as np

from marginline.numerics.arrays import Floats, Matrix, is_sparse


@np.errstate(all="ignore")
def gamma_for(X: Matrix, weights: Floats | None = None) -> float | None:
    """scikit-learn's `gamma="scale"`: 1 / (terms × the variance of all the cells).

    None where the cells are too large or too small for that to be a number.
    """
    mean = np.average(X.mean(axis=1), weights=weights)
    if is_sparse(X):
        variance = np.average(X.multiply(X).mean(axis=1), weights=weights) - mean**2
    else:
        variance = np.average(np.square(X - mean).mean(axis=1), weights=weights)
    gamma = 1.0 if variance <= 0 else float(1 / (X.shape[1] * variance))
    return gamma if 0 < gamma < np.inf else None
