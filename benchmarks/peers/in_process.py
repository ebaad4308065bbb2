"""The solver peers, with their default settings. This runs in the peers' own environment."""

import io
import json
import pickle
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, OneClassSVM


def timed(call):
    times = []
    while sum(times) < 1 and len(times) < 100:
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return statistics.median(times), result


def linear(X, y, solver):
    if solver == "ReHLine":
        from rehline import plq_Ridge_Classifier

        model = plq_Ridge_Classifier(loss={"name": "svm"}, C=1.0)
    else:
        model = LinearSVC(loss="hinge") if solver == "LinearSVC" else SVC(kernel="linear")
    seconds, _ = timed(lambda: model.fit(X, y))
    return {"seconds": seconds, "margin": 1 / np.linalg.norm(model.coef_)}


def wide_linear(X, y, X_test, y_test, C):
    return _fit_and_score(LinearSVC(loss="hinge", C=C), X, y, X_test, y_test)


def many_classes(X, y, X_test, y_test, solver, kernel):
    """`SVC` parts every pair of classes, as we do; `LinearSVC` parts each from the rest."""
    model = LinearSVC() if solver == "LinearSVC" else _loaded_svc(solver, X, y)(kernel=kernel)
    return _fit_and_score(model, X, y, X_test, y_test)


def text(texts, y, test_texts, y_test, solver):
    model = LinearSVC(loss="hinge") if solver == "LinearSVC" else SVC(kernel="linear")
    return _fit_and_score(make_pipeline(_words_and_pairs(), model), texts, y, test_texts, y_test)


def tuned_text(texts, y, test_texts, y_test, costs):
    """On every core. The words are counted once, not in each fold, which is in its favour."""
    search = GridSearchCV(LinearSVC(loss="hinge"), {"C": costs}, n_jobs=-1)
    search.fit(np.eye(10), np.arange(10) % 2)  # start its workers
    return _fit_and_score(make_pipeline(_words_and_pairs(), search), texts, y, test_texts, y_test)


def expert(training, held_out, texts, jobs=-1):
    """A pipeline tuned on CSV whose label is `y`. Only the search is timed, not calibration."""
    X, X_test = (pd.read_csv(io.BytesIO(content)) for content in (training, held_out))
    y = X.pop("y")
    counts = y.value_counts()
    are_even = counts.max() < 1.25 * counts.min()  # then weights would only double its work
    grid = {
        "linearsvc__C": [0.001, 0.01, 0.1, 1, 10, 100],
        "linearsvc__class_weight": [None] if are_even else [None, "balanced"],
    }
    shared = {"cv": StratifiedKFold(5, shuffle=True, random_state=0), "n_jobs": jobs}
    GridSearchCV(LinearSVC(), {"C": [1, 2]}, **shared).fit(np.eye(10), np.arange(10) % 2)  # warm
    pipeline = make_pipeline(_encoding(X, texts), LinearSVC(random_state=0))
    search = GridSearchCV(pipeline, grid, scoring="balanced_accuracy", **shared)
    seconds, _ = timed(lambda: search.fit(X, y))
    calibrated = CalibratedClassifierCV(search.best_estimator_, **shared).fit(X, y)
    return {
        "seconds": seconds,
        "labels": search.predict(X_test).tolist(),
        "scores": search.decision_function(X_test).tolist(),
        "probabilities": calibrated.predict_proba(X_test).tolist(),
    }


def _encoding(X, texts):
    numbers = list(X.select_dtypes("number"))
    categories = [name for name in X if name not in (*numbers, *texts)]
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), categories),
        *((_words_and_pairs(), name) for name in texts),
    )


def _words_and_pairs():
    """The terms that Marginline makes of a text."""
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_features=200_000)


def _fit_and_score(model, X, y, X_test, y_test):
    seconds, _ = timed(lambda: model.fit(X, y))
    return {"seconds": seconds, "accuracy": model.score(X_test, y_test)}


def _loaded_svc(solver, X, y):
    if solver == "intelex":
        from sklearnex.svm import SVC as Solver
    else:
        Solver = SVC
    Solver().fit(X[:200], y[:200])  # load its libraries
    return Solver


def rbf(X, y, X_test, y_test, solver):
    Solver = _loaded_svc(solver, X, y)
    fit, model = timed(lambda: Solver().fit(X, y))
    predict, scores = timed(lambda: model.decision_function(X_test))
    return {"fit": fit, "predict": predict, "accuracy": np.mean((scores > 0) == y_test)}


def linear_regression(X, y, epsilon, solver):
    if solver == "ReHLine":
        from rehline import plq_Ridge_Regressor

        model = plq_Ridge_Regressor(loss={"name": "SVR", "epsilon": epsilon}, C=1.0)
    else:
        model = LinearSVR(epsilon=epsilon)
    seconds, _ = timed(lambda: model.fit(X, y))
    return {
        "seconds": seconds,
        "weights": model.coef_.tolist(),
        "bias": np.ravel(model.intercept_)[0],
    }


def rbf_regression(X, y, X_test, epsilon, solver):
    if solver == "intelex":
        from sklearnex.svm import SVR as Solver
    else:
        Solver = SVR
    Solver().fit(X[:200], y[:200])  # load its libraries
    seconds, model = timed(lambda: Solver(epsilon=epsilon).fit(X, y))
    return {"seconds": seconds, "values": model.predict(X_test).tolist()}


def novelty(X, X_test, nu):
    seconds, model = timed(lambda: OneClassSVM(nu=nu).fit(X))
    return {"seconds": seconds, "is_outlier": (model.predict(X_test) < 0).tolist()}


def sgd(X, y, epochs):
    model = SGDClassifier(loss="log_loss", max_iter=epochs, tol=None)
    seconds, _ = timed(lambda: model.fit(X, y))
    return {"seconds": seconds, "accuracy": model.score(X, y)}


def contours(X, y, kernel):
    """The three lines on axes that exist already: no figure is made and nothing is rendered."""
    import matplotlib.pyplot as plt
    from sklearn.inspection import DecisionBoundaryDisplay

    plt.switch_backend("agg")
    model, axes = SVC(kernel=kernel).fit(X, y), plt.subplots()[1]
    settings = {"plot_method": "contour", "response_method": "decision_function", "ax": axes}
    seconds, display = timed(
        lambda: DecisionBoundaryDisplay.from_estimator(
            model, X, grid_resolution=100, levels=[-1, 0, 1], **settings
        )
    )
    lines = zip((-1, 0, 1), display.surface_.get_paths(), strict=True)
    off = max(np.abs(model.decision_function(path.vertices) - level).max() for level, path in lines)
    return {"seconds": seconds, "off": off}


def exported(X, y, batches, kernel, path):
    """Save a model as ONNX, in the usual single precision, and time its own predictions too."""
    from skl2onnx import to_onnx

    model = (LinearSVC(loss="hinge") if kernel == "linear" else SVC()).fit(X, y)
    example, options = X[:1].astype(np.float32), None if kernel == "linear" else {"zipmap": False}
    seconds, content = timed(lambda: to_onnx(model, example, options=options).SerializeToString())
    Path(path).write_bytes(content)
    if kernel == "rbf":
        from sklearnex.svm import SVC as Quicker

        model = Quicker().fit(X, y)
    predicting = [timed(partial(model.predict, batch))[0] for batch in batches]
    return {"seconds": seconds, "predicting": predicting}


def save_linear_svc(X, y, path):
    import joblib

    joblib.dump(LinearSVC().fit(X, y), path)


if __name__ == "__main__":
    task, arguments, settings = pickle.load(sys.stdin.buffer)
    print(json.dumps(globals()[task](*arguments, **settings)))
