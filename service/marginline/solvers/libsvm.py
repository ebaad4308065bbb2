"""scikit-learn's `SVC`, which is LIBSVM, run for comparison and judged like our own solvers."""

import warnings
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from marginline.errors import InvalidInput
from marginline.numerics.arrays import Floats, Matrix, dense, is_sparse
from marginline.numerics.kernels import Expansion, Kernel
from marginline.solvers.kernel import certified
from marginline.solvers.linear import certify_linear
from marginline.solvers.solution import Report, Solution, silent

# With no limit, SVC never returns from some badly scaled problems.
_MOST_ITERATIONS = 100_000_000


@np.errstate(all="ignore")
def solve_libsvm(
    X: Matrix, signs: Floats, costs: Floats, kernel: Kernel | None, report: Report = silent
) -> Solution:
    """No `kernel` means the linear one."""
    # SVC loses its precision far from the origin. A shift would change a polynomial kernel.
    movable = not is_sparse(X) and (kernel is None or kernel.name == "rbf")
    centre = X.mean(axis=0) if movable else np.zeros(X.shape[1])
    rows = X - centre if movable else X
    svc = _fit(rows, signs, costs, kernel)

    alpha = np.zeros(len(signs))
    alpha[svc.support_] = np.abs(dense(svc.dual_coef_)[0])
    bias, steps = float(svc.intercept_[0]), int(svc.n_iter_[0])
    if kernel is None:
        weights = np.array(dense(svc.coef_)[0])
        scores = rows @ weights + bias
        certificate = certify_linear(rows, signs, costs, alpha, weights, bias)
        bias -= float(weights @ centre)
        solution = Solution(alpha, weights, bias, scores, certificate, steps)
    else:
        expansion = Expansion(kernel, X[svc.support_], csc_array(svc.dual_coef_.T))
        solution = certified(alpha, bias, expansion.scores(X)[:, 0], signs, costs, steps)
    report(1.0, {"duality_gap": solution.certificate.duality_gap})
    return solution


def _fit(X: Matrix, signs: Floats, costs: Floats, kernel: Kernel | None) -> Any:
    # Imported here, as scikit-learn costs every worker most of a second and 60 MB.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    settings = asdict(kernel) if kernel else {"name": "linear"}
    svc = SVC(kernel=settings.pop("name"), max_iter=_MOST_ITERATIONS, **settings)
    if is_sparse(X):  # SVC takes only 32-bit indexes, and sorts them in place
        X = csr_array((X.data.copy(), X.indices.astype("i4"), X.indptr.astype("i4")), X.shape)
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return svc.fit(X, signs, sample_weight=costs.copy())
    except ValueError as error:
        raise InvalidInput(
            "LIBSVM overflowed on these rows, as it keeps kernel values in single precision. "
            'Fit with scale: "standard", or with solver: "auto".'
        ) from error
