"""Held-out figures are honest, and `group`, `time` and `weight` mean what they say."""

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from marginline.learn.split import folds
from tests.api.calls import fit, generate, ok, predict, refused, rows, train


def table(**columns):
    listed = [np.asarray(each).tolist() for each in columns.values()]
    records = [dict(zip(columns, row, strict=True)) for row in zip(*listed, strict=True)]
    return {"records": records, "label": "y"}


def out_of_fold(model):
    return model["metrics"]["cross_validation"]


def test_the_figures_are_those_of_the_pooled_scores(client):
    X, y = load_breast_cancer(return_X_y=True)
    found = out_of_fold(fit(client, rows(X, y), C=0.01, scale="standard", folds=4))
    pipeline = make_pipeline(StandardScaler(), SVC(kernel="linear", C=0.01, tol=1e-9))
    split = PredefinedSplit(folds(y, 4, seed=0))
    scores = cross_val_predict(pipeline, X, y, cv=split, method="decision_function")
    assert found["confusion_matrix"] == metrics.confusion_matrix(y, scores > 0).tolist()
    assert found["auc"] == approx(metrics.roc_auc_score(y, scores))
    assert found["average_precision"] == approx(metrics.average_precision_score(y, scores))
    assert found["f1"] == approx(metrics.f1_score(y, scores > 0))
    assert found["baseline"] == approx(y.mean())


@pytest.mark.parametrize("learn", [fit, train])
def test_noise_cross_validates_to_chance(client, learn):
    random = np.random.default_rng(0)
    model = learn(client, rows(random.normal(size=(600, 500)), random.integers(0, 2, 600)), folds=5)
    assert model["metrics"]["train"]["accuracy"] > 0.8
    assert out_of_fold(model)["auc"] == approx(0.5, abs=0.08)


def test_noise_in_text_cross_validates_to_chance(client):
    random = np.random.default_rng(0)
    notes = [" ".join(f"word{at}" for at in row) for row in random.integers(0, 2000, (600, 12))]
    model = fit(client, table(note=notes, y=random.integers(0, 2, 600)), C=10, folds=5)
    assert model["metrics"]["train"]["accuracy"] > 0.95
    assert out_of_fold(model)["auc"] == approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    ("split", "figures"),
    [({"folds": 5}, "cross_validation"), ({"validation_fraction": 0.4}, "validation")],
)
def test_rows_repeated_within_groups_score_as_chance_under_group(client, split, figures):
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(300), 4)
    a, b, y = random.normal(size=(3, 300))[:, person]
    data = table(a=a, b=b, person=person, y=y > 0)
    settings = {"kernel": "rbf", "gamma": 1000, "C": 100, **split}
    assert fit(client, data, exclude=["person"], **settings)["metrics"][figures]["auc"] > 0.9
    grouped = fit(client, data, group="person", **settings)
    assert grouped["features"] == ["a", "b"]
    assert grouped["metrics"][figures]["auc"] == approx(0.5, abs=0.12)


def test_under_time_the_future_is_scored_by_the_past(client):
    day, x = np.arange(400), np.random.default_rng(0).normal(size=400)
    dates = (np.datetime64("2024-01-01") + day).astype(str)
    turning = table(x=x, when=dates[::-1], y=(x > 0) == (day >= 100))
    model = fit(client, turning, C=100, time="when", validation_fraction=0.25, folds=3)
    assert model["features"] == ["x"]
    assert out_of_fold(model)["accuracy"] > 0.95 > 0.05 > model["metrics"]["validation"]["accuracy"]


@pytest.mark.parametrize(
    "settings",
    [{"scale": "auto"}, {"scale": "auto", "class_weight": "balanced"}, {"kernel": "rbf"}],
)
def test_a_weight_of_2_is_the_row_twice_and_0_is_no_row(client, settings):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 80)) * [[1], [50]]
    columns = {
        "a": np.where(random.random(80) < 0.2, None, a),
        "b": b,
        "plan": random.choice(["basic", "pro", "team"], 80),
        "y": a + b / 50 + random.normal(size=80) > 0.5,
    }
    counts = random.integers(0, 4, 80)
    weighted = fit(client, table(**columns, w=counts), weight="w", C=1, **settings)
    repeated = table(**{name: np.repeat(each, counts) for name, each in columns.items()})
    plain = fit(client, repeated, C=1, **settings)
    records = table(**columns)["records"]
    found, expected = (predict(client, each, records=records) for each in (weighted, plain))
    tolerance = 0.02 if "kernel" in settings else 1e-5
    assert found["scores"] == approx(expected["scores"], abs=tolerance)
    assert weighted["params"]["gamma"] == approx(plain["params"]["gamma"])


@pytest.mark.parametrize(
    ("role", "cells", "cause"),
    [
        ("weight", [1, -1] * 10, "negative weight in row 1"),
        ("weight", [1, 2, None, 1] * 5, "missing a weight in row 2"),
        ("weight", [0] * 20, "Every weight"),
        ("weight", [0, 1] * 10, "two classes"),
        ("group", ["north"] * 20, "only one group"),
        ("group", ["north", None] * 10, "missing a group in row 1"),
        ("group", ["north"] * 10 + ["south"] * 10, "groups"),
        ("time", [*range(19), None], "missing a time in row 19"),
        ("time", [1] * 10 + [2] * 10, "different times"),
    ],
)
def test_an_unfit_column_is_told_its_cause(client, role, cells, cause):
    body = {"dataset": table(x=np.arange(20) % 7, c=cells, y=[0, 1] * 10), role: "c", "folds": 5}
    assert cause in refused(client.post("/svm/fit", json=body))


@pytest.mark.parametrize("route", ["/svm/fit", "/svm/tune", "/perceptron/train"])
def test_the_only_row_of_a_class_is_always_trained_on(client, route):
    data = rows([[x] for x in (*range(10), *range(20, 30), 50)], [0] * 10 + [1] * 10 + [2])
    model = ok(client.post(route, json={"dataset": data, "folds": 3, "validation_fraction": 0}))
    assert (model["classes"], out_of_fold(model)["rows"]) == ([0, 1, 2], 20)


def ratios(model):
    [[_, false_alarms], [missed, found]] = out_of_fold(model)["confusion_matrix"]
    return {"recall": found / (found + missed), "precision": found / (found + false_alarms)}


@pytest.mark.parametrize("target", ["recall", "precision"])
def test_a_threshold_meets_its_target_and_moves_no_line(client, target):
    dataset = generate(client, "moons", noise=0.3)
    plain, moved = fit(client, dataset, folds=5), fit(client, dataset, threshold={target: 0.97})
    assert ratios(plain)[target] < 0.97 <= ratios(moved)[target]
    assert moved["separators"][0]["weights"] == plain["separators"][0]["weights"]


def test_a_threshold_for_costs_is_the_cheapest(client):
    dataset = generate(client, "moons", noise=0.3)

    def cost(rule):
        model = fit(client, dataset, folds=5, threshold=rule)
        [[_, false_alarms], [missed, _]] = out_of_fold(model)["confusion_matrix"]
        return 8 * missed + false_alarms

    chosen = cost({"costs": {"false_negative": 8, "false_positive": 1}})
    assert chosen <= min(cost({"score": score}) for score in (-2, -1.5, -1, -0.5))
    assert chosen < cost({"score": 0})


def test_a_precision_out_of_reach_is_told_the_best(client):
    body = {"dataset": rows([[0], [1]] * 20, [0, 0, 0, 1] * 10), "threshold": {"precision": 0.99}}
    detail = refused(client.post("/svm/fit", json=body | {"class_weight": "balanced"}))
    assert "The best is 0." in detail


def test_a_default_grid_grows_while_its_end_improves(client):
    x = np.random.default_rng(0).normal(size=(300, 2))
    body = {"dataset": rows(x * 0.01, x[:, 0] > 0.1), "scale": "none", "class_weight": "none"}
    tuning = ok(client.post("/svm/tune", json=body | {"metric": "accuracy"}))["tuning"]
    assert tuning["best"]["score"] > 0.95
    assert tuning["best"]["C"] > 100


def test_tuning_chooses_among_kernels(client):
    body = {"dataset": generate(client, "circles"), "kernel": ["linear", "rbf"], "C": [1, 10]}
    model = ok(client.post("/svm/tune", json=body))
    assert {each["kernel"] for each in model["tuning"]["candidates"]} == {"linear", "rbf"}
    assert model["params"]["kernel"] == "rbf"
    assert out_of_fold(model)["balanced_accuracy"] == model["tuning"]["best"]["score"]
