"""The hinge problem filled in for novelty, against algebra and `OneClassSVM`."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.svm import OneClassSVM

from marginline.errors import InvalidInput
from marginline.numerics.kernels import Kernel
from marginline.solvers.choice import solve
from marginline.solvers.hinge import Hinge
from tests.kernel_oracle import kernel_matrix

RBF, POLY = Kernel("rbf", 0.5), Kernel("poly", 0.5, 2, 1.0)


def cloud(rows):
    return np.random.default_rng(0).normal(size=(rows, 3))


def frontier(X, nu, kernel=RBF, weight=1.0, solver="auto"):
    solution = solve(Hinge.novelty(X, nu, weight * np.ones(X.shape[0])), kernel, solver)
    assert solution.certificate.converged or solver == "libsvm"
    return solution


@pytest.mark.parametrize("solver", ["auto", "libsvm"])
def test_two_points(solver):
    X, kernel = np.array([[0.0], [1.0]]), Kernel("rbf", 1.0)
    solution = frontier(X, 0.5, kernel, solver=solver)
    sums = kernel_matrix(kernel, np.array([[0.5], [0], [3]]), X) @ solution.coefficients
    assert sums + solution.bias == pytest.approx([0.094861, 0, -0.674720], abs=1e-6)
    assert solution.certificate.objective == pytest.approx(-(1 + np.exp(-1)) / 4)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("kernel", [RBF, POLY])
@pytest.mark.parametrize(("rows", "nu"), [(10, 0.01), (200, 0.5), (2000, 0.05), (1001, 0.9)])
def test_scores_agree_with_a_tightly_converged_one_class_svm(rows, nu, kernel, form):
    X, weights = cloud(rows), np.resize([1.0, 3.0], rows)
    solution = frontier(form(X), nu, kernel, weights)
    theirs = OneClassSVM(kernel=kernel.name, gamma=0.5, degree=2, coef0=1, nu=nu, tol=1e-7)
    expected = theirs.fit(X, sample_weight=weights).decision_function(X)
    np.testing.assert_allclose(solution.scores, expected, atol=5e-3)
    assert solution.coefficients.sum() == pytest.approx(nu * weights.sum(), rel=1e-11)
    outside = solution.scores < -solution.margin_tolerance
    assert weights @ outside <= nu * weights.sum() <= weights @ (solution.alpha > 0)


@pytest.mark.parametrize("solver", ["auto", "libsvm"])
@pytest.mark.parametrize(("rows", "weight"), [(1, 1.0), (50, 0.1), (500, 1.0)])
def test_at_nu_of_1_the_frontier_passes_through_the_most_usual_row(rows, weight, solver):
    X = cloud(rows)
    solution = frontier(X, 1, weight=weight, solver=solver)
    sums = weight * kernel_matrix(RBF, X, X).sum(axis=1)
    assert solution.certificate.converged
    assert solution.alpha == pytest.approx([weight] * rows, rel=1e-8)
    np.testing.assert_allclose(solution.scores, sums - sums.max(), atol=1e-4)


@pytest.mark.parametrize("weight", [1e-9, 1e9])
def test_the_size_of_the_weights_only_scales_the_scores(weight):
    scores = frontier(cloud(300), 0.1, weight=weight).scores
    np.testing.assert_allclose(scores / weight, frontier(cloud(300), 0.1).scores, atol=1e-3)


def test_an_optimum_of_0_is_certified():
    solution = frontier(cloud(100), 0.1, Kernel("poly", 1.0, 1))
    assert abs(solution.scores).max() < 1e-6


@pytest.mark.parametrize("solver", ["auto", "libsvm"])
def test_a_linear_frontier_is_refused(solver):
    with pytest.raises(InvalidInput, match="origin"):
        frontier(cloud(10), 0.5, None, solver=solver)
