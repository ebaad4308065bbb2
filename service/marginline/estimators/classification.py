"""Classification, with a separator for each pair of classes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn import svm
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from marginline.errors import listing
from marginline.estimators.base import Part, SupportVectorMachine
from marginline.estimators.inputs import MATRIX_FORM, canonical, row_weights
from marginline.estimators.threads import on_own_threads
from marginline.model.heads.classifiers import OneAgainstOne
from marginline.numerics.arrays import Floats, Ints, Matrix
from marginline.numerics.kernels import Kernel
from marginline.solvers.hinge import Hinge
from marginline.solvers.pairs import method_for, solve_pairs
from marginline.solvers.solution import Certificate


class SVC(ClassifierMixin, SupportVectorMachine):  # type: ignore[misc]
    """`sklearn.svm.SVC` on Marginline's solvers. `duality_gap_` bounds the fit's error.

    As there, a score is positive for the second of two classes, but with more classes each
    pair's score is positive for the first of the pair.
    """

    _parameter_constraints = svm.SVC._parameter_constraints

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._check_parameters()
        X, y = validate_data(self, X, y, **MATRIX_FORM)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.class_weight_ = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        weights = self.class_weight_[codes] * row_weights(sample_weight, len(codes))
        self._check_classes(codes, weights)
        X = canonical(X)
        kernel = self._kernel_for(X)

        costs, sides = float(self.C) * weights, self._head.sides
        members = [
            np.flatnonzero((codes == code) & (weights > 0)) for code in range(codes.max() + 1)
        ]
        pairs = np.array(sides if len(sides) == 1 else [each[::-1] for each in sides])
        solved = self._solve_together(X, costs, members, pairs, kernel)
        for index, (negative, positive) in enumerate(pairs.tolist()):
            if index not in solved:
                rows = np.sort(np.concatenate([members[negative], members[positive]]))
                signs = np.where(codes[rows] == positive, 1.0, -1.0)
                problem = Hinge.classification(X[rows], signs, costs[rows])
                solved[index] = self._solve(problem, kernel, rows)

        parts = [solved[index] for index in range(len(pairs))]
        support, coefficients = _gathered(parts, codes)
        self._keep(X, kernel, parts, support, coefficients)
        self.dual_coef_ = self._like_input(self._by_rival(coefficients, codes[support]))
        self.n_support_ = np.bincount(codes[support], minlength=len(self.classes_)).astype(np.int32)
        self.n_iter_ = np.array([each.steps for each in parts])
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """(rows,) for two classes, else (rows, classes), or for "ovo" (rows, pairs)."""
        scores = self._scores(X)
        if len(self.classes_) == 2:
            return scores[:, 0]
        return scores if self.decision_function_shape == "ovo" else self._head.scores(-scores)

    def predict(self, X: Matrix) -> NDArray[Any]:
        scores = self._scores(X)
        if len(self.classes_) == 2:
            return self.classes_.take(scores[:, 0] > 0)
        # Whole votes, and less than a third of a vote that breaks ties.
        votes = self._head.scores(-scores)
        return self.classes_.take(self._head.decide(votes if self.break_ties else votes.round()))

    @property
    def _head(self) -> OneAgainstOne:
        return OneAgainstOne(label="y", classes=tuple(range(len(self.classes_))))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.probability not in (False, "deprecated"):  # scikit-learn's two defaults
            raise self._unsupported("probability", "Wrap it in CalibratedClassifierCV.")
        if self.break_ties and self.decision_function_shape == "ovo":
            raise self._unsupported("break_ties", "It needs decision_function_shape='ovr'.")
        if np.isinf(self.C) and self.kernel != "linear":
            raise self._unsupported("C", "A hard margin needs kernel='linear'.")

    def _check_classes(self, codes: Ints, weights: Floats) -> None:
        totals = np.bincount(codes, weights)
        if len(totals) < 2:
            raise ValueError("y has only one class, and SVC needs at least two.")
        if unusable := self.classes_[~(np.isfinite(totals) & (totals > 0))].tolist():
            raise ValueError(
                "Each class needs a finite weight above zero from class_weight and "
                f"sample_weight. These have none: {listing(unusable)}."
            )

    def _solve_together(
        self, X: Matrix, costs: Floats, members: list[Ints], pairs: Ints, kernel: Kernel | None
    ) -> dict[int, Part]:
        """By index, those of the pairs that are small and give no trouble."""
        if np.isinf(self.C) or not (method := method_for(X, len(members), self.kernel)):
            return {}
        with on_own_threads():
            [found] = solve_pairs(method, X, costs, members, pairs, [1.0], kernel)
        self._check_steps(found.steps.max(initial=0))
        ends = np.append(found.owners.searchsorted(found.pairs), len(found.owners)).tolist()
        return {
            index: Part(
                found.rows[ends[at] : ends[at + 1]],
                found.coefficients[ends[at] : ends[at + 1]],
                found.weights[at : at + 1],
                found.biases[at],
                Certificate(found.objectives[at], found.gaps[at], converged=True),
                found.steps[at],
            )
            for at, index in enumerate(found.pairs.tolist())
        }

    def _by_rival(self, coefficients: Matrix, codes: Ints) -> Floats:
        """LIBSVM's layout: each vector's column has its coefficient against each other class."""
        cells = coefficients.tocoo()
        first, second = self._head.side_codes[cells.row].T
        by_rival = np.zeros((len(self.classes_) - 1, len(codes)))
        by_rival[np.where(codes[cells.col] == first, second - 1, first), cells.col] = cells.data
        return by_rival


def _gathered(parts: Sequence[Part], codes: Ints) -> tuple[Ints, Matrix]:
    """The rows that support any separator, class by class, and each separator's coefficients."""
    values = np.concatenate([each.coefficients for each in parts])
    rows = np.concatenate([each.rows for each in parts])
    starts = np.cumsum([0, *(len(each.rows) for each in parts)])
    coefficients = csr_array((values, rows, starts), (len(parts), len(codes)))
    used = np.unique(coefficients.indices)
    support = used[np.argsort(codes[used], kind="stable")]
    return support, coefficients[:, support]
