"""Awkward random problems, each checked by its own dual bound and against Clarabel."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import csr_array

from marginline.errors import InvalidInput
from tests.solvers import oracle
from tests.solvers.classify import solve_linear

# The ranges of rows and of columns that lead to each of the solver's methods.
SHAPES = {
    "tiny": ((2, 12), (1, 6)),
    "small": ((10, 300), (1, 40)),
    "square": ((10, 80), (10, 160)),
    "wide": ((2, 60), (330, 700)),
    "tall": ((3000, 12_000), (1, 12)),
}


def random_problem(shape, seed):
    random = np.random.default_rng([seed, list(SHAPES).index(shape)])
    rows, terms = (random.integers(*span) for span in SHAPES[shape])

    def sometimes(chance=0.25):
        return random.random() < chance

    X = random.standard_normal((rows, terms))
    if sometimes():
        X = np.round(X)
    if is_sparse := sometimes(0.35):
        X *= random.random(X.shape) < random.uniform(0.05, 0.6)
    scores = X @ random.standard_normal(terms) / np.sqrt(terms)
    scores += random.choice([0, 0.1, 1, 30]) * random.standard_normal(rows)
    signs = np.where(scores > np.quantile(scores, random.choice([0.5, 0.7, 0.97])), 1.0, -1.0)
    if sometimes():
        copies, originals = random.integers(rows, size=(2, rows // 2))
        X[copies] = X[originals]
        if sometimes(0.5):
            signs[copies] = signs[originals]
    if abs(signs.sum()) == rows:
        signs[0] *= -1
    if sometimes():
        X[:, random.integers(terms)] = random.choice([0, 0.1, 7])
    if sometimes():
        X[:, random.integers(terms)] = X[:, random.integers(terms)]
    if sometimes():
        X += 10 ** random.uniform(0, 9, terms) * (random.random(terms) < 0.3)
    if sometimes(0.7):
        X *= 10 ** random.uniform(-6, 6, terms if sometimes(0.6) else 1)

    costs = np.full(rows, 10 ** random.uniform(-4, 6))
    if sometimes():
        share = np.mean(signs > 0)
        costs /= 2 * np.where(signs > 0, share, 1 - share)
    elif sometimes():
        costs[signs > 0] *= 10 ** random.uniform(-2, 2)
    return csr_array(X) if is_sparse else X, signs, costs


def check(X, signs, costs, against_clarabel):
    solution = solve_linear(X, signs, costs)
    alpha, weights, certificate = solution.alpha, solution.weights, solution.certificate
    assert certificate.converged
    assert certificate.duality_gap <= 1e-8

    rows, _ = oracle.centred(X)
    objective = oracle.best_objective(rows, signs, costs, weights)
    assert objective - oracle.lower_bound(rows, signs, costs, alpha) <= 1e-8 * objective
    assert certificate.objective == pytest.approx(objective, rel=1e-8, abs=0)
    if against_clarabel:
        theirs = oracle.objective(rows, signs, costs, *oracle.clarabel_plane(rows, signs, costs))
        assert not objective > theirs * (1 + 1e-7)

    rounding = 1e-14 * (1 + abs(X) @ abs(weights) + abs(solution.bias)).max()
    assert abs(X @ weights + solution.bias - solution.scores).max() <= rounding
    margins = signs * solution.scores
    assert (alpha[margins > 1 + 1e-7] == 0).all()
    assert (alpha == costs)[margins < 1 - 1e-7].all()


@pytest.mark.parametrize(
    ("shape", "seed"),
    [(shape, seed) for shape in SHAPES for seed in range(20 if shape == "tall" else 60)],
)
def test_soft_margin_is_optimal(shape, seed):
    check(*random_problem(shape, seed), against_clarabel=shape != "tall" or seed < 4)


def check_hard(X, signs):
    rows, _ = oracle.centred(X)
    standard = (rows / np.maximum(abs(rows).max(axis=0), 1e-300)).astype(np.float64)
    signed = signs[:, None] * np.c_[standard, np.ones(len(signs))]
    search = linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(signs)), bounds=(None, None))
    if search.success:
        check(X, signs, None, against_clarabel=len(signs) < 1000)
    else:
        with pytest.raises(InvalidInput, match="No straight boundary"):
            solve_linear(X, signs, None)


@pytest.mark.parametrize(
    ("shape", "seed"),
    [(shape, seed) for shape in SHAPES for seed in range(8 if shape == "tall" else 20)],
)
def test_hard_margin_is_optimal_or_refused(shape, seed):
    check_hard(*random_problem(shape, seed)[:2])


def test_a_proof_that_rests_on_rounding_is_not_claimed():
    X, signs, _ = random_problem("tall", 258)
    solution = solve_linear(X, signs, None)
    bound = oracle.lower_bound(oracle.centred(X)[0], signs, None, solution.alpha)
    assert solution.certificate.converged == (bound >= solution.certificate.objective * (1 - 1e-8))


@pytest.mark.parametrize("seed", [23, 60, 141])
def test_a_narrow_hard_margin_among_many_rows_is_found(seed):
    check(*random_problem("tall", seed)[:2], None, against_clarabel=False)


@pytest.mark.parametrize(
    ("shape", "seed"),
    [
        ("tiny", 1401),
        ("tiny", 2411),
        ("small", 403),
        ("square", 86),
        ("square", 687),
        ("wide", 729),
    ],
)
def test_degenerate_problems_at_a_huge_cost(shape, seed):
    check(*random_problem(shape, seed), against_clarabel=True)


@pytest.mark.parametrize("form", [np.array, csr_array])
@pytest.mark.parametrize(("rows", "terms", "C"), [(100, 4, 1e3), (3000, 4, 1e3), (60, 400, 10.0)])
def test_columns_that_differ_from_sums_of_others_only_by_cents(rows, terms, C, form):
    """The optimum leans on those cents, which are lost in the squares of millions."""
    random = np.random.default_rng(0)
    amounts = random.normal(0, 1e6, (rows, 2))
    X = (amounts @ random.random((2, terms))).round(2)
    signs = np.sign(amounts[:, 0] + random.normal(0, 1e6, rows))
    check(form(X), signs, np.full(rows, C), against_clarabel=terms * rows < 1000)


@pytest.mark.parametrize("seed", [112, 316, 360])
def test_a_lattice_in_mixed_units(seed):
    random = np.random.default_rng(seed)
    levels = random.integers(0, 2, (40, 4))
    scores = levels @ random.integers(-2, 3, 4)
    signs = np.where(scores > np.median(scores), 1.0, -1.0)
    check(levels * [1e3, 1e4, 1e-3, 1], signs, np.full(40, 10.0), against_clarabel=True)


@pytest.mark.parametrize(("reach", "converged"), [(1e10, True), (1e15, False)])
def test_a_hard_margin_too_thin_to_prove_is_still_found(reach, converged):
    """Each row has a twin in the other class, so only the first column parts them."""
    far = np.random.default_rng(0).normal(0, reach, 20)
    signs = np.repeat([1.0, -1.0], 20)
    solution = solve_linear(np.c_[signs, np.tile(far, 2)], signs, None)
    assert solution.certificate.converged is converged
    assert solution.weights * [1, reach] == pytest.approx([1, 0], abs=1e-6)
