"""LIBSVM, through scikit-learn, run for comparison and judged like our own solvers."""

import warnings
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from marginline.errors import InvalidInput
from marginline.numerics.arrays import Floats, dense, is_sparse
from marginline.numerics.kernels import Expansion, Kernel
from marginline.solvers.hinge import Hinge
from marginline.solvers.kernel import certified
from marginline.solvers.linear import certify_linear
from marginline.solvers.solution import Solution

# With no limit, LIBSVM never returns from some badly scaled problems.
_MOST_ITERATIONS = 100_000_000
# At nu = 1 its bias is infinite.
_LARGEST_NU = 1 - 1e-12


@np.errstate(all="ignore")
def solve_libsvm(problem: Hinge, kernel: Kernel | None) -> Solution:
    """No `kernel` means the linear one."""
    X = problem.X
    # LIBSVM loses its precision far from the origin. A shift would change a polynomial kernel.
    movable = not is_sparse(X) and (kernel is None or kernel.name == "rbf")
    centre = X.mean(axis=0) if movable else np.zeros(X.shape[1])
    centred = replace(problem, X=X - centre) if movable else problem
    fitted = _fit(centred, kernel)

    coefficients = np.zeros(X.shape[0])
    coefficients[fitted.support_] = dense(fitted.dual_coef_).ravel()
    alpha = np.maximum(problem.margins(coefficients), 0.0)
    bias, steps = float(fitted.intercept_[0]), int(np.sum(fitted.n_iter_))
    if kernel is not None:
        column = csc_array(coefficients[fitted.support_, None])
        sums = Expansion(kernel, X[fitted.support_], column).scores(X)[:, 0]
        return replace(certified(problem, alpha, bias, sums, steps), name="libsvm")
    weights = coefficients @ centred.X
    return Solution(
        name="libsvm",
        alpha=alpha,
        coefficients=coefficients,
        weights=weights,
        bias=bias - float(weights @ centre),
        scores=centred.X @ weights + bias,
        margin_tolerance=2 * fitted.tol,
        certificate=certify_linear(centred, alpha, weights, bias),
        iterations=steps,
    )


def _fit(problem: Hinge, kernel: Kernel | None) -> Any:
    # Imported here, as scikit-learn costs every worker most of a second and 60 MB.
    from sklearn.exceptions import ConvergenceWarning

    estimator, y = _estimator(problem)
    settings = asdict(kernel) if kernel else {"name": "linear"}
    estimator.set_params(kernel=settings.pop("name"), max_iter=_MOST_ITERATIONS, **settings)
    X = problem.X
    if is_sparse(X):  # LIBSVM takes only 32-bit indexes, and they are sorted in place
        X = csr_array((X.data.copy(), X.indices.astype("i4"), X.indptr.astype("i4")), X.shape)
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return estimator.fit(X, y, sample_weight=problem.costs[: len(y)].copy())
    except ValueError as error:
        raise InvalidInput(
            "LIBSVM overflowed on these rows, as it keeps kernel values in single precision. "
            'Fit with scale: "standard", or with solver: "auto".'
        ) from error


def _estimator(problem: Hinge) -> tuple[Any, Floats]:
    """scikit-learn has a class for each task, so read the task and its label off the problem."""
    from sklearn.svm import SVC, SVR, OneClassSVM

    if problem.uses == 2:
        first, second = np.split(problem.targets, 2)
        return SVR(epsilon=max(-np.mean(first + second) / 2, 0.0)), (first - second) / 2
    if problem.balance:
        nu = min(problem.balance / problem.costs.sum(), _LARGEST_NU)
        return OneClassSVM(nu=nu), problem.signs
    return SVC(), problem.signs
