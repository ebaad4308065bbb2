"""Many small pairs at once, against Clarabel, `SVC` and the gap in long arithmetic."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs

from marginline.numerics import parallel
from marginline.numerics.arrays import dense
from marginline.numerics.kernels import Kernel
from marginline.solvers.pairs import method_for, solve_pairs
from tests.kernel_oracle import kernel_matrix, tight_svc_scores
from tests.solvers import oracle
from tests.solvers.test_linear_wide import embeddings

PATH = [0.01, 1.0, 100.0]


def solve(X, y, factors, costs=None, rbf=None, method="active_set"):
    members = [np.flatnonzero(y == code) for code in range(y.max() + 1)]
    pairs = np.array(list(combinations(range(len(members)), 2)))
    costs = np.ones(len(y)) if costs is None else costs
    return pairs, solve_pairs(method, X.astype(float), costs, members, pairs, factors, rbf)


def problems(X, y, factors, costs=None, rbf=None, method="active_set"):
    """Each answer that was given, beside its problem."""
    pairs, path = solve(X, y, factors, costs, rbf, method)
    for factor, found in zip(factors, path, strict=True):
        for at, pair in enumerate(found.pairs):
            rows = np.flatnonzero(np.isin(y, pairs[pair]))
            signs = np.where(y[rows] == pairs[pair][1], 1.0, -1.0)
            own, coefficients, margins = found.owners == pair, *np.zeros((2, len(y)))
            coefficients[found.rows[own]] = found.coefficients[own]
            margins[found.rows[own]] = found.scores[own]
            scaled = factor * (np.ones(len(rows)) if costs is None else costs[rows])
            plane = np.append(dense(found.weights[[at]]), found.biases[at])
            answer = plane, coefficients[rows] * signs, margins[rows] * signs
            yield (dense(X[rows]), signs, scaled), answer, found.objectives[at]


def count_proved(X, y, factors, costs=None, method="active_set"):
    count = 0
    for (rows, signs, scaled), answer, reported in problems(X, y, factors, costs, method=method):
        plane, alpha, margins = answer
        centred, _ = oracle.centred(rows)
        objective = oracle.best_objective(centred, signs, scaled, plane[:-1])
        assert objective - oracle.lower_bound(centred, signs, scaled, alpha) <= 1e-8 * objective
        assert reported == pytest.approx(objective, rel=1e-8)
        true_margins = signs * (rows @ plane[:-1] + plane[-1])
        assert margins[alpha > 0] == pytest.approx(true_margins[alpha > 0], abs=1e-6)
        assert true_margins[alpha == 0].min(initial=1) >= 1 - 1e-6
        count += 1
    return count


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_unscaled_tables_have_clarabels_weights(load):
    answers = list(problems(*load(return_X_y=True), PATH))
    assert len(answers) == 9
    for problem, (plane, _, _), _ in answers:
        weights, _ = oracle.clarabel_plane(*problem)
        assert plane[:-1] == pytest.approx(weights, abs=1e-5 * np.abs(weights).max())


def test_every_pair_of_digits_is_proved_and_blank_pixels_have_no_weight():
    X, y = load_digits(return_X_y=True)
    assert count_proved(X, y, [0.001, 1.0]) == 90
    assert not solve(X + 0.1, y, [1.0])[1][0].weights[:, X.max(axis=0) == 0].any()


def test_overlapping_classes_with_uneven_costs_are_all_proved():
    X, y = make_blobs(600, 5, centers=6, cluster_std=6, random_state=0)
    costs = np.random.default_rng(0).uniform(0.1, 10, len(y))
    assert count_proved(X, y, PATH, costs) == 45


def awkward(random):
    """Ties, copies, dependent columns, lone rows, far origins and mixed units."""
    rows, terms = random.integers(4, 120), random.integers(1, 12)
    y = np.append(np.arange(4), random.choice(4, rows, p=random.dirichlet(np.ones(4))))
    X = random.normal(size=(len(y), terms)) + random.normal(size=(4, terms))[y] * random.random()
    X = X.round(random.choice([0, 1, 12]))
    X = np.hstack([X, X[:, : random.integers(3)]])
    units = 10.0 ** random.integers(-3, 4, X.shape[1]) if random.random() < 0.3 else 1
    return X * units + random.choice([0, 0, 1e4]), y


def test_whatever_is_answered_on_awkward_data_is_proved():
    random = np.random.default_rng(0)
    proved = sum(
        count_proved(*awkward(random), [10.0 ** random.integers(-4, 5)]) for _ in range(300)
    )
    assert proved > 1000  # of 1,800; the others are left to the general solver


def test_a_bias_that_is_not_unique_is_the_middle_of_its_interval():
    # Both rows are inside the margin, so w = C (3 − 1), and any b from −1.2 to 0.4 is optimal.
    _, [found] = solve(np.array([[1.0], [3.0]]), np.arange(2), [0.1])
    assert [*found.weights[0], *found.biases] == pytest.approx([0.2, -0.4])


def test_a_pair_with_no_boundary_is_left_out():
    X, y = np.array([[0.0], [2.0], [1.0], [9.0]]), np.array([0, 0, 1, 2])
    _, [found] = solve(X, y, [1.0])
    assert found.pairs.tolist() == sorted(set(found.owners)) == [1, 2]


def topics(form, rows=150, terms=250, classes=4):
    """Wide rows whose classes overlap. The sparse ones have an empty and a full column, too."""
    random = np.random.default_rng(0)
    y = random.integers(classes, size=rows)
    X = embeddings(rows, terms)[0] + 0.4 * embeddings(classes, terms)[0][y]
    if form == "dense":
        return X, y
    X *= 3 * (random.random(X.shape) < 0.05)
    X[:, 7], X[:, 9] = 0, 50 + 0.1 * random.normal(size=rows)
    return sparse.csr_array(X), y


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_wide_pairs_are_proved_and_have_clarabels_weights(form):
    X, y = topics(form)
    factors, costs = [0.1, 1.0, 10.0], np.random.default_rng(0).uniform(0.5, 2, len(y))
    assert count_proved(X, y, factors, costs, "coordinate_descent") == 18
    for problem, (plane, _, _), _ in problems(X, y, factors, costs, method="coordinate_descent"):
        weights, _ = oracle.clarabel_plane(*problem)
        assert np.linalg.norm(plane[:-1] - weights) <= 1e-5 * np.linalg.norm(weights)


def test_a_sparse_pair_stores_only_the_terms_of_its_own_rows():
    X, y = topics("sparse", rows=40, terms=600, classes=8)
    pairs, [found] = solve(X, y, [1.0], method="coordinate_descent")
    own = [np.unique(X[np.isin(y, pair)].indices).tolist() for pair in pairs]
    assert [found.weights[[at]].indices.tolist() for at in range(28)] == own


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_whatever_descent_answers_on_awkward_data_is_proved(form):
    random, proved = np.random.default_rng(1), 0
    for _ in range(150):
        X, y = awkward(random)
        X[random.random(X.shape) < random.choice([0, 0.5])] = 0
        proved += count_proved(
            form(X), y, [10.0 ** random.integers(-4, 3)], None, "coordinate_descent"
        )
    assert proved > 200  # of 900


def test_descent_is_chosen_for_wide_rows_unless_a_few_columns_drown_the_rest():
    X, _ = topics("dense", rows=1500)
    assert method_for(X, 10, "linear") == "coordinate_descent"
    X[:, :3] *= 1e4
    assert method_for(X, 10, "linear") is None


@pytest.mark.parametrize(("form", "gamma"), [("narrow", 0.05), ("dense", 1.0), ("sparse", 0.5)])
def test_rbf_pairs_score_as_svc_does_and_their_gaps_are_true(form, gamma):
    narrow = make_blobs(500, 3, centers=4, cluster_std=4, random_state=0)
    X, y = narrow if form == "narrow" else topics(form)
    rbf, costs = Kernel("rbf", gamma), np.random.default_rng(0).uniform(0.5, 2, len(y))
    answers = list(problems(X, y, [0.1, 1.0, 10.0], costs, rbf))
    assert len(answers) == 18
    for (rows, signs, scaled), ([bias], alpha, margins), reported in answers:
        sums = kernel_matrix(rbf, rows, rows) @ (alpha * signs)
        assert sums + bias == pytest.approx(
            tight_svc_scores(rows, rows, signs, scaled, rbf), abs=0.01
        )
        assert margins[alpha > 0] == pytest.approx((signs * (sums + bias))[alpha > 0], abs=1e-9)
        half_norm = (alpha * signs) @ sums / 2
        primal = half_norm + scaled @ np.maximum(1 - signs * (sums + bias), 0)
        assert reported == pytest.approx(primal)
        assert primal - (alpha.sum() - half_norm) <= 1e-3 * primal


def test_rbf_pairs_with_a_row_too_far_out_for_a_product_are_left_out():
    X, y = np.array([[0.0], [1.0], [2.0], [1e9], [1e9 + 1]]), np.array([0, 1, 1, 2, 2])
    assert solve(X, y, [1.0], rbf=Kernel("rbf", 1.0))[1][0].pairs.tolist() == [0]


def test_threads_change_no_digit():
    X, y = make_blobs(3000, 4, centers=30, cluster_std=3, random_state=0)
    [alone] = solve(X, y, [1.0])[1]
    parallel.use_threads(2)
    try:
        [shared] = solve(X, y, [1.0])[1]
    finally:
        parallel.use_threads(1)
    assert len(alone.pairs) == 435
    assert all(map(np.array_equal, alone, shared))


def test_a_wide_rbf_pair_too_large_for_its_matrix_is_left_out():
    X, y = topics("dense", rows=2100)[0], np.repeat([0, 1, 2], [2080, 10, 10])
    assert solve(X, y, [1.0], rbf=Kernel("rbf", 1.0))[1][0].pairs.tolist() == [2]
