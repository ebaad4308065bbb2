"""Fits of a stored dataset through HTTP, against solvers called in process."""

from functools import partial

import numpy as np
from sklearn.datasets import load_breast_cancer, load_svmlight_file

from benchmarks.harness import (
    as_json,
    compare,
    comparison_header,
    curved,
    marginline,
    overlapping,
    timed,
)
from benchmarks.peers import peer


def linear(options):
    """Linear fits of large data, C = 1"""
    comparison_header("Margin error")
    with marginline() as server:
        for rows, features in [(10**5, 2), (10**5, 20), (10**5, 50), (10**6, 2), (10**6, 20)]:
            seeds = range(options.seeds if rows < 10**6 else 1)
            sets = (overlapping(rows, features, seed) for seed in seeds)
            _linear(server.http, f"{rows:,} x {features}", sets, ["LinearSVC", "ReHLine"], 10)


def small(options):
    """Linear fits of small, unscaled and sparse data, C = 1"""
    comparison_header("Margin error")
    with marginline() as server:
        http = server.http
        sets = (overlapping(10_000, 20, seed) for seed in range(options.seeds))
        _linear(http, "10,000 x 20", sets, ["SVC"], 100)
        cancer = [load_breast_cancer(return_X_y=True)]
        _linear(http, "breast cancer, unscaled", cancer, ["SVC", "LinearSVC"], None)
        if not options.data:
            return
        pima = np.loadtxt(options.data / "pima.csv", delimiter=",")
        _linear(
            http, "pima, unscaled", [(pima[:, :-1].copy(), pima[:, -1].astype(int))], ["SVC"], 100
        )
        for name in ("a9a", "w8a"):
            X, y = load_svmlight_file(options.data / name)
            X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
            dataset = http.post("/datasets", (options.data / name).read_bytes())["id"]
            _linear(http, f"{name}, sparse", [(X, y)], ["LinearSVC"], 1, dataset)


def _linear(http, work, sets, solvers, target, dataset=None):
    runs = {solver: [] for solver in solvers}
    for X, y in sets:
        body = {"dataset": dataset or http.dataset(X, y)}
        seconds, model = timed(partial(http.post, "/svm/fit", body), budget=2, most=20)
        assert model["solver"]["converged"]
        for solver in solvers:
            theirs = peer("linear", X, y, solver)
            error = theirs["margin"] / model["separators"][0]["margin"] - 1
            accuracy = f"gap {model['solver']['duality_gap']:.0e}; {error:+,.2%}"
            runs[solver].append((seconds, theirs["seconds"], accuracy))
    for solver in solvers:
        compare(work, solver, runs[solver], target)


def rbf(options):
    """RBF fits, and predictions of 5,000 new rows"""
    comparison_header("Test accuracy")
    sizes = [(10_000, 2, options.seeds), (10_000, 20, options.seeds), (50_000, 10, 1)]
    with marginline() as server:
        for rows, features, seeds in sizes:
            sets = [curved(rows + 5000, features, seed) for seed in range(seeds)]
            _rbf(server.http, f"{rows:,} x {features}", sets)
        if options.data:
            cells = np.loadtxt(options.data / "magic04.csv", delimiter=",", dtype=str)
            cells = np.random.default_rng(0).permutation(cells)
            X, y = cells[:, :-1].astype(float), (cells[:, -1] == "g").astype(int)
            _rbf(server.http, "magic04, 14,020 x 10", [((X - X.mean(axis=0)) / X.std(axis=0), y)])


def _rbf(http, work, sets):
    targets = {
        ("fit", "intelex"): 2,
        ("fit", "SVC"): 4,
        ("predict", "intelex"): 1,
        ("predict", "SVC"): 6,
    }
    runs = {key: [] for key in targets}
    for every_X, every_y in sets:
        X, y, X_test, y_test = every_X[:-5000], every_y[:-5000], every_X[-5000:], every_y[-5000:]
        body = {"dataset": http.dataset(X, y), "kernel": "rbf", "scale": "none"}
        ours = {}
        ours["fit"], model = timed(partial(http.post, "/svm/fit", body))
        assert model["solver"]["converged"]
        ask = partial(http.post, f"/models/{model['id']}/predict", as_json({"X": X_test}))
        ours["predict"], answer = timed(ask)
        accuracy = np.mean(answer["labels"] == y_test)
        for solver in ("intelex", "SVC"):
            theirs = peer("rbf", X, y, X_test, y_test, solver)
            for step, seconds in ours.items():
                both = f"{accuracy:.2%}; {theirs['accuracy']:.2%}"
                runs[step, solver].append((seconds, theirs[step], both))
    for (step, solver), target in targets.items():
        compare(f"{step}, {work}", solver, runs[step, solver], target)


def perceptron(options):
    """Perceptron, 50 epochs on all the rows"""
    comparison_header("Training accuracy")
    with marginline() as server:
        for rows, features in [(10**5, 2), (10**5, 20), (10**5, 50), (10**6, 20)]:
            runs = []
            for seed in range(options.seeds if rows < 10**6 else 1):
                X, y = overlapping(rows, features, seed)
                body = {"dataset": server.http.dataset(X, y), "validation_fraction": 0}
                seconds, model = timed(partial(server.http.post, "/perceptron/train", body))
                theirs = peer("sgd", X, y, 50)
                accuracy = f"{model['metrics']['train']['accuracy']:.2%}; {theirs['accuracy']:.2%}"
                runs.append((seconds, theirs["seconds"], accuracy))
            compare(f"{rows:,} x {features}", "SGDClassifier", runs, 3)
