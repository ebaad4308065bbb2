"""The scikit-learn estimators against their peers, both called in process."""

from functools import partial

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import r2_score

from benchmarks.harness import compare, comparison_header, curved, overlapping, quadratic, timed
from benchmarks.peers import peer
from benchmarks.tasks import EPSILON, FEATURES, NU
from marginline.estimators import SVC, SVR, OneClassSVM

TEST_ROWS = 2000
TARGET = 2


def fits(options):
    """The scikit-learn estimators, C = 1"""
    comparison_header("Test accuracy, R² or outliers")
    for rows in (500, 100_000):
        _linear(*_sample(overlapping, rows))
    for classes in (10, 100):
        _many_classes(classes)
    for rows in (500, 10_000):
        _rbf(*_sample(curved, rows))
        _regression(*_sample(quadratic, rows))
        _novelty(*_sample(quadratic, rows))


def _linear(X, y, X_test, y_test):
    seconds, model = _fit(SVC(kernel="linear"), X, y)
    theirs = peer("wide_linear", X, y, X_test, y_test, 1)
    both = f"{model.score(X_test, y_test):.2%}; {theirs['accuracy']:.2%}"
    _compare("linear SVC, fit", X, "LinearSVC", seconds, theirs["seconds"], both)


def _many_classes(classes):
    every_X, every_y = make_blobs(
        10_000 + TEST_ROWS, FEATURES, centers=classes, random_state=0, cluster_std=2
    )
    (X, X_test), (y, y_test) = np.split(every_X, [10_000]), np.split(every_y, [10_000])
    seconds, model = _fit(SVC(kernel="linear"), X, y)
    theirs = peer("many_classes", X, y, X_test, y_test, "SVC", "linear")
    both = f"{model.score(X_test, y_test):.2%}; {theirs['accuracy']:.2%}"
    _compare(f"linear SVC, {classes} classes", X, "SVC", seconds, theirs["seconds"], both)


def _rbf(X, y, X_test, y_test):
    fit, model = _fit(SVC(), X, y)
    predict, _ = timed(partial(model.decision_function, X_test))
    theirs = peer("rbf", X, y, X_test, y_test, "intelex")
    both = f"{model.score(X_test, y_test):.2%}; {theirs['accuracy']:.2%}"
    _compare("RBF SVC, fit", X, "intelex", fit, theirs["fit"], both)
    _compare(f"RBF SVC, {TEST_ROWS:,} scores", X, "intelex", predict, theirs["predict"], both)


def _regression(X, y, X_test, y_test):
    seconds, model = _fit(SVR(epsilon=EPSILON), X, y)
    theirs = peer("rbf_regression", X, y, X_test, EPSILON, "intelex")
    both = f"{model.score(X_test, y_test):.4f}; {r2_score(y_test, theirs['values']):.4f}"
    _compare("RBF SVR, fit", X, "intelex", seconds, theirs["seconds"], both)


def _novelty(X, y, X_test, y_test):
    seconds, model = _fit(OneClassSVM(nu=NU), X, y)
    theirs = peer("novelty", X, X_test, NU)
    both = f"{np.mean(model.predict(X_test) < 0):.2%}; {np.mean(theirs['is_outlier']):.2%}"
    _compare("OneClassSVM, fit", X, "OneClassSVM", seconds, theirs["seconds"], both)


def _sample(generate, rows):
    X, y = generate(rows + TEST_ROWS, FEATURES, 0)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def _fit(estimator, X, y):
    estimator.fit(X, y)  # load its code
    seconds, model = timed(partial(estimator.fit, X, y))
    assert model.fit_status_ == 0
    return seconds, model


def _compare(work, X, solver, ours, theirs, accuracy):
    compare(f"{work}, {len(X):,} x {FEATURES}", solver, [(ours, theirs, accuracy)], TARGET)
