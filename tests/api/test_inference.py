"""The Open Inference Protocol, through NVIDIA's own client."""

import json

import numpy as np
import pytest
import tritonclient.http as triton
from sklearn.datasets import load_iris
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.api.calls import TWO_POINTS, fit, ok, predict, refused, rows, train
from tests.server import Server

X, Y = load_iris(return_X_y=True)
OUTPUTS = {"predict": "labels", "decision_function": "scores", "predict_proba": "probabilities"}


@pytest.fixture(scope="module")
def clients():
    with (
        Server("--in-memory") as server,
        triton.InferenceServerClient(f"127.0.0.1:{server.port}") as v2,
    ):
        yield server.client, v2


def tensor(name, values, binary=True):
    given = triton.InferInput(name, list(values.shape), np_to_triton_dtype(values.dtype))
    return given.set_data_from_numpy(values, binary_data=binary)


def plain(values):
    return [each.decode() if isinstance(each, bytes) else each for each in values.tolist()]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("learn", [fit, train])
@pytest.mark.parametrize(
    "y", [Y, Y > 0, Y + 0.5, np.array(["né", "b", "c"])[Y]], ids=lambda y: y.dtype.kind
)
def test_answers_equal_those_of_predict(clients, learn, y, binary):
    client, v2 = clients
    model = learn(client, rows(X, y))
    names = [output["name"] for output in v2.get_model_metadata(model["id"])["outputs"]]
    asked = None if binary else [triton.InferRequestedOutput(name, False) for name in names]
    for values in (X, X.astype(np.float32), X.astype(np.int32), np.tile(X, (200, 1))):
        result = v2.infer(model["id"], [tensor("input", values, binary)], outputs=asked)
        expected = predict(client, model, X=values.tolist())
        found = {OUTPUTS[name]: plain(result.as_numpy(name)) for name in names}
        assert found == {field: expected[field] for field in OUTPUTS.values() if field in expected}


@pytest.mark.parametrize("binary", [True, False])
def test_categories_come_as_one_tensor_a_feature(clients, binary):
    client, v2 = clients
    records = [{"age": age, "plan": "ab"[age % 2], "y": age % 2} for age in range(8)]
    model = fit(client, {"records": records})
    inputs = v2.get_model_metadata(model["id"])["inputs"]
    assert [(each["name"], each["datatype"]) for each in inputs] == [
        ("age", "FP64"),
        ("plan", "BYTES"),
    ]
    plans = np.array([record["plan"] for record in records], dtype=object)
    result = v2.infer(
        model["id"], [tensor("plan", plans, binary), tensor("age", np.arange(8.0), binary)]
    )
    assert (
        plain(result.as_numpy("decision_function"))
        == predict(client, model, records=records)["scores"]
    )


def test_health_metadata_and_errors(clients):
    client, v2 = clients
    model = fit(client, TWO_POINTS)["id"]
    assert [v2.is_server_live(), v2.is_server_ready(), v2.is_model_ready(model)] == [True] * 3
    assert not v2.is_model_ready("mdl_0")
    assert v2.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    with pytest.raises(InferenceServerException, match="2 features"):
        v2.infer(model, [tensor("input", X)])
    with pytest.raises(InferenceServerException, match="not finite"):
        v2.infer(model, [tensor("input", np.array([[0, np.nan]]))])
    with pytest.raises(InferenceServerException, match="decision_function"):
        v2.infer(model, [tensor("input", X[:, :2])], outputs=[triton.InferRequestedOutput("p")])


def test_a_request_as_kserve_sends_it(client):
    model = fit(client, TWO_POINTS)["id"]
    nested = {"name": "input-0", "shape": [2, 2], "datatype": "FP32", "data": TWO_POINTS["X"]}
    answer = ok(
        client.post(
            f"/v2/models/{model}/infer", json={"id": "7", "model_name": model, "inputs": [nested]}
        )
    )
    assert (answer["id"], answer["model_name"]) == ("7", model)
    assert answer["outputs"][0] == {
        "name": "predict",
        "datatype": "INT64",
        "shape": [2],
        "data": [0, 1],
    }


@pytest.mark.parametrize(
    ("fields", "raw"),
    [
        ({"data": [1, 2, 3]}, b""),
        ({"data": [[1], [2, 3]]}, b""),
        ({"data": [1, 2]}, b"extra"),
        ({"parameters": {"binary_data_size": 16}}, bytes(8)),
        ({"parameters": {"binary_data_size": 15}}, bytes(15)),
        ({"parameters": {"binary_data_size": 6}, "datatype": "BYTES"}, b"\xff" * 6),
    ],
)
def test_tensors_that_do_not_add_up(client, fields, raw):
    header = json.dumps({"inputs": [{"name": "x", "shape": [1, 2], "datatype": "FP64"} | fields]})
    url = f"/v2/models/{fit(client, TWO_POINTS)['id']}/infer"
    length = {"Inference-Header-Content-Length": str(len(header))}
    response = client.post(url, content=header.encode() + raw, headers=length)
    assert refused(response) == response.json()["error"]
