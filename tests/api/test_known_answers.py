"""Published results, and optima found by Clarabel, reproduced through HTTP."""

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_breast_cancer

from tests.api.calls import fit, generate, ok, predict, read, rows, train, upload


def right(accuracy):
    return np.trace(accuracy["confusion_matrix"])


def test_fixed_covariance(client):
    model = fit(client, generate(client))
    [lines] = read(client, model)["separators"]
    assert [*lines["weights"], lines["bias"]] == approx([-0.743727, 5.355440, -2.209649], abs=1e-6)
    assert (lines["margin"], lines["line"]["delta"]) == approx((0.184951, 0.186726), abs=1e-6)
    assert model["solver"]["objective"] == approx(91.302086, abs=1e-6)
    assert model["solver"]["converged"]
    assert lines["n_support"] == 107


@pytest.mark.parametrize(
    ("C", "objective", "margin"), [(1, 48.8757257, 0.3226649), (100, 2892.08851, 0.0377086)]
)
def test_unscaled_breast_cancer(client, C, objective, margin):
    model = fit(client, rows(*load_breast_cancer(return_X_y=True)), C=C)
    assert model["solver"]["objective"] == approx(objective, rel=1e-8)
    assert model["solver"]["duality_gap"] <= 1e-8
    assert read(client, model)["separators"][0]["margin"] == approx(margin, abs=1e-6)


@pytest.mark.parametrize("units", [(1, 1), (1e-6, 1e-6), (1e6, 1e6), (1e-5, 1e5)])
def test_the_default_perceptron_learns_fixed_covariance_in_any_units(client, units):
    records = ok(client.get(f"/datasets/{generate(client)}/rows?limit=600"))["items"]
    table = np.array([list(record.values()) for record in records])
    model = train(client, rows((table[:, :2] + 1000) * units, table[:, 2].astype(int)))
    assert model["metrics"]["validation"]["rows"] == 198
    assert model["metrics"]["validation"]["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("settings", "train_error", "test_error", "support"),
    [
        ({"C": 10000}, 0.270, 0.288, 0.62),
        ({"C": 0.01}, 0.26, 0.30, 0.84),
        ({"kernel": "rbf", "gamma": 1, "scale": "none"}, 0.160, 0.218, None),
    ],
)
def test_the_mixture_of_hastie_tibshirani_and_friedman(
    client, data, settings, train_error, test_error, support
):
    model = fit(client, upload(client, (data / "esl_mixture.csv").read_bytes())["id"], **settings)
    assert right(model["metrics"]["train"]) == approx(200 * (1 - train_error), abs=2)
    if support:
        assert model["separators"][0]["n_support"] == approx(200 * support, abs=2)
    lattice = np.loadtxt(data / "esl_mixture_lattice.csv", delimiter=",", skiprows=1)
    labels = np.array(predict(client, model, X=lattice[:, :2].tolist())["labels"])
    wrong = np.where(labels == 1, 1 - lattice[:, 2], lattice[:, 2])
    assert wrong @ lattice[:, 3] == approx(test_error, abs=0.005)


@pytest.mark.parametrize(
    ("gamma", "C", "scale", "expected"),
    [(0.25, 1, "none", 2677), (0.25, 1, "minmax", 3846), (2, 2, "minmax", 3875)],
)
def test_the_libsvm_guide(client, data, gamma, C, scale, expected):
    training, test = (
        upload(client, (data / name).read_bytes())["id"] for name in ("svmguide1", "svmguide1.t")
    )
    model = fit(client, training, kernel="rbf", gamma=gamma, C=C, scale=scale)
    evaluation = ok(client.post(f"/models/{model['id']}/evaluate", json={"dataset": test}))
    assert evaluation["rows"] == 4000
    assert right(evaluation) == approx(expected, abs=2)


def test_heart_scale(client, data):
    dataset = upload(client, (data / "heart_scale").read_bytes())["id"]
    model = fit(client, dataset, kernel="rbf", gamma=1 / 13, scale="none")
    assert right(model["metrics"]["train"]) == approx(234, abs=2)


def test_no_line_parts_the_bananas(client, data):
    model = fit(client, upload(client, (data / "banana.csv").read_bytes(), label="x0")["id"])
    [lines] = read(client, model)["separators"]
    assert (lines["weights"], lines["margin"], lines["boundary"]) == ([0, 0], None, [])
