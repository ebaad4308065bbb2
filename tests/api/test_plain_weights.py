"""Weights from scikit-learn, against its own predictions and Clarabel's optimum."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from fastapi.testclient import TestClient
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR, LinearSVC

import marginline
from tests.api.calls import LEVELS, TWO_POINTS, fit, ok, predict, read, refused, rows, upload
from tests.solvers.oracle import clarabel_plane

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(120, 3)), RANDOM.normal(size=(2000, 3))
NOISY = X @ RANDOM.normal(size=(3, 5)) + 2 * RANDOM.normal(size=(120, 5))
NAMES = np.array(list("abcde"))
LINE = {"weights": [0.12, 0.16], "bias": -1, "classes": [0, 1]}
THREE = {"weights": [[1], [2], [3]], "bias": 0, "classes": [0, 1, 2]}


def labels(count):
    return NAMES[NOISY[:, :count].argmax(axis=1)]


def weights_of(fitted):
    body = {"weights": fitted.coef_.tolist(), "bias": np.asarray(fitted.intercept_).tolist()}
    if hasattr(fitted, "classes_"):
        way = "one_against_one" if isinstance(fitted, SVC) else "one_against_rest"
        body["classes"] = fitted.classes_.tolist()
        body |= {"multiclass": way} if len(fitted.classes_) == 3 else {}
    return body


def imported(client, body, **fields):
    return ok(client.post("/models/import", json=body | fields), 201)


def hinge(X, signs, C, weights, bias, targets=1):
    return weights @ weights / 2 + C * np.maximum(targets - signs * (X @ weights + bias), 0).sum()


def optimum(X, signs, C, targets=1):
    return hinge(X, signs, C, *clarabel_plane(X, signs, np.full(len(X), C), targets), targets)


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize(
    "learner",
    [SVC(kernel="linear"), LinearSVC(), LinearSVC(fit_intercept=False), LogisticRegression()],
)
def test_labels_are_scikit_learns_with_classes_in_any_order(client, learner, count):
    learner.fit(X, labels(count))
    due = learner.predict(NEW).tolist()
    assert predict(client, imported(client, weights_of(learner)), X=NEW.tolist())["labels"] == due
    unsorted = dict(zip("abcde", [7, 2, 5, 9, 1], strict=True))
    classes, y = (
        [unsorted[each] for each in learner.classes_],
        list(map(unsorted.get, labels(count))),
    )
    model = imported(client, weights_of(learner), classes=classes, dataset=rows(X, y))
    assert predict(client, model, X=NEW.tolist())["labels"] == [unsorted[each] for each in due]
    assert model["metrics"]["train"]["accuracy"] == pytest.approx(learner.score(X, labels(count)))


def test_a_tied_vote_goes_to_the_class_that_is_listed_first(client):
    circle = {"weights": [[0]] * 3, "bias": [1, -9, 1], "classes": ["m", "z", "a"]}
    model = imported(client, circle, multiclass="one_against_one")
    assert predict(client, model, X=[[0]])["labels"] == ["m"]


@pytest.mark.slow
def test_the_excess_on_unscaled_breast_cancer_is_clarabels(client):
    data = load_breast_cancer()
    svc, names = SVC(kernel="linear").fit(data.data, data.target), data.feature_names.tolist()
    table = pl.DataFrame(data.data, schema=names).with_columns(target=data.target)
    dataset = upload(client, table.select(table.columns[::-1]).write_csv())["id"]
    model = imported(client, weights_of(svc), features=names, dataset=dataset, C=1)
    signs = 2.0 * data.target - 1
    theirs = hinge(data.data, signs, 1, svc.coef_[0], svc.intercept_[0])
    excess = theirs / optimum(data.data, signs, 1.0) - 1
    assert excess > 0.01
    assert model["solver"]["objective"] == pytest.approx(theirs)
    assert model["solver"]["excess"] == pytest.approx(excess, abs=1e-6)
    assert predict(client, model, dataset=dataset)["labels"] == svc.predict(data.data).tolist()
    [drawn] = read(client, model)["separators"]
    assert all(drawn[line] for line in LEVELS)
    assert drawn["width"] == pytest.approx(2 / np.linalg.norm(svc.coef_))
    within = np.flatnonzero(signs * svc.decision_function(data.data) <= 1.001)
    assert sorted(each["row"] for each in drawn["support_vectors"]) == within.tolist()
    assert {each["alpha"] for each in drawn["support_vectors"]} == {None}


def test_the_excess_of_many_classes_sums_their_problems(client):
    y = labels(3)
    pairs = [(np.isin(y, pair), pair[0]) for pair in combinations("abc", 2)]
    rests = [(y != "", each) for each in "abc"]
    for learner, parts in [(SVC(kernel="linear", C=0.01), pairs), (LinearSVC(), rests)]:
        learner.fit(X, y)
        problems = [(X[used], np.where(y[used] == first, 1.0, -1.0), 2.0) for used, first in parts]
        planes = zip(problems, learner.coef_, learner.intercept_, strict=True)
        theirs = sum(hinge(*problem, *plane) for problem, *plane in planes)
        least = sum(optimum(*problem) for problem in problems)
        solver = imported(client, weights_of(learner), dataset=rows(X, y), C=2)["solver"]
        assert solver["objective"] == pytest.approx(theirs)
        assert solver["excess"] == pytest.approx(theirs / least - 1, abs=1e-6)


def test_weights_with_no_classes_are_a_regression(client):
    y = 10 * NOISY[:, 0]
    svr = SVR(kernel="linear", C=0.1).fit(X, y)
    model = imported(client, weights_of(svr), dataset=rows(X, y), C=3, epsilon=0.5)
    assert np.allclose(predict(client, model, X=NEW.tolist())["values"], svr.predict(NEW))
    problem, targets = (np.vstack([X, X]), np.repeat([1.0, -1.0], 120), 3.0), np.r_[y, -y] - 0.5
    theirs = hinge(*problem, svr.coef_[0], svr.intercept_[0], targets)
    least = optimum(*problem, targets)
    assert model["solver"]["excess"] == pytest.approx(theirs / least - 1, abs=1e-6)


@pytest.mark.parametrize("with_rows", [False, True])
@pytest.mark.parametrize(
    ("learner", "y"),
    [
        (SVC(kernel="linear"), labels(2)),
        (SVC(kernel="linear"), labels(4)),
        (LinearSVC(), labels(3)),
        (SVR(kernel="linear"), NOISY[:, 0]),
    ],
)
def test_every_route_takes_it(client, learner, y, with_rows):
    learner.fit(X, y)
    dataset = rows(X, y) if with_rows else None
    model = imported(client, weights_of(learner), features=["p", "y", "r"], dataset=dataset)
    url, answer = f"/models/{model['id']}", "labels" if model["classes"] else "values"
    assert model["imported"]
    assert (model["metrics"]["train"] is not None) == with_rows
    figures = ok(client.post(f"{url}/evaluate", json={"dataset": rows(X, y)}))
    assert figures.get("accuracy", figures.get("r2")) == pytest.approx(learner.score(X, y))
    assert ok(client.post(f"{url}/rank?order=wrong", json=rows(X, y)))["items"]
    assert any(each["boundary"] for each in read(client, model)["separators"])
    for what in ("surface", "points", "weights", "plot.svg"):
        assert client.get(f"{url}/{what}").status_code == 200, what
    due = predict(client, model, records=[{"r": 3, "y": 2, "p": 1}])
    assert due["warnings"] == []
    [why] = ok(client.post(f"{url}/explain", json={"X": [[1, 2, 3]]}))["items"]
    assert not model["classes"] or 0 < why["nearest"]["size"] < 10
    tensor = {"name": "X", "shape": [1, 3], "datatype": "FP64", "data": [1, 2, 3]}
    inferred = ok(client.post(f"/v2{url}/infer", json={"inputs": [tensor]}))
    assert inferred["outputs"][0]["data"] == due[answer]
    for rows_too in (False, True):
        copy = imported(client, read(client, model, "export", rows=rows_too))
        assert predict(client, copy, X=[[1, 2, 3]])[answer] == due[answer]
        assert copy["separators"] == model["separators"]


def test_a_line_far_from_the_origin_is_drawn_with_no_rows(client):
    model = imported(client, LINE, bias=-5000)
    [drawn] = read(client, model)["separators"]
    for line, level in LEVELS.items():
        assert np.allclose(np.array(drawn[line][0]) @ LINE["weights"] - 5000, level)
    assert "missing" in refused(
        client.post(f"/models/{model['id']}/predict", json={"X": [[1, None]]})
    )


def test_with_no_rows_the_nearest_record_is_straight_across_the_line(client):
    url = f"/models/{imported(client, LINE)['id']}/explain"
    [item] = ok(client.post(url, json={"X": [[-30, -40]]}))["items"]
    assert item["nearest"]["record"] == pytest.approx({"x0": 3, "x1": 4}, abs=1e-5)
    assert item["nearest"]["label"] == 1


def test_weights_with_no_row_near_their_margins_have_no_support(client):
    model = imported(client, LINE, weights=[12, 16], bias=-100, dataset=TWO_POINTS, C=1)
    assert model["solver"]["excess"] == pytest.approx(100**2 - 1)
    copy = imported(client, read(client, model, "export", rows=True))
    assert read(client, copy)["separators"][0]["support_vectors"] == []


def test_only_an_import_is_marked_imported(client):
    model = fit(client, TWO_POINTS)
    assert model["imported"] is False
    assert imported(client, read(client, model, "export"))["imported"] is True


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (THREE, "Say which in `multiclass`"),
        (THREE | {"classes": [0, 1, 2, 3]}, '6 for "one_against_one"'),
        (THREE | {"classes": [0, 1]}, "Two classes have one"),
        (THREE | {"classes": None}, "Give `classes`"),
        (THREE | {"weights": [[1], [2], [3, 4]]}, "every row"),
        (LINE | {"weights": [[]]}, "every row"),
        (LINE | {"weights": [1e-300, 0]}, "too small"),
        (LINE | {"bias": [1, 2]}, "one for each row"),
        (LINE | {"classes": [1, 1.0]}, "twice"),
        (LINE | {"classes": [1, "a"]}, "mixed types"),
        (LINE | {"features": ["a"]}, "2 names"),
        (LINE | {"features": ["a", "a"]}, "both called"),
        (LINE | {"C": 1}, "Give `dataset`"),
        (LINE | {"classes": None, "dataset": TWO_POINTS, "C": 1}, "needs epsilon"),
        (LINE | {"classes": [0, 2], "dataset": TWO_POINTS}, "not in training"),
        (LINE | {"weights": [1], "dataset": TWO_POINTS}, "2 columns beside"),
        (LINE | {"dataset": {"X": [[1, "u"], [2, "v"]], "y": [0, 1]}}, "none in 'x1'"),
        (LINE | {"dataset": {"records": [{"a": y, "b": None, "y": y} for y in (0, 1)]}}, "in 'b'"),
        (LINE | {"features": ["a", "c"], "dataset": TWO_POINTS | {"features": ["a", "b"]}}, "'c'"),
        (THREE | {"multiclass": "one_against_one", "dataset": rows([[0], [1]], [0, 1])}, "No row"),
        ({"weights": [1]}, "/bias"),
    ],
)
def test_bad_weights_are_told_why(client, body, cause):
    assert cause in refused(client.post("/models/import", json=body))


def test_limits_hold():
    settings = marginline.Settings(in_memory=True, max_features=2, max_classes=2)
    with TestClient(marginline.create_app(settings)) as small:
        for body, limit in [(LINE | {"weights": [1, 2, 3]}, "FEATURES"), (THREE, "CLASSES")]:
            assert f"MAX_{limit}" in refused(small.post("/models/import", json=body), 413)
