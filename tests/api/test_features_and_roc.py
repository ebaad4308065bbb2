"""What a fit would use, and the ROC curve of its held-out rows."""

import numpy as np
import pytest

from tests.api.calls import fit, ok, predict, refused, rows, upload


def test_a_datasets_default_features_are_those_of_its_fit(client):
    lines = (f"{row},{row % 7},{row % 2},{'ab'[row % 2]}," for row in range(40))
    dataset = upload(client, "\n".join(["id,size,won,result,empty", *lines]))["id"]
    path = f"/datasets/{dataset}/features"

    answer, model = ok(client.get(path, params={"label": "won"})), fit(client, dataset, label="won")
    assert answer["features"] == model["features"] == ["size"]
    assert answer["left_out"].keys() == {"id", "result"}
    assert "identifier" in answer["left_out"]["id"]
    assert "no label" in refused(client.get(path))
    assert "won" in ok(client.get(path, params={"task": "novelty"}))["features"]


def test_the_held_out_roc_counts_the_rows_above_each_threshold(client):
    random = np.random.default_rng(0)
    y = random.random(600) < 0.2
    X = random.normal(size=(600, 2)) + y[:, None]
    model = fit(client, rows(X[:200], y[:200]), validation_dataset=rows(X[200:], y[200:]))

    roc = model["metrics"]["validation"]["roc"]
    scores = predict(client, model, X=X[200:].tolist())["scores"]
    above = np.array(scores) > np.c_[roc["thresholds"]]
    assert 50 < len(above) <= 101
    assert not above[0].any()
    assert above[-1].all()
    assert roc["true_positives"] == pytest.approx((above & y[200:]).sum(axis=1))
    assert roc["false_positives"] == pytest.approx((above & ~y[200:]).sum(axis=1))


def test_many_classes_have_no_one_roc(client):
    model = fit(client, rows(np.c_[:12], np.arange(12) % 3), folds=2)
    assert model["metrics"]["cross_validation"]["roc"] is None
