"""`task: novelty`, against known answers and scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from tests.api.calls import fit, ok, predict, refused, rows, upload

CLOUD = np.random.default_rng(0).normal(size=(400, 2)) * [1, 50]
MIXED = rows([*CLOUD[:50] / 2, [9, 0], [0, 900], [0, 1]], ["fine"] * 50 + ["fraud"] * 3)


def detector(client, X=CLOUD, **fields):
    return fit(client, {"X": np.asarray(X).tolist()}, task="novelty", **fields)


def test_the_frontier_of_two_points(client):
    model = detector(client, [[0], [1]], scale="none", gamma=1, nu=0.5)
    answer = predict(client, model, X=[[0.5], [3], [0]])
    assert answer["scores"] == approx([-0.094861, 0.674720, 0], abs=1e-6)
    assert answer["labels"][:2] == ["inlier", "outlier"]


@pytest.mark.parametrize("solver", ["auto", "libsvm"])
@pytest.mark.parametrize("nu", [None, 0.3])
def test_scores_are_minus_those_of_one_class_svm(client, nu, solver):
    model, Z = (
        detector(client, gamma="scale", nu=nu, solver=solver),
        StandardScaler().fit_transform(CLOUD),
    )
    expected = -OneClassSVM(nu=nu or 0.05, tol=1e-10).fit(Z).decision_function(Z)
    scores = predict(client, model, X=CLOUD.tolist())["scores"]
    assert scores == approx(expected, abs=0.01 * np.ptp(expected))
    assert model["metrics"]["train"]["outlier_share"] == approx(np.mean(expected > 1e-6), abs=0.01)
    assert model["metrics"]["train"]["outlier_share"] <= (nu or 0.05)
    assert (model["task"], model["label"], model["threshold"]) == ("novelty", None, None)


def test_the_datasets_label_is_a_feature_only_if_it_is_asked_for(client):
    lines = ["a,b,c", *(f"{a},{b},{a * b}" for a, b in CLOUD)]
    dataset = upload(client, "\n".join(lines), label="c")["id"]
    assert fit(client, dataset, task="novelty")["features"] == ["a", "b"]
    assert fit(client, dataset, task="novelty", include=["c"])["features"] == ["a", "b", "c"]


def test_evaluation_with_and_without_a_label(client):
    model = detector(client)
    url, body = f"/models/{model['id']}/evaluate", {"dataset": MIXED}
    answer, is_fraud = predict(client, model, X=MIXED["X"]), np.array(MIXED["y"]) == "fraud"
    plain = ok(client.post(url, json={"dataset": {"X": MIXED["X"]}}))
    assert plain["outlier_share"] == approx(answer["labels"].count("outlier") / 53)
    found = ok(client.post(url, json=body, params={"outlier": "fraud"}))
    expected = metrics.confusion_matrix(is_fraud, np.array(answer["labels"]) == "outlier")
    assert found["confusion_matrix"] == expected.tolist()
    assert found["auc"] == approx(metrics.roc_auc_score(is_fraud, answer["scores"]))
    assert "'fine', 'fraud'" in refused(client.post(url, json=body, params={"outlier": "odd"}))


def test_held_out_rows_have_about_the_share_nu_of_outliers(client):
    model = detector(client, nu=0.2, folds=4, validation_fraction=0.25)
    for name in ("validation", "cross_validation"):
        assert model["metrics"][name]["outlier_share"] == approx(0.2, abs=0.1)


def test_every_format_has_the_same_verdicts(client):
    model = detector(client)
    url, body = f"/models/{model['id']}", {"X": [[0, 0], [9, 0]]}
    table = client.post(f"{url}/predict", json=body, headers={"Accept": "text/csv"}).text
    assert [line.split(",")[0] for line in table.split()] == ["label", "inlier", "outlier"]
    tensor = {"name": "input", "datatype": "FP64", "shape": [2, 2], "data": body["X"]}
    verdicts, scores = ok(client.post(f"/v2{url}/infer", json={"inputs": [tensor]}))["outputs"]
    imported = ok(client.post("/models/import", content=client.get(f"{url}/export").content))
    answer = predict(client, imported, **body)
    assert (verdicts["data"], scores["data"]) == (answer["labels"], answer["scores"])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"nu": 1}, "every row is an outlier"),
        ({"nu": 0}, "/nu"),
        ({"kernel": "linear"}, "parts the rows from the origin"),
        ({"C": 3}, "does not use C"),
        ({"dataset": {"X": [[0]]}}, "needs two rows"),
    ],
)
def test_a_bad_request_is_told_its_cause(client, fields, cause):
    body = {"dataset": {"X": CLOUD.tolist()}, "task": "novelty"} | fields
    assert cause in refused(client.post("/svm/fit", json=body))


@pytest.mark.parametrize("features", [1, 2])
@pytest.mark.parametrize("strays", [0, 50])
def test_by_default_the_centre_of_a_cloud_holds_no_outlier(client, features, strays):
    random = np.random.default_rng(0)
    cloud = random.normal(size=(1000, features))
    X = np.vstack([cloud, random.uniform(-6, 6, (strays, features))]).tolist()
    scaled = StandardScaler().fit(X).transform
    centre = cloud[np.linalg.norm(cloud, axis=1) < 1].tolist()
    assert (OneClassSVM(nu=0.05).fit(scaled(X)).predict(scaled(centre)) < 0).any()
    model = detector(client, X)
    assert "outlier" not in predict(client, model, X=centre)["labels"]
    assert model["metrics"]["train"]["outlier_share"] == approx(0.05, abs=0.005)


@pytest.mark.parametrize("nu", [0.01, 0.02, 0.1])
def test_copies_of_a_row_on_the_frontier_are_no_outliers(client, data, nu):
    dataset = upload(client, (data / "mammography.csv").read_text())["id"]
    model = fit(client, dataset, task="novelty", nu=nu)
    share = predict(client, model, dataset=dataset)["labels"].count("outlier") / 11_183
    assert nu / 2 < share <= nu
    assert model["metrics"]["train"]["outlier_share"] == approx(share)
