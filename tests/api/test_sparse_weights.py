"""Many classes of sparse rows, where each separator has weights for few of the terms."""

import numpy as np
import pytest
from fastapi.testclient import TestClient
from onnxruntime import InferenceSession
from scipy.sparse import csr_array
from sklearn.svm import SVC

from marginline import Settings, create_app
from marginline.data import table_from_records
from marginline.learn import fit as fit_here
from marginline.limits import Limits
from marginline.model import stored
from marginline.schemas.params import SvmParams
from tests.api.calls import fit, ok, predict, read, refused, upload
from tests.api.test_wide_models import every_weight

CLASSES, ROWS = 12, 240


def requests(words, rows=ROWS, classes=CLASSES):
    """Short texts with a word of their class, beside a number and a category."""
    random = np.random.default_rng(0)
    return [
        {
            "note": " ".join([f"topic{row % classes}", *(f"w{each}" for each in drawn)]),
            "size": round(row % classes / 20 + random.normal(0, 0.2), 3),
            "desk": random.choice(["north", "south"]).item(),
            "y": row % classes,
        }
        for row, drawn in enumerate(random.integers(words, size=(rows, 30)))
    ]


def scattered(terms):
    random = np.random.default_rng(0)
    y = np.arange(ROWS) % CLASSES
    X = (random.random((ROWS, terms)) < 4 / terms) * random.uniform(0.5, 1, (ROWS, terms)).round(2)
    X[np.arange(ROWS), y], X[0, -1] = 0.5, 1
    lines = (
        " ".join([str(label), *(f"{at + 1}:{row[at]}" for at in row.nonzero()[0])])
        for row, label in zip(X, y, strict=True)
    )
    return X, y, "\n".join(lines)


def exported(client, model):
    return read(client, model, "export", rows=True)


def dense_twin(client, model):
    document = exported(client, model)
    scorer = document["model"]["scorer"]
    held = scorer["weights"]
    weights = csr_array((held["values"], held["indices"], held["indptr"]), held["shape"])
    scorer["weights"] = weights.toarray().tolist()
    return ok(client.post("/models/import", json=document))


def assert_alike(one, other):
    if isinstance(one, dict):
        assert one.keys() == other.keys()
        for key in one.keys() - {"model_id"}:
            assert_alike(one[key], other[key])
    elif isinstance(one, list) and one and not isinstance(one[0], float):
        for pair in zip(one, other, strict=True):
            assert_alike(*pair)
    elif isinstance(one, float | list):
        assert one == pytest.approx(other, rel=1e-6, abs=1e-9)
    else:
        assert one == other


@pytest.mark.parametrize("terms", [900, 3000], ids=["active set", "descent"])
def test_the_weights_are_those_of_svc(client, terms):
    X, y, file = scattered(terms)
    model = fit(client, upload(client, file)["id"], C=1)
    theirs = SVC(kernel="linear", tol=1e-9).fit(X, y)
    assert model["solver"]["converged"]
    weights = np.array([each["weights"] for each in model["separators"]])
    assert weights == pytest.approx(-theirs.coef_, abs=1e-5)
    labels = predict(client, model, dataset=model["dataset_id"])["labels"]
    assert labels == theirs.predict(X).tolist()


@pytest.mark.parametrize("fields", [{"scale": "auto"}, {"C": "hard"}, {"folds": 2}], ids=str)
def test_every_answer_is_as_with_dense_weights(client, fields):
    records = requests(words=20_000)
    model = fit(client, {"records": records}, include=["note"], **fields)
    twin = dense_twin(client, model)
    assert_alike(model["separators"], twin["separators"])
    for what in ("margins", "surface", "points"):
        for view in ({}, {"class": [2, 7]}):
            answers = (read(client, each, what, resolution=20, **view) for each in (model, twin))
            assert_alike(*answers)
    for what, count in (("predict", 1), ("predict", ROWS), ("explain", 2)):
        body = {"records": records[:count]}
        paths = (f"/models/{each['id']}/{what}" for each in (model, twin))
        assert_alike(*(ok(client.post(path, json=body)) for path in paths))


def test_pages_hold_the_weights_of_zero_too(client):
    model = fit(client, upload(client, scattered(1100)[2])["id"], C=1)
    assert "indptr" in exported(client, model)["model"]["scorer"]["weights"]
    items = every_weight(client, model, limit=1000)
    weights = np.array([each["weights"] for each in model["separators"]])
    order = np.argsort(-np.abs(weights).ravel(), kind="stable")
    assert [(each["separator"], each["term"], each["weight"]) for each in items] == [
        (at // 1100, model["terms"][at % 1100], weights.flat[at]) for at in order
    ]


def test_an_onnx_file_gives_the_same_labels(client):
    X, _, file = scattered(1100)
    model = fit(client, upload(client, file)["id"], C=1)
    session = InferenceSession(client.get(f"/models/{model['id']}/export?format=onnx").content)
    [labels] = session.run(["label"], dict(zip(model["features"], X.T[..., None], strict=True)))
    assert labels.tolist() == predict(client, model, dataset=model["dataset_id"])["labels"]


def test_a_model_grows_with_its_rows_and_not_with_pairs_times_terms():
    table = table_from_records(requests(words=50_000, rows=1000, classes=50), Limits())
    model = fit_here(table, SvmParams(features=["note"]), Limits())
    assert model.record.solver.converged
    assert len(stored.packed(model).blob) < 8 * 1225 * model.encoder.width / 10


def test_more_weights_than_an_answer_may_list_are_refused(client):
    file = scattered(3000)[2]
    document = exported(client, fit(client, upload(client, file)["id"]))
    with TestClient(create_app(Settings(in_memory=True, max_cells=100_000))) as strict:
        body = {"dataset": upload(strict, file)["id"]}
        assert "weights: 198,000" in refused(strict.post("/svm/fit", json=body), 413)
        assert "weights: 198,000" in refused(strict.post("/models/import", json=document), 413)
