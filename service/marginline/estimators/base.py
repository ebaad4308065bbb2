"""What the three estimators share: from checked input to solutions, attributes and scores."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from marginline.errors import InvalidInput, listing
from marginline.estimators.inputs import MATRIX_FORM, canonical, resolved_gamma
from marginline.estimators.threads import on_own_threads
from marginline.model import KernelScorer, LinearScorer, Scorer
from marginline.numerics.arrays import Floats, Ints, Matrix, dense, is_sparse, stacked
from marginline.numerics.kernels import Kernel
from marginline.solvers.certificate import LINEAR_TOLERANCE
from marginline.solvers.choice import solve
from marginline.solvers.hinge import Hinge
from marginline.solvers.solution import Certificate

_KERNEL_VIOLATION = 1e-4  # the kernel solver goes at least this far


class Part(NamedTuple):
    """What is kept of one separator's solution."""

    rows: Ints  # its support vectors
    coefficients: Floats
    weights: Matrix  # one row, which with a kernel is empty
    bias: float
    certificate: Certificate
    steps: int


class SupportVectorMachine(BaseEstimator):  # type: ignore[misc]
    """A `fit` checks its input, calls `_solve` for each separator, and then `_keep`."""

    _kernel_names: ClassVar[tuple[str, ...]] = ("linear", "poly", "rbf")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def coef_(self) -> Matrix:
        """(separators, features): the weights of a linear model."""
        check_is_fitted(self)
        if self._kernel is not None:
            raise AttributeError("Only a model with kernel='linear' has coef_.")
        return self._like_input(self._weights.copy())

    def _check_parameters(self) -> None:
        """Hold them to the namesake's rules, and then to what the solvers can do."""
        self._validate_params()
        if self.kernel not in self._kernel_names:
            raise self._unsupported("kernel", f"Use one of {listing(self._kernel_names)}.")
        if self.kernel == "poly" and self.coef0 < 0:
            raise self._unsupported("coef0", "Below 0 the problem is not convex.")
        finest = LINEAR_TOLERANCE if self.kernel == "linear" else _KERNEL_VIOLATION
        if self.tol < finest:
            raise self._unsupported("tol", f"With this kernel the solver works to {finest:g}.")
        if self.verbose:
            raise self._unsupported("verbose", "Read n_iter_ and duality_gap_ after the fit.")

    def _unsupported(self, parameter: str, advice: str) -> ValueError:
        setting = f"{parameter}={getattr(self, parameter)!r}"
        return ValueError(f"{type(self).__name__} does not support {setting}. {advice}")

    def _kernel_for(self, X: Matrix) -> Kernel | None:
        if self.kernel == "linear":
            return None
        gamma = resolved_gamma(self.gamma, X)
        if self.kernel == "rbf":
            return Kernel("rbf", gamma)
        return Kernel("poly", gamma, int(self.degree), float(self.coef0))

    def _solve(self, problem: Hinge, kernel: Kernel | None, rows: Ints) -> Part:
        """The problem is of these training rows."""
        with on_own_threads(), _as_value_error():
            solution = solve(problem, kernel)
        if not solution.certificate.converged:
            warnings.warn(
                f"The solver stopped at a duality gap of {solution.certificate.duality_gap:.2g}, "
                "short of the optimum. Scale the features, for example with StandardScaler.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self._check_steps(solution.iterations)
        used = np.flatnonzero(solution.coefficients)
        return Part(
            rows[used],
            solution.coefficients[used],
            np.empty((1, 0)) if solution.weights is None else solution.weights[None],
            solution.bias,
            solution.certificate,
            solution.iterations,
        )

    def _check_steps(self, steps: int) -> None:
        # Not refused, because scikit-learn's own checks set it.
        if 0 <= self.max_iter < steps:
            warnings.warn(
                f"{type(self).__name__} does not stop at max_iter={self.max_iter}, and took "
                f"{steps} steps. Leave it at -1: the solvers limit their own work.",
                stacklevel=4,
            )

    def _keep(
        self,
        X: Matrix,
        kernel: Kernel | None,
        parts: Sequence[Part],
        support: Ints,
        coefficients: Matrix,
    ) -> None:
        """`support` indexes `X`, and `coefficients` is sparse, (separators, support vectors)."""
        self._kernel, self._coefficients = kernel, coefficients
        self._weights = stacked([each.weights for each in parts])
        self.intercept_: Floats = np.array([each.bias for each in parts])
        self.support_ = support.astype(np.int32)
        self.support_vectors_ = X[support]
        self.shape_fit_ = X.shape
        self.fit_status_ = int(not all(each.certificate.converged for each in parts))
        self.duality_gap_ = max(each.certificate.duality_gap for each in parts)

    def _keep_one(self, X: Matrix, kernel: Kernel | None, part: Part) -> None:
        """For a model with one separator and no classes."""
        self._keep(X, kernel, [part], part.rows, csr_array(part.coefficients[None]))
        self.dual_coef_ = self._like_input(part.coefficients[None])
        self.n_support_ = np.array([len(part.rows)], np.int32)
        self.n_iter_: int | Ints = part.steps

    def _like_input(self, values: Matrix) -> Matrix:
        """scikit-learn's coefficients are sparse if the training rows were."""
        return csr_array(values) if is_sparse(self.support_vectors_) else dense(values)

    def _scores(self, X: ArrayLike) -> Floats:
        """(rows, separators)."""
        check_is_fitted(self)
        rows = canonical(validate_data(self, X, reset=False, **MATRIX_FORM))
        with on_own_threads(), _as_value_error():
            return self._scorer().scores(rows)

    def _scorer(self) -> Scorer:
        """Not kept between calls, as a kernel's holds compiled loops, which do not pickle."""
        if self._kernel is None:
            return LinearScorer(self._weights, self.intercept_, None)
        vectors = self.support_vectors_
        return KernelScorer(self._kernel, vectors, self._coefficients, self.intercept_, None)


@contextmanager
def _as_value_error() -> Iterator[None]:
    """It is what scikit-learn's users catch."""
    try:
        yield
    except InvalidInput as error:
        raise ValueError(error.detail) from None
