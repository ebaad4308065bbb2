import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csc_array, csr_array, random_array

from marginline.errors import InvalidInput
from marginline.numerics import parallel
from marginline.numerics.kernels import Expansion, Kernel
from marginline.numerics.kernels.grid import rbf_on_grid
from marginline.numerics.kernels.loops import exp2_in_place
from tests.kernel_oracle import kernel_matrix

RBF = Kernel("rbf", 0.3)
KERNELS = [RBF, Kernel("poly", 0.3, 1), Kernel("poly", 0.2, 5, 1.0), Kernel("poly", 0.3, 6, -0.5)]


def assert_scores(kernel, vectors, X, separators=1):
    coefficients = random_array((vectors.shape[0], separators), density=0.5, rng=0, format="csc")
    values = kernel_matrix(kernel, X, vectors)
    scores = Expansion(kernel, vectors, coefficients).scores(X)
    assert scores.shape == (X.shape[0], separators)
    allowed = 1e-11 * (1 + np.abs(values) @ coefficients)
    assert (np.abs(scores - values @ coefficients) <= allowed).all()


def thin_rows(seed, rows, terms=12):
    return random_array((rows, terms), density=0.15, rng=seed).toarray()


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("rows", [0, 1, 7, 603])
@pytest.mark.parametrize("separators", [1, 3, 40, 300])
@pytest.mark.parametrize("vector_form", [np.asarray, csr_array])
@pytest.mark.parametrize("row_form", [np.asarray, csr_array])
def test_scores_follow_the_definition(kernel, rows, separators, vector_form, row_form):
    assert_scores(kernel, vector_form(thin_rows(0, 531)), row_form(thin_rows(1, rows)), separators)


@pytest.mark.parametrize("kernel", KERNELS[:3])
@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("separators", [1, 300])
def test_wide_rows(kernel, rows, form, separators):
    vectors, X = thin_rows(0, 300, 200) / 3, thin_rows(1, rows, 200) / 3
    assert_scores(kernel, vectors, form(X))
    assert_scores(kernel, vectors - 0.1, form(X - 0.1))  # sparse once centred
    assert_scores(
        kernel, vectors + np.random.default_rng(0).random((300, 200)) / 9, form(X), separators
    )


def test_wide_sparse_rows():
    vectors, X = (random_array((n, 5000), density=1e-3, rng=n, format="csr") for n in (1200, 60))
    assert_scores(RBF, vectors, X)


def test_rows_past_one_batch_keep_their_order():
    assert_scores(RBF, thin_rows(0, 3, 2000), thin_rows(1, 2200, 2000) / 9)


@pytest.mark.parametrize("rows", [3, 300])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("offsets", [[1.7e9], [0, 1e4], [0, 1e9, -1e12], [0, 0, 0, 1e300]])
def test_rbf_is_accurate_far_from_the_origin(offsets, form, rows):
    vectors, X = thin_rows(0, 300), thin_rows(1, rows)
    vectors[:, 0] += np.resize(offsets, 300)
    X[:, 0] += np.resize(offsets, rows)
    assert_scores(RBF, form(vectors), form(X))


@pytest.mark.parametrize("rows", [1, 500])
def test_rbf_fades_to_nothing_and_poly_refuses_to_overflow(rows):
    vectors, ones = thin_rows(0, 100), csc_array(np.ones((100, 1)))
    X = np.full((rows, 12), 1.7e308)
    assert not Expansion(RBF, vectors, ones).scores(X).any()
    with pytest.raises(InvalidInput, match="scale"):
        Expansion(Kernel("poly", 1.0), vectors, ones).scores(X)


@pytest.mark.parametrize("separators", [1, 20])
def test_threads_do_not_change_a_score(separators, monkeypatch):
    coefficients = random_array((900, separators), density=0.5, rng=0, format="csc")
    expansion, X = Expansion(RBF, thin_rows(0, 900), coefficients), thin_rows(1, 1500)
    monkeypatch.setattr(parallel, "_threads", 1)
    alone = expansion.scores(X)
    monkeypatch.setattr(parallel, "_threads", 3)
    np.testing.assert_array_equal(expansion.scores(X), alone)


def test_compiled_exp2_is_good_to_the_last_places():
    exponents = np.concatenate([np.linspace(-500, 500, 100_003), [-501, -np.inf, 0, np.nan]])
    values = exponents.copy()
    exp2_in_place(values)
    np.testing.assert_allclose(values[:-4], np.exp2(exponents[:-4]), rtol=2e-15)
    np.testing.assert_array_equal(values[-4:], [0, 0, 1, np.nan])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (("linear", 1.0), "kernel"),
        (("rbf", 0.0), "gamma"),
        (("rbf", np.nan), "gamma"),
        (("poly", 1.0, 0), "degree"),
        (("poly", 1.0, 3, np.inf), "coef0"),
    ],
)
def test_bad_settings_are_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Kernel(*fields)


def test_a_small_request_does_not_load_the_compiler():
    script = """
import sys, numpy as np, scipy.sparse as sp
from marginline.numerics.kernels import Expansion, Kernel
for vectors in np.eye(50), sp.csr_array(np.eye(50)):
    Expansion(Kernel("rbf", 1.0), vectors, sp.csc_array(np.ones((50, 1)))).scores(np.eye(50))
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("gamma", [1e-3, 1.0, 1e4])
@pytest.mark.parametrize("count", [0, 3, 5000])
def test_an_rbf_grid_is_the_sum_at_each_of_its_points(gamma, count):
    random = np.random.default_rng(0)
    vectors, weights = random.normal(size=(count, 3)) * [1, 1, 0.01], random.normal(size=count)
    xs, ys = np.linspace(-3, 3, 17), np.array([-1e200, -0.5, 0, 0.25])
    points = np.array([[x, y, 0] for y in ys for x in xs])
    with np.errstate(over="ignore"):
        expected = np.exp(-gamma * ((points[:, None] - vectors) ** 2).sum(axis=2)) @ weights
    found = rbf_on_grid(gamma, vectors, weights, xs, ys)
    np.testing.assert_allclose(found.ravel(), expected, rtol=0, atol=1e-11)
