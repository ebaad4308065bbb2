"""Regression with a tube inside which errors cost nothing."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import svm
from sklearn.base import RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from marginline.estimators.base import SupportVectorMachine
from marginline.estimators.inputs import MATRIX_FORM, canonical, row_weights
from marginline.numerics.arrays import Floats, Matrix
from marginline.solvers.hinge import Hinge


class SVR(RegressorMixin, SupportVectorMachine):  # type: ignore[misc]
    """`sklearn.svm.SVR` on Marginline's solvers. `duality_gap_` bounds the fit's error."""

    _parameter_constraints = svm.SVR._parameter_constraints

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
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
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._check_parameters()
        if np.isinf(self.C):
            raise self._unsupported("C", "Give it a finite number.")
        X, y = validate_data(self, X, y, **MATRIX_FORM)
        X, labels = canonical(X), check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        costs = float(self.C) * row_weights(sample_weight, len(labels))
        rows, kernel = np.flatnonzero(costs), self._kernel_for(X)
        problem = Hinge.regression(X[rows], labels[rows], float(self.epsilon), costs[rows])
        self._keep_one(X, kernel, self._solve(problem, kernel, rows))
        return self

    def predict(self, X: Matrix) -> Floats:
        return self._scores(X)[:, 0]
