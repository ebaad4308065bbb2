"""The estimators against their namesakes in scikit-learn, and inside its tools."""

import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn import svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

from marginline.estimators import SVC, SVR, OneClassSVM

KINDS = [SVC, SVR, OneClassSVM]
KERNELS = {
    "linear": {"kernel": "linear"},
    "rbf": {},
    "poly": {"kernel": "poly", "gamma": "auto", "coef0": 1.0},
}
WEIGHTS_AS_REPEATS = {
    f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")
}


def namesake(estimator):
    parameters = estimator.get_params() | {"tol": 1e-9}
    parameters.pop("probability", None)
    return getattr(svm, type(estimator).__name__)(**parameters)


def sample(kind, classes=2, rows=120, columns=5, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    signal = X[:, 0] + np.sin(2 * X[:, 1]) + random.normal(scale=0.4, size=rows)
    if kind is not SVC:
        return X, signal
    return X, np.array(list("dbac"))[signal.argsort().argsort() * classes // rows]


def scores(estimator, X):
    return getattr(estimator, "decision_function", estimator.predict)(X)


def fitted_attributes(estimator):
    names = {name for name in dir(estimator) if re.fullmatch("[a-z].*_", name)}
    return {name for name in names - {"probA_", "probB_"} if hasattr(estimator, name)}


def assert_agree(ours, theirs, X):
    assert fitted_attributes(ours) == fitted_attributes(theirs) | {"duality_gap_"}
    for name in fitted_attributes(theirs):
        actual, expected = getattr(ours, name), getattr(theirs, name)
        assert (issparse(actual), np.shape(actual)) == (issparse(expected), np.shape(expected))
        if issparse(expected):
            actual, expected = actual.toarray(), expected.toarray()
        if name == "classes_":
            assert_array_equal(actual, expected)
        elif name != "n_iter_":
            slack = 1e-2 if name == "dual_coef_" else 1e-3
            assert_allclose(actual, expected, rtol=0, atol=slack, err_msg=name)
    assert_allclose(scores(ours, X), scores(theirs, X), rtol=0, atol=2e-3)
    if not isinstance(ours, SVR):
        assert_array_equal(ours.predict(X), theirs.predict(X))
    assert 0 <= ours.duality_gap_ <= (1e-8 if ours.kernel == "linear" else 1e-3)


@pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])
@pytest.mark.parametrize("form", [np.asarray, csr_matrix], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    ("kind", "classes", "kernel"),
    [
        (kind, classes, kernel)
        for kind, classes in [(SVC, 2), (SVC, 4), (SVR, None), (OneClassSVM, None)]
        for kernel in KERNELS
        if (kind, kernel) != (OneClassSVM, "linear")
    ],
)
def test_attributes_and_answers_are_those_of_the_namesake(kind, classes, kernel, form, weighted):
    X, y = sample(kind, classes)
    weights = np.linspace(0.2, 3, len(y)) if weighted else None
    ours = kind(**KERNELS[kernel]).fit(form(X), y, weights)
    new_rows = form(sample(kind, seed=1)[0])
    assert_agree(ours, namesake(ours).fit(form(X), y, weights), new_rows)


@pytest.mark.parametrize(
    "ours",
    [
        SVC(C=3, gamma=0.4, decision_function_shape="ovo"),
        SVC(kernel="linear", decision_function_shape="ovo"),
        SVC(class_weight="balanced"),
        SVC(class_weight={"a": 4}, shrinking=False, cache_size=1, random_state=3),
        SVR(C=5, epsilon=0.5, degree=0),
        SVR(epsilon=0),
        OneClassSVM(nu=0.1, gamma=0.3),
    ],
    ids=repr,
)
def test_parameters_mean_what_they_do_to_the_namesake(ours):
    X, y = sample(type(ours), classes=3, rows=200)
    X, y, new_rows = X[:100], y[:100], X[100:]
    assert_agree(ours.fit(X, y), namesake(ours).fit(X, y), new_rows)


@pytest.mark.parametrize("kind", KINDS)
def test_the_parameters_and_defaults_are_those_of_the_namesake(kind):
    theirs = getattr(svm, kind.__name__)().get_params()
    assert kind().get_params() == theirs | ({"probability": False} if kind is SVC else {})
    assert kind(**theirs).fit(*sample(kind)).fit_status_ == 0


def test_tied_votes_go_as_they_do_in_the_namesake():
    random = np.random.default_rng(0)
    X, y, new_rows = random.normal(size=(60, 3)), np.arange(60) % 4, random.normal(size=(100, 3))
    answers = []
    for ours in (SVC(kernel="linear"), SVC(kernel="linear", break_ties=True)):
        answers.append(ours.fit(X, y).predict(new_rows))
        assert_array_equal(answers[-1], namesake(ours).fit(X, y).predict(new_rows))
    assert (answers[0] != answers[1]).any()


def test_score_samples_is_that_of_the_namesake():
    X, _ = sample(OneClassSVM)
    ours = OneClassSVM().fit(X)
    assert_allclose(ours.score_samples(X), namesake(ours).fit(X).score_samples(X), atol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_weight_counts_as_so_many_copies_of_the_row(kind):
    X, y = sample(kind, classes=3)
    counts = np.arange(len(y)) % 3
    weighted = kind(gamma=0.2).fit(X, y, counts)
    repeated = kind(gamma=0.2).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(scores(weighted, X), scores(repeated, X), atol=1e-3)
    assert counts[weighted.support_].all()
    assert_array_equal(weighted.support_vectors_, X[weighted.support_])


@pytest.mark.parametrize("kernel", KERNELS)
def test_sparse_cells_that_are_split_and_out_of_order_are_summed_in_a_copy(kernel):
    X, y = sample(SVR, columns=30)
    X[np.abs(X) < 1.5] = 0
    tidy = csr_array(X[:, ::-1])
    columns = (29 - tidy.indices).repeat(2)
    untidy = csr_array((tidy.data.repeat(2) / 2, columns.copy(), 2 * tidy.indptr), X.shape)
    from_sparse, from_dense = (SVR(**KERNELS[kernel]).fit(rows, y) for rows in (untidy, X))
    assert_allclose(from_sparse.predict(X), from_dense.predict(untidy), atol=1e-3)
    assert_array_equal(untidy.indices, columns)


def test_an_infinite_cost_is_the_hard_margin():
    fitted = SVC(kernel="linear", C=np.inf).fit([[0, 0], [0.01, 0], [1, 1]], [0, 1, 1])
    assert fitted.decision_function([[0, 0], [0.01, 0]]) == approx([-1, 1])
    with pytest.raises(ValueError, match="separa"):
        SVC(kernel="linear", C=np.inf).fit([[0], [1], [2]], [0, 1, 0])


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_tube_that_holds_every_row_gives_a_constant(kernel, form):
    X, y = sample(SVR)
    for labels, middle in [(y, (y.min() + y.max()) / 2), (np.full(len(y), 7), 7)]:
        fitted = SVR(epsilon=50, **KERNELS[kernel]).fit(form(X), labels)
        assert fitted.dual_coef_.shape == (1, 0)
        assert fitted.predict(form(X)) == approx(np.full(len(y), middle))


@pytest.mark.parametrize("kernel", KERNELS)
def test_labels_far_from_zero_only_move_the_intercept(kernel):
    X, y = sample(SVR)
    near, far = (SVR(**KERNELS[kernel]).fit(X, labels) for labels in (y, y + 1e12))
    assert_allclose(far.predict(X) - 1e12, near.predict(X), atol=5e-3)


def test_with_nu_1_every_row_is_on_or_outside_the_frontier():
    X, _ = sample(OneClassSVM)
    fitted = OneClassSVM(nu=1).fit(X)
    assert_array_equal(fitted.dual_coef_, np.ones((1, len(X))))
    assert fitted.decision_function(X).max() == approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (SVC(kernel="sigmoid"), "kernel='sigmoid'"),
        (SVR(kernel="precomputed"), "kernel='precomputed'"),
        (SVC(kernel=np.dot), "kernel=<"),
        (OneClassSVM(kernel="linear"), "kernel='linear'"),
        (SVC(probability=True), "probability=True"),
        (SVC(break_ties=True, decision_function_shape="ovo"), "break_ties=True"),
        (SVC(C=np.inf), "C=inf"),
        (SVR(C=np.inf, kernel="linear"), "C=inf"),
        (SVR(kernel="poly", coef0=-1), "coef0=-1"),
        (SVR(kernel="poly", degree=0), "degree"),
        (SVR(gamma=0), "gamma"),
        (SVR(tol=1e-6), "tol=1e-06"),
        (SVR(verbose=True), "verbose=True"),
        (SVR(epsilon=-1), "'epsilon'"),
        (OneClassSVM(nu=2), "'nu'"),
        (SVC(class_weight={"b": 0}), "have none: 'b'"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_what_is_lacking_is_refused_by_name(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(*sample(type(estimator)))


def test_features_whose_variance_overflows_are_refused():
    with pytest.raises(ValueError, match="X is too large"):
        SVC().fit([[0], [1e200]], [0, 1])


def test_going_past_max_iter_is_reported():
    X, y = sample(SVR)
    with pytest.warns(UserWarning, match="does not stop at max_iter=10"):
        fitted = SVR(max_iter=10).fit(X, y)
    assert_array_equal(fitted.predict(X), SVR(max_iter=fitted.n_iter_).fit(X, y).predict(X))


def test_a_fit_that_cannot_be_certified_says_so():
    X, y = sample(SVC)
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        fitted = SVC(kernel="linear", C=1e30).fit(X, y)
    assert fitted.fit_status_ == 1
    assert fitted.duality_gap_ > 1e-8


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_is_refused(weight):
    with pytest.raises(ValueError, match="sample_weight"):
        SVR().fit([[0], [1]], [0, 1], [1, weight])


@pytest.mark.slow
@pytest.mark.parametrize(
    "estimator",
    [SVC(), SVR(), OneClassSVM(), SVC(kernel="linear"), SVR(kernel="linear")],
    ids=repr,
)
def test_scikit_learns_checks_pass_but_for_those_that_the_namesake_fails(estimator):
    def failures(estimator):
        results = check_estimator(estimator, on_fail=None, on_skip=None)
        assert len(results) > 40
        return {row["check_name"]: row["exception"] for row in results if row["status"] == "failed"}

    failed = failures(estimator)
    assert failed.keys() <= (set() if estimator.kernel == "linear" else WEIGHTS_AS_REPEATS), failed
    assert failed.keys() <= failures(namesake(estimator).set_params(tol=estimator.tol)).keys()


@pytest.mark.parametrize(
    ("estimator", "parameter", "scoring"),
    [(SVC(), "C", None), (SVR(), "C", None), (OneClassSVM(), "nu", "accuracy")],
)
def test_a_grid_search_over_a_pipeline_goes_as_with_the_namesake(estimator, parameter, scoring):
    X, y = sample(type(estimator), classes=3)
    if parameter == "nu":
        y = np.where(np.linalg.norm(X, axis=1) > 3, -1, 1)
    table = pd.DataFrame(X * [1, 10, 100, 1000, 0.1], columns=list("vwxyz"))
    ours, theirs = (
        GridSearchCV(
            Pipeline([("scale", StandardScaler()), ("svm", each)]),
            {f"svm__{parameter}": [0.1, 0.9], "svm__gamma": [0.05, 0.5]},
            scoring=scoring,
            cv=3,
        ).fit(table, y)
        for each in (estimator, namesake(estimator))
    )
    assert ours.best_params_ == theirs.best_params_
    means = [search.cv_results_["mean_test_score"] for search in (ours, theirs)]
    assert_allclose(*means, atol=1e-3)


def test_calibration_gives_the_namesakes_probabilities():
    X, y = sample(SVC, classes=3)
    ours, theirs = (
        CalibratedClassifierCV(each, ensemble=False).fit(X, y) for each in (SVC(), namesake(SVC()))
    )
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "classes"), [(SVC, 2), (SVC, 3), (SVR, None), (OneClassSVM, None)]
)
def test_the_boundary_display_draws_the_namesakes_picture(kind, classes):
    X, y = sample(kind, classes, columns=2)
    ours, theirs = (
        DecisionBoundaryDisplay.from_estimator(
            each.fit(X, y), X, grid_resolution=12, ax=Figure().subplots()
        )
        for each in (kind(), namesake(kind()))
    )
    assert ours.ax_.collections
    assert_allclose(ours.response, theirs.response, atol=2e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_that_has_been_used_pickles_and_clones(kind):
    X, y = sample(kind)
    fitted, many_rows = kind(gamma=0.3).fit(X, y), np.tile(X, (20, 1))
    expected = scores(fitted, many_rows)
    assert_array_equal(scores(pickle.loads(pickle.dumps(fitted)), many_rows), expected)
    assert fitted_attributes(clone(fitted)) == set()
    assert_array_equal(scores(clone(fitted).fit(X, y), many_rows), expected)


def test_fits_that_overlap_leave_the_limit_on_blas_threads_as_it_was():
    X, y = make_blobs(2000, centers=20, random_state=0)
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        fits = list(pool.map(lambda _: SVC(kernel="linear").fit(X, y), range(12)))
        assert threadpool_info() == before
    with threadpool_limits(1):
        alone = SVC(kernel="linear").fit(X, y)
    assert all(np.array_equal(each.coef_, alone.coef_) for each in fits)


@pytest.mark.slow
def test_a_process_that_is_forked_after_a_fit_can_fit():
    script = """
import multiprocessing
from sklearn.datasets import make_blobs
from marginline.estimators import SVC

def fit():
    return len(SVC(kernel="linear").fit(*make_blobs(2000, centers=20, random_state=0)).coef_)

fit()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(fit).get(60))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "190\n"


@pytest.mark.slow
def test_the_manuals_example_gives_its_answer_and_loads_no_web_framework():
    page = (Path(__file__).parents[1] / "docs/estimators.md").read_text()
    script, answer = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)
    script += "import sys; print({'fastapi', 'starlette', 'sqlalchemy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == answer + "set()\n"
