"""The linear solver on public datasets as they come, and on large problems."""

import itertools
import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file

from marginline.numerics import parallel
from tests.solvers import oracle
from tests.solvers.classify import solve_linear

# File: its label, the columns that are not features, and how to read it.
TABLES = {
    "banana.csv": (0, [], {"has_header": False}),
    "bank.csv": (-1, [], {}),
    "ionosphere.csv": (-1, [], {"has_header": False}),
    "letter.csv": (0, [], {}),
    "magic04.csv": (-1, [], {"has_header": False}),
    "penguins.csv": (0, [], {"null_values": "NA"}),
    "pima.csv": (-1, [], {"has_header": False}),
    "spambase.csv": ("spam", ["test"], {}),
    "titanic_raw.csv": (0, ["name", "ticket", "cabin"], {}),
    "winequality-white.csv": (-1, [], {"separator": ";"}),
}
LIBSVM_FILES = ["a1a", "a1a.t", "a9a", "heart_scale", "svmguide1", "svmguide1.t", "w8a"]


def read(path):
    if path.name in LIBSVM_FILES:
        X, y = load_svmlight_file(path)
        return csr_array(X), y
    label, unused, options = TABLES[path.name]
    frame = pl.read_csv(path, infer_schema_length=None, **options)
    y = frame[:, label]
    frame = frame.drop(y.name, *unused).to_dummies(pl.selectors.string())
    return frame.cast(pl.Float64).fill_null(strategy="mean").to_numpy(order="c"), y.to_numpy()


def solve_and_check(X, signs, C=1.0):
    costs = np.full(len(signs), C)
    solution = solve_linear(X, signs, costs)
    assert solution.certificate.converged
    objective = oracle.objective(X, signs, costs, solution.weights, solution.bias)
    assert objective - oracle.lower_bound(X, signs, costs, solution.alpha) <= 1e-8 * objective
    return solution


def text_like(rows, terms, words):
    """Word counts with Zipf's law, in rows of unit length, labelled by a noisy linear rule."""
    random = np.random.default_rng(0)
    chances = 1 / np.arange(5, terms + 5)
    columns = random.choice(terms, rows * words, p=chances / chances.sum())
    cells = np.repeat(np.arange(rows), words), columns
    X = csr_array((np.full(rows * words, words**-0.5), cells), shape=(rows, terms))
    return X, np.sign(X @ random.standard_normal(terms) + 0.3 * random.standard_normal(rows))


def overlapping(rows, terms):
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, terms))
    return X, np.sign(X.sum(axis=1) + 2 * random.standard_normal(rows) - 1)


def peak_bytes(X, signs):
    solve_and_check(X[:3000], signs[:3000])  # compiles
    tracemalloc.start()
    try:
        assert solve_linear(X, signs, np.ones(len(signs))).certificate.converged
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", [*TABLES, *LIBSVM_FILES])
def test_every_pair_of_classes_converges_unscaled(data, name):
    X, y = read(data / name)
    classes, codes = np.unique(y, return_inverse=True)
    for negative, positive in itertools.combinations(range(len(classes)), 2):
        rows = np.flatnonzero((codes == negative) | (codes == positive))
        solve_and_check(X[rows], np.where(codes[rows] == positive, 1.0, -1.0))


def test_banana_has_no_linear_boundary(data):
    X, y = read(data / "banana.csv")
    assert not solve_and_check(X, np.where(y == 2, 1.0, -1.0)).weights.any()


@pytest.mark.parametrize(
    ("C", "training", "test", "support"), [(1e4, 0.27, 0.288, 0.62), (0.01, 0.26, 0.30, 0.84)]
)
def test_the_mixture_of_elements_of_statistical_learning(data, C, training, test, support):
    rows, lattice = (
        np.loadtxt(data / f"{name}.csv", delimiter=",", skiprows=1)
        for name in ("esl_mixture", "esl_mixture_lattice")
    )
    signs = 2 * rows[:, 2] - 1
    solution = solve_and_check(rows[:, :2].copy(), signs, C)
    positive = lattice[:, :2] @ solution.weights + solution.bias > 0
    error = lattice[:, 3] @ np.where(positive, 1 - lattice[:, 2], lattice[:, 2])
    assert error == pytest.approx(test, abs=0.005)
    assert np.mean(signs * solution.scores < 0) == pytest.approx(training, abs=0.0101)
    assert np.mean(solution.alpha > 0) == pytest.approx(support, abs=0.0101)


@pytest.mark.parametrize(
    ("rows", "terms", "C"), [(500, 9000, 1), (3000, 9000, 100), (9000, 6000, 1)]
)
def test_text(rows, terms, C):
    solve_and_check(*text_like(rows, terms, 20), float(C))


def test_text_that_is_large_both_ways_needs_little_memory():
    assert peak_bytes(*text_like(20_000, 50_000, 40)) < 200e6


def test_dense_rows_are_copied_about_once():
    X, signs = overlapping(200_000, 40)
    assert peak_bytes(X, signs) < 1.4 * X.nbytes


def test_a_rare_class_among_many_rows():
    X, _ = overlapping(100_000, 3)
    signs = np.full(len(X), -1.0)
    signs[np.argsort(X[:, 0])[-9::2]] = 1
    assert solve_and_check(X, signs, 100.0).weights[0] > 0


@pytest.mark.parametrize("problem", [(overlapping, 150_000, 10), (text_like, 30_000, 200, 20)])
def test_the_number_of_threads_changes_no_digit(problem, monkeypatch):
    make, *sizes = problem
    X, signs = make(*sizes)
    solutions = []
    for threads in (1, 2):
        monkeypatch.setattr(parallel, "_threads", threads)
        solutions.append(solve_and_check(X, signs))
    assert np.array_equal(solutions[0].alpha, solutions[1].alpha)
    assert np.array_equal(solutions[0].scores, solutions[1].scores)
