from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array

from marginline.errors import InvalidInput
from marginline.numerics import parallel
from marginline.numerics.kernels import Kernel
from marginline.solvers.choice import solve, solve_path
from marginline.solvers.hinge import Hinge
from marginline.solvers.kernel import rough
from marginline.solvers.kernel.descent import Descent
from tests.kernel_oracle import (
    assert_optimal,
    kernel_matrix,
    scores_at,
    tight_svc_scores,
    wavy_classes,
)
from tests.solvers.classify import solve_kernel

RBF = Kernel("rbf", 0.5)


@st.composite
def problems(draw, largest_power, coef0s):
    terms = draw(st.sampled_from([1, 2, 5, 20]))
    rows = draw(st.sampled_from([2, 9, 120, 900]))
    X, signs = wavy_classes(draw(st.integers(0, 999)), rows, terms)
    if draw(st.booleans()):
        X = np.round(X)  # duplicates, some with opposite labels
    C = 10.0 ** draw(st.integers(-4, largest_power))
    costs = C * np.where(signs > 0, draw(st.sampled_from([1, 0.1, 3])), 1.0)
    gamma = draw(st.sampled_from([0.1, 1])) / terms
    polys = st.builds(Kernel, st.just("poly"), st.just(gamma), st.integers(1, 3), coef0s)
    return X, signs, costs, draw(st.just(Kernel("rbf", gamma)) | polys)


@settings(max_examples=120)
@given(problems(1, st.sampled_from([0.0, 1.0])))
def test_scores_agree_with_a_tightly_converged_svc(problem):
    X, signs, _, kernel = problem
    solution = solve_kernel(*problem)
    assert_optimal(solution, *problem)
    np.testing.assert_allclose(
        scores_at(X, solution, X, signs, kernel), tight_svc_scores(X, *problem), atol=1e-2
    )


@settings(max_examples=60)
@given(problems(5, st.sampled_from([0.0, 1.0, -1.0])))
def test_large_costs_and_indefinite_kernels_meet_the_optimality_conditions(problem):
    assert_optimal(solve_kernel(*problem), *problem)


@pytest.mark.parametrize(("rows", "terms", "C"), [(5000, 2, 1), (4000, 30, 100), (400, 3, 1000)])
def test_many_bound_or_many_free_rows(rows, terms, C):
    X, signs = wavy_classes(0, rows, terms)
    problem = X, signs, np.full(rows, float(C)), Kernel("rbf", 1 / terms)
    solution = solve_kernel(*problem)
    assert_optimal(solution, *problem)
    np.testing.assert_allclose(solution.scores, tight_svc_scores(X, *problem), atol=1e-2)


@pytest.mark.parametrize("kernel", [RBF, Kernel("poly", 0.5, 2, 1.0)])
def test_sparse_rows(kernel):
    X = random_array((900, 400), density=0.02, rng=0, format="csr")
    signs = np.where(X @ np.resize([1.0, -1.0], 400) > 0, 1.0, -1.0)
    assert_optimal(solve_kernel(X, signs, np.ones(900), kernel), X, signs, np.ones(900), kernel)


def test_empty_sparse_rows_with_a_large_cost():
    X, signs = wavy_classes(0, 900, 1)
    X[np.arange(900) % 5 > 0] = 0
    problem = csr_array(X), signs, np.full(900, 1e3), Kernel("poly", 2.0)
    assert_optimal(solve_kernel(*problem), *problem)


@pytest.mark.parametrize("offsets", [[1.7e9], [0, 1e7, -1e9]])
def test_far_from_the_origin(offsets):
    X, signs = wavy_classes(0, 900, 2)
    problem = X + np.resize(offsets, 900)[:, None], signs, np.ones(900), RBF
    assert_optimal(solve_kernel(*problem), *problem)


def test_identical_rows():
    problem = np.ones((500, 2)), np.resize([1.0, 1.0, -1.0], 500), np.ones(500), RBF
    solution = solve_kernel(*problem)
    assert_optimal(solution, *problem)
    assert solution.bias == pytest.approx(1)


@pytest.mark.parametrize("C", [1e12, 1e300])
def test_a_huge_cost_on_separable_rows_is_the_hard_margin(C):
    X, signs = wavy_classes(0, 60, 4, noise=0)
    solution = solve_kernel(X, signs, np.full(60, C), RBF)
    assert_optimal(solution, X, signs, np.full(60, C), RBF)
    expected = tight_svc_scores(X, X, signs, np.full(60, 1e6), RBF)
    np.testing.assert_allclose(solution.scores, expected, atol=1e-2)


def test_kernel_values_of_1e57_still_give_a_right_fit():
    X, signs = 1000.0 * np.arange(1, 5)[:, None], np.array([-1.0, -1, 1, 1])
    problem = X, signs, np.full(4, 1000.0), Kernel("poly", 1.0, 8)
    assert_optimal(solve_kernel(*problem), *problem)


@pytest.mark.parametrize(("unit", "offset", "degree"), [(1e200, 0, 3), (1e3, 0, 100), (1, 1e4, 3)])
def test_hopeless_numbers_are_refused_with_advice(unit, offset, degree):
    X, signs = wavy_classes(0, 200, 2)
    with pytest.raises(InvalidInput, match='scale: "standard"'):
        solve_kernel(X * unit + offset, signs, np.ones(200), Kernel("poly", 1.0, degree))


def test_a_fit_that_runs_out_of_work_says_so(monkeypatch):
    X, signs = wavy_classes(0, 1500, 5)
    problem = X, signs, np.ones(1500), RBF
    finished = solve_kernel(*problem)
    monkeypatch.setattr(Descent, "exhausted", property(lambda d: d.steps > finished.iterations / 5))
    certificate = solve_kernel(*problem).certificate
    assert not certificate.converged
    assert 0 < 1 - finished.certificate.objective / certificate.objective < certificate.duality_gap


def test_progress_rises_as_the_gap_closes():
    X, signs = wavy_classes(0, 4000, 3)
    events = []
    solution = solve_kernel(X, signs, np.ones(4000), RBF, lambda *event: events.append(event))
    fractions = [fraction for fraction, _ in events]
    gaps = [fields["duality_gap"] for _, fields in events]
    assert len(set(fractions)) > 5
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert all(0 <= gap <= 1 for gap in gaps)
    assert gaps[0] > 0.1 > gaps[-2]
    assert gaps[-1] == solution.certificate.duality_gap


@pytest.mark.parametrize("terms", [12, 130])
def test_threads_do_not_change_the_answer_and_inputs_are_only_read(terms, monkeypatch):
    X, signs = wavy_classes(0, 2500, terms)
    X *= np.sqrt(12 / terms)
    costs = np.full(2500, 10.0)
    for array in (X, signs, costs):
        array.flags.writeable = False
    answers = []
    for threads in (1, 3):
        monkeypatch.setattr(parallel, "_threads", threads)
        answers.append(solve_kernel(X, signs, costs, RBF).alpha)
    np.testing.assert_array_equal(*answers)


def assert_exact_scores(solution, X, kernel):
    """Closer than single precision could come."""
    rows = slice(None, None, len(X) // 300)
    expected = kernel_matrix(kernel, X[rows], X) @ solution.coefficients + solution.bias
    np.testing.assert_allclose(solution.scores[rows], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("rows", "C", "gamma", "outlier"),
    [(4500, 1, 1, 1), (700, 1e4, 1e-3, 1), (700, 1, 100, 1), (700, 10, 1, 50), (700, 1, 1, 1e30)],
)
def test_wide_rows_are_certified_in_double_precision(rows, C, gamma, outlier):
    X, signs = wavy_classes(0, rows, 130)
    X[:3] *= outlier
    kernel = Kernel("rbf", gamma / 130)
    problem = X, signs, np.full(rows, float(C)), kernel
    solution = solve_kernel(*problem)
    assert_optimal(solution, *problem)
    assert_exact_scores(solution, X, kernel)


def test_wide_rows_that_were_left_unwatched_too_soon_are_brought_back(monkeypatch):
    for name, value in {"_CLEARANCE": 1e-9, "_BLOCK": 400, "_WORST": 25, "_DRAWN": 340}.items():
        monkeypatch.setattr(rough, name, value)
    X, signs = wavy_classes(0, 900, 130)
    problem = X, signs, np.ones(len(X)), Kernel("rbf", 1 / 130)
    assert_optimal(solve_kernel(*problem), *problem)


@pytest.mark.parametrize(("rows", "terms"), [(9, 2), (900, 4), (600, 130), (2900, 3), (2900, 130)])
def test_each_solution_on_a_path_is_optimal(rows, terms):
    X, signs = wavy_classes(1, rows, terms)
    costs, kernel = np.where(signs > 0, 0.3, 1.0), Kernel("rbf", 1 / terms)
    factors = [0.1, 1, 30]
    solutions = list(solve_path(Hinge.classification(X, signs, costs), factors, kernel))
    for factor, solution in zip(factors, solutions, strict=True):
        assert_optimal(solution, X, signs, costs * factor, kernel)


@pytest.mark.parametrize(("rows", "terms"), [(500, 3), (500, 130), (2100, 130)])
@pytest.mark.parametrize("task", ["regression", "novelty"])
def test_a_path_agrees_with_separate_fits_for_other_tasks(task, rows, terms):
    X, _ = wavy_classes(2, rows, terms)
    kernel, factors = Kernel("rbf", 1 / terms), [1, 3]
    problem = (
        Hinge.regression(X, 5 + 3 * np.sin(X[:, 0]), 0.1, np.ones(rows))
        if task == "regression"
        else Hinge.novelty(X, 0.3, np.ones(rows))
    )
    for factor, solution in zip(factors, solve_path(problem, factors, kernel), strict=True):
        alone = solve(replace(problem, costs=problem.costs * factor), kernel)
        assert solution.certificate.converged
        assert alone.certificate.converged
        assert_exact_scores(alone, X, kernel)
        np.testing.assert_allclose(solution.scores, alone.scores, atol=1e-2)


def test_a_path_takes_fewer_steps_than_separate_fits():
    X, signs = wavy_classes(0, 2000, 4)
    kernel, factors = Kernel("rbf", 1 / 64), [0.1, 1, 10]
    path = solve_path(Hinge.classification(X, signs, np.ones(2000)), factors, kernel)
    apart = [solve_kernel(X, signs, np.full(2000, float(C)), kernel) for C in factors]
    assert sum(each.iterations for each in path) < sum(each.iterations for each in apart)
