"""A model's calibration and threshold, on every route that serves them."""

import csv
import io

import numpy as np
import pytest
from scipy.special import expit

from tests.api.calls import TWO_POINTS, fit, ok, predict, read, refused, train

THREE_CLASSES = {"X": [[0, 0], [6, 8], [9, 0]], "y": [0, 1, 2]}
ROWS = [[0, 0], [3.3, 4.4], [6, 8], [7, 1]]


def imported(client, dataset, **head):
    export = read(client, fit(client, dataset), "export")
    export["model"]["head"] |= head
    return client.post("/models/import", json=export)


def calibration(separators):
    return {"slopes": [2.0] * separators, "offsets": [0.25] * separators}


def test_the_default_threshold_is_a_score_of_0(client):
    svm = fit(client, TWO_POINTS)
    preview = ok(client.post("/svm/preview", json={"dataset": TWO_POINTS}))
    assert svm["threshold"] == preview["threshold"] == {"score": 0, "probability": None}
    assert "probabilities" not in predict(client, svm, X=ROWS)
    assert train(client, TWO_POINTS)["threshold"] == {"score": 0, "probability": 0.5}
    assert fit(client, THREE_CLASSES)["threshold"] is None


def test_labels_follow_the_threshold(client):
    model = ok(imported(client, TWO_POINTS, calibration=calibration(1), threshold=0.5))
    assert model["threshold"] == pytest.approx({"score": 0.5, "probability": expit(1.25)})
    answer = predict(client, model, X=ROWS[:3])
    assert answer["labels"] == [0, 0, 1]
    assert answer["scores"] == pytest.approx([-1, 0.1, 1])
    assert answer["probabilities"] == pytest.approx(expit([-1.75, 0.45, 2.25]))


@pytest.mark.parametrize(("dataset", "separators"), [(TWO_POINTS, 1), (THREE_CLASSES, 3)])
def test_every_format_has_the_same_probabilities(client, dataset, separators):
    model = ok(imported(client, dataset, calibration=calibration(separators)))
    expected = np.ravel(predict(client, model, X=ROWS)["probabilities"]).tolist()

    path = f"/models/{model['id']}"
    text = client.post(f"{path}/predict", json={"X": ROWS}, headers={"Accept": "text/csv"}).text
    cells = [cell for row in csv.DictReader(io.StringIO(text)) for cell in row.items()]
    assert [float(value) for name, value in cells if name.startswith("probability")] == expected

    assert ok(client.get(f"/v2{path}"))["outputs"][-1]["name"] == "predict_proba"
    tensor = {"name": "X", "datatype": "FP64", "shape": [4, 2], "data": ROWS}
    outputs = ok(client.post(f"/v2{path}/infer", json={"inputs": [tensor]}))["outputs"]
    assert outputs[-1]["data"] == expected


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ({"calibration": {"slopes": [0], "offsets": [0]}}, "above 0"),
        ({"calibration": calibration(2)}, "shape"),
        ({"threshold": "nan"}, "finite"),
    ],
)
def test_an_unsound_head_is_not_imported(client, head, cause):
    assert cause in refused(imported(client, TWO_POINTS, **head))
