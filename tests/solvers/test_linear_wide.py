"""Coordinate descent, its hand-over, many categories and paths of costs, against Clarabel."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import random_array

from marginline.solvers.choice import solve, solve_path
from marginline.solvers.hinge import Hinge
from marginline.solvers.linear import method
from tests.solvers import oracle
from tests.solvers.classify import solve_linear
from tests.solvers.test_linear_large import overlapping, solve_and_check, text_like
from tests.solvers.test_regression import check_linear


def embeddings(rows, terms):
    """Unit vectors with a falling spectrum, off the origin, labelled by a noisy linear rule."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, terms)) / np.sqrt(np.arange(1, terms + 1)) + 0.05
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    scores = X @ random.normal(size=terms) + 0.3 * random.normal(size=rows)
    return X, np.where(scores > np.quantile(scores, 0.6), 1.0, -1.0)


def categories(rows, count, unit=1.0):
    """One feature with `count` categories, between numeric columns."""
    random = np.random.default_rng(0)
    numbers, codes = random.normal(size=(rows, 4)), random.integers(count, size=rows)
    marks = sparse.csr_array((np.ones(rows), (np.arange(rows), codes)))
    X = sparse.hstack([unit * numbers[:, :2], marks, numbers[:, 2:]], format="csr")
    scores = numbers.sum(axis=1) + random.normal(size=count)[codes] + random.normal(size=rows)
    return sparse.csr_array(X), np.sign(scores)


@pytest.fixture(params=["dense", "sparse"])
def wide(request):
    return embeddings(320, 210) if request.param == "dense" else text_like(600, 1500, 12)


@pytest.fixture
def descent_alone(monkeypatch):
    monkeypatch.setattr(method, "_LEAST_PASSES", 5000)


def assert_as_clarabel(X, signs, costs):
    solution = solve_linear(X, signs, costs)
    assert solution.certificate.converged
    weights, bias = oracle.clarabel_plane(X, signs, costs)
    ours = oracle.objective(X, signs, costs, solution.weights, solution.bias)
    assert ours <= oracle.objective(X, signs, costs, weights, bias) * (1 + 1e-8)
    assert ours - oracle.lower_bound(X, signs, costs, solution.alpha) <= 1e-8 * ours
    assert np.linalg.norm(solution.weights - weights) <= 1e-5 * np.linalg.norm(weights)

    margins = signs * (X @ solution.weights + solution.bias)
    assert not solution.alpha[margins > 1 + solution.margin_tolerance].any()
    if costs is not None:
        assert (solution.alpha == costs)[margins < 1 - solution.margin_tolerance].all()
    return solution


@pytest.mark.parametrize("C", [0.01, 1, 30])
def test_descent_with_class_weights(wide, descent_alone, C):
    X, signs = wide
    assert (
        assert_as_clarabel(X, signs, C * np.where(signs > 0, 3, 1.0)).name == "coordinate_descent"
    )


def test_descent_with_duplicates_and_rows_of_zeros(wide, descent_alone):
    X, signs = wide
    chosen = np.r_[: len(signs), :60]
    kept = sparse.diags_array(1.0 * (np.arange(len(chosen)) % 25 > 0))
    X, signs = kept @ X[chosen], signs[chosen]
    signs[-20:] *= -1
    assert assert_as_clarabel(X, signs, np.ones(len(signs))).name == "coordinate_descent"


def test_a_hard_margin_on_wide_rows():
    assert_as_clarabel(*text_like(500, 3000, 12), None)


@pytest.mark.parametrize("epsilon", [0, 0.1])
def test_descent_for_regression(wide, descent_alone, epsilon):
    X, signs = wide
    y = 5 + signs + X @ np.cos(np.arange(X.shape[1]))
    assert check_linear(X, y, epsilon, 1.0)[0].name == "coordinate_descent"


def test_wide_rows_that_are_in_both_classes_have_no_boundary(wide):
    X, signs = wide
    count = len(signs)
    solution = solve_and_check(
        X[np.r_[:count, :count, :50]], np.repeat([1.0, -1], [count, count + 50])
    )
    assert (solution.weights.any(), solution.bias) == (False, -1)


def test_a_crawling_descent_hands_over(monkeypatch):
    handed, solve_around = [], method.solve_around
    monkeypatch.setattr(
        method, "solve_around", lambda *given: handed.append(1) or solve_around(*given)
    )
    assert solve_and_check(*embeddings(3000, 210), C=100.0).name == "interior_point"
    assert handed


def test_descent_is_not_tried_on_unscaled_columns(monkeypatch):
    monkeypatch.delattr(method, "descent")
    X, signs = embeddings(400, 210)
    X[:, :3] *= 1e4
    solve_and_check(X, signs)


def test_descent_gives_the_same_digits_again_and_reports_rising_progress():
    X, signs = text_like(3000, 9000, 20)
    fractions = []
    first = solve_linear(X, signs, np.ones(3000), lambda fraction, _: fractions.append(fraction))
    assert first.name == "coordinate_descent"
    assert np.array_equal(first.alpha, solve_and_check(X, signs).alpha)
    assert fractions == sorted(fractions)
    assert len(set(fractions)) > 3


@pytest.mark.parametrize(("unit", "C"), [(1, 1), (1, 1000), (1e5, 1)])
def test_many_categories(unit, C):
    X, signs = categories(2500, 800, unit)
    assert assert_as_clarabel(X, signs, np.full(2500, float(C))).name == "interior_point"


def test_many_categories_for_regression():
    X, signs = categories(2500, 800)
    check_linear(X, signs + X @ np.cos(np.arange(X.shape[1])), 0.1, 1.0)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize(
    "rows",
    [
        (text_like, 1000, 3000, 15),
        (embeddings, 1500, 210),
        (categories, 2500, 800),
        (overlapping, 300, 5),
        (overlapping, 20_000, 5),
    ],
)
def test_a_path_gives_what_single_solves_do(rows, task):
    make, *sizes = rows
    X, signs = make(*sizes)
    y = 9 + 4 * signs + X @ np.cos(np.arange(X.shape[1]))

    def problem(C):
        costs = np.full(len(signs), C)
        if task == "regression":
            return Hinge.regression(X, y, 0.1, costs)
        return Hinge.classification(X, signs, costs)

    factors = [0.1, 1.0, 10.0, 100.0]
    for C, ours in zip(factors, list(solve_path(problem(1.0), factors, None)), strict=True):
        alone = solve(problem(C), None)
        assert ours.certificate.converged
        assert ours.certificate.objective == pytest.approx(alone.certificate.objective, rel=2e-8)
        np.testing.assert_allclose(ours.scores, alone.scores, atol=1e-4)


@pytest.mark.parametrize("C", [0.001, 0.01])
@pytest.mark.parametrize("surplus", [-66, 20, 300])
def test_a_small_cost_and_nearly_even_classes_take_few_steps(C, surplus):
    """The bias must travel a long way while every multiplier rests at its bound."""
    X = random_array((6000, 20_000), density=0.001, format="csr", rng=0) / 3
    signs = np.where(np.arange(6000) < 3000 + surplus // 2, 1.0, -1.0)
    solution = solve(Hinge.classification(X, signs, np.full(6000, C)), None)
    assert solution.certificate.converged
    assert solution.iterations < 1000
