"""The linear solver on problems whose answers are known, and at the edges of its input."""

import math
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_breast_cancer
from sklearn.svm import SVC

from marginline.errors import InvalidInput
from marginline.solvers.hinge import Hinge
from marginline.solvers.linear import certify_linear
from tests.solvers.classify import solve_linear


@pytest.fixture(params=[np.asarray, csr_array], ids=["dense", "sparse"])
def solve(request):
    def solve(X, y=None, C=1000.0):
        X = np.array(X, dtype=float).reshape(len(X), -1)
        X.flags.writeable = False
        y = np.arange(len(X)) >= len(X) / 2 if y is None else np.array(y)
        costs = None if isinstance(C, str) else np.full(len(X), 1.0) * C
        return solve_linear(request.param(X), np.where(y, 1.0, -1.0), costs)

    return solve


def assert_plane(solution, weights, bias):
    assert solution.certificate.converged
    assert solution.weights == pytest.approx(weights, rel=1e-9, abs=1e-12 * max(weights))
    assert solution.bias == pytest.approx(bias, rel=1e-9, abs=1e-12)


def reference_rows():
    random, mixing = np.random.RandomState(42), np.array([[0, -0.23], [0.83, 0.23]])
    return np.vstack([random.randn(300, 2) @ mixing, random.randn(300, 2) @ mixing + 1])


def test_reference_rows(solve):
    solution = solve(reference_rows(), C=1)
    assert solution.weights == pytest.approx([-0.743727, 5.355440], abs=1e-6)
    assert solution.bias == pytest.approx(-2.209649, abs=1e-6)
    assert solution.certificate.objective == pytest.approx(91.302086, abs=1e-6)
    assert np.count_nonzero(solution.alpha) == 107
    assert np.count_nonzero(solution.alpha == 1) == 104


@pytest.mark.parametrize(
    ("C", "objective", "margin"), [(1, 48.8757257, 0.3226649), (100, 2892.08851, 0.0377086)]
)
def test_unscaled_breast_cancer(solve, C, objective, margin):
    solution = solve(*load_breast_cancer(return_X_y=True), C=C)
    assert solution.certificate.converged
    assert solution.certificate.objective == pytest.approx(objective, rel=1e-8)
    assert 1 / np.linalg.norm(solution.weights) == pytest.approx(margin, abs=1e-7)


def test_breast_cancer_is_barely_separable(solve):
    X, y = load_breast_cancer(return_X_y=True)
    solution = solve(X, y, C="hard")
    assert solution.certificate.converged
    assert ((2 * y - 1) * (X @ solution.weights + solution.bias)).min() == pytest.approx(1)


@pytest.mark.parametrize(
    ("X", "C", "weights", "bias", "alpha"),
    [
        ([(0, 0), (6, 8)], 1000, [0.12, 0.16], -1, [0.02, 0.02]),
        ([(0, 0), (6, 8)], "hard", [0.12, 0.16], -1, [0.02, 0.02]),
        ([(0, 0), (0, 2), (4, 0), (4, 2)], 1000, [0.5, 0], -1, [1 / 16] * 4),
        ([(0, 0.5), (0, -2), (0, 2), (0, -0.5)], 1, [0, 0.5], 0, [1, 0.375, 0.375, 1]),
        ([(0, 0), (1, 0)], 1, [1, 0], -0.5, [1, 1]),
        ([(0, 0), (1, 0)], 2, [2, 0], -1, [2, 2]),
        ([(-1, -1), (1, 1)], 1000, [0.5, 0.5], 0, [0.25, 0.25]),
        ([(0, 0, 0), (2, 0, 2)], 1000, [0.5, 0, 0.5], -1, [0.25, 0.25]),
        ([(20, 1), (60, 1)], 1000, [0.05, 0], -2, [0.00125, 0.00125]),
        (1.7e9 + np.array([0, 1, 3, 4]), 1, [1], -1.7e9 - 2, [0, 0.5, 0.5, 0]),
        ([0, 2e4, 1e4, 3e4], 1, [2 / 3e4], -1, [1 / 3, 1, 1, 1 / 3]),
        ([3, -1, -1, -2, 1, 1, 2, -3], 1, [0.5], 0, [1, 1, 1, 0.625, 1, 1, 0.625, 1]),
        ([0, 1e-6, 3e-6, 4e-6], 1e-4, [6e-10], -1.2e-15, [1e-4] * 4),
        ([0, 1e-8, 3e-8, 4e-8], "hard", [1e8], -2, [0, 5e15, 5e15, 0]),
    ],
)
def test_small_problems_solved_by_algebra(solve, X, C, weights, bias, alpha):
    solution = solve(X, C=C)
    assert_plane(solution, weights, bias)
    assert solution.alpha == pytest.approx(alpha, rel=1e-6, abs=0)
    assert [value == C for value in solution.alpha.tolist()] == [value == C for value in alpha]


def test_a_tiny_w_parts_the_classes(solve):
    X = np.array([0, 1e-6, 3e-6, 4e-6])
    solution = solve(X, C=1e-4)
    assert np.sign(X * solution.weights + solution.bias).tolist() == [-1, -1, 1, 1]
    assert np.sign(solution.scores).tolist() == [-1, -1, 1, 1]


def test_a_tiny_w_is_right_when_one_class_outweighs_the_other(solve):
    solution = solve([0, 1e-6, 2e-6, 5e-6], [0, 0, 0, 1], C=1e-4)
    assert_plane(solution, [3e-10], -1)
    assert solution.alpha.tolist() == [0, 0, 1e-4, 1e-4]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    ("X", "y", "bias"),
    [
        ([(0, 0), (1, 1), (0, 1), (1, 0)], [0, 0, 1, 1], 0),
        ([(0, 0), (3, 0), (0, 3), (1, 1)], [0, 0, 0, 1], -1),
        ([(0, 0), (3, 0), (0, 3), (1, 0)], [1, 1, 1, 0], 1),
        ([(5, 5)] * 3, [0, 1, 1], 1),
        ([(0, 0)] * 2, [0, 1], 0),
    ],
)
def test_no_boundary(solve, X, y, bias, unit):
    solution = solve(np.array(X) * unit, y, C=1)
    assert solution.certificate.converged
    assert (solution.weights.tolist(), solution.bias) == ([0, 0], bias)
    with pytest.raises(InvalidInput, match="No straight boundary"):
        solve(np.array(X) * unit, y, C="hard")


def test_a_cost_of_two_is_the_row_twice(solve):
    X, y = reference_rows(), np.arange(600) >= 300
    weighted = solve(X, y, C=1.0 + y)
    repeated = solve(np.vstack([X, X[y]]), np.append(y, y[y]), C=1)
    assert_plane(weighted, repeated.weights, repeated.bias)


def test_sparse_entries_may_be_repeated_and_out_of_order():
    X = csr_array(([8.0, 2.0, 4.0], [2, 0, 0], [0, 0, 3]), shape=(2, 4))
    assert_plane(solve_linear(X, np.array([-1.0, 1.0]), np.ones(2)), [0.12, 0, 0.16, 0], -1)
    assert X.indices.tolist() == [2, 0, 0]


@pytest.mark.parametrize("unit", [1e-320, 1e-300, 1e-49, 1e-20, 1, 1e20, 1e49, 1e300, 4e307])
@pytest.mark.parametrize("C", [1e-300, 1e-50, 1, 1e20, 1e50, 1e300, "hard"])
@pytest.mark.parametrize("y", [[0, 0, 1, 1, 1], [0, 1, 0, 1, 1]])
def test_absurd_sizes_give_finite_numbers_or_advice(solve, unit, C, y):
    X = np.array([(-4, 1), (-1, 1), (0, 1), (3, 1), (4, 1)]) * unit
    if not 1e-50 < unit < 1e50 or C in (1e-300, 1e300):
        with pytest.raises(InvalidInput, match="Scale"):
            solve(X, y, C)
    elif C == "hard" and y[1]:
        with pytest.raises(InvalidInput, match="No straight boundary"):
            solve(X, y, C)
    else:
        solution = solve(X, y, C)
        certificate = solution.certificate
        numbers = [*solution.alpha, *solution.weights, *solution.scores, solution.bias]
        assert all(map(math.isfinite, [*numbers, certificate.objective, certificate.duality_gap]))
        # Beyond this, a multiplier's last digit outweighs w, and no proof fits in a double.
        assert certificate.converged or (C != "hard" and C * unit**2 > 1e20)
        if certificate.converged and not y[1] and (C == "hard" or C * unit**2 > 2):
            assert_plane(solution, [2 / unit, 0], 1)


def test_progress_rises_to_one_and_ends_with_the_certified_gap():
    events = []
    signs = np.repeat([-1.0, 1.0], 300)
    solution = solve_linear(
        reference_rows(), signs, np.ones(600), lambda *event: events.append(event)
    )
    fractions = [fraction for fraction, _ in events]
    assert fractions == sorted(fractions)
    assert len(set(fractions)) > 5
    assert all(0 <= fields["duality_gap"] <= 1 for _, fields in events)
    assert events[-1] == (1.0, {"duality_gap": solution.certificate.duality_gap})


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_another_solvers_gap_covers_its_true_error(form):
    X, signs, costs = reference_rows(), np.repeat([-1.0, 1.0], 300), np.ones(600)
    ours = solve_linear(X, signs, costs)
    problem = Hinge.classification(form(X), signs, costs)
    assert certify_linear(problem, ours.alpha, ours.weights, ours.bias).converged

    svc = SVC(kernel="linear", tol=0.1).fit(X, signs)
    alpha = np.zeros(600)
    alpha[svc.support_] = abs(svc.dual_coef_[0])
    theirs = certify_linear(problem, alpha, svc.coef_[0], svc.intercept_[0])
    assert not theirs.converged
    assert 0 < 1 - ours.certificate.objective / theirs.objective <= theirs.duality_gap < 0.05


def test_a_fit_loads_no_slow_library():
    script = """
import sys, numpy
from marginline.solvers.choice import solve
from marginline.solvers.hinge import Hinge
solve(Hinge.classification(numpy.eye(2), numpy.array([-1.0, 1.0]), None), None)
print(sorted({"scipy.optimize", "scipy.stats", "sklearn"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_rows_of_one_sign_need_no_boundary(solve):
    solution = solve([0, 1, 5], [1, 1, 1])
    assert solution.certificate.converged
    assert (solution.weights.tolist(), solution.bias, solution.alpha.sum()) == ([0], 1, 0)
