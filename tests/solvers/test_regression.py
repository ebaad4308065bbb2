"""The hinge problem filled in for regression, against algebra, Clarabel and `SVR`."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csc_array, csr_array
from sklearn.metrics import r2_score
from sklearn.preprocessing import scale
from sklearn.svm import SVR

from marginline.numerics.kernels import Expansion, Kernel
from marginline.numerics.kernels.expansion import Sums
from marginline.solvers.choice import solve
from marginline.solvers.hinge import Hinge
from marginline.solvers.linear import working_set
from tests.kernel_oracle import kernel_matrix
from tests.solvers import oracle

RBF, POLY = Kernel("rbf", 0.5), Kernel("poly", 0.5, 2, 1.0)


def regress(X, y, epsilon, C, kernel=None, solver="auto"):
    problem = Hinge.regression(X, np.asarray(y, float), epsilon, C * np.ones(len(y)))
    solution = solve(problem, kernel, solver)
    assert solution.certificate.converged or solver == "libsvm"
    return solution


def wavy(rows, terms, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, terms))
    return X, X[:, 0] + np.sin(3 * X[:, -1]) + 0.3 * random.normal(size=rows)


def read(data, name):
    frame = pl.read_csv(data / name, has_header=name == "concrete.csv", infer_schema_length=None)
    table = frame.to_dummies(pl.selectors.string()).cast(pl.Float64).to_numpy()
    return np.ascontiguousarray(table[:, :-1]), table[:, -1]


def check_linear(X, y, epsilon, C):
    """Work out the gap again in long arithmetic, and give the solution and the objective."""
    solution, costs = regress(X, y, epsilon, C), C * np.ones(len(y))
    rows, mean = oracle.centred(X)

    def objective(weights, bias):
        # No plane in doubles puts a row exactly on the tube, and a large C multiplies the miss.
        misses = abs(rows @ weights + bias - y) - epsilon - 1e-13 * y.std()
        return weights @ weights / 2 + costs @ np.maximum(misses, 0)

    beta = solution.coefficients
    assert (abs(beta) <= costs).all()
    assert abs(beta.sum()) <= 1e-11 * solution.alpha.sum()
    bound = (y - y.mean()) @ beta - epsilon * abs(beta).sum() - ((beta @ rows) ** 2).sum() / 2
    ours = objective(solution.weights, solution.bias + mean @ solution.weights)
    assert ours - bound <= 1e-8 * ours
    assert solution.certificate.objective == pytest.approx(ours, rel=1e-8)
    scores = X @ solution.weights + solution.bias
    rounding = 1e-15 * (abs(X) @ abs(solution.weights)).max()  # of that very sum
    np.testing.assert_allclose(solution.scores, scores, 1e-9, max(1e-9, rounding))
    return solution, objective


def clarabel_plane(X, y, epsilon, C):
    rows, signs = oracle.centred(X)[0], np.repeat([1.0, -1.0], len(y))
    costs, targets = np.tile(C * np.ones(len(y)), 2), np.r_[y - epsilon, -y - epsilon]
    return oracle.clarabel_plane(np.vstack([rows, rows]), signs, costs, targets)


@pytest.mark.parametrize("solver", ["auto", "libsvm"])
@pytest.mark.parametrize(("C", "w", "b"), [(1000, 2, 1), (0.1, 0.4, 4.2)])
def test_two_points(C, w, b, solver):
    solution = regress(np.array([[0.0], [4.0]]), [0, 10], 1, C, solver=solver)
    assert solution.name == ("libsvm" if solver == "libsvm" else "interior_point")
    assert [*solution.weights, solution.bias] == pytest.approx([w, b], rel=1e-9)
    assert solution.coefficients == pytest.approx([-w / 4, w / 4], rel=1e-9)
    assert solution.scores == pytest.approx([b, b + 4 * w], rel=1e-9)


@pytest.mark.parametrize(("epsilon", "C"), [(0.1, 1), (0, 100)])
@pytest.mark.parametrize("name", ["concrete.csv", "abalone.csv"])
def test_unscaled_files_agree_with_clarabel(data, name, epsilon, C):
    problem = *read(data, name), epsilon, C
    solution, objective = check_linear(*problem)
    weights, bias = clarabel_plane(*problem)
    assert solution.certificate.objective == pytest.approx(objective(weights, bias), rel=1e-8)
    assert np.linalg.norm(solution.weights - weights) <= 1e-6 * np.linalg.norm(weights)


@pytest.mark.parametrize(("kernel", "r2"), [(None, 0.5924), (Kernel("rbf", 1 / 8), 0.8865)])
def test_standardised_concrete(data, kernel, r2):
    X, y = map(scale, read(data, "concrete.csv"))
    assert r2_score(y, regress(X, y, 0.1, 1, kernel).scores) == pytest.approx(r2, abs=1e-4)


@pytest.mark.parametrize("seed", range(60))
def test_awkward_linear_problems_are_no_worse_than_clarabel(seed):
    random = np.random.default_rng(seed)
    rows, terms = [(6, 2), (150, 8), (40, 60), (30, 400), (3000, 3)][seed % 5]
    X, y = wavy(rows, terms, seed)
    if random.random() < 0.4:
        X, y = np.round(X), np.round(y)
    X, unit = X * 10 ** random.uniform(-3, 3, terms), 10 ** random.uniform(-4, 4)
    C = 10 ** random.uniform(-4, 2) * unit * random.choice([1, 3], rows)
    form, epsilon = csr_array if seed % 3 == 0 else np.asarray, random.choice([0, 0.1, 0.4])
    problem = form(X), unit * (y + random.choice([0, 100])), unit * epsilon, C
    solution, objective = check_linear(*problem)
    if rows < 1000:
        assert solution.certificate.objective <= objective(*clarabel_plane(*problem)) * (1 + 1e-7)


def test_many_rows_are_solved_as_few(monkeypatch):
    sizes, solve_exactly = [], working_set.solve_exactly

    def counted(problem, *rest):
        sizes.append(problem.rows.count)
        return solve_exactly(problem, *rest)

    monkeypatch.setattr(working_set, "solve_exactly", counted)
    check_linear(*wavy(100_000, 20), 0.1, 1)
    assert 0 < sum(sizes) < 5000


def test_a_tiny_w_is_right():
    solution = regress(np.array([[0], [1e-6], [3e-6]]), [0, 1, 5], 0.25, 1e-4)
    assert solution.coefficients.tolist() == [-1e-4, 0, 1e-4]
    assert solution.weights == pytest.approx([3e-10], rel=1e-9, abs=0)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize(("y", "bias"), [([1, 7, 7, 1], 4), ([2, 2, 9, 2, 2], 2.5)])
def test_a_column_that_explains_nothing_has_a_weight_of_exactly_0(y, bias, unit):
    solution = regress(unit * np.arange(len(y))[:, None] * 1.0, y, 0.5, 1)
    assert (solution.weights.tolist(), solution.bias) == ([0], bias)


def test_rows_exactly_on_a_plane():
    X, _ = wavy(500, 3)
    solution = regress(1e4 * X, X @ [1, 2, 3] + 4, 0, 1000)
    assert [*solution.weights, solution.bias] == pytest.approx([1e-4, 2e-4, 3e-4, 4], rel=1e-9)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("solver", ["auto", "libsvm"])
@pytest.mark.parametrize("kernel", [None, RBF, POLY])
@pytest.mark.parametrize(
    ("y", "epsilon", "bias"),
    [
        ([7, 7, 7], 0.1, 7),
        ([0, 0, 0], 0, 0),
        ([1, 2, 9], 5, 5),
        ([1000.1, 1000.4, 1000.1], 0.15, 1000.25),
    ],
)
def test_a_tube_that_holds_every_row_needs_no_support(y, epsilon, bias, kernel, solver, form):
    solution = regress(form(np.eye(3)), y, epsilon, 1, kernel, solver)
    assert solution.certificate.converged
    assert (solution.certificate.objective, solution.certificate.duality_gap) == (0, 0)
    assert not solution.coefficients.any()
    assert solution.scores == pytest.approx([bias] * 3, rel=1e-12)


def test_an_expansion_with_no_vectors_is_0():
    scores = Expansion(RBF, np.empty((0, 2)), csc_array((0, 1))).scores(np.ones((5, 2)))
    assert scores.tolist() == [[0]] * 5


@pytest.mark.parametrize("solver", ["auto", "libsvm"])
@pytest.mark.parametrize("kernel", [RBF, POLY])
@pytest.mark.parametrize(("rows", "epsilon", "C"), [(9, 0.1, 10), (150, 0, 1), (1200, 0.2, 1)])
def test_kernels_agree_with_a_tightly_converged_svr(rows, epsilon, C, kernel, solver):
    X, y = wavy(rows, 3)
    costs = C * np.resize([1.0, 0.5], rows)
    solution = regress(X, y, epsilon, costs, kernel, solver)
    svr = SVR(kernel=kernel.name, gamma=0.5, degree=2, coef0=1, epsilon=epsilon, tol=1e-6)
    np.testing.assert_allclose(solution.scores, svr.fit(X, y, costs).predict(X), atol=5e-3)
    rebuilt = kernel_matrix(kernel, X, X) @ solution.coefficients + solution.bias
    np.testing.assert_allclose(solution.scores, rebuilt, atol=1e-8)
    free = (solution.coefficients != 0) & (abs(solution.coefficients) < costs)
    assert (abs(abs(rebuilt - y) - epsilon)[free] <= solution.margin_tolerance).all()


@pytest.mark.parametrize("kernel", [None, RBF])
@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1.7e9)])
def test_the_units_of_y_change_nothing(kernel, unit, origin):
    X, y = wavy(300, 3)
    moved = regress(X, unit * y + origin, unit * 0.1, unit, kernel)
    plain = regress(X, y, 0.1, 1, kernel)
    np.testing.assert_allclose((moved.scores - origin) / unit, plain.scores, atol=2e-3)


@pytest.mark.parametrize("kernel", [None, RBF])
def test_labels_that_differ_only_by_rounding_act_as_equal(kernel):
    X, y = wavy(100, 3)
    clean = np.where(y > 1.5, y, 0.3)
    noisy = np.where(y > 1.5, y, np.resize([0.3, 0.1 + 0.2], 100))
    scores = [regress(X, labels, 0.1, 1, kernel).scores for labels in (clean, noisy)]
    np.testing.assert_allclose(*scores, atol=2e-3)


def test_a_kernel_meets_each_row_once(monkeypatch):
    at, repeats = Sums.at, []

    def counted(sums, points):
        repeats.append(len(points) - len(set(points.numbers)))
        return at(sums, points)

    monkeypatch.setattr(Sums, "at", counted)
    regress(*wavy(1000, 3), 0.01, 1, RBF)
    assert set(repeats) == {0}


@pytest.mark.parametrize("epsilon", [0, 1])
@pytest.mark.parametrize("seed", range(6))
def test_an_exact_fit_of_a_lattice_is_proven_at_a_huge_cost(seed, epsilon):
    """Many sets of multipliers are optimal here, and most are far too large to prove anything."""
    random = np.random.default_rng(seed)
    lattice = random.integers(0, 3, (40, 3))
    X, y = 1e4 * lattice, lattice @ [2.0, -1.0, 1.0] + epsilon * random.integers(-1, 2, 40)
    solution = regress(X, y, epsilon, 1e5)
    assert abs(X @ solution.weights + solution.bias - y).max() <= epsilon + 1e-12
    # With no loss, the units only scale w, so Clarabel is given plain ones.
    weights, _ = clarabel_plane(lattice.astype(float), y, epsilon, 1e3)
    assert 1e4 * solution.weights == pytest.approx(weights, abs=1e-6)


@pytest.mark.parametrize(("decimals", "C"), [(0, 0.1), (0, 1000), (2, 1e4)])
def test_columns_that_differ_from_sums_of_others_only_by_rounding(decimals, C):
    random = np.random.default_rng(0)
    amounts = random.normal(0, 1e7, (100, 2))
    X = (amounts @ random.random((2, 4))).round(decimals)
    check_linear(X, amounts[:, 0] / 1e7 + random.normal(size=100), 0.5, C)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_fit_too_close_to_prove_says_so_and_is_still_close(seed):
    """The tube all but holds the rows, and C times the rounding outweighs the whole objective."""
    random = np.random.default_rng(seed)
    X = 1e6 * random.normal(size=(100, 1)) + 1e-6 * random.normal(size=(100, 2))
    y = X @ [2e-6, -1e-6] + random.integers(-1, 2, 100)
    solution = solve(Hinge.regression(X, y, 1, np.full(100, 1e6)), None)
    assert not solution.certificate.converged
    assert abs(X @ solution.weights + solution.bias - y).max() <= 1 + 1e-10


def test_labels_that_are_a_formula_rounded_to_seven_places():
    """Errors this small must count in full, or the objective would fall below its own bound."""
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = (X @ [2.0, -1.0, 1.0]).round(7)
    solution = regress(X, y, 0, 1e4)
    weights = solution.weights.astype(np.longdouble)
    objective = weights @ weights / 2 + 1e4 * abs(X @ weights + solution.bias - y).sum()
    assert solution.certificate.objective == pytest.approx(objective, rel=1e-9)
