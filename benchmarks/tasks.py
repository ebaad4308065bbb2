"""Regression and novelty through HTTP, against solvers called in process on the same problem."""

from functools import partial

import numpy as np
from sklearn.metrics import r2_score

from benchmarks.harness import as_json, compare, comparison_header, marginline, quadratic, timed
from benchmarks.peers import peer

EPSILON = 0.1
NU = 0.05
FEATURES = 10
TEST_ROWS = 2000


def regression(options):
    """Regression, C = 1, epsilon = 0.1 (no SVR at 50,000 rows, where it would take over 30 s)"""
    comparison_header("Test R², or objective")
    with marginline() as server:
        _rbf_regression(server.http, 10_000, options.seeds, ["intelex", "SVR"])
        _rbf_regression(server.http, 50_000, 1, ["intelex"])
        _linear_regression(server.http, 100_000, 20, options.seeds)


def novelty(options):
    """Novelty, RBF, nu = 0.05 (scikit-learn-intelex has no one-class SVM)"""
    comparison_header("Outliers among new rows")
    with marginline() as server:
        _novelty(server.http, 10_000, options.seeds)
        _novelty(server.http, 50_000, 1)


def _rbf_regression(http, rows, seeds, solvers):
    runs = {solver: [] for solver in solvers}
    for seed in range(seeds):
        every_X, every_y = quadratic(rows + TEST_ROWS, FEATURES, seed)
        (X, X_test), (y, y_test) = np.split(every_X, [rows]), np.split(every_y, [rows])
        seconds, model = _fit(http, X, y, task="regress", kernel="rbf", epsilon=EPSILON)
        values = np.array(_predict(http, model, X_test)["values"])
        for solver in solvers:
            theirs = peer("rbf_regression", X, y, X_test, EPSILON, solver)
            both = f"{r2_score(y_test, values):.4f}; {r2_score(y_test, theirs['values']):.4f}"
            apart = np.abs(values - theirs["values"]).max()
            runs[solver].append((seconds, theirs["seconds"], f"{both} (values within {apart:.0e})"))
    for solver in solvers:
        compare(f"RBF, {rows:,} x {FEATURES}", solver, runs[solver], 2)


def _linear_regression(http, rows, features, seeds):
    """Both peers also penalise the bias, so the true one is 0, where that makes no difference."""
    runs = {"LinearSVR": [], "ReHLine": []}
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        X = random.normal(size=(rows, features))
        y = X @ random.normal(size=features) / np.sqrt(features) + random.normal(0, 0.4, rows)
        seconds, model = _fit(http, X, y, task="regress", epsilon=EPSILON)
        for solver, solver_runs in runs.items():
            theirs = peer("linear_regression", X, y, EPSILON, solver)
            both = (
                f"{_objective(X, y, model['separators'][0]):,.2f}; {_objective(X, y, theirs):,.2f}"
            )
            solver_runs.append((seconds, theirs["seconds"], both))
    for solver, solver_runs in runs.items():
        compare(f"linear, {rows:,} x {features}", solver, solver_runs, 5)


def _objective(X, y, line):
    weights = np.array(line["weights"])
    errors = np.abs(X @ weights + line["bias"] - y)
    return weights @ weights / 2 + np.maximum(errors - EPSILON, 0).sum()


def _novelty(http, rows, seeds):
    runs = []
    for seed in range(seeds):
        every_X, unused_label = quadratic(rows + TEST_ROWS, FEATURES, seed)
        X, X_test = np.split(every_X, [rows])
        seconds, model = _fit(http, X, unused_label[:rows], task="novelty", nu=NU, gamma="scale")
        is_outlier = np.array(_predict(http, model, X_test)["labels"]) == "outlier"
        theirs = peer("novelty", X, X_test, NU)
        both = f"{is_outlier.mean():.2%}; {np.mean(theirs['is_outlier']):.2%}"
        alike = np.mean(is_outlier == theirs["is_outlier"])
        runs.append((seconds, theirs["seconds"], f"{both} ({alike:.2%} of labels alike)"))
    compare(f"{rows:,} x {FEATURES}", "OneClassSVM", runs, 2)


def _fit(http, X, y, **settings):
    body = {"scale": "none", **settings}
    http.post("/svm/fit", body | {"dataset": http.dataset(X[:1000], y[:1000])})  # load its code
    seconds, model = timed(partial(http.post, "/svm/fit", body | {"dataset": http.dataset(X, y)}))
    assert model["solver"]["converged"]
    return seconds, model


def _predict(http, model, X):
    return http.post(f"/models/{model['id']}/predict", as_json({"X": X}))
