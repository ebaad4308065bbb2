"""Novelty detection: a frontier around the usual rows."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import svm
from sklearn.base import OutlierMixin
from sklearn.utils.validation import validate_data

from marginline.estimators.base import SupportVectorMachine
from marginline.estimators.inputs import MATRIX_FORM, canonical, row_weights
from marginline.numerics.arrays import Floats, Ints, Matrix
from marginline.solvers.hinge import Hinge


class OneClassSVM(OutlierMixin, SupportVectorMachine):  # type: ignore[misc]
    """`sklearn.svm.OneClassSVM` on Marginline's solvers. `duality_gap_` bounds the fit's error."""

    _parameter_constraints = svm.OneClassSVM._parameter_constraints
    _kernel_names = ("poly", "rbf")  # a linear frontier only parts the rows from the origin

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: bool = False,
        max_iter: int = -1,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter

    def fit(self, X: Matrix, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """`y` is ignored."""
        self._check_parameters()
        X = canonical(validate_data(self, X, **MATRIX_FORM))
        weights = row_weights(sample_weight, X.shape[0])
        rows, kernel = np.flatnonzero(weights), self._kernel_for(X)
        problem = Hinge.novelty(X[rows], float(self.nu), weights[rows])
        self._keep_one(X, kernel, self._solve(problem, kernel, rows))
        self.offset_: Floats = -self.intercept_
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """Negative for unusual rows."""
        return self._scores(X)[:, 0]

    def score_samples(self, X: Matrix) -> Floats:
        """The decision function without its intercept."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Matrix) -> Ints:
        """−1 for an unusual row, and +1 for any other."""
        return np.where(self.decision_function(X) < 0, -1, 1)
