import json

import numpy as np
import pytest

from tests.api.calls import fit, ok, predict, read, refused, upload
from tests.data.samples import as_parquet

VECTORS = np.random.default_rng(0).normal(size=(60, 5)).round(3).tolist()
RECORDS = [
    {"e": vector, "when": f"{1 + row % 28}/03/2024", "y": int(vector[0] > 0)}
    for row, vector in enumerate(VECTORS)
]


@pytest.fixture(scope="module")
def dataset(client):
    return upload(client, json.dumps({"records": RECORDS}))["id"]


def infer(client, model, *inputs):
    answer = ok(client.post(f"/v2/models/{model['id']}/infer", json={"inputs": inputs}))
    return answer["outputs"][1]["data"]


def test_a_vector_is_used_by_default_and_predicted_from_every_form(client, dataset):
    model = fit(client, dataset, scale="auto")
    assert model["terms"] == [f"e[{at}]" for at in range(5)]
    assert "date_left_out" in [each["code"] for each in model["diagnostics"]]
    [separator], route = model["separators"], f"/models/{model['id']}/predict"
    scores = pytest.approx(np.array(VECTORS) @ separator["weights"] + separator["bias"])
    bodies = [{"records": RECORDS}, {"dataset": dataset}, {"X": VECTORS}]
    for body in [*bodies, {"X": [[each] for each in VECTORS]}]:
        assert predict(client, model, **body)["scores"] == scores
    assert predict(client, model, X=VECTORS * 9)["scores"][:60] == scores
    assert ok(client.post(route, content=as_parquet({"e": VECTORS})))["scores"] == scores
    tensor = {"name": "input", "datatype": "FP32", "shape": [60, 5], "data": VECTORS}
    assert infer(client, model, tensor) == scores
    assert "row 0" in refused(client.post(route, json={"X": [[1, 2]]}))
    assert ok(client.get(f"/datasets/{dataset}/rows"))["items"] == RECORDS
    assert "cannot be the label" in refused(
        client.post("/svm/fit", json={"dataset": dataset, "label": "e"})
    )


def test_dates_and_vectors_together_survive_export_and_serve_tensors(client, dataset):
    trained = fit(client, dataset, include=["when"], validation_fraction=0.2)
    model = ok(client.post("/models/import", json=read(client, trained, "export")))
    assert ok(client.get(f"/v2/models/{model['id']}"))["inputs"] == [
        {"name": "e", "datatype": "FP64", "shape": [-1, 5]},
        {"name": "when", "datatype": "BYTES", "shape": [-1]},
    ]
    scores = pytest.approx(predict(client, trained, dataset=dataset)["scores"][:2])
    vectors = {"name": "e", "datatype": "FP64", "shape": [2, 5], "data": VECTORS[:2]}
    dates = {"name": "when", "datatype": "BYTES", "shape": [2], "data": ["1/3/24", "2/3/24"]}
    assert infer(client, model, dates, vectors) == scores
    body = {"X": [[VECTORS[0], "3/1/24"], [VECTORS[1], "3/2/24"]]}
    answer = client.post(f"/models/{model['id']}/predict?dayfirst=false", json=body)
    assert ok(answer)["scores"] == scores


def test_taxis_train_with_their_dates(client, data):
    dataset = upload(client, (data / "taxis.csv").read_bytes(), label="payment")
    assert [each["type"] for each in dataset["columns"][:2]] == ["date", "date"]
    model = fit(client, dataset["id"], include=["pickup", "dropoff"])
    parts = ["elapsed_days", "day_sin", "day_cos", "week_sin", "week_cos"]
    assert model["terms"][:5] == [f"pickup:{part}" for part in parts]
    assert model["metrics"]["train"]["accuracy"] > 0.9
