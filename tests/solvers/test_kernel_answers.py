"""Answers that are known from algebra, from a book, or from LIBSVM's guide."""

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from marginline.numerics.kernels import Kernel
from tests.kernel_oracle import scores_at
from tests.solvers.classify import solve_kernel


def rbf_scorer(X, signs, gamma, C):
    kernel = Kernel("rbf", gamma)
    solution = solve_kernel(X, signs, np.full(len(signs), float(C)), kernel)
    assert solution.certificate.converged
    return lambda points: scores_at(points, solution, X, signs, kernel)


def libsvm_file(path):
    X, labels = load_svmlight_file(path)
    return X.toarray(), np.where(labels > 0, 1.0, -1.0)


def test_two_points():
    score = rbf_scorer(np.array([[0.0], [1.0]]), np.array([-1.0, 1.0]), gamma=1, C=1000)
    assert score(np.array([[0.25], [2.0]])) == pytest.approx([-0.584746, 0.553002], abs=1e-6)


def test_the_mixture_of_hastie_tibshirani_and_friedman(data):
    rows, lattice = (
        np.loadtxt(data / name, delimiter=",", skiprows=1)
        for name in ("esl_mixture.csv", "esl_mixture_lattice.csv")
    )
    X, signs = rows[:, :2], 2 * rows[:, 2] - 1
    score = rbf_scorer(X, signs, gamma=1, C=1)
    assert (signs * score(X) < 0).mean() == pytest.approx(0.160, abs=0.01)
    chance_of_1, density = lattice[:, 2:].T
    missed = np.where(score(lattice[:, :2]) > 0, 1 - chance_of_1, chance_of_1)
    assert density @ missed == pytest.approx(0.218, abs=1e-3)


@pytest.mark.parametrize(
    ("gamma", "C", "minmax", "right"),
    [(0.25, 1, False, 2677), (0.25, 1, True, 3846), (2, 2, True, 3875)],
)
def test_svmguide1(data, gamma, C, minmax, right):
    (X, signs), (points, truth) = libsvm_file(data / "svmguide1"), libsvm_file(data / "svmguide1.t")
    if minmax:
        X, points = (2 * (rows - X.min(axis=0)) / np.ptp(X, axis=0) - 1 for rows in (X, points))
    scores = rbf_scorer(X, signs, gamma, C)(points)
    assert (truth * scores > 0).sum() == pytest.approx(right, abs=2)


def test_heart_scale(data):
    X, signs = libsvm_file(data / "heart_scale")
    assert (signs * rbf_scorer(X, signs, 1 / 13, 1)(X) > 0).sum() == pytest.approx(234, abs=2)
