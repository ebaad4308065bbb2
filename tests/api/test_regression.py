"""`task: regress`, against known answers and scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from tests.api.calls import fit, ok, predict, refused, rows, upload

LINE = {"X": [[0], [4]], "y": [0, 10]}


def curve(count=200, noise=0.1):
    random = np.random.default_rng(0)
    X = random.uniform(-2, 2, (count, 2)) * [1, 100]
    return X, 50 + 20 * (np.sin(X[:, 0]) + X[:, 1] / 200 + random.normal(0, noise, count))


def codes(model):
    return [each["code"] for each in model["diagnostics"]]


@pytest.mark.parametrize(("C", "weight", "bias"), [(1000, 2, 1), (0.1, 0.4, 4.2)])
def test_the_line_through_two_points(client, C, weight, bias):
    model = fit(client, LINE, task="regress", scale="none", epsilon=1, C=C)
    [line] = model["separators"]
    assert (line["weights"], line["bias"], line["margin"]) == (approx([weight]), approx(bias), 1)
    assert predict(client, model, X=[[1]])["values"] == approx([weight + bias])


@pytest.mark.parametrize(("kernel", "r2"), [("linear", 0.5924), ("rbf", 0.8865)])
def test_concrete_with_no_settings(client, data, kernel, r2):
    dataset = upload(client, (data / "concrete.csv").read_bytes())
    model = fit(client, dataset["id"], label=dataset["columns"][-1]["name"], kernel=kernel)
    assert (model["task"], model["classes"], codes(model)) == ("regress", [], [])
    assert model["metrics"]["train"]["r2"] == approx(r2, abs=2e-4)


@pytest.mark.parametrize("solver", ["auto", "libsvm"])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_it_is_svr_on_standardised_columns_and_label(client, kernel, solver):
    X, y = curve()
    model = fit(client, rows(X, y), kernel=kernel, solver=solver)
    Z = StandardScaler().fit_transform(X)
    svr = SVR(kernel=kernel, epsilon=0.1, tol=1e-9).fit(Z, (y - y.mean()) / y.std())
    expected = svr.predict(Z) * y.std() + y.mean()
    assert model["params"]["epsilon"] == approx(y.std() / 10)
    assert predict(client, model, X=X.tolist())["values"] == approx(expected, abs=0.02 * y.std())


def test_the_figures_are_scikit_learns(client):
    X, y = curve()
    held_out = rows(X[150:], y[150:])
    model = fit(client, rows(X[:150], y[:150]), validation_dataset=held_out)
    values = predict(client, model, X=held_out["X"])["values"]
    expected = {
        "rows": 50,
        "mae": approx(metrics.mean_absolute_error(y[150:], values)),
        "rmse": approx(metrics.root_mean_squared_error(y[150:], values)),
        "r2": approx(metrics.r2_score(y[150:], values)),
    }
    found = ok(client.post(f"/models/{model['id']}/evaluate", json={"dataset": held_out}))
    assert model["metrics"]["validation"] == expected == {name: found[name] for name in expected}


def test_every_format_has_the_same_values(client):
    X, y = curve()
    model = fit(client, rows(X, y), kernel="rbf")
    url, body = f"/models/{model['id']}", {"X": X[:3].tolist()}
    values = predict(client, model, **body)["values"]
    header, *lines = client.post(
        f"{url}/predict", json=body, headers={"Accept": "text/csv"}
    ).text.split()
    assert (header, [float(each) for each in lines]) == ("value", approx(values))
    tensor = {"name": "input", "datatype": "FP64", "shape": [3, 2], "data": body["X"]}
    [output] = ok(client.post(f"/v2{url}/infer", json={"inputs": [tensor]}))["outputs"]
    assert (output["name"], output["datatype"], output["data"]) == ("predict", "FP64", values)
    imported = ok(client.post("/models/import", content=client.get(f"{url}/export").content))
    assert predict(client, imported, **body)["values"] == values


@pytest.mark.parametrize(("metric", "best"), [(None, min), ("mae", min), ("r2", max)])
def test_tuning_finds_the_curve(client, metric, best):
    body = {"dataset": rows(*curve()), "kernel": ["linear", "rbf"], "C": [1, 10], "metric": metric}
    model = ok(client.post("/svm/tune", json=body))
    tuning = model["tuning"]
    assert (tuning["metric"], model["params"]["kernel"]) == (metric or "rmse", "rbf")
    assert tuning["best"]["score"] == best(each["score"] for each in tuning["candidates"])
    assert model["metrics"]["cross_validation"]["r2"] > 0.97


def test_a_weight_of_2_is_the_row_twice(client):
    X, y = curve(60)
    counts = np.arange(60) % 3
    weighted = fit(client, rows(np.column_stack([X, counts]), y), weight="x2")
    repeated = fit(client, rows(X.repeat(counts, axis=0), y.repeat(counts)))
    assert weighted["separators"][0]["weights"] == approx(repeated["separators"][0]["weights"])
    assert weighted["metrics"]["train"]["r2"] == approx(repeated["metrics"]["train"]["r2"])


@pytest.mark.parametrize("scale", ["auto", "none"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_labels_near_1e12_give_the_same_model_moved(client, kernel, scale):
    X, y = curve()
    X, y = X / [1, 100], np.round(y * 8) / 8
    near, far = (fit(client, rows(X, y + shift), kernel=kernel, scale=scale) for shift in (0, 1e12))
    expected, found = (
        np.array(predict(client, each, X=X.tolist())["values"]) for each in (near, far)
    )
    assert far["solver"]["converged"]
    assert found - 1e12 == approx(expected, abs=0.01 if kernel == "linear" else 0.3)


def test_whole_numbers_may_be_codes_so_they_need_the_task(client):
    body = {"dataset": rows([[x] for x in range(300)], range(300))}
    assert '"task": "regress"' in refused(client.post("/svm/fit", json=body), 413)
    assert fit(client, body["dataset"], task="regress")["metrics"]["train"]["r2"] > 0.99
    assert fit(client, rows([[x] for x in range(40)], [0.5, 1.5] * 20))["task"] == "classify"


def test_a_row_with_no_label_is_left_out(client):
    model = fit(client, {"X": [[0], [2], [4]], "y": [0, None, 10]}, task="regress")
    assert model["metrics"]["train"]["rows"] == 2
    assert "no label were left out: 1" in " ".join(model["warnings"])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"dataset": {"X": [[0], [1]], "y": [7, 7]}}, "is 7 in every training row"),
        ({"dataset": {"X": [[0], [1]], "y": ["a", "b"]}}, "is a category column"),
        ({"dataset": {"X": [[0], [1]], "y": [None, 2]}}, "needs two rows"),
        ({"epsilon": 11}, "every row fits in the tube"),
        ({"C": "hard"}, "no hard margin"),
        ({"class_weight": "balanced"}, "does not use class_weight"),
        ({"threshold": {"score": 1}}, "does not use threshold"),
        ({"nu": 0.1}, "set task to novelty"),
        ({"task": None, "epsilon": 1}, "set task to regress"),
    ],
)
def test_a_bad_request_is_told_its_cause(client, fields, cause):
    body = {"dataset": LINE, "task": "regress"} | fields
    assert cause in refused(client.post("/svm/fit", json=body))


def test_a_metric_of_another_task_is_refused(client):
    body = {"dataset": rows(*curve()), "metric": "f1"}
    assert "rmse, mae, r2" in refused(client.post("/svm/tune", json=body))


def troubled():
    X, y = curve()
    _, noisy = curve(noise=1)
    return {
        "no_better_than_guessing": {"dataset": rows(X, X[:, 0] * X[:, 1])},
        "overfit": {"dataset": rows(X, y), "kernel": "rbf", "gamma": 500, "C": 100, "folds": 3},
        "possible_leak": {"dataset": rows(np.column_stack([X, 3 * noisy]), noisy)},
    }


@pytest.mark.parametrize("code", troubled())
def test_a_diagnostic_fires_and_its_fix_clears_it(client, code):
    body = troubled()[code]
    model = ok(client.post("/svm/fit", json=body))
    [fix] = [each["fix"] for each in model["diagnostics"] if each["code"] == code]
    assert code not in codes(ok(client.post(fix["route"], json=body | fix["fields"])))
