"""A default export holds no training rows, but those that a kernel model is made of."""

import numpy as np
import pytest

from tests.api.calls import fit, ok, predict, read, rows, train

RANDOM = np.random.default_rng(0)
Y = np.arange(90) % 3
X = RANDOM.normal(size=(90, 3)) + 2 * Y[:, None]
MODELS = {
    "linear": (fit, Y > 0, {}),
    "three classes": (fit, Y, {"validation_fraction": 0.2}),
    "perceptron": (train, Y > 0, {}),
    "regression": (fit, X[:, 0] + RANDOM.normal(size=90), {}),
    "rbf": (fit, Y > 0, {"kernel": "rbf"}),
    "rbf regression": (fit, X[:, 0] + RANDOM.normal(size=90), {"kernel": "rbf", "epsilon": 1}),
    "novelty": (fit, Y, {"task": "novelty"}),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request, client):
    learn, y, fields = MODELS[request.param]
    return learn(client, rows(X, y), **fields)


def rows_in(text):
    """A column's least, middle and greatest cells are kept, so one cell is not yet a row."""
    return sum(sum(f"{cell!r}"[:12] in text for cell in row) == 3 for row in X.tolist())


def test_only_a_kernels_support_vectors_are_exported(client, model):
    export = client.get(f"/models/{model['id']}/export")
    has_kernel = model["params"].get("kernel") == "rbf"
    assert export.json()["contains"] == ["support_vectors"] * has_kernel
    assert rows_in(export.text) == model["separators"][0]["n_support"] * has_kernel < len(X)


def test_the_rows_come_if_they_are_asked_for(client, model):
    export = client.get(f"/models/{model['id']}/export", params={"rows": True})
    assert "sample_rows" in export.json()["contains"]
    assert rows_in(export.text) == len(X)


@pytest.mark.parametrize("view", [{}, {"plane": "features"}, {"plane": "score"}])
def test_a_model_with_no_rows_predicts_and_draws(client, model, view):
    copy = ok(client.post("/models/import", json=read(client, model, "export")))
    answers = [predict(client, each, X=X.tolist()) | {"model_id": None} for each in (model, copy)]
    assert answers[0] == answers[1]
    view = view | ({"class": [0, 1]} if len(model["classes"]) == 3 else {})
    assert read(client, copy, **view)["separators"][0]["boundary"]
    assert read(client, copy, "points", **view)["items"] == []
    for what in ("surface", "plot.png", *["animation.gif"] * (model["kind"] == "perceptron")):
        assert client.get(f"/models/{copy['id']}/{what}", params=view).status_code == 200
