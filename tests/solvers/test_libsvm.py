import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_breast_cancer
from sklearn.svm import SVC

from marginline.errors import InvalidInput
from marginline.numerics.kernels import Kernel
from tests.kernel_oracle import scores_at, wavy_classes
from tests.solvers.classify import solve_libsvm, solve_linear


def wide_indexes(X):
    X = csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    X.data.flags.writeable = False
    return X


@pytest.mark.parametrize("form", [np.asarray, wide_indexes])
@pytest.mark.parametrize("kernel", [None, Kernel("rbf", 0.5), Kernel("poly", 0.5, 2, 1.0)])
def test_it_is_svc(kernel, form):
    X, signs = wavy_classes(0, 200, 3)
    X += 1
    costs = np.where(signs > 0, 3.0, 1.0)
    solution = solve_libsvm(form(X), signs, costs, kernel)

    name = kernel.name if kernel else "linear"
    svc = SVC(kernel=name, gamma=0.5, degree=2, coef0=1.0, class_weight={1: 3}).fit(X, signs)
    np.testing.assert_allclose(solution.scores, svc.decision_function(X), atol=1e-2)
    if kernel:
        rebuilt = scores_at(X, solution, X, signs, kernel)
    else:
        rebuilt = X @ solution.weights + solution.bias
    np.testing.assert_allclose(rebuilt, solution.scores, atol=1e-9)
    assert (solution.alpha[signs * solution.scores < 0.99] == costs[signs * rebuilt < 0.99]).all()
    assert solution.certificate.duality_gap < 1e-3


def test_far_from_the_origin():
    X, signs = 1.7e9 + np.array([[0.0], [1], [3], [4]]), np.array([-1.0, -1, 1, 1])
    solution = solve_libsvm(X, signs, np.ones(4), None)
    assert solution.weights == pytest.approx([1])
    assert X @ solution.weights + solution.bias == pytest.approx([-2, -1, 1, 2], abs=1e-3)


def test_an_inexact_answer_is_not_called_converged():
    X, labels = load_breast_cancer(return_X_y=True)
    problem = X, 2.0 * labels - 1, np.ones(len(X))
    certificate = solve_libsvm(*problem, None).certificate
    optimum = solve_linear(*problem).certificate.objective
    assert not certificate.converged
    assert 1e-6 < 1 - optimum / certificate.objective <= certificate.duality_gap


@pytest.mark.parametrize(
    ("unit", "kernel"), [(1e3, Kernel("poly", 1.0, 8)), (1e200, None), (1e200, Kernel("rbf", 1.0))]
)
def test_overflow_is_refused_with_advice(unit, kernel):
    X, signs = unit * np.arange(1.0, 5)[:, None], np.array([-1.0, -1, 1, 1])
    with pytest.raises(InvalidInput, match="scale"):
        solve_libsvm(X, signs, np.full(4, 1000.0), kernel)
